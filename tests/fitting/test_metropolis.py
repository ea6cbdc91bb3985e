import numpy as np
import pytest
from scipy import stats

import pbcm_dask as pb
from tests.examples import delays, synthetic

X = delays(10)
M3 = pb.models.M3


@pytest.mark.parametrize("loss", ["mse", "nll"])
def test_more_swaps_come_ever_closer_to_the_optimum(loss):
    noise = pb.Binomial(100)
    stack = synthetic(M3, X, noise, 300)
    best = pb.fit(M3, X, stack, noise, loss).loss.values
    gaps = [
        pb.fit(M3, X, stack, noise, loss, pb.Metropolis(swaps), seed=1).loss.values / best - 1
        for swaps in (10, 100, 1000)
    ]
    assert (gaps[0] >= gaps[1]).all()
    assert (gaps[1] >= gaps[2]).all()
    assert gaps[2].min() > -1e-6
    assert np.median(gaps[2]) < 0.005 < 0.1 < np.median(gaps[0])


def test_the_loss_is_that_of_the_estimate():
    stack = synthetic(M3, X, pb.Binomial(100), 20)
    fitted = pb.fit(M3, X, stack, fit=pb.Metropolis(30), seed=1).isel(model=0)
    expected = [
        np.mean((M3(X, *p) - y) ** 2) for p, y in zip(fitted.estimate.values, stack, strict=True)
    ]
    assert fitted.loss.values == pytest.approx(expected)


def test_the_walk_samples_the_posterior():
    class Log(list):
        def __deepcopy__(self, memo):
            return self

    visited = Log()

    @pb.model(mean=(-3, 3))
    def level(x, mean):
        visited.append(np.array(mean).ravel())
        return mean + 0 * x

    pb.fit(level, [0], np.full((4000, 1), 0.5), pb.Gaussian(0.4), fit=pb.Metropolis(300), seed=1)
    proposals = [each for each in visited if each.size == 4000][-1]
    # A proposal is a draw from the posterior, plus a step of one of eight sizes.
    rng = np.random.default_rng(0)
    steps = 6 * 0.5 / 2.0 ** rng.integers(8, size=40_000) * rng.uniform(-1, 1, 40_000)
    expected = 3 - np.abs(3 - rng.normal(0.5, 0.4, 40_000) - steps)
    assert stats.ks_2samp(proposals, expected).pvalue > 0.01


def test_a_walk_that_never_finds_a_finite_value_is_a_failed_fit():
    narrow = pb.model(a=(0, 1))(lambda t, a: np.where(a < 0.2, a * t, np.nan))
    fitted = pb.fit(narrow, [1.0], np.full((2000, 1), 0.1), fit=pb.Metropolis(2), seed=1)
    failed = fitted.loss.isnull()
    assert failed.mean() == pytest.approx(0.8**3, abs=0.04)
    assert (fitted.estimate.isnull() == failed).all()
    assert f"{int(failed.sum()):,} fits failed" in pb.summary(fitted)
