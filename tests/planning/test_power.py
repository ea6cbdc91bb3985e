import numpy as np
import pytest
from scipy import stats

import pbcm_dask as pb
from tests.examples import MURDOCK_T, MURDOCK_Y, MYUNG

QUICK = {"replicates": 480, "seed": 1}


@pb.model(p=(0, 1))
def coin(t, p):
    return p + 0 * t


COINS = [coin.using("low", p=0.3), coin.using("high", p=0.6)]


def test_the_planned_rates_are_those_of_compare_summed_over_every_count():
    plan = pb.trials_needed(COINS, [1], pb.Binomial(10), power=0.8, replicates=2000, seed=1)
    k = np.arange(plan.trials + 1)
    options = {"noise": pb.Binomial(k[-1]), "by": k, "criteria": (), "replicates": 30, "seed": 1}
    winner = pb.compare(COINS, x=np.ones(len(k)), counts=k, **options).winner.values
    chances = stats.binom.pmf(k, k[-1], [[0.3], [0.6]])
    right = (chances * (winner == np.array([["low"], ["high"]]))).sum(axis=1)
    assert plan.right.values == pytest.approx(right, abs=0.03)
    assert plan.cannot_say.values == pytest.approx(chances @ (winner == "cannot say"), abs=0.03)
    assert (plan.right + plan.wrong + plan.cannot_say).values == pytest.approx(1)
    assert right.min() == pytest.approx(0.8, abs=0.1)  # whole counts make it jump
    assert f"For 80% power, plan {k[-1]} trials at each point" in pb.summary(plan)


@pytest.mark.parametrize(("distinct", "found"), [(None, 3), (1, 2)])
def test_a_found_design_keeps_a_point_to_spare_unless_told_not_to(distinct, found):
    line = pb.model(name="line", a=(0, 1), b=(0, 1))(lambda t, a, b: a + b * t)
    models, options = [line, line.using("level", b=0)], QUICK | {"distinct": distinct}
    plan = pb.best_design(
        models, [-1, -1, 1, 1], pb.Gaussian(0.5), candidates=[-1, 0, 1], **options
    )
    assert len(set(plan.x.sel(design="found").values)) == found
    assert plan.right.dims == ("design", "generator")


def test_a_plan_at_a_pilots_values_simulates_there_and_keeps_the_priors():
    models, noise = [coin.using("half", p=0.5), coin.using("free")], pb.Binomial(20)
    # Against a uniform p, a half is the more probable from 7 to 13 successes.
    inside = [np.ptp(stats.binom.cdf([6, 13], 20, p)) for p in (0.5, 0.6)]
    for pilot in pb.fit(models, [1], [0.6], noise), {"free": {"p": 0.6}}:
        plan = pb.trials_needed(models, [1], noise, pilot=pilot, most=20, **QUICK)
        assert plan.recovery.item() == pytest.approx((inside[0] + 1 - inside[1]) / 2, abs=0.045)
    assert "at the pilot's values" in " ".join(pb.summary(plan).split())


def test_a_model_that_learns_gets_the_length_of_a_session():
    @pb.model()
    def rising(reward):
        return 0.01 * np.cumsum(reward)

    @pb.model()
    def still(reward):
        return 0 * reward

    plan = pb.trials_needed([rising, still], [1, 0], pb.Gaussian(1), seed=1, replicates=960)
    distance = np.sqrt(np.cumsum(rising(np.resize([1, 0], 500)) ** 2))
    assert plan.trials == pytest.approx(1 + np.argmax(stats.norm.cdf(distance / 2) > 0.9), rel=0.06)
    assert "trials in a session" in pb.summary(plan)


def test_a_task_gets_a_sessions_length_and_rows_without_a_noise_get_repeats():
    @pb.agent(p=0.3)
    def chooser(choice, p):
        for _ in range(len(choice)):
            yield p

    @pb.model(p=0.3)
    def answer(t, p):
        return stats.bernoulli(p + 0 * t)

    chances = [stats.binom.pmf(np.arange(n + 1)[:, None], n, [0.3, 0.6]) for n in range(1, 40)]
    exact = 1 + np.argmax([each.max(axis=1).sum() / 2 >= 0.9 for each in chances])
    for model, x, task, rows in (chooser, 10, pb.models.bandit, 1), (answer, [1, 2], None, 2):
        plan = pb.trials_needed(
            [model, model.using("other", p=0.6)], x, task=task, most=22 // rows, **QUICK
        )
        assert rows * int(plan.trials) == pytest.approx(exact, abs=3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"power": 0.8, "recovery": 0.9}, "not both"),
        ({"power": 80}, "0 to 1"),
        ({"power": 0.995}, "0.98"),
        ({"pilot": {"middle": {"p": 0.5}}}, "low, free"),
        ({"pilot": {"free": {"q": 0.5}}}, "no parameter 'q'"),
    ],
)
def test_a_bad_plan_is_refused(options, message):
    with pytest.raises(pb.PbcmError, match=message):
        pb.trials_needed([COINS[0], coin.using("free")], [1], pb.Binomial(10), **options)


def test_a_pilot_of_other_models_is_refused():
    pilot = pb.fit(MYUNG[0], MURDOCK_T, MURDOCK_Y)
    with pytest.raises(pb.PbcmError, match="no estimate of w1, w2 for model 'exponential'"):
        pb.trials_needed(MYUNG, MURDOCK_T, pb.Binomial(10), pilot=pilot)
