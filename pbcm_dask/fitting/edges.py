"""Fits that end where a prediction meets the edge of what the noise allows.

If all trials at a point succeeded, the likelihood improves until the prediction reaches 1, and
is flat beyond. The optimum often lies on that kink, where Newton's method stalls. So we round the
kink off, and sharpen it again step by step.
"""

from dataclasses import dataclass

import numpy as np

from ..vocabulary.arrays import Floats
from ..vocabulary.losses import Data, Objective
from ..vocabulary.noise import Likelihood
from .polish import polish
from .problem import Fits, Problem

_RADII = (1e-2, 1e-3, 3e-5, 1e-6, 1e-8)


@dataclass(frozen=True)
class _Rounded(Objective):
    exact: Likelihood
    low: float
    high: float
    radius: float

    def terms(self, mean: Floats, y: Floats) -> Floats:
        return self.exact.terms(self._soft_clip(mean, y)[0], y)

    def derivatives(self, mean: Floats, y: Floats) -> tuple[Floats, Floats]:
        clipped, tilt, bend = self._soft_clip(mean, y)
        slope, curvature = self.exact.derivatives(clipped, y)
        return slope * tilt, np.where(bend > 0, np.abs(slope) * (bend + tilt**2), curvature)

    def _soft_clip(self, mean: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
        """A hyperbola in place of the corner, with its first and second derivatives."""
        outward = (y >= self.high) * 1.0 - (y <= self.low)
        beyond = (mean - y) * outward
        root = np.sqrt(beyond**2 + self.radius**2)
        return (
            mean - outward * (beyond + root) / 2,
            np.where(outward, (1 - beyond / root) / 2, 1.0),
            np.abs(outward) * self.radius**2 / (2 * root * root * root),
        )


def settle_on_edges(problem: Problem, data: Data, fits: Fits, most_steps: int) -> None:
    """Improve, in place, the fits that ended near a kink."""
    loss, table = problem.loss, problem.table
    if not isinstance(loss, Likelihood) or table is None:
        return
    low = loss.limits[0] if (table.means < loss.limits[0]).any() else -np.inf
    high = loss.limits[1] if (table.means > loss.limits[1]).any() else np.inf
    on_edge = (data.y <= low) | (data.y >= high)
    which = np.flatnonzero(on_edge.any(axis=0) & np.isfinite(fits.total))
    if not which.size:
        return
    near = np.abs(problem.source.predict(fits.values[:, which]) - data.y[:, which]) < _RADII[0]
    which = which[(near & on_edge[:, which]).any(axis=0)]
    data, values = data.take(which), fits.values[:, which]
    floor, everyone = loss.floor(data), np.arange(data.size)
    for radius in _RADII:
        rounded = _Rounded(loss, low, high, radius)
        values = polish(problem, rounded, data, floor, everyone, values, most_steps).values.T
    total = problem.total_at(values, data)
    better = total < fits.total[which]
    fits.total[which[better]], fits.values[:, which[better]] = total[better], values[:, better]
