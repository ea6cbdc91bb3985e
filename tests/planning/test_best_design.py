import itertools

import numpy as np
import pytest
from scipy import stats

import pbcm_dask as pb
from pbcm_dask.models import PPM3, PPM1a, schedule
from pbcm_dask.planning.design_space import as_space
from pbcm_dask.planning.trial_search import fewest_trials
from pbcm_dask.vocabulary.design import as_design

QUICK = {"replicates": 480, "seed": 1}


@pb.model()
def silent(t):
    return 0 * t


@pb.model()
def bump(t):
    return np.exp(-(np.log(t / 7) ** 2))


def exact_recovery(t, sd):
    """Two known means under normal noise."""
    return stats.norm.cdf(np.linalg.norm(bump(np.asarray(t, float))) / (2 * sd))


@pytest.fixture(scope="module")
def searched():
    return pb.best_design([silent, bump], [1, 2, 50], pb.Gaussian(1), ranges=(0.5, 60), seed=1)


def test_a_continuous_search_comes_within_a_point_of_the_known_optimum(searched):
    assert exact_recovery(searched.x.sel(design="found"), 1) > exact_recovery([7, 7, 7], 1) - 0.01


def test_the_reported_recovery_is_that_of_the_closed_form(searched):
    exact = np.array([exact_recovery(x, 1) for x in searched.x])
    assert (abs(searched.recovery - exact) < 3 * searched.recovery_se).all()
    assert searched.recovery_se.values == pytest.approx(np.sqrt(exact * (1 - exact) / 8000), 0.05)
    assert "with the same 3 trials" in " ".join(pb.summary(searched).split())


def test_points_keep_their_trials_and_a_small_space_is_tried_whole():
    models = [
        pb.model(name=n)(lambda t, slope=s: 0.5 + slope * t) for n, s in [("a", 0), ("b", 0.1)]
    ]
    found = pb.best_design(models, [0, 0], pb.Binomial([40, 10]), candidates=[0, 0.1, 1], seed=1)
    assert found.x.sel(design="found").values.tolist() == [1, 1]
    assert found.trials.values.tolist() == [[40, 10], [40, 10]]
    assert found.sizes["candidate"] == 9


def test_a_start_that_no_candidate_beats_is_kept():
    found = pb.best_design([silent, bump], [7], pb.Gaussian(0.5), candidates=[1, 50], **QUICK)
    assert found.x.values.tolist() == [[7], [7]]
    assert "No design was clearly better" in pb.summary(found)


def test_simulators_are_raced_too():
    def coin(name, slope):
        @pb.simulator(name=name, p=(0.3, 0.4))
        def run(t, p, runs, rng):
            return rng.binomial(runs, p + slope * t) / runs

        return run

    models = [coin("level", 0), coin("rising", 0.1)]
    found = pb.best_design(models, [0], pb.Runs(100), candidates=[0, 1, 4], **QUICK)
    assert found.x.values.tolist() == [[0], [4]]
    assert found.recovery.values == pytest.approx([0.5, 1], abs=0.07)


def test_a_schedule_can_halve_the_error_between_equations_1a_and_3():
    models = [m.using(S=(0.3, 1), c=0.1, d=0.15, stability="stand_in") for m in (PPM1a, PPM3)]
    start, candidates = schedule([0.1, 0.1], [3, 14]), schedule([0.1, [7, 7]], [14, 1])
    found = pb.best_design(models, start, pb.Binomial(50), candidates=candidates, **QUICK)
    before, after = 1 - found.recovery.values
    assert after < before / 2
    assert found.x_practice.shape == (2, 2, 3)
    assert "0 7 14" in pb.summary(found)


def wander(space, steps=300):
    rng = np.random.default_rng(0)
    choice = space.drawn(rng)
    for _ in range(steps):
        choice = space.varied(choice, space.drawn(rng), rng)
        yield space.columns(choice)


def test_a_predictor_without_a_range_keeps_to_its_values():
    start = as_design({"t": [1, 2, 3], "cue": ["on", "off", "on"]})
    designs = list(wander(as_space(start, None, {"t": (1000.5, 1001)}, True)))
    t, cue = (np.concatenate([each[name] for each in designs]) for name in ("t", "cue"))
    assert (t.min(), t.max(), set(cue)) == (1000.5, 1001, {"on", "off"})
    assert len(set(t)) > 30


