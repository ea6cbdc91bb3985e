import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import logsumexp

import pbcm_dask as pb
from pbcm_dask.binding.kinds import bind
from pbcm_dask.criteria.posterior import posteriors
from pbcm_dask.numerics.tiles import quietly_on_one_core
from pbcm_dask.vocabulary.data import Data
from tests.examples import asymptote, delays


@pb.model(p=(0, 1))
def coin(x, p):
    return p + 0 * x


@pytest.mark.parametrize("trials", [5, 100, 100_000])
def test_a_rates_interval_is_that_of_the_beta_distribution(trials):
    heads = np.array([0, 1, trials // 2, trials])
    fits = pb.fit(coin, [1], heads[:, None] / trials, pb.Binomial(trials), seed=1, intervals=True)
    low, high = stats.beta(1 + heads, 1 + trials - heads).interval(0.95)
    for found, exact in (fits.estimate_low, low), (fits.estimate_high, high):
        assert (abs(found.values.ravel() - exact) < 0.06 * (high - low)).all()


def test_the_weights_sum_to_the_marginal_likelihood():
    bound, y = bind(coin, pb.Situation([1], pb.Binomial(40))), np.array([[0, 0.3, 1]])
    with quietly_on_one_core():
        found = posteriors(bound, Data.of(y), y, seed=1)
    assert_allclose([logsumexp(each.log_weight) for each in found], -np.log(41), atol=0.02)


def test_intervals_match_a_grid_where_the_posterior_is_a_curved_ridge():
    t, noise = delays(5), pb.Binomial(60)
    y = np.array([50, 30, 22, 15, 14])
    grid = np.meshgrid(*((np.arange(70) + 0.5) / 70 * top for top in (1, 2, 0.3)), indexing="ij")
    chance = asymptote(t, *(each[..., None] for each in grid))
    weights = stats.binom.pmf(y, 60, chance).prod(axis=-1)
    fits = pb.fit(asymptote, t, y / 60, noise, seed=1, intervals=True).isel(model=0)
    for axis, (values, top) in enumerate(zip(grid, (1, 2, 0.3), strict=True)):
        own = np.moveaxis(weights, axis, 0).sum(axis=(1, 2)).cumsum() / weights.sum()
        exact = np.interp([0.025, 0.975], own, np.unique(values) + top / 140)
        found = fits.estimate_low[axis], fits.estimate_high[axis]
        assert_allclose(found, exact, atol=0.06 * np.ptp(exact))


def test_an_interval_does_not_depend_on_the_other_data_sets():
    t, noise = delays(5), pb.Binomial(60)
    y = pb.simulate(asymptote, {"t": t}, noise, participants=70, seed=1).y.to_numpy().reshape(70, 5)
    many, one = (pb.fit(asymptote, t, each, noise, seed=1, intervals=True) for each in (y, y[66]))
    assert_array_equal(many.estimate_low.isel(dataset=66), one.estimate_low)


def test_a_simulators_intervals_hold_those_of_its_likelihood_and_are_not_twice_as_wide():
    @pb.simulator(p=(0, 1))
    def tossed(x, p, runs, rng):
        return rng.binomial(runs, p, len(x)) / runs

    fits = pb.fit(tossed, [1, 2], [0.3, 0.4], pb.Binomial(50), seed=1, intervals=True)
    (low, high), ends = stats.beta(36, 66).interval(0.95), (fits.estimate_low, fits.estimate_high)
    assert low - 0.08 < ends[0].item() < low < high < ends[1].item() < high + 0.08
