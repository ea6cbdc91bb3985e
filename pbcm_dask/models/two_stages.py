"""Daw et al.'s (2011) two-step task, and their mix of model-free and model-based learning."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from ..agents.agent import agent, softmax
from ..agents.task import task
from ..vocabulary.arrays import Floats, Integers
from .bandits import wander


@task(responses={"first": 2, "second": 2}, outcomes={"state": int, "reward": float})
def two_step(
    first: Integers,
    state: Integers,
    second: Integers,
    reward: Floats,
    rng: Generator,
    common: float = 0.7,
    step: float = 0.025,
) -> Iterator[None]:
    """The first choice leads to the state of the same number with probability `common`.

    The second pays 1 or 0, with a chance that wanders between 0.25 and 0.75.
    """
    chances = 0.25 + 0.5 * rng.random(4)
    for t in range(len(first)):
        yield
        state[t] = first[t] if rng.random() < common else 1 - first[t]
        yield
        reward[t] = rng.random() < chances[2 * state[t] + second[t]]
        wander(chances, step, 0.25, 0.75, rng)


@agent(rate=(0, 1), beta=(0, 20), weight=(0, 1), eligibility=(0, 1), stickiness=(-1, 1))
def two_step_hybrid(
    first: Integers,
    state: Integers,
    second: Integers,
    reward: Floats,
    rate: float,
    beta: float,
    weight: float,
    eligibility: float,
    stickiness: float,
    common: float = 0.7,
) -> Iterator[Floats]:
    """A `weight` of 1 is wholly model-based. Here both stages share one rate and one beta.

    Values start at 0, and the agent knows which transitions are common.
    """
    free, final, previous = np.zeros(2), np.zeros((2, 2)), np.zeros(2)
    for t in range(len(first)):
        best = np.maximum(final[:, 0], final[:, 1])
        planned = common * best + (1 - common) * best[::-1]
        yield softmax(beta * (weight * planned + (1 - weight) * free + stickiness * previous))
        yield softmax(beta * final[state[t]])
        first_error = final[state[t], second[t]] - free[first[t]]
        second_error = reward[t] - final[state[t], second[t]]
        free[first[t]] += rate * (first_error + eligibility * second_error)
        final[state[t], second[t]] += rate * second_error
        previous[:] = 0
        previous[first[t]] = 1
