"""Bounded local minimisation of many fits in lockstep."""

from typing import NamedTuple, Self

import numpy as np

from ..binding.bound import BoundModel
from ..numerics.tiles import tiles
from ..vocabulary.arrays import Floats, Integers
from ..vocabulary.data import Data
from ..vocabulary.losses import Objective
from . import steps


class Misfit(NamedTuple):
    """How far each data set's total lies above a perfect fit: the scale of every tolerance.

    Where the loss cannot tell, it is the half nat a point that a true model misses by.
    """

    floor: Floats
    least: Floats
    precision: float = 1e-8
    """A walk ends when it expects to gain less than this share of its misfit."""

    @classmethod
    def of(cls, bound: BoundModel, data: Data) -> Self:
        if bound.loss.has_floor:
            return cls(bound.floor(data), np.zeros(data.size))
        return cls(np.full(data.size, np.inf), np.full(data.size, 0.5) * data.points)

    def __call__(self, total: Floats) -> Floats:
        return np.maximum(total - self.floor, self.least)


def polish(
    bound: BoundModel,
    data: Data,
    misfit: Misfit,
    owner: Integers,
    start: Floats,
    most_steps: int,
    rivals: steps.Optima | None = None,
    objective: Objective | None = None,
    held: int | None = None,
) -> steps.Optima:
    """Walk downhill from each column of `start`, on the data set that `owner` names.

    A walk that is heading for its data set's optimum in `rivals` ends early. The parameter
    numbered `held` stays where it starts. Starts and optima are in the space's box coordinates.
    """
    (k, count), space = start.shape, bound.space
    walkers = steps.Walkers(
        best=np.full((count, k), np.nan),
        total=np.full(count, np.inf),
        trial=np.clip(start.T, space.box[0], space.box[1], order="C"),
        gradient=np.zeros((count, k)),
        curvature=np.zeros((count, k, k)),
        correction=np.zeros((count, k, k)),
        scale=np.zeros((count, k)),
        damping=np.full(count, 1e-3),
        corrected=np.zeros(count, bool),
        expected=np.zeros(count),
        retries=np.zeros(count, np.int64),
        joined=np.zeros(count, bool),
        blocked=np.zeros(count, bool),
        floor=misfit.floor[owner],
        least_misfit=misfit.least[owner],
        rival=np.empty((0, k)) if rivals is None else rivals.values[owner],
        rival_total=np.full(count, np.inf) if rivals is None else rivals.total[owner],
    )

    def step(which: Integers) -> Integers:
        values = space.from_box(walkers.trial[which].T)
        shape = bound.quadratic(values, data.take(owner[which]), objective)
        if held is not None:
            _, gradient, curvature = shape
            gradient[held] = curvature[held] = curvature[:, held] = 0
        return which[steps.advance(walkers, which, *shape, space.box, misfit.precision)]

    going, numbers_each = np.arange(count), (k + 1) * max(data.rows, k)
    for _ in range(most_steps):
        if not going.size:
            break
        going = np.concatenate([step(going[tile]) for tile in tiles(going.size, numbers_each)])
    # The step that was too small to go on for still doubles the estimate's correct digits.
    ended = np.flatnonzero(~walkers.joined & (walkers.expected > 0))
    for tile in tiles(ended.size, data.rows):
        which = ended[tile]
        some, values = data.take(owner[which]), space.from_box(walkers.trial[which].T)
        last = (objective or bound.loss).of(some).total(bound.predict(values, some), some)
        better = last <= walkers.total[which]
        which = which[better]
        walkers.total[which], walkers.best[which] = last[better], walkers.trial[which]
    total = np.where(walkers.total < np.inf, walkers.total, np.nan)
    stalled = walkers.damping > 0.1
    stalled[going] = True
    shape = walkers.gradient, walkers.curvature
    return steps.Optima(total, walkers.best, *shape, walkers.joined, stalled, walkers.blocked)
