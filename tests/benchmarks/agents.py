"""Replaying and simulating agents, beside a loop written by hand for Numba.

Run `python -m tests.benchmarks.agents`. Times are CPU nanoseconds for one trial at one parameter
set, the least of five runs on synthetic sessions.
"""

import numba
import numpy as np

from pbcm_dask import models
from pbcm_dask.agents.agent import agent
from pbcm_dask.agents.replay import Replay
from pbcm_dask.agents.sessions import Sessions
from pbcm_dask.agents.simulation import simulate
from tests.benchmarks.clock import cpu

TRIALS, SETS = 200, 1536


@agent(rate=(0, 1), beta=(0, 20))
def scalar_two(choice, reward, rate, beta):
    value = np.full(2, 0.5)
    for t in range(len(choice)):
        yield 1 / (1 + np.exp(-beta * (value[1] - value[0])))
        value[choice[t]] += rate * (reward[t] - value[choice[t]])


@agent(rate=(0, 1), beta=(0, 20))
def scalar_four(choice, reward, rate, beta):
    value, p = np.full(4, 0.5), np.zeros(4)
    for t in range(len(choice)):
        total = 0.0
        for i in range(4):
            p[i] = np.exp(beta * value[i])
            total += p[i]
        yield p / total
        value[choice[t]] += rate * (reward[t] - value[choice[t]])


@numba.njit(error_model="numpy")
def by_hand(choices, rewards, options, values, sets):
    """No allocation, no checks, and one exponential for two options."""
    loss, value = np.zeros(len(sets)), np.empty(options)
    for i in range(len(sets)):
        choice, reward, rate, beta = choices[sets[i]], rewards[sets[i]], values[0, i], values[1, i]
        value[:] = 0.5
        for t in range(len(choice)):
            c, total = choice[t], 0.0
            if options == 2:
                total = 1 + np.exp(beta * (value[1 - c] - value[c]))
            else:
                for option in range(options):
                    total += np.exp(beta * (value[option] - value[c]))
            loss[i] += np.log(total)
            value[c] += rate * (reward[t] - value[c])
    return loss


def seconds(function, *args, repeat=5):
    return cpu(lambda: function(*args), repeat)


def cost(function, *args, count=SETS):
    return f"{seconds(function, *args) / TRIALS / count * 1e9:.1f}"


def report(learner, task):
    values = learner.at(np.random.default_rng(0).random((2, SETS)))
    scan, step = np.arange(SETS) % 8, np.arange(SETS) // 3  # a step has three sets for each
    given = learner, task, Sessions({}, np.full(SETS, TRIALS)), values, range(SETS)
    first, (sessions, _) = seconds(simulate, *given, repeat=1), simulate(*given)
    compiling = seconds(Replay, learner, task, sessions, repeat=1)
    fast, slow, python = (
        Replay(learner, task, sessions, path=p) for p in ("lanes", "numba", "python")
    )
    hand = (
        *(sessions.columns[name].T.copy() for name in task.written),
        task.options[0],
        values,
        scan,
    )
    np.testing.assert_allclose(fast.loss(values, scan), by_hand(*hand), rtol=1e-6)
    print(
        f"{learner.name}, {task.options[0]} options: by hand {cost(by_hand, *hand)}",
        f"loss {cost(fast.loss, values, scan)}",
        f"probabilities {cost(fast.probabilities, values, scan)}",
        f"those in threes {cost(fast.probabilities, values, step)}",
        f"without source {cost(slow.loss, values, scan)}",
        f"Python {cost(python.loss, values[:, :2], scan[:2], count=2)}",
        f"simulation {cost(simulate, *given)}",
        f"first replay {compiling:.2f} s, first simulation {first:.1f} s",
        sep=", ",
    )


if __name__ == "__main__":
    report(scalar_two, models.bandit)
    report(models.rescorla_wagner, models.bandit)
    report(scalar_four, models.drifting_bandit)
    report(models.rescorla_wagner.using(options=4), models.drifting_bandit)
