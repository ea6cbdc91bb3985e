"""Fits that end where a prediction meets the edge of what the noise allows.

If all trials at a point succeeded, the likelihood improves until the prediction reaches 1, and
is flat beyond. The optimum often lies on that kink, where Newton's method stalls. So we round the
kink off, and slide the rounding until its optimum lies on the edge: the method of multipliers.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..binding.bound import BoundModel, Fits
from ..vocabulary.arrays import Floats
from ..vocabulary.data import Data
from ..vocabulary.losses import Loss, Objective
from .polish import Misfit, polish

_WIDTHS = (1e-3, 1e-3, 1e-4, 1e-4)


@dataclass(frozen=True)
class _Rounded(Objective):
    """The exact loss, with a parabola of some `width` in place of each kink.

    Each data set brings its own rounding, so `y` stacks four arrays: the data, the direction out
    of the range (0 off the edge), the loss's steepness just inside the edge, and the share of
    that steepness which the parabola has on the edge.
    """

    exact: Loss
    width: float

    def of(self, data: Data) -> Self:
        return replace(self, exact=self.exact.of(data))

    def terms(self, mean: Floats, y: Floats) -> Floats:
        observed, _, steepness, held = y.reshape(4, *mean.shape)
        depth, share = self.position(mean, y)
        hinge = self.width * share**2 / 2 + np.maximum(depth - self.width * (1 - held), 0)
        return self.exact.terms(mean, observed) + steepness * (hinge - np.maximum(depth, 0))

    def derivatives(self, mean: Floats, y: Floats) -> tuple[Floats, Floats]:
        observed, outward, steepness, _ = y.reshape(4, *mean.shape)
        depth, share = self.position(mean, y)
        slope, curvature = self.exact.derivatives(mean, observed)
        bend = steepness * ((share > 0) & (share < 1)) / self.width + np.abs(slope)
        slope -= outward * steepness * (share - (depth >= 0))
        return slope, np.where(outward, bend, curvature)

    def position(self, mean: Floats, y: Floats) -> tuple[Floats, Floats]:
        """How far inside the edge each prediction lies, and the share of the slope there."""
        observed, outward, _, held = y.reshape(4, *mean.shape)
        depth = (observed - mean) * outward
        return depth, np.clip(held + depth / self.width, 0, 1)


def settle_on_edges(bound: BoundModel, data: Data, fits: Fits, most_steps: int) -> None:
    """Improve, in place, the fits that ended near a kink."""
    loss, (below, above) = bound.loss, bound.passes_limits()
    if not (below or above):
        return
    low, high = loss.limits
    outward = ((data.y >= high) * above * 1.0 - (data.y <= low) * below) * (data.counted > 0)
    which = np.flatnonzero(outward.any(axis=0) & np.isfinite(fits.total))
    if which.size:
        gap = np.abs(bound.predict(fits.values[:, which], data.take(which)) - data.y[:, which])
        which = which[(outward[:, which] * (gap < _WIDTHS[0])).any(axis=0)]
    if not which.size:
        return
    data, values, outward = data.take(which), fits.values[:, which], outward[:, which]
    misfit, everyone = Misfit.of(bound, data), np.arange(data.size)
    steepness = np.abs(outward * loss.of(data).derivatives(data.y, data.y)[0])
    stacked = np.vstack([data.y, outward, steepness, 0.5 + 0 * outward])
    extended = data._replace(columns={"y": stacked})
    for width in _WIDTHS:
        rounded = _Rounded(loss, width)
        start = bound.space.to_box(values)
        found = polish(bound, extended, misfit, everyone, start, most_steps, objective=rounded)
        values = bound.space.from_box(found.values.T)
        stacked[-data.rows :] = rounded.position(bound.predict(values, data), stacked)[1]
    total = bound.total(values, data)
    better = total < fits.total[which]
    fits.total[which[better]], fits.values[:, which[better]] = total[better], values[:, better]
