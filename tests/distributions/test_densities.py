"""Each density against an independent one, tails included."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from pbcm_dask import distributions as d
from tests.distributions import references


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def spread(rng, low, high, size=None):
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def assert_same_logs(ours, theirs):
    assert_allclose(ours, theirs, rtol=0, atol=1e-6, equal_nan=False)


def test_wiener_matches_long_series_in_extended_precision(rng):
    n = 4000
    choice, t, v = rng.integers(0, 2, n), spread(rng, 1e-4, 100, n), rng.uniform(-10, 10, n)
    a, w = spread(rng, 0.1, 8, n), rng.uniform(0.001, 0.999, n)
    sv = rng.uniform(0, 3, n) * rng.integers(0, 2, n)
    ours = d.Wiener(v, a, 0.25, w, drift_sd=sv).logpdf(choice, t + 0.25)
    assert_same_logs(ours, references.wiener(choice, t, v, a, w, sv))


def test_a_variable_drift_is_the_average_over_fixed_drifts():
    z, weights = np.polynomial.hermite_e.hermegauss(60)
    fixed = d.Wiener(0.7 + 1.3 * z, 1.6, 0.2, 0.4).logpdf(0, 0.9)
    average = special.logsumexp(fixed, b=weights / weights.sum())
    assert_same_logs(d.Wiener(0.7, 1.6, 0.2, 0.4, drift_sd=1.3).logpdf(0, 0.9), average)


@pytest.mark.parametrize(("start", "time", "cases"), [(1, 0, 100), (0, 1, 100), (1, 1, 4)])
def test_wiener_with_ranges_matches_brute_force(rng, start, time, cases):
    for _ in range(cases):
        choice, v, a = rng.integers(2), rng.uniform(-10, 10), spread(rng, 0.3, 5)
        w, sv = rng.uniform(0.1, 0.9), rng.uniform(0, 3) * rng.integers(2)
        sw, st = start * rng.uniform(0, 1.98) * min(w, 1 - w), time * rng.uniform(0, 0.8)
        t = spread(rng, 0.003, 8) - st / 2 * rng.integers(2)
        wiener = d.Wiener(v, a, 0.5, w, drift_sd=sv, start_range=sw, nondecision_range=st)
        theirs = references.variable_wiener(choice, t, v, a, w, sv, sw, st, panels=30)
        assert_same_logs(wiener.logpdf(choice, t + 0.5), theirs)


@pytest.mark.parametrize("name", ["start_range", "nondecision_range", "drift_sd"])
@pytest.mark.parametrize("tiny", [1e-300, 1e-13, 1e-10, 2e-9, 1e-6])
def test_vanishing_variability_gives_the_plain_wiener(name, tiny):
    rt = np.array([0.31, 0.6, 4])
    plain = d.Wiener(1, 1.5, 0.3).logpdf(1, rt)
    assert_same_logs(d.Wiener(1, 1.5, 0.3, **{name: tiny}).logpdf(1, rt), plain)


@pytest.mark.parametrize("options", [1, 2, 4])
def test_lba_matches_quadrature_over_the_starts(rng, options):
    for _ in range(10):
        choice, t, v = rng.integers(options), spread(rng, 0.01, 100), rng.uniform(-4, 12, options)
        start_range, sd = spread(rng, 1e-3, 4) * (rng.random() > 0.1), spread(rng, 0.3, 2)
        b = start_range + spread(rng, 0.05, 4)
        ours = d.LBA(v, b, 0.2, start_range, drift_sd=sd).logpdf(choice, t + 0.2)
        assert_same_logs(ours, references.lba(choice, t, v, b, start_range, sd))


def test_lba_with_lists_gives_each_option_its_own_scale():
    rt = np.array([0.3, 0.8, 2])
    doubled = d.LBA([1, 4], [1, 2], 0.2, [0.5, 1], drift_sd=[1, 2])
    assert_same_logs(doubled.logpdf(1, rt), d.LBA([1, 2], 1, 0.2, 0.5).logpdf(1, rt))


def test_times_and_angles_match_scipy(rng):
    n = 2000
    t, mu, sigma = spread(rng, 0.01, 30, n), rng.uniform(0, 2, n), spread(rng, 0.005, 1, n)
    tau, kappa = spread(rng, 0.005, 2, n), spread(rng, 1e-6, 1e5, n)
    uncut = stats.exponnorm(tau / sigma, mu, sigma)
    theirs = uncut.logpdf(t) - uncut.logsf(0)
    assert_same_logs(d.ExGaussian(mu, sigma, tau).logpdf(t), theirs)
    theirs = stats.lognorm(sigma, 0.2, np.exp(mu)).logpdf(t)
    assert_same_logs(d.ShiftedLogNormal(mu, sigma, 0.2).logpdf(t), theirs)
    assert_same_logs(d.VonMises(mu, kappa).logpdf(t - 9), stats.vonmises(kappa, mu).logpdf(t - 9))
    assert_same_logs(d.Guess().logpdf(t), stats.lomax(3, scale=3).logpdf(t))


def test_variable_precision_matches_a_fine_grid(rng):
    for error in np.repeat([0, 0.03, 0.5, 2, np.pi], 10):
        parameters = spread(rng, 1e-3, 1e4), spread(rng, 0.02, 10)
        ours = d.VariablePrecision(1, *parameters).logpdf(1 + error)
        assert_same_logs(ours, references.variable_precision(error, *parameters))


def test_lapses_are_a_mixture_with_guesses():
    rt = np.array([0.05, 0.3, 0.31, 1, 200])
    pure = d.Wiener(1, 1.5, 0.3).logpdf(0, rt)
    expected = np.logaddexp(np.log(0.9) + pure, np.log(0.05) + stats.lomax(3, scale=3).logpdf(rt))
    assert_same_logs(d.Wiener(1, 1.5, 0.3, lapse=0.1).logpdf(0, rt), expected)
    mixture = d.Mixture([d.Wiener(1, 1.5, 0.3), d.Guess(2)], [0.9, 0.1])
    assert_same_logs(mixture.logpdf(0, rt), expected)


def test_a_mixture_takes_scipy_of_both_styles_and_keeps_far_tails():
    x, new = np.array([-80, 0, 3, 90]), stats.Normal(mu=3, sigma=0.5)
    expected = np.logaddexp(np.log(0.25) + stats.norm.logpdf(x), np.log(0.75) + new.logpdf(x))
    assert_same_logs(d.Mixture([stats.norm(), new], [0.25, 0.75]).logpdf(x), expected)
    counts = d.Mixture([stats.binom(2, 0.5), stats.Binomial(n=2, p=0.1)], [0.5, 0.5])
    assert_same_logs(counts.logpdf([0, 1, 2]), np.log([0.53, 0.34, 0.13]))


def test_categorical_gives_its_probabilities():
    logs = d.Categorical([0.2, 0, 0.8]).logpdf([0, 1, 2, 3, -1, 0.5])
    assert_allclose(np.exp(logs), [0.2, 0, 0.8, 0, 0, 0])
