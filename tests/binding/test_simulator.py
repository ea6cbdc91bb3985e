"""Simulators as a user writes them, through fit, crossfit and compare."""

import random

import numba
import numpy as np
import pytest
from scipy.optimize import minimize_scalar

import pbcm_dask as pb
from pbcm_dask.vocabulary.errors import InputError, ModelError

T = np.array([0.5, 1, 2, 4, 8])


@pb.simulator(rate=(0.05, 1))
def plain(t, rate, runs, rng):
    return [sum(rng.exponential(1 / rate) > delay for _ in range(runs)) / runs for delay in t]


@pb.simulator(rate=(0.05, 1))
def vectorised(t, rate, runs, rng):
    return rng.binomial(runs, np.exp(-rate * t)) / runs


@pb.simulator(rate=(0.05, 1))
@numba.njit
def compiled(t, rate, runs, rng):
    kept = np.zeros(len(t))
    for point in range(len(t)):
        for _ in range(runs):
            kept[point] += rng.random() < np.exp(-rate * t[point])
    return kept / runs


@numba.njit
def _survivors(chance, runs):
    return np.random.binomial(runs, chance)  # noqa: NPY002


@pb.simulator(rate=(0.05, 1))
def with_numbas_generator(t, rate, runs, rng):
    return [_survivors(np.exp(-rate * delay), runs) / runs for delay in t]


@pb.simulator(rate=(0.05, 1))
def hyperbolic(t, rate, runs, rng):
    return rng.binomial(runs, 1 / (1 + 3 * rate * t)) / runs


@pytest.mark.parametrize("model", [plain, vectorised, compiled, with_numbas_generator])
def test_every_kind_of_simulator_gives_seeded_binomial_data_and_finds_its_rate(model):
    def run(**options):
        situation = pb.Situation(T, pb.Runs(40), pb.Search(rows=64))
        return pb.crossfit([model], situation, 120, seed=1, **options).squeeze()

    fits = run(chunk=30).compute(scheduler="threads")
    assert fits.equals(run().compute(scheduler="synchronous"))
    p = np.exp(-fits.truth.values[:, None] * T)
    assert ((fits.y - p) ** 2).sum() / (p * (1 - p) / 40).sum() == pytest.approx(1, abs=0.25)
    assert np.corrcoef(fits.truth, fits.estimate)[0, 1] > 0.9


@pytest.mark.parametrize(
    ("draw", "reason"),
    [
        (lambda rng: np.random.random(), "cannot seed"),  # noqa: NPY002
        (lambda rng: np.random.default_rng().random(), "cannot seed"),
        (lambda rng: random.random(), "cannot seed"),
        (lambda rng: random.seed(rng.random()) or random.random(), "global generator"),
        (lambda rng: np.random.seed(rng.integers(99)) or np.random.rand(), "global generator"),  # noqa: NPY002
        (lambda rng: np.random.default_rng(0).random(), "same data whatever the seed"),
    ],
)
def test_randomness_that_is_not_ours_is_refused(draw, reason):
    @pb.simulator(a=(0, 1))
    def own(t, a, runs, rng):
        return a * t + draw(rng)

    with pytest.raises(ModelError, match=reason):
        pb.crossfit([own], pb.Situation(T, pb.Runs(10)), 10)


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda t, a, runs, rng: rng.normal(a), "1-D array"),
        (lambda t, a, runs, rng: rng.normal(a, size=(5, 2)), "1-D array"),
        (lambda t, a, runs, rng: rng.normal(a, size=5 + (a > 0.9)), "same length"),
        (lambda t, a, runs, rng: rng.normal(t, 0.9 - a), r"failed at a=0\.9"),
        (lambda t, a, runs, rng: rng.normal(t) * np.nan, "undefined"),
    ],
)
def test_a_faulty_simulator_is_told_what_is_wrong(function, reason):
    with pytest.raises(ModelError, match=reason):
        pb.fit(pb.simulator(a=(0, 1))(function), T, T, pb.Runs(10), fit=pb.Search(rows=64), seed=1)


def test_a_simulator_whose_noise_seldom_shows_is_accepted():
    rare = pb.simulator(a=(0, 1))(lambda t, a, runs, rng: a * t + (rng.random() < 1e-9))
    assert pb.fit(rare, T, 0.4 * T, pb.Runs(1), seed=1).estimate == pytest.approx(0.4, abs=1e-3)


def test_a_simulator_needs_a_number_of_runs():
    with pytest.raises(InputError, match=r"Runs\(n\)"):
        pb.fit(vectorised, T, np.exp(-T), pb.Gaussian(0.1))


def test_each_point_is_simulated_with_its_own_count():
    runs = np.array([4, 10, 50, 200, 1000])
    y = pb.crossfit([vectorised], pb.Situation(T, pb.Runs(runs)), 100, seed=1).y.values[0]
    counts = np.round(y * runs)
    np.testing.assert_allclose(y * runs, counts)
    assert (np.gcd.reduce(counts.astype(int)) == 1).all()


