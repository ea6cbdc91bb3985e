"""Each density integrates to 1, and agrees with its sampler and with the process itself."""

import numpy as np
import pytest
from numba import njit
from scipy import stats

from pbcm_dask import distributions as d
from tests.distributions.references import rule

TIMES = np.r_[-1, np.linspace(0, 1, 201), np.geomspace(1, 1e5, 200)[1:]]
ANGLES = np.pi * np.linspace(-1, 1, 401) ** 3
FULL = d.Wiener(1.2, 1.4, 0.3, 0.4, drift_sd=1, start_range=0.4, nondecision_range=0.2)
CASES = {
    "wiener": d.Wiener(0.8, 2, 0.3),
    "wiener, no drift": d.Wiener(0, 1, 0.2, 0.3),
    "wiener, strong drift": d.Wiener(-9, 3, 0.2, 0.85),
    "wiener, lapses": d.Wiener(2, 1, 0.4, drift_sd=2, lapse=0.2),
    "wiener, full": FULL,
    "lba": d.LBA([1, 2.5], 1.2, 0.2, 0.5, lapse=0.1),
    "lba, four options": d.LBA([-1, 2, 0, 1], [1, 2, 1, 1.5], 0.2, 0.8, drift_sd=[1, 0.5, 2, 1]),
    "lba, fixed start": d.LBA([-2, -1], 0.5, 0.1, 0),
    "ex-gaussian": d.ExGaussian(0.4, 0.05, 0.2, lapse=0.1),
    "log-normal": d.ShiftedLogNormal(-1, 0.6, 0.2, lapse=0.1),
    "guess": d.Guess(),
    "guess, three options": d.Guess(3),
    **{f"von mises {kappa}": d.VonMises(2.5, kappa) for kappa in (0, 0.4, 6)},
    "von mises, sharp": d.VonMises(0, 1e6),
    "variable precision": d.VariablePrecision(0, 9, 1.5),
    "variable precision, low": d.VariablePrecision(1, 0.4, 0.3),
    "mixture": d.Mixture(
        [d.VonMises(1, 9), d.VonMises(np.nan, 1), d.VonMises(0, 0)], [0.7, 0, 0.3]
    ),
    "mixture of pairs": d.Mixture([d.Wiener(1, 2, 0.3), d.LBA([2, 1], 1, 0.2, 0.5)], [0.4, 0.6]),
    "mixture with scipy": d.Mixture(
        [d.Guess(), stats.gamma(4, scale=0.1), stats.Normal(mu=0.6, sigma=0.05)], [0.2, 0.3, 0.5]
    ),
}


def masses(distribution):
    """The bins' edges, and the mass of each option in each bin."""
    edges = ANGLES if distribution.measures == ("angle",) else TIMES
    nodes, weights = rule(edges)
    choices = [np.arange(distribution.options)[:, None]] if distribution.options else []
    density = np.exp(distribution.logpdf(*choices, nodes))
    return edges, (density * weights).reshape(-1, len(edges) - 1, 12).sum(axis=-1)


def agreement(distribution, drawn):
    """The p value of a chi-square test, in about 40 bins of equal mass."""
    edges, mass = masses(distribution)
    choice, value = drawn if isinstance(drawn, tuple) else (np.zeros(len(drawn)), drawn)
    counts = np.ravel([np.histogram(value[choice == k], edges)[0] for k in range(len(mass))])
    assert counts.sum() == len(value)
    groups = np.minimum(np.cumsum(mass) * 40, 39).astype(int)
    observed, expected = np.bincount(groups, counts), np.bincount(groups, mass.ravel())
    used = expected > 1e-4
    observed, expected = observed[used], expected[used]
    return stats.chisquare(observed, expected * observed.sum() / expected.sum()).pvalue


@pytest.mark.parametrize("name", CASES)
def test_a_density_integrates_to_one(name):
    assert masses(CASES[name])[1].sum() == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("name", CASES)
def test_a_sampler_agrees_with_its_density(name):
    assert agreement(CASES[name], CASES[name].rvs(200_000, random_state=1)) > 0.001


def test_the_test_of_agreement_notices_a_drift_that_is_off_by_three_percent():
    assert agreement(CASES["wiener"], d.Wiener(0.824, 2, 0.3).rvs(200_000, random_state=1)) < 0.001


def test_categorical_draws_follow_its_probabilities():
    counts = np.bincount(d.Categorical([0.2, 0, 0.8, 0]).rvs(50_000, 1).astype(int), minlength=4)
    assert counts[1] == counts[3] == 0
    assert stats.binomtest(counts[0], 50_000, 0.2).pvalue > 0.001


@njit
def walk(rng, drifts, starts, bound, step):
    # Steps miss brief crossings, which Broadie, Glasserman and Kou's shift makes up for.
    choice, time, shift = np.empty(len(drifts)), np.zeros(len(drifts)), 0.5826 * step**0.5
    for i in range(len(drifts)):
        x = starts[i]
        while shift < x < bound - shift:
            x += drifts[i] * step + step**0.5 * rng.standard_normal()
            time[i] += step
        choice[i] = x > bound / 2
    return choice, time


def test_wiener_agrees_with_a_finely_stepped_walk():
    rng, n = np.random.default_rng(2), 30_000
    choice, time = walk(rng, rng.normal(1.2, 1, n), 1.4 * rng.uniform(0.2, 0.6, n), 1.4, 5e-4)
    assert agreement(FULL, (choice, time + rng.uniform(0.2, 0.4, n))) > 0.001


def test_lba_agrees_with_a_race():
    rng, drifts = np.random.default_rng(3), np.array([0.5, 2, 1])
    rates = rng.normal(drifts, 1, (200_000, 3))
    rates = rates[(rates > 0).all(axis=1)]
    times = (1.2 - rng.uniform(0, 0.7, rates.shape)) / rates
    drawn = times.argmin(axis=1), 0.2 + times.min(axis=1)
    assert agreement(d.LBA(drifts, 1.2, 0.2, 0.7), drawn) > 0.001
