"""A better estimate than a simulator's best row, for data that deserve runs of their own.

The best row is coarse, and partly just lucky. So search on from the best rows, with new runs,
and then simulate the best points on fresh seeds, dropping the worse half each time.
"""

from typing import Any

import numpy as np

from ..binding.bound import Fits
from ..binding.means import BoundMeans
from ..vocabulary.arrays import Floats, Keys
from ..vocabulary.data import Data
from ..vocabulary.streams import drawn_keys, seed_for, stream

STEPS_FOR_A_PARAMETER = 12
_POOL = 64
_BLENDED = 24
_ROUNDS = ((8, 3), (4, 6), (2, 12))
"""How many points each round of fresh runs admits, and how often it simulates each."""


def refine(bound: Any, data: Data, fits: Fits, keys: Keys, effort: int) -> Fits:
    """Improve each fit to the table, as if its data set were alone."""
    total, values = fits.total.copy(), fits.values.copy()
    for each in np.flatnonzero(np.isfinite(total) & (data.points > 0)):
        rng = stream(seed_for("refinement", int(keys[each])))
        pool = _Pool(bound, data.take(slice(each, each + 1)))
        for _ in range(STEPS_FOR_A_PARAMETER * len(values) * effort):
            pool.step(rng)
        total[each], values[:, each] = pool.best_on_fresh_runs(rng)
    return Fits(total, values)


class _Pool:
    """Points of the unit cube that fit one data set well, each with what it once predicted."""

    def __init__(self, bound: BoundMeans, data: Data) -> None:
        table = bound.table()
        self.bound, self.data = bound, data
        rows = np.argsort(bound.scan(data)[:, 0], kind="stable")[:_POOL]
        self.unit, self.means = table.unit[:, :0], table.means[:, :0]
        self._admit(table.unit[:, rows], table.means[:, rows])
        self.best_row = self.unit[:, :1]
        self.spacing = table.rows ** (-1 / len(self.unit))

    def step(self, rng: np.random.Generator) -> None:
        """Try a blend around one of the best points, moved along the valley that they lie in."""
        centre = min(rng.geometric(0.5), self.unit.shape[1]) - 1
        blend, near = self._blend(centre, caution=10 ** rng.uniform(-2, 0.5))
        here, there = rng.choice(near[:, : _BLENDED // 2], 2, axis=1).T
        unit = _inside(blend + rng.uniform(0, 0.5) * (here - there)[:, None])
        self._admit(unit, self._simulate(unit, drawn_keys(rng, 1)))

    def best_on_fresh_runs(self, rng: np.random.Generator) -> tuple[float, Floats]:
        """The total and the values of the point whose mean over fresh runs fits best."""
        blend, _ = self._blend(0, caution=1)
        unit = np.hstack([self.best_row, _inside(blend), self.unit[:, : _ROUNDS[0][0] - 2]])
        summed, runs = np.zeros((len(self.means), unit.shape[1])), 0
        for admitted, repeats in _ROUNDS:
            unit, summed = unit[:, :admitted], summed[:, :admitted]
            for key in drawn_keys(rng, repeats):
                summed += self._simulate(unit, np.full(unit.shape[1], key))
            runs += repeats
            total = self.bound.loss.total(summed / runs, self.data)
            order = np.argsort(total, kind="stable")
            unit, summed = unit[:, order], summed[:, order]
        return total[order[0]], self.bound.space.at(unit)[:, 0]

    def _blend(self, centre: int, caution: float) -> tuple[Floats, Floats]:
        """Where the errors of points near one of them would cancel, if the model were linear.

        Poor and distant points get small weights, the more so with `caution`. Also returns the
        points that were blended.
        """
        y, weight = self.data.y, self.data.weight
        _, curvature = self.bound.loss.derivatives((self.means[:, [centre]] + y) / 2, y)
        errors = (self.means - y) * np.sqrt(curvature * (1 if weight is None else weight))
        squares = (errors**2).sum(axis=0)
        distance = ((self.unit - self.unit[:, [centre]]) ** 2).sum(axis=0) / self.spacing**2
        penalty = caution * (squares + squares[centre] * (distance + 0.01))
        near = np.argsort(penalty, kind="stable")[:_BLENDED]
        if not squares[centre]:
            return self.unit[:, [centre]], self.unit[:, near]
        ridge = np.diag(penalty[near])
        weights = np.linalg.solve(errors[:, near].T @ errors[:, near] + ridge, np.ones(len(near)))
        return self.unit[:, near] @ weights[:, None] / weights.sum(), self.unit[:, near]

    def _admit(self, unit: Floats, means: Floats) -> None:
        """Keep the best points, in order. One that is not finite is none of them."""
        unit, means = np.hstack([self.unit, unit]), np.hstack([self.means, means])
        total = self.bound.loss.total(means, self.data)
        best = np.argsort(total, kind="stable")[: min(_POOL, np.isfinite(total).sum())]
        self.unit, self.means = unit[:, best], means[:, best]

    def _simulate(self, unit: Floats, keys: Keys) -> Floats:
        return self.bound.predict(self.bound.space.at(unit), self.data, keys)


def _inside(unit: Floats) -> Floats:
    """Reflect at both ends of each range."""
    return np.clip(1 - np.abs(1 - np.abs(unit)), 1e-9, 1 - 1e-9)
