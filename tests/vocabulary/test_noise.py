import numpy as np
import pytest
from scipy import stats

import pbcm_dask as pb
from pbcm_dask.vocabulary.data import Data

MEAN = np.array([0.1, 0.3, 0.6, 0.2, 0.8])
TRIALS = np.array([10, 20, 30, 40, 50])
GROUPS, TOTALS = ["a", "a", "a", "b", "b"], np.array([30, 30, 30, 12, 12])


def counts(y, trials):
    return np.round(y * trials)


def multinomial(y):
    parts = slice(3), slice(3, 5)
    return sum(stats.multinomial.logpmf(counts(y, TOTALS)[p], TOTALS[p][0], MEAN[p]) for p in parts)


BETA_BINOMIAL = stats.betabinom(TRIALS, 9 * MEAN, 9 * (1 - MEAN))
CASES = {
    "binomial": (
        pb.Binomial(TRIALS),
        lambda y: stats.binom.logpmf(counts(y, TRIALS), TRIALS, MEAN).sum(),
        MEAN * (1 - MEAN) / TRIALS,
    ),
    "beta-binomial": (
        pb.Binomial(TRIALS, dispersion=0.1),
        lambda y: BETA_BINOMIAL.logpmf(counts(y, TRIALS)).sum(),
        BETA_BINOMIAL.var() / TRIALS**2,
    ),
    "gaussian": (
        pb.Gaussian(TRIALS / 100),
        lambda y: stats.norm.logpdf(y, MEAN, TRIALS / 100).sum(),
        (TRIALS / 100) ** 2,
    ),
    "poisson": (pb.Poisson(), lambda y: stats.poisson.logpmf(y, MEAN).sum(), MEAN),
    "multinomial": (pb.Multinomial(TOTALS, GROUPS), multinomial, MEAN * (1 - MEAN) / TOTALS),
}
each_noise = pytest.mark.parametrize(
    ("noise", "log_likelihood", "variance"), CASES.values(), ids=CASES
)


def sample(noise, count):
    means = MEAN[:, None].repeat(count, axis=1)
    return means, Data.of(noise.sample(means, np.random.default_rng(0)))


@each_noise
def test_the_loss_is_scipys_negative_log_likelihood(noise, log_likelihood, variance):
    means, data = sample(noise, 20)
    expected = [-log_likelihood(y) for y in data.y.T]
    assert noise.report(noise.total(means, data), data) == pytest.approx(expected)


@each_noise
def test_samples_have_the_right_mean_and_variance(noise, log_likelihood, variance):
    y = sample(noise, 40_000)[1].y
    assert y.mean(axis=1) == pytest.approx(MEAN, abs=0.015)
    assert y.var(axis=1) == pytest.approx(variance, rel=0.05)


@each_noise
@pytest.mark.parametrize("weighted", [False, True])
def test_one_product_scores_every_row_as_a_loop_would(noise, log_likelihood, variance, weighted):
    rng = np.random.default_rng(1)
    table, data = rng.random((5, 7)), sample(noise, 4)[1]
    data = data._replace(weight=rng.integers(3, size=(5, 4)) * 1.0) if weighted else data
    looped = [noise.total(row[:, None].repeat(4, axis=1), data) for row in table.T]
    assert noise.against(table)(data) == pytest.approx(np.array(looped))


@each_noise
def test_slopes_match_finite_differences(noise, log_likelihood, variance):
    means, data = sample(noise, 5)
    numeric = (noise.terms(means + 1e-6, data.y) - noise.terms(means - 1e-6, data.y)) / 2e-6
    assert noise.derivatives(means, data.y)[0] == pytest.approx(numeric, abs=1e-5)


def test_an_unknown_sd_is_drawn_log_uniformly_for_each_data_set():
    y = pb.Gaussian((0.01, 1)).sample(np.zeros((2000, 500)), np.random.default_rng(0))
    assert stats.kstest(y.std(axis=0), stats.loguniform(0.01, 1).cdf).pvalue > 0.01


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: pb.Binomial(0), "trials"),
        (lambda: pb.Binomial(2.5), "trials"),
        (lambda: pb.Binomial(10, dispersion=1), "dispersion"),
        (lambda: pb.Gaussian(-1), "sd"),
        (lambda: pb.Gaussian((0, 1)), "above 0"),
        (lambda: pb.Runs(None), "n must"),
        (lambda: pb.fit(pb.models.M1, [1, 2], [0.5, 0.4], pb.Binomial([9, 9, 8])), "3 values"),
        (lambda: pb.fit(pb.models.M1, [1, 2], [50, 40], pb.Binomial(100)), "percentages"),
        (lambda: pb.fit(pb.models.M1, [1, 2], [0.5, 1], pb.Poisson()), "counts"),
        (lambda: pb.fit(pb.models.M1, [1, 2], [0.5, 0.4], pb.Multinomial(9)), "sum to 0.9"),
    ],
)
def test_impossible_noise_or_data_are_refused(make, message):
    with pytest.raises(pb.PbcmError, match=message):
        make()


def test_the_floor_of_a_beta_binomial_is_its_best_likelihood():
    noise, counts = pb.Binomial([100, 100, 7], 0.1), np.array([[1, 0], [55, 100], [2, 7]])
    data, p = (
        Data.of(counts / [[100], [100], [7]]),
        np.linspace(1e-9, 1 - 1e-9, 20_001)[:, None, None],
    )
    best = stats.betabinom.logpmf(counts, [[100], [100], [7]], 9 * p, 9 - 9 * p).max(axis=0)
    assert noise.report(noise.floor(data), data) == pytest.approx(-best.sum(axis=0), abs=1e-5)


def test_a_beta_binomial_has_scipys_variance():
    size = 1 / 0.1 - 1
    exact = stats.betabinom(40, 0.3 * size, 0.7 * size).var() / 40**2
    assert pb.Binomial(40, 0.1).variance(np.array([[0.3]])) == pytest.approx(exact)
