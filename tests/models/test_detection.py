import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.random import default_rng
from scipy import stats

import pbcm_dask as pb
from pbcm_dask import models

MAKERS = [
    models.equal_variance,
    models.unequal_variance,
    models.dual_process,
    models.two_high_threshold,
]


@pytest.mark.parametrize("ratings", [2, 3, 6, 9])
@pytest.mark.parametrize("maker", MAKERS)
def test_the_ratings_of_each_item_are_a_distribution(maker, ratings):
    model = maker(ratings)
    x = {name: np.array(column)[:, None] for name, column in model.categories.items()}
    chances = model.evaluate(x, model.space.draw(50, default_rng(0))).reshape(2, ratings, -1)
    assert chances.min() >= 0
    np.testing.assert_allclose(chances.sum(axis=1), 1)


def test_signal_detection_is_a_cut_up_normal_and_recollection_takes_the_top():
    cuts, x = {"c1": -0.2, "c2": 0.9}, models.dual_process(3).categories
    old, new = (np.diff(stats.norm(*at).cdf([-np.inf, -0.2, 0.9, np.inf])) for at in [(1, 2), ()])
    np.testing.assert_allclose(models.unequal_variance(3)(**x, d=1, sd=2, **cuts), [*old, *new])
    found = models.dual_process(3)(**x, d=0, R=0.3, **cuts)
    np.testing.assert_allclose(found, [*(0.7 * new + [0, 0, 0.3]), *new])


def test_thresholds_with_four_ratings_are_this_tree():
    model = models.two_high_threshold(4)
    found = model(**model.categories, Do=0.5, Dn=0.2, g=0.4, s1=0.9, o1=0.25, n1=0.5)
    guess = np.array([0.3, 0.3, 0.3, 0.1])
    expected = [0.5 * guess + [0, 0, 0.05, 0.45], 0.8 * guess + [0.18, 0.02, 0, 0]]
    np.testing.assert_allclose(found, np.ravel(expected))


def test_yes_and_no_give_the_textbooks_d_prime_in_any_spelling():
    model, expected = models.equal_variance(), stats.norm.ppf(0.8) - stats.norm.ppf(0.3)
    for given in [
        {"x": model.categories, "counts": [20, 80, 35, 15]},
        {"x": {"item": [1, 1, 0, 0], "response": ["Yes", "No"] * 2}, "counts": [80, 20, 15, 35]},
        {"x": ["signal", "noise"], "y": [0.8, 0.3], "noise": pb.Binomial(50)},
    ]:
        assert pb.fit(model, **given).estimate[0, 0] == pytest.approx(expected, abs=1e-5)


def test_another_number_of_ratings_is_refused():
    with pytest.raises(pb.PbcmError, match="6 ratings, but response holds 4"):
        pb.fit(models.dual_process(6), models.dual_process(4).categories, counts=[5] * 8)


def test_the_roc_shows_cumulative_rates():
    rivals = [models.unequal_variance(3), models.dual_process(3)]
    synthetic = [10, 30, 60, 25, 15, 10]
    result = pb.compare(
        rivals, x=rivals[0].categories, counts=synthetic, criteria=[], replicates=30, seed=1
    )
    first, _, data = pb.plot.roc(result, Figure().subplots()).lines[:3]
    np.testing.assert_allclose(data.get_xydata(), [[0.5, 0.9], [0.2, 0.6]])
    np.testing.assert_allclose(first.get_xydata(), [[0.2, 0.6], [0.5, 0.9]], 1e-4)


def test_klauer_and_kellens_rocs_are_fitted_as_well_as_by_mptinr(reference_data):
    rivals, file = [maker(6) for maker in MAKERS[1:]], reference_data / "roc6.csv"
    counts = list(pd.read_csv(file).columns[:12])
    fits = pb.fit(rivals, data=file, counts=counts, x=rivals[0].categories, by="id")
    assert (fits.deviance.sum("id", skipna=False) <= [1820.568, 2074.188, 1994.217]).all()
    assert fits.df.sum("id").values.tolist() == [1377, 1377, 459]


@pytest.mark.parametrize(
    ("model", "shape"),
    [
        (models.cumulative_normal(1, 9, guess=0.5), stats.norm(4, 1 / 1.5)),
        (models.logistic(1, 9, guess=0.5), stats.logistic(4, 1 / 1.5)),
        (models.weibull(1, 9, guess=0.5), stats.weibull_min(1.5, scale=4)),
    ],
)
def test_a_psychometric_function_is_fitted_back_from_its_distribution(model, shape):
    x = np.arange(10.0)
    fits = pb.fit(model, x, 0.5 + 0.46 * shape.cdf(x), pb.Gaussian(0.01))
    np.testing.assert_allclose(fits.estimate[0], [4, 1.5, 0.04], rtol=1e-4)
    assert fits.path == "batched"
