"""Simulated sessions are those of a plain closed loop."""

import gc
import math
import random
import tracemalloc

import numpy as np
import pytest
from scipy import stats

from pbcm_dask import By, models
from pbcm_dask.agents.agent import agent
from pbcm_dask.agents.task import task
from pbcm_dask.vocabulary.design import BLOCK
from tests.agents.playing import simulated


def many(learner, script, values, trials, count, path="numba"):
    return simulated(learner, script, np.tile(np.c_[values], count), trials, path)


def pick(draw, beta, values):
    return int(draw.random() < 1 / (1 + math.exp(beta * (values[0] - values[1]))))


def plain_reversal(draw, trials, rate, beta):
    value, best, streak, reversals, earned = [0.5, 0.5], draw.randrange(2), 0, 0, 0
    for _ in range(trials):
        if streak == 8:
            best, streak, reversals = 1 - best, 0, reversals + 1
        choice = pick(draw, beta, value)
        reward = draw.random() < (0.8 if choice == best else 0.2)
        value[choice] += rate * (reward - value[choice])
        streak, earned = (streak + 1) * (choice == best), earned + reward
    return reversals, earned


def plain_two_step(draw, trials, rate, beta, weight):
    free, final, rows = [0, 0], [[0, 0], [0, 0]], []
    chances = [draw.uniform(0.25, 0.75) for _ in range(4)]
    for _ in range(trials):
        plan = [0.7 * max(final[a]) + 0.3 * max(final[1 - a]) for a in (0, 1)]
        a = pick(draw, beta, [weight * plan[a] + (1 - weight) * free[a] for a in (0, 1)])
        s = a if draw.random() < 0.7 else 1 - a
        b = pick(draw, beta, final[s])
        reward = draw.random() < chances[2 * s + b]
        free[a] += rate * (reward - free[a])
        final[s][b] += rate * (reward - final[s][b])
        moved = (p + draw.gauss(0, 0.025) for p in chances)
        chances = [1.5 - p if p > 0.75 else 0.5 - p if p < 0.25 else p for p in moved]
        rows.append((a, s, reward))
    return rows


def stays(first, state, reward):
    """Each person's chance of staying after: paid common, paid rare, unpaid common, unpaid rare."""
    stay, kind = first[1:] == first[:-1], (2 * (1 - reward) + (first != state))[:-1]
    return np.array([stay.mean(axis=0, where=kind == each) for each in range(4)])


def test_reversals_follow_the_simulated_choices():
    found = many(models.rescorla_wagner, models.reversal, [0.4, 5], 150, 500)
    draw = random.Random(0)
    reversals, earned = np.transpose([plain_reversal(draw, 150, 0.4, 5) for _ in range(500)])
    assert stats.ks_2samp(reversals, abs(np.diff(found["better"], axis=0)).sum(0)).pvalue > 0.01
    assert stats.ks_2samp(earned, found["reward"].sum(axis=0)).pvalue > 0.01


@pytest.mark.parametrize("weight", [0, 1])
def test_two_step_stays_match_a_plain_loop_and_show_the_signatures(weight):
    found = many(models.two_step_hybrid, models.two_step, [0.5, 5, weight, 1, 0], 200, 300)
    ours, draw = stays(found["first"], found["state"], found["reward"]), random.Random(0)
    plain = stays(*np.transpose([plain_two_step(draw, 200, 0.5, 5, weight) for _ in range(300)]))
    assert (stats.ks_2samp(ours, plain, axis=1).pvalue > 0.002).all()
    of_reward, interaction = np.array([[1, 1, -1, -1], [1, -1, -1, 1]]) @ ours.mean(axis=1) / 2
    present, absent = (interaction, of_reward) if weight else (of_reward, interaction)
    assert present > 0.1
    assert abs(absent) < 0.03


def test_python_and_numba_draw_the_same_sessions():
    given = models.two_step_hybrid, models.two_step, [0.5, 5, 0.5, 0.6, 0.1], 40, 6
    np.testing.assert_equal(many(*given), many(*given, path="python"))


def test_compiled_sessions_leave_no_memory_behind():
    def bytes_held():
        many(models.rescorla_wagner, models.reversal, [0.4, 5], 20, 500)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    many(models.rescorla_wagner, models.reversal, [0.4, 5], 20, 1)
    tracemalloc.start()
    try:
        before, after = bytes_held(), bytes_held()
    finally:
        tracemalloc.stop()
    assert after - before < 150_000  # a leak in each trial or session would be twice that


def test_a_staircase_restarts_in_each_block_and_settles_where_theory_says():
    @task(responses={"seen": ["no", "yes"]}, outcomes=["level"])
    def two_down_one_up(seen, level, step=0.1):
        now, streak = 2.0, 0
        for t in range(len(seen)):
            level[t] = now
            yield
            streak = streak + 1 if seen[t] else 0
            now += step * ((streak == 0) - (streak > 0 and streak % 2 == 0))

    @agent(threshold=(-1, 1))
    def observer(level, threshold):
        for t in range(len(level)):
            yield 1 / (1 + np.exp(2 * (threshold - level[t])))

    half, varying = np.arange(4000) // 2000, observer.using(threshold=By("half"))
    values, design = np.tile([[0], [1]], 5), {"half": half, BLOCK: half}
    found = simulated(varying, two_down_one_up, values, 4000, "python", **design)
    level = found["level"].reshape(2, 2000, 5)
    assert (level[:, 0] == 2).all()
    settled = stats.logistic.ppf(0.5**0.5, [0, 1], 0.5)
    np.testing.assert_allclose(level[:, 200:].mean(axis=(1, 2)), settled, atol=0.06)
