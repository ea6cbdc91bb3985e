"""How far predictions lie from data.

Arrays have one row for each point and one column for each data set, so that NumPy's inner loops
run along the batch however few the points are.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from .arrays import Floats

TINY = 1e-300
_EVERYWHERE = np.ones((1, 1))


class Data(NamedTuple):
    """A batch of data sets on one design."""

    y: Floats
    weight: Floats | None = None
    """How often each point counts: 0 if it is missing or held out, 2 if it was resampled twice."""

    @property
    def size(self) -> int:
        return self.y.shape[1]

    def take(self, columns: slice | np.ndarray) -> Self:
        def part(of: Floats) -> Floats:
            return of[:, columns] if isinstance(columns, slice) else of.take(columns, axis=1)

        return type(self)(part(self.y), None if self.weight is None else part(self.weight))

    def total(self, terms: Floats) -> Floats:
        """Sum over points, always in the same order: a fit must not depend on its batch."""
        terms = terms if self.weight is None else terms * self.weight
        if terms.shape[1] == 1 or not terms.flags.c_contiguous:
            return np.cumsum(terms, axis=0)[-1]
        return np.add.reduce(terms, axis=0)

    @property
    def points(self) -> Floats | int:
        return len(self.y) if self.weight is None else self.total(np.ones_like(self.weight))


class Objective(ABC):
    """A sum of one term for each point: all that a local search needs to know."""

    @abstractmethod
    def terms(self, mean: Floats, y: Floats) -> Floats: ...

    @abstractmethod
    def derivatives(self, mean: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Each term's slope in its prediction, and its expected curvature."""

    def total(self, mean: Floats, data: Data) -> Floats:
        """Each column's sum of terms, or NaN where a prediction is not finite."""
        total = data.total(self.terms(mean, data.y))
        if not np.isfinite(mean.sum()):  # clipping must not rescue an infinite prediction
            total[~np.isfinite(mean).all(axis=0)] = np.nan
        return total


class Loss(Objective):
    """A measure of misfit. Fitters minimise the total of its terms; users see its `report`."""

    @abstractmethod
    def natural(self, mean: Floats) -> tuple[Floats, Floats]:
        """`(slope, base)` such that a term is `base - y * slope + offset(y)`."""

    @abstractmethod
    def report(self, total: Floats, data: Data) -> Floats:
        """The loss that users know: a mean, or a likelihood with its constants."""

    def offset(self, y: Floats) -> Floats:
        return np.zeros_like(y)

    def terms(self, mean: Floats, y: Floats) -> Floats:
        slope, base = self.natural(mean)
        return base - y * slope

    def floor(self, data: Data) -> Floats:
        """The total of a perfect prediction."""
        return data.total(self.terms(data.y, data.y))

    def nats(self, total: Floats, points: Floats | int) -> Floats:
        """A total as a negative log-likelihood, up to a constant, at the best scale of noise."""
        return total

    def energy(self, total: Floats, points: Floats | int) -> Floats:
        """As `nats`, with the likelihood averaged over an unknown scale."""
        return self.nats(total, points)

    def against(self, means: Floats) -> Callable[[Data], Floats]:
        """Prepare to score many predictions (rows) against data sets (columns) in one product."""
        slope, base = self.natural(means)
        ones = np.ones(means.shape[1])
        summed = np.vstack([-slope, base.sum(axis=0), ones]).T

        def totals(data: Data) -> Floats:
            offset = data.total(self.offset(data.y))
            if data.weight is None:
                return summed @ np.vstack([data.y, np.ones(data.size), offset])
            factors = np.vstack([data.y * data.weight, data.weight, offset])
            return np.vstack([-slope, base, ones]).T @ factors

        return totals


@dataclass(frozen=True)
class SquaredError(Loss):
    """The mean squared error, for data that may be confined between two edges.

    A prediction past an edge is clipped where the observation lies on that edge. Elsewhere
    clipping would reward it for being impossible.
    """

    low: float = -np.inf
    high: float = np.inf

    def natural(self, mean: Floats) -> tuple[Floats, Floats]:
        mean = np.clip(mean, self.low, self.high)
        return 2 * mean, mean**2

    def offset(self, y: Floats) -> Floats:
        return y**2

    def terms(self, mean: Floats, y: Floats) -> Floats:
        residual, _ = self._residual(mean, y)
        return np.square(residual, out=residual)

    def total(self, mean: Floats, data: Data) -> Floats:
        total = data.total(self.terms(mean, data.y))
        return total + 0 * total  # an infinite prediction shows in its square

    def derivatives(self, mean: Floats, y: Floats) -> tuple[Floats, Floats]:
        residual, counts = self._residual(mean, y)
        return np.multiply(residual, 2, out=residual), 2.0 * counts

    def report(self, total: Floats, data: Data) -> Floats:
        return total / data.points

    def nats(self, total: Floats, points: Floats | int) -> Floats:
        return points / 2 * np.log(np.maximum(total, TINY))

    def _residual(self, mean: Floats, y: Floats) -> tuple[Floats, np.ndarray]:
        residual = mean - y
        if (self.low == -np.inf or mean.min() >= self.low) and (
            self.high == np.inf or mean.max() <= self.high
        ):
            return residual, _EVERYWHERE
        clipped = (y >= self.high) & (residual > 0) | (y <= self.low) & (residual < 0)
        return residual * ~clipped, ~clipped
