import numpy as np
import pytest
from numpy.random import default_rng
from scipy import stats

from pbcm_dask.models import CA, LA, LCA, accumulator_outcomes, choice_design
from pbcm_dask.models.accumulator_kernel import Race, _hopeless, chance_to_end
from pbcm_dask.vocabulary.errors import InputError
from tests.models import plain

USUAL = {"gain": 0.2, "leak": 0.2, "inhibition": 0.4, "sd": 0.3, "threshold": 2.0}


def draws(model, count, seed=0):
    values = model.space.at(default_rng(seed).random((len(model.parameters), count)))
    return [dict(zip(model.parameters, column, strict=True)) for column in values.T]


def run(level=(1,), quantile=(0.5,), runs=200, model=LCA, seed=0, **parameters):
    given = {name: USUAL[name] for name in USUAL.keys() & model.parameters} | parameters
    return model(level, quantile, runs=runs, rng=default_rng(seed), **given)


def sorted_steps(level, runs, **parameters):
    times = run(np.full(runs, level), np.linspace(0, 1, runs), runs, **parameters)
    return np.round(times / 100)


@pytest.mark.parametrize(
    ("model", "mean", "first", "quartiles"),
    [(LCA, 8.71, 0.951, [5, 7, 10]), (LA, 5.37, 0.874, [4, 5, 6]), (CA, 5.49, 0.874, [4, 5, 6])],
)
def test_reference_figures(model, mean, first, quartiles):
    times = run(np.ones(20_000), (np.arange(20_000) + 0.5) / 20_000, 200_000, model)
    assert times.mean() / 100 == pytest.approx(mean, abs=0.05)
    assert list(run([1, 1, 1], [0.25, 0.5, 0.75], 200_000, model) / 100) == quartiles
    parameters = {name: USUAL[name] for name in model.parameters}
    outcomes = accumulator_outcomes(model, 1, runs=200_000, seed=0, **parameters)
    assert outcomes.first == pytest.approx(first, abs=0.003)


@pytest.mark.parametrize(("model", "capped"), [(LCA, 0.15), (LA, 0.15), (CA, 0)])
def test_shares_of_uniform_draws_with_extreme_medians(model, capped):
    medians = np.array([run([0.5], model=model, **each)[0] for each in draws(model, 2000)]) / 100
    # The reference shares come from 400 draws, and so have standard errors of about 0.02.
    assert np.mean(medians == 1000) == pytest.approx(capped, abs=0.05 if capped else 0.002)
    assert 0.43 - 0.05 < np.mean(medians <= 3) < 0.55 + 0.05


def test_steps_and_choices_are_distributed_as_in_plain_numpy():
    rng, runs, scores = default_rng(1), 2000, []
    for seed, each in enumerate(draws(LCA, 120)):
        level = rng.uniform(-1, 1)
        each |= {"step_size": [1, 1, 0.2][seed % 3], "max_steps": 120}
        theirs, winner = plain.race(level, runs=runs, rng=rng, **each)
        ours = sorted_steps(level, runs, seed=seed, **each)
        assert stats.ks_2samp(ours, theirs, method="asymp").pvalue > 1e-4, each
        shares = np.ravel(accumulator_outcomes(LCA, level, runs=20_000, seed=seed, **each))
        assert shares == pytest.approx([np.mean(winner == u) for u in (0, 1, -1)], abs=0.045)
        if theirs.std() > 0.2:
            scores.append(
                (ours.mean() - theirs.mean()) / ((ours.var() + theirs.var()) / runs) ** 0.5
            )
    assert len(scores) > 80
    assert stats.kstest(scores, "norm").pvalue > 0.001


def test_quantiles_interpolate_as_numpy_does():
    asked = default_rng(0).random(30)
    for runs in (2, 7, 16, 17, 150):
        expected = np.quantile(sorted_steps(1, runs), asked) * 100
        assert run(np.ones(30), asked, runs) == pytest.approx(expected)
    assert np.ptp(run([1, 1], [0, 1], runs=1)) == 0


def test_a_point_does_not_depend_on_the_other_points():
    union, order = choice_design(), default_rng(0).permutation(66)
    for each in draws(LCA, 150):
        whole = run(**union, **each)
        assert (run(*(column[order] for column in union.values()), **each) == whole[order]).all()
        for point in order[:4]:
            assert run(*(column[[point]] for column in union.values()), **each) == whole[point]


