"""Searching on without gradients, where a polish is stuck on a corner or against a wall.

A wall is the edge of a region where the model is undefined or the data are impossible. A small
population slides along either, by differential evolution (Storn and Price, 1997).
"""

import numpy as np

from ..binding.bound import BoundModel
from ..numerics.sobol import sobol
from ..numerics.tiles import CACHE, tiles
from ..vocabulary.arrays import Flags, Floats, Integers
from ..vocabulary.data import Data
from ..vocabulary.streams import stream
from .best import Best

_MOST_RESTARTS = 5
_CLOSE = 1e-4
"""A population has settled when its totals differ by this many nats."""


def beside_wall(best: Best) -> Flags:
    beside = best.found.blocked & np.isfinite(best.found.total)
    if (which := np.flatnonzero(beside)).size:
        low, high, width = best.bound.space.box[:, :, None, None]
        moves = 1e-3 * width * np.hstack([np.eye(len(width)), -np.eye(len(width))])[..., None]
        around = np.clip(best.found.values[which].T[:, None] + moves, low, high)
        beside[which] = np.isinf(_totals(best.bound, best.data, which, around)).any(axis=0)
    return beside


def evolve(best: Best, which: Integers, effort: int) -> None:
    """A population may shrink before it arrives, so start afresh for as long as that gains."""
    k = len(best.bound.space)
    members = (8 + 4 * k) * effort
    for restart in range(_MOST_RESTARTS):
        before = best.found.total[which]
        for tile in tiles(which.size, members * k, 4 * CACHE):
            fittest = _fittest(best, which[tile], members, restart)
            best.try_from(which[tile], fittest, may_join=False)
        which = which[best.found.total[which] < before - 10 * _CLOSE * best.nat[which]]


def _fittest(best: Best, which: Integers, members: int, restart: int) -> Floats:
    """Values run by (parameter, member, data set). All data sets meet the same random numbers."""
    bound, data, rng = best.bound, best.data, stream(restart)
    low, high, width = bound.space.box[:, :, None, None]
    reach = np.append(0, np.geomspace(0.5, 0.01, members - 1))
    moves = width * (reach * (2 * sobol(len(width), members, restart) - 1))[..., None]
    values = np.clip(best.found.values[which].T[:, None] + moves, low, high)
    total, close = _totals(bound, data, which, values), _CLOSE * best.nat[which]
    fittest, going = np.empty((len(width), which.size)), np.arange(which.size)
    for _ in range(60 * len(width)):
        order = total.argsort(axis=0, kind="stable")
        total, values = (
            np.take_along_axis(total, order, 0),
            np.take_along_axis(values, order[None], 1),
        )
        fittest[:, going] = values[:, 0]
        if not (on := ~(total[3 * members // 4] - total[0] <= close[going])).any():
            break
        going, total, values = going[on], total[:, on], values[..., on]
        leader, one = rng.integers(members // 4, size=members), rng.permutation(members)
        pull = values[:, leader] - values + values[:, one] - values[:, np.roll(one, 1)]
        trial = np.clip(values + rng.uniform(0.4, 1, (members, 1)) * pull, low, high)
        tried = _totals(bound, data, which[going], trial)
        values, total = np.where(tried <= total, trial, values), np.minimum(tried, total)
    return fittest


def _totals(bound: BoundModel, data: Data, which: Integers, values: Floats) -> Floats:
    """By (member, data set), and infinite beyond a wall."""
    owner, flat = (
        np.tile(which, values.shape[1]),
        bound.space.from_box(values.reshape(len(values), -1)),
    )
    parts = [bound.total(flat[:, t], data.take(owner[t])) for t in tiles(owner.size, data.rows)]
    total = np.concatenate(parts).reshape(values.shape[1:])
    return np.where(np.isfinite(total), total, np.inf)
