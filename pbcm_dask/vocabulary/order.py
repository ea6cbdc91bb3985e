"""Parameters that keep an order: their prior, and the box in which a fitter moves them."""

from collections.abc import Sequence

import numpy as np

from .arrays import Floats
from .errors import InputError
from .priors import Prior

_KNOTS = np.sin(np.linspace(0, np.pi / 2, 4097)) ** 2
_TINY = 1e-300


class Order:
    """Rows of a parameter set that ascend. Their joint prior is the product of their own priors,
    cut down to where the order holds. Each method works on just these rows.
    """

    def __init__(self, rows: Sequence[int], names: Sequence[str], priors: Sequence[Prior]) -> None:
        self.rows = list(rows)
        self.low, self.high = np.array([(prior.low, prior.high) for prior in priors]).T
        self.least = np.maximum.accumulate(self.low)
        self.most = np.minimum.accumulate(self.high[::-1])[::-1]
        knots = np.unique([prior.at(_KNOTS) for prior in priors])
        self._tails = _tails(knots, priors)
        if not ((self.least < self.most).all() and len(self._tails[0][0]) > 1):
            raise InputError(f"The ranges of {', '.join(names)} leave no room for that order.")

    def at(self, unit: Floats) -> Floats:
        """Each value is drawn given the one before it, with room left for those after it."""
        values, before = np.empty(unit.shape), np.full(unit.shape[1:], -np.inf)
        for i, (knots, tail) in enumerate(self._tails):
            left = np.interp(before, knots, tail) * (1 - unit[i]) ** (1 / (len(unit) - i))
            values[i] = before = np.maximum(np.interp(-left, -tail, knots), before)
        return values

    def unit(self, values: Floats) -> Floats:
        """The inverse of `at`."""
        unit, before = np.empty(values.shape), np.full(values.shape[1:], -np.inf)
        for i, (knots, tail) in enumerate(self._tails):
            share = np.interp(values[i], knots, tail) / (np.interp(before, knots, tail) + _TINY)
            unit[i], before = 1 - np.minimum(share, 1) ** (len(unit) - i), values[i]
        return unit

    def from_box(self, coordinates: Floats) -> Floats:
        """A coordinate says how much of the room above the last value is taken: none, in a tie."""
        values = np.empty(coordinates.shape)
        for i, (low, high) in enumerate(zip(self.low, self.high, strict=True)):
            floor = np.maximum(values[i - 1], low) if i else low
            values[i] = floor + (coordinates[i] - low) / (high - low) * (self.most[i] - floor)
        return values

    def to_box(self, values: Floats) -> Floats:
        """The inverse of `from_box`."""
        coordinates = np.empty(values.shape)
        for i, (low, high) in enumerate(zip(self.low, self.high, strict=True)):
            floor = np.maximum(values[i - 1], low) if i else low
            share = (values[i] - floor) / np.maximum(self.most[i] - floor, _TINY)
            coordinates[i] = low + np.clip(share, 0, 1) * (high - low)
        return coordinates

    def volume(self, values: Floats) -> Floats:
        floor = np.maximum(values[:-1], self.low[1:, None])
        room = (self.most[1:, None] - floor) / (self.high - self.low)[1:, None]
        return room.prod(axis=0) * (self.most[0] - self.low[0]) / (self.high[0] - self.low[0])

    def filled(self, values: Floats) -> Floats:
        """With each NaN replaced by a value between its neighbours."""
        values = values.copy()
        for i in range(len(values)):
            floor = np.maximum(values[i - 1], self.least[i]) if i else self.least[i]
            ceiling = np.fmin(np.fmin.reduce(values[i:]), self.most[i])
            values[i] = np.where(np.isnan(values[i]), (floor + ceiling) / 2, values[i])
        return values


def _tails(knots: Floats, priors: Sequence[Prior]) -> list[tuple[Floats, Floats]]:
    """For each parameter, the chance that it and those after it lie above each knot, in order.

    With m of them, we keep its m-th root. That is linear if they share a range, and so exact.
    """
    tails, after = [], np.ones(len(knots))
    for m, prior in enumerate(reversed(priors), 1):
        mean = sum(after[:-1] ** j * after[1:] ** (m - 1 - j) for j in range(m)) / m
        mass = np.diff(np.clip(prior.share_below(knots), 0, 1)) * mean
        after = np.append(np.cumsum(mass[::-1])[::-1], 0) ** (1 / m)
        inside = np.flatnonzero(mass > 0)
        used = slice(inside[0], inside[-1] + 2) if inside.size else slice(1)
        tails.append((knots[used], after[used]))
    return tails[::-1]
