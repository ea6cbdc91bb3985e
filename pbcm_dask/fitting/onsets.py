"""Fits that differ in which of the fastest responses they take for guesses.

Each choice has an optimum of its own, a little way along the parameter at which responses begin.
"""

import numpy as np

from ..vocabulary.arrays import Integers
from .best import Best

_HOPS = np.array([-0.3, -0.1, -0.03, 0.03, 0.1, 0.3])
"""As shares of the parameter's range."""
_MOST_ROUNDS = 4


def hop_along(best: Best, axes: Integers) -> None:
    """Start again on either side of each optimum, for as long as that finds a better one."""
    if not len(axes):
        return
    (low, high, width), latest = best.bound.space.box, best.found.values.T.copy()
    latest[axes] = high[axes, None]
    # Without guesses, too late an onset makes the data impossible, and there is one optimum.
    which = np.flatnonzero(best.bound.total(best.bound.space.from_box(latest), best.data) != np.inf)
    which = which[np.isfinite(best.found.total[which])]
    for _ in range(_MOST_ROUNDS):
        before = best.found.total[which]
        for axis in axes:
            owner = which[best.bound.present[axis, best.data.design[which]]].repeat(len(_HOPS))
            start = best.found.values[owner].T
            start[axis] += width[axis] * np.resize(_HOPS, len(owner))
            inside = (start[axis] > low[axis]) & (start[axis] < high[axis])
            best.try_from(owner[inside], start[:, inside])
        which = which[best.found.total[which] < before - 0.01 * best.nat[which]]
