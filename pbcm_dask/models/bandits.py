"""Tasks in which each choice pays 1 or 0."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from ..agents.task import task
from ..vocabulary.arrays import Floats, Integers


@task(responses={"choice": 2}, outcomes=["reward"])
def bandit(
    choice: Integers, reward: Floats, rng: Generator, first: float = 0.2, second: float = 0.8
) -> Iterator[None]:
    """Two arms, which pay with the probabilities `first` and `second`."""
    for t in range(len(choice)):
        yield
        reward[t] = rng.random() < (second if choice[t] else first)


@task(responses={"choice": 4}, outcomes=["reward"])
def drifting_bandit(
    choice: Integers, reward: Floats, rng: Generator, step: float = 0.05
) -> Iterator[None]:
    """Four arms, whose chances of paying wander between 0 and 1 in steps with sd `step`."""
    chances = rng.random(4)
    for t in range(len(choice)):
        yield
        reward[t] = rng.random() < chances[choice[t]]
        wander(chances, step, 0.0, 1.0, rng)


@task(responses={"choice": 2}, outcomes={"better": int, "reward": float})
def reversal(
    choice: Integers,
    better: Integers,
    reward: Floats,
    rng: Generator,
    chance: float = 0.8,
    criterion: int = 8,
) -> Iterator[None]:
    """The `better` arm pays with probability `chance`, and the other with 1 - `chance`.

    They swap once the better one has been chosen `criterion` times in a row.
    """
    best, streak = int(rng.random() < 0.5), 0
    for t in range(len(choice)):
        yield
        better[t] = best
        reward[t] = rng.random() < (chance if choice[t] == best else 1 - chance)
        streak = streak + 1 if choice[t] == best else 0
        if streak >= criterion:
            best, streak = 1 - best, 0


def wander(chances: Floats, step: float, low: float, high: float, rng: Generator) -> None:
    """Take one step of a Gaussian random walk, which is reflected at both ends."""
    width = high - low
    for i in range(len(chances)):
        moved = chances[i] + step * rng.standard_normal()
        chances[i] = high - np.abs((moved - low) % (2 * width) - width)
