"""Searching along a parameter that gradients say little about, such as a change point.

The parameter is held at each of several nodes while the others are polished. The intervals that
could hide a better fit are then halved, again and again.
"""

import numpy as np

from ..numerics.tiles import CACHE, tiles
from ..vocabulary.arrays import Floats, Integers
from .best import Best
from .polish import Misfit, polish

INTERVALS = 16
_HALVINGS = 12
_MARGIN = 4.0
"""How many nats a profile may dip between two nodes that have data between them."""
_MOST_ROUNDS = 4


def across_breaks(best: Best, axes: Integers, effort: int) -> None:
    """Take the parameters in turn, for as long as one of them gives the others a new start."""
    places, idle = np.linspace(1e-9, 1 - 1e-9, INTERVALS * effort + 1), np.zeros(best.data.size)
    for axis in np.tile(axes, _MOST_ROUNDS):
        before = best.found.total.copy()
        along(best, np.flatnonzero((idle < len(axes)) & (best.noise > 0)), axis, places, _HALVINGS)
        idle = np.where(best.found.total < before - 0.01 * best.nat, 1, idle + 1)


def along(best: Best, which: Integers, axis: int, places: Floats, halvings: int = 0) -> None:
    """Polish from the lowest point of a profile over these places in the parameter's prior."""
    for tile in tiles(which.size, len(places) * len(best.bound.space) ** 2, 16 * CACHE):
        start = _lowest(best, which[tile], axis, places, halvings)
        best.try_from(which[tile], start, may_join=False)


def _lowest(best: Best, which: Integers, axis: int, places: Floats, halvings: int) -> Floats:
    space, nat = best.bound.space, np.maximum(best.nat, best.noise)
    low, high, width = space.box
    # A node needs little precision while it lies far above the best fit.
    above = Misfit(np.nan_to_num(best.found.total, nan=np.inf), 0.01 * best.nat, precision=0.01)

    def profile(owner: Integers, place: Floats, start: Floats) -> tuple[Floats, Floats]:
        # A walk that starts where a probability is 0 or 1 takes long to get going.
        start += 0.01 * width * ((start <= low) * 1.0 - (start >= high))
        start[:, axis] = space.in_box_at(np.tile(place, (len(space), 1)))[axis]
        found = polish(best.bound, best.data, above, owner, start.T, best.most_steps, held=axis)
        return np.where(np.isnan(found.total), np.inf, found.total), found.values

    owner, place = which.repeat(len(places)), np.tile(places, which.size)
    total, values = profile(owner, place, best.found.values[owner])
    left = np.flatnonzero(owner[:-1] == owner[1:])
    right, least = left + 1, best.found.total.copy()
    for halved in range(halvings):
        np.minimum.at(least, owner, total)
        own, lower = owner[left], np.where(total[left] < total[right], left, right)
        gap = np.abs(total[left] - total[right])
        points_between = best.data.rows / (len(places) * 2**halved)
        margin = _MARGIN * nat[own] * min(1, points_between) ** 0.5
        hope = total[lower] - np.minimum(gap, 4 * _MARGIN * nat[own]) - margin
        level = gap < above.precision * above.least[own]
        chosen = np.flatnonzero((hope < least[own]) & ~level)
        chosen = chosen[_first_few(own[chosen], total[lower[chosen]], len(places))]
        if not chosen.size:
            break
        left, right, new = left[chosen], right[chosen], len(owner) + np.arange(chosen.size)
        middle = (place[left] + place[right]) / 2
        more = profile(own[chosen], middle, values[lower[chosen]])
        owner, place = np.hstack([owner, own[chosen]]), np.hstack([place, middle])
        total, values = np.hstack([total, more[0]]), np.vstack([values, more[1]])
        left, right = np.hstack([left, new]), np.hstack([new, right])
    return values[_first_few(owner, total, 1)].T


def _first_few(owner: Integers, score: Floats, most: int) -> Integers:
    """The places of each owner's lowest scores, by owner."""
    order = np.lexsort((score, owner))
    rank = np.arange(len(order)) - np.searchsorted(owner[order], owner[order])
    return order[rank < most]
