import numpy as np
import pytest

import pbcm_dask as pb
from tests.examples import delta_rule

NAMES = ["cv", "cv_forward", "cv_kfold"]


@pb.model(first=(-9, 9), second=(-9, 9))
def two_levels(condition, t, first, second):
    return np.where(condition == "a", first, second) + 0 * t


def scores(model, x, y, noise):
    options = {"noise": noise, "criteria": NAMES, "replicates": 30, "seed": 1}
    return pb.compare([model, model.using("twin")], x=x, y=y, **options).score.values[:, 0]


@pytest.mark.parametrize("levels", [np.arange(12) // 2, np.arange(12) // 4, np.zeros(12)])
def test_the_order_of_the_rows_changes_no_score(levels):
    x, rng = {"condition": np.tile(["a", "b"], 6), "t": levels}, np.random.default_rng(0)
    y, order = 5 * (x["condition"] == "a") + rng.normal(size=12), rng.permutation(12)
    given = scores(two_levels, x, y, pb.Gaussian(1))
    shuffled = scores(two_levels, {k: v[order] for k, v in x.items()}, y[order], pb.Gaussian(1))
    np.testing.assert_allclose(shuffled, given, rtol=1e-6)
    assert given[0] < 20  # a fold that lacked one condition would miss it by 5 sd


def test_a_model_that_learns_is_validated_on_its_later_trials():
    rng = np.random.default_rng(0)
    reward, y = rng.integers(2, size=(2, 60)).astype(float)
    early = pb.fit(delta_rule, reward, np.where(np.arange(60) < 30, y, np.nan), pb.Binomial(1))
    p = delta_rule(reward, *early.estimate.values[0])
    expected = -np.log(np.where(y, p, 1 - p))[30:].sum()
    assert scores(delta_rule, reward, y, pb.Binomial(1))[1] == pytest.approx(expected, rel=1e-4)
