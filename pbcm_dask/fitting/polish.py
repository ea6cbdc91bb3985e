"""Bounded local minimisation of many fits in lockstep."""

import numpy as np

from ..binding.bound import BoundModel
from ..numerics.tiles import tiles
from ..vocabulary.arrays import Floats, Integers
from ..vocabulary.data import Data
from ..vocabulary.losses import Objective
from . import steps


def polish(
    bound: BoundModel,
    data: Data,
    floor: Floats,
    owner: Integers,
    start: Floats,
    most_steps: int,
    rivals: steps.Optima | None = None,
    objective: Objective | None = None,
) -> steps.Optima:
    """Walk downhill from each column of `start`, on the data set that `owner` names.

    A walk that is heading for its data set's optimum in `rivals` ends early.
    """
    (k, count), space = start.shape, bound.space
    walkers = steps.Walkers(
        best=np.full((count, k), np.nan),
        total=np.full(count, np.inf),
        trial=np.clip(space.to_box(start).T, space.box[0], space.box[1], order="C"),
        gradient=np.zeros((count, k)),
        curvature=np.zeros((count, k, k)),
        correction=np.zeros((count, k, k)),
        scale=np.zeros((count, k)),
        damping=np.full(count, 1e-3),
        corrected=np.zeros(count, bool),
        expected=np.zeros(count),
        retries=np.zeros(count, np.int64),
        joined=np.zeros(count, bool),
        floor=floor[owner],
        rival=np.empty((0, k)) if rivals is None else space.to_box(rivals.values[owner].T).T.copy(),
        rival_total=np.full(count, np.inf) if rivals is None else rivals.total[owner],
    )

    def step(which: Integers) -> Integers:
        shape = bound.quadratic(
            space.from_box(walkers.trial[which].T), data.take(owner[which]), objective
        )
        return which[steps.advance(walkers, which, *shape, bound.space.box)]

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
    best = np.ascontiguousarray(space.from_box(walkers.best.T).T)
    return steps.Optima(total, best, walkers.gradient, walkers.curvature, walkers.joined)