def test_a_data_set_may_be_longer_than_x():
    @pb.simulator(slope=(0, 1), sd=(0.5, 3))
    def moments(t, slope, sd, runs, rng):
        draws = rng.normal(slope * t, sd, (runs, len(t)))
        return np.concatenate([draws.mean(axis=0), draws.std(axis=0)])

    found = pb.fit(moments, T, [*(0.3 * T), *[2] * 5], pb.Runs(200), seed=1)
    np.testing.assert_allclose(found.estimate.squeeze(), [0.3, 2], rtol=0.05)


def test_the_estimate_beats_the_table_and_its_loss_is_no_lucky_minimum():
    """The simulator's mean has a closed form, so the true optimum is known."""
    situation = pb.Situation(T, pb.Runs(100), pb.Search(rows=64))
    raw = pb.crossfit([vectorised], situation, 40, seed=1).squeeze().compute()
    found = pb.fit(vectorised, T, raw.y.values, situation.noise, fit=situation.fit, seed=1)

    def error(rate, y):
        return np.mean((np.exp(-np.outer(rate, T)) - y) ** 2)

    y = raw.y.values
    least = np.mean([minimize_scalar(error, bounds=(0.05, 1), args=(row,)).fun for row in y])
    assert error(found.estimate, y) - least < (error(raw.estimate, y) - least) / 2
    assert found.loss.mean() == pytest.approx(error(found.estimate, y), rel=0.2)


def test_a_missing_point_and_an_undefined_region_do_not_reach_the_estimate():
    @pb.simulator(rate=(0.05, 1))
    def partial(t, rate, runs, rng):
        return vectorised(t, rate, runs, rng) + (np.nan if rate > 0.32 else 0)

    y = np.where(T == 2, np.nan, np.exp(-0.3 * T))
    found = pb.fit(partial, T, y, pb.Binomial(1000), seed=1)
    assert found.estimate.item() == pytest.approx(0.3, abs=0.015)
    assert found.undefined.item() == pytest.approx(0.68 / 0.95, abs=0.02)


def test_a_formula_and_a_simulator_meet_in_one_comparison():
    @pb.model(rate=(0.05, 1))
    def formula(t, rate):
        return 1 / (1 + 3 * rate * t)

    trials, rng = np.array([300, 200, 200, 150, 100]), np.random.default_rng(1)
    y = [rng.binomial(trials, p) / trials for p in (np.exp(-0.4 * T), formula(T, 0.4))]
    result = pb.compare(
        [vectorised, formula],
        x=np.tile(T, 2),
        y=np.ravel(y),
        by=np.repeat([1, 2], 5),
        noise=pb.Binomial(np.tile(trials, 2)),
        replicates=300,
        seed=1,
    )
    assert result.winner.values.tolist() == ["vectorised", "formula"]
    assert "no likelihood" in pb.summary(result)


def test_verdicts_on_fresh_data_are_calibrated_and_a_true_simulator_is_seldom_rejected():
    rng, each, models = np.random.default_rng(2), 50, [vectorised, hyperbolic]
    y = [model(T, rate, 25, rng) for model in models for rate in rng.uniform(0.05, 1, each)]
    result = pb.compare(
        models,
        x=np.tile(T, len(y)),
        y=np.ravel(y),
        by=np.arange(len(y)).repeat(len(T)),
        noise=pb.Runs(25),
        criteria=[],
        replicates=600,
        min_adequacy=0.1,
        seed=1,
    )
    own = np.arange(len(y)), np.arange(2).repeat(each)
    assert 0.02 <= np.mean(result.adequacy.values[own] < 0.1) <= 0.2
    assert np.mean(result.adequacy.values[:, ::-1][own] < 0.1) > 0.4
    right = result.probability.values[own] > 0.5
    assert right.mean() > 0.8
    assert result.probability.max("model").mean() == pytest.approx(right.mean(), abs=0.08)


def test_counts_where_shares_are_due_are_refused():
    counts = pb.simulator(p=(0, 1))(lambda x, p, runs, rng: rng.binomial(runs, p + 0 * x))
    with pytest.raises(pb.PbcmError, match="Divide its counts by runs"):
        pb.fit(counts, [1, 2], [0.2, 0.3], pb.Binomial(50))


def test_equal_counts_arrive_as_one_number_and_unequal_ones_are_explained():
    flips = pb.simulator(p=(0, 1))(lambda x, p, runs, rng: (rng.random((runs, 2)) < p).mean(0))
    fitted = pb.fit(flips, [1, 2], [0.3, 0.3], pb.Binomial([200, 200]), seed=1)
    assert fitted.estimate.item() == pytest.approx(0.3, abs=0.03)
    with pytest.raises(pb.PbcmError, match="runs is an array"):
        pb.fit(flips, [1, 2], [0.3, 0.3], pb.Binomial([200, 100]))


def test_a_simulated_share_of_0_is_not_held_to_be_certain_in_cross_validation():
    rare = pb.simulator(p=(0, 0.1))(lambda x, p, runs, rng: rng.binomial(runs, p + 0 * x) / runs)
    fits = pb.crossfit([rare], pb.Situation([1, 2], pb.Binomial(20)), 200, 1, ["cv"]).compute()
    assert fits.score.max() < 27  # what one impossible trial costs
