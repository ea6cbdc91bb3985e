"""How far predictions lie from data."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from .arrays import Floats
from .data import Data

TINY = 1e-300
_EVERYWHERE = np.ones((1, 1))


class Objective(ABC):
    """A sum of one term for each point: all that a local search needs to know."""

    @abstractmethod
    def terms(self, mean: Floats, y: Floats) -> Floats: ...

    @abstractmethod
    def derivatives(self, mean: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Each term's slope in its prediction, and its expected curvature."""

    def of(self, data: Data) -> Self:
        """With the settings of each data set's own design, where those differ."""
        return self

    def total(self, mean: Floats, data: Data) -> Floats:
        """Each column's sum of terms, or NaN where a prediction is not finite."""
        total = data.total(self.terms(mean, data.y))
        if not np.isfinite(mean.sum()):  # clipping must not rescue an infinite prediction
            total[~np.isfinite(mean).all(axis=0)] = np.nan
        return total


class Loss(Objective):
    """A measure of misfit. Fitters minimise the total of its terms; users see its `report`."""

    limits: ClassVar[tuple[float, float]] = (-np.inf, np.inf)
    """Of the predictions that a likelihood takes as they are."""
    has_floor: ClassVar[bool] = True
    """Whether a total's height above `floor` says how badly the model fits."""

    def report(self, total: Floats, data: Data) -> Floats:
        """The loss that users know: a mean, or a likelihood with its constants."""
        return total

    def floor(self, data: Data) -> Floats:
        """The total of a perfect prediction."""
        return data.total(self.terms(data.y, data.y))

    def profile_nll(self, total: Floats, points: Floats | int) -> Floats:
        """A total as a negative log-likelihood, up to a constant, at the best scale of noise."""
        return total

    def nll_slope(self, total: Floats, points: Floats | int) -> Floats:
        """How fast `profile_nll` grows with the total."""
        more = 1e-6 * np.abs(total) + 1e-100
        return (self.profile_nll(total + more, points) - self.profile_nll(total, points)) / more

    def marginal_nll(self, total: Floats, points: Floats | int) -> Floats:
        """The same, with the likelihood averaged over an unknown scale."""
        return self.profile_nll(total, points)


class LogLikelihood(Loss):
    """For a model that predicts the log-likelihood of each recorded response.

    The curvature is the outer product of the gradients (Berndt, Hall, Hall and Hausman, 1974).
    """

    has_floor = False  # a density can pass 1, and changes with the units of the response

    def terms(self, mean: Floats, y: Floats) -> Floats:
        return -mean

    def total(self, mean: Floats, data: Data) -> Floats:
        """Infinite for data that are impossible, and NaN where the model is undefined."""
        return -data.total(mean if data.weight is None else np.where(data.weight, mean, 0))

    def derivatives(self, mean: Floats, y: Floats) -> tuple[Floats, Floats]:
        return np.full(mean.shape, -1.0), _EVERYWHERE

    def floor(self, data: Data) -> Floats:
        return np.zeros(data.size)


class MeanLoss(Loss):
    """A loss that is linear in the data, so that one matrix product scores a whole table."""

    @abstractmethod
    def natural(self, mean: Floats) -> tuple[Floats, Floats]:
        """`(slope, base)` such that a term is `base - y * slope + offset(y)`."""

    def offset(self, y: Floats) -> Floats:
        return np.zeros_like(y)

    def terms(self, mean: Floats, y: Floats) -> Floats:
        slope, base = self.natural(mean)
        return base - y * slope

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
class SquaredError(MeanLoss):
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

    def profile_nll(self, total: Floats, points: Floats | int) -> Floats:
        return points / 2 * np.log(np.maximum(total, TINY))

    def _residual(self, mean: Floats, y: Floats) -> tuple[Floats, np.ndarray]:
        residual = mean - y
        if (self.low == -np.inf or mean.min() >= self.low) and (
            self.high == np.inf or mean.max() <= self.high
        ):
            return residual, _EVERYWHERE
        clipped = (y >= self.high) & (residual > 0) | (y <= self.low) & (residual < 0)
        return residual * ~clipped, ~clipped
