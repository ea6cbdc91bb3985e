"""Guitart-Masip et al.'s (2012) go/no-go task, and their learner with a Pavlovian bias."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from ..agents.agent import agent
from ..agents.task import task
from ..vocabulary.arrays import Floats, Integers


@task(responses={"go": 2}, outcomes={"cue": int, "reward": float})
def go_no_go(
    cue: Integers, go: Integers, reward: Floats, rng: Generator, chance: float = 0.8
) -> Iterator[None]:
    """Cues 0 to 3 mean go to win, go to avoid a loss, no-go to win and no-go to avoid a loss.

    Each trial's cue is drawn at random. The right response gets the better outcome with
    probability `chance`, and the wrong one with 1 - `chance`. Outcomes are 1, 0 and -1.
    """
    for t in range(len(go)):
        cue[t] = int(4 * rng.random())
        yield
        right = go[t] == (cue[t] < 2)
        reward[t] = int(rng.random() < (chance if right else 1 - chance)) - cue[t] % 2


@agent(rate=(0, 1), sensitivity=(0, 20), go_bias=(-3, 3), pavlovian=(0, 2), lapse=(0, 1))
def pavlovian_learner(
    cue: Integers,
    go: Integers,
    reward: Floats,
    rate: float,
    sensitivity: float,
    go_bias: float,
    pavlovian: float,
    lapse: float,
) -> Iterator[float]:
    """Going is favoured by `go_bias`, and by `pavlovian` times the value of the cue itself."""
    action, value = np.zeros((4, 2)), np.zeros(4)
    for t in range(len(go)):
        seen = cue[t]
        urge = action[seen, 1] - action[seen, 0] + go_bias + pavlovian * value[seen]
        yield lapse / 2 + (1 - lapse) / (1 + np.exp(-urge))
        error = sensitivity * reward[t] - action[seen, go[t]]
        action[seen, go[t]] += rate * error
        value[seen] += rate * (sensitivity * reward[t] - value[seen])