def test_schedules_keep_to_their_ranges_and_to_the_starts_numbers_of_practices():
    start, counts = as_design(schedule([[1], [1, 1, 1]], 5)), set()
    for x in wander(as_space(start, None, {"gaps": (0.5, 2), "retention": (3, 9)}, True)):
        gaps, retention = np.diff(x["practice"]), x["test"] - np.nanmax(x["practice"], axis=1)
        assert 0.499 < np.nanmin(gaps) <= np.nanmax(gaps) < 2.001
        assert 2.999 < retention.min() <= retention.max() < 9.001
        counts |= {*np.isfinite(x["practice"]).sum(axis=1)}
    assert counts == {2, 3, 4}


@pytest.mark.parametrize("sd", [0.2, 10])
def test_the_trials_needed_follow_the_closed_form(sd):
    found = pb.trials_needed([silent, bump], [7], pb.Gaussian(sd), seed=1)
    assert found.trials == pytest.approx(np.ceil((2 * sd * stats.norm.ppf(0.9)) ** 2), rel=0.07)
    assert f"plan {int(found.trials)} trials at each point" in pb.summary(found)


def test_binomial_trials_keep_their_proportions_and_match_an_exact_sum():
    models = [pb.model(name=f"p{p}")(lambda t, p=p: p + 0 * t) for p in (0.4, 0.5)]
    few, many = pb.trials_needed(models, [1, 2], pb.Binomial([1000, 3000]), seed=1).trials.values
    chances = stats.binom.pmf(np.arange(few + many + 1)[:, None], few + many, [0.4, 0.5])
    assert chances.max(axis=1).sum() / 2 == pytest.approx(0.9, abs=0.01)
    assert many == pytest.approx(3 * few, abs=2)


def test_a_target_out_of_reach_is_said_to_be():
    found = pb.trials_needed([silent, silent.using("twin")], [1], pb.Gaussian(1), most=50, **QUICK)
    assert (found.reached, found.trials, found.recovery) == (False, 50, 0.5)
    assert "does not reach 90%" in pb.summary(found)


@pytest.mark.parametrize(("start", "luck"), list(itertools.product([1, 10**5], [-0.05, 0.05])))
def test_a_misleading_quick_look_does_not_move_the_answer(start, luck):
    def measure(rungs, length):
        return stats.norm.cdf(0.1 * np.log(np.divide(rungs, 500)) + 1) + luck * (length < 4)

    assert fewest_trials(stats.norm.cdf(1), measure, start, 10**6)[0] == pytest.approx(
        500, rel=0.02
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either candidates"),
        ({"candidates": [1], "ranges": (1, 2)}, "either candidates"),
        ({"ranges": (2, 1)}, "reversed"),
        ({"ranges": (1, 2, 4)}, r"needs \(low, high\)"),
        ({"ranges": {"delay": (1, 2)}}, "numeric predictors of x"),
        ({"candidates": ["early", "late"]}, "same predictors as x"),
        ({"ranges": (1, 2), "noise": pb.Multinomial(10)}, "categories"),
        ({"ranges": (1, 2), "noise": pb.Gaussian()}, "Give a number, or a range"),
        ({"ranges": (1, 2), "replicates": 100}, "at least 480"),
    ],
)
def test_a_bad_search_is_refused(options, message):
    with pytest.raises(pb.PbcmError, match=message):
        pb.best_design([silent, bump], [1, 2], **{"noise": pb.Gaussian(1)} | options)


@pytest.mark.parametrize(
    ("noise", "recovery", "message"),
    [
        (pb.Poisson(), 0.9, "no trials"),
        (pb.Gaussian(1), 0.5, "guessing"),
        (pb.Gaussian(1), 90, "0 to 1"),
    ],
)
def test_a_bad_target_is_refused(noise, recovery, message):
    with pytest.raises(pb.PbcmError, match=message):
        pb.trials_needed([silent, bump], [1, 2], noise, recovery)