def test_the_bound_on_ending_holds_where_it_is_near_1():
    rng, seen = default_rng(2), []
    for each in draws(LCA, 60):
        first, cap = 0.5 + each["gain"] / 2, int(rng.choice([5, 60]))
        for threshold in np.arange(0.02, 8, 0.02):
            race = Race(
                first, 1 - first, 1 - each["leak"], each["inhibition"], each["sd"], threshold
            )
            if (bound := chance_to_end(race, cap)) < 0.5:
                each["threshold"] = threshold
                ended = (plain.race(1, runs=2000, rng=rng, max_steps=cap, **each)[1] >= 0).sum()
                assert stats.binom.sf(ended - 1, 2000, bound) > 1e-5, each
                seen.append(ended / 2000)
                break
    assert len(seen) > 40
    assert max(seen) > 0.2


def test_a_condition_is_skipped_only_at_a_risk_below_one_in_a_billion():
    skipped = 0
    for threshold in np.linspace(2, 3.5, 100):
        race = Race(0.5, 0.5, 0.5, 0.0, 0.3, threshold)
        for runs, needed in [(150, 1), (150, 15), (150, 150), (15_000, 1500)]:
            if _hopeless(race, runs, 1000, needed):
                skipped += 1
                assert stats.binom.sf(needed - 1, runs, chance_to_end(race, 1000)) < 1e-9
    assert 100 < skipped < 400


def test_without_noise_the_time_follows_from_the_constants():
    steady = {"gain": 1, "leak": 0, "inhibition": 0, "sd": 0, "threshold": 1.05}
    real = LCA.using(step_size=0.1, step_time=0.01, non_decision=(0, 1))
    assert run(model=real, non_decision=0.3, **steady) == pytest.approx(11 * 0.01 + 0.3)
    assert run(model=LCA.using(step_size=0.1, max_steps=7), **steady) == 700
    for cap, capped in [(1, 1), (2, 0)]:
        assert accumulator_outcomes(LCA, 1, max_steps=cap, **steady).capped == capped
    assert accumulator_outcomes(LCA, 0, seed=0, **steady).first == pytest.approx(0.5, abs=0.02)


def test_runs_may_differ_by_level_in_order_of_first_appearance():
    level, quantile = [1, 0.5, 1, 0.5], [0, 0, 1, 1]
    times = run(level, quantile, [1, 500])
    assert times[0] == times[2]
    assert times[1] < times[3]
    assert (run(level, quantile, [1, 500, 1, 500]) == times).all()


def test_levels_and_seeds_have_their_own_noise():
    one, other = (sorted_steps(level, 500, gain=0) for level in (0.5, 1))
    assert (one != other).any()
    assert (one != sorted_steps(0.5, 500, gain=0, seed=1)).any()


def test_the_union_holds_each_of_the_papers_designs():
    union = set(zip(*choice_design().values(), strict=True))
    designs = {ndp: set(zip(*choice_design(ndp).values(), strict=True)) for ndp in (6, 18, 54)}
    assert all(len(points) == ndp for ndp, points in designs.items())
    assert union == set().union(*designs.values())
    with pytest.raises(InputError, match="6, 18 or 54"):
        choice_design(7)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"quantile": [50]}, "quantile holds 50"),
        ({"level": [np.nan]}, "finite"),
        ({"level": [1, 2]}, "one value for each point"),
        ({"runs": [1, 2]}, "runs has 2 values"),
        ({"runs": 0}, "whole numbers"),
        ({"runs": 10**8}, "10,000,000"),
        ({"sd": np.nan}, "finite"),
        ({"step_size": 0}, "positive"),
        ({"max_steps": 0}, "max_steps"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(InputError, match=message):
        run(**change)


def test_outcomes_name_a_missing_or_unknown_parameter():
    with pytest.raises(InputError, match="need a value for leak"):
        accumulator_outcomes(LA, 1, gain=1)
    with pytest.raises(InputError, match="no parameter drift"):
        accumulator_outcomes(LCA, 1, drift=1, **USUAL)
