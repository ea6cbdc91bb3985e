"""The fewest people with whom each generator is named often enough, from few simulated groups.

Every group informs a logistic curve of the chance on the logarithm of its size, so none is wasted
on a size that turns out a little off.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from ..vocabulary.arrays import Floats

RIGHT, WRONG, CANNOT_SAY = range(3)
FEWEST = 3
"""Two people who surely agree give their model a probability of only 0.875."""
_FIRST, _BATCH = 8, 16
_BANDWIDTH = 0.45
_USUAL_SLOPE = 2.0

type Simulate = Callable[[int, int, range], Sequence[int]]
"""For a generator and a size, the outcomes of the groups with these numbers."""


class Curve(NamedTuple):
    """One generator's chances near one size."""

    log_odds: float
    slope: float
    error: float
    """The standard error of the log odds."""
    wrong: float
    """As a share of the verdicts that are not right."""
    groups: float
    """How many were simulated at about this size."""

    @classmethod
    def at(cls, size: int, tried: Sequence[tuple[int, int]]) -> Curve:
        sizes, outcomes = np.transpose(tried)
        x = np.array([np.ones(len(sizes)), np.log(sizes / size)])
        weights = np.exp(-0.5 * (x[1] / _BANDWIDTH) ** 2)
        # Weak priors keep the curve finite and rising while groups are few or all agree.
        precision, usual = np.diag([1 / 16, 2.0]), np.array([0, _USUAL_SLOPE])
        fitted = usual.copy()
        for _ in range(30):
            chance = expit(fitted @ x)
            curvature = (x * weights * chance * (1 - chance)) @ x.T + precision
            slope = x @ (weights * ((outcomes == RIGHT) - chance)) - precision @ (fitted - usual)
            fitted += np.linalg.solve(curvature, slope).clip(-1, 1)
        wrong = weights @ (outcomes == WRONG) / max(weights @ (outcomes != RIGHT), 1)
        error = np.sqrt(np.linalg.inv(curvature)[0, 0])
        return cls(fitted[0], max(fitted[1], 0.5), error, wrong, weights.sum())

    @property
    def chances(self) -> Floats:
        """Of each outcome."""
        right = expit(self.log_odds)
        return np.array([right, (1 - right) * self.wrong, (1 - right) * (1 - self.wrong)])


def fewest_people(
    simulate: Simulate, generators: int, power: float, groups: int, most: int
) -> tuple[int, list[Curve]]:
    """The size, which is `most` if none suffices, and each generator's chances there."""
    tried: list[list[tuple[int, int]]] = [[] for _ in range(generators)]

    def try_size(generator: int, size: int, count: int) -> Floats:
        own = tried[generator]
        outcomes = simulate(generator, size, range(len(own), len(own) + count))
        own += [(size, outcome) for outcome in outcomes]
        return np.equal(outcomes, RIGHT)

    size, target = min(_FIRST, most), logit(power)
    for generator in range(generators):
        while try_size(generator, size, _BATCH // 2).mean() < power - 0.2 and size < most:
            size = min(2 * size, most)

    for _ in range(generators * (3 * groups // _BATCH + 3)):
        curves = [Curve.at(size, own) for own in tried]
        step = max((target - each.log_odds) / each.slope for each in curves)
        size = int(np.clip(np.ceil(size * np.exp(np.clip(step, -0.5, 0.5))), FEWEST, most))
        curves = [Curve.at(size, own) for own in tried]
        hopeless = size == most and any(c.log_odds + 3 * c.error < target for c in curves)
        wanted = [
            _BATCH if hopeless or c.log_odds - 2 * c.error > target else groups for c in curves
        ]
        if not (todo := [i for i, each in enumerate(curves) if each.groups < wanted[i] - 0.5]):
            break
        try_size(min(todo, key=lambda i: curves[i].groups), size, _BATCH)

    def enough(size: int) -> bool:
        return all(Curve.at(size, own).log_odds >= target for own in tried)

    nearby = range(max(FEWEST, int(size / 1.3)), min(most, int(size * 1.3) + 1) + 1)
    size = next(filter(enough, nearby), nearby[-1])
    return size, [Curve.at(size, own) for own in tried]
