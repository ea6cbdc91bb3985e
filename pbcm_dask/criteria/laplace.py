"""The peaks of many posteriors, and their curvature there.

Places are logits of the prior's unit cube, one to a row. On that scale every prior is the same,
no peak lies on a bound, and many a curved ridge is straight.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit

from ..binding.bound import BoundModel
from ..numerics.kernels import kernel
from ..numerics.tiles import tiles
from ..vocabulary.arrays import Flags, Floats, Integers
from ..vocabulary.data import Data
from ..vocabulary.losses import Objective

FARTHEST = 20.0
"""The logit beyond which a prior has no mass worth counting."""
_MOST_STEPS = 25
_LONGEST_STEP = 2.0
_WIDER = 1.3
"""A posterior is skewed, and a proposal must cover its longer side."""
_NEAR = 0.3
"""A climb ends when it expects to gain fewer nats than this."""


class Proposals(NamedTuple):
    """Normal approximations to posteriors, from which to draw."""

    centre: Floats
    root: Floats
    """The lower Cholesky factor of the precision."""

    def take(self, rows: slice | Flags) -> Self:
        return type(self)(self.centre[rows], self.root[rows])


@dataclass(frozen=True)
class Softened(Objective):
    """A likelihood whose curvature is blurred by one count.

    The expected curvature is infinite where a probability meets 0 or 1, and absent beyond. Neither
    says how wide the posterior is.
    """

    noise: Any

    def of(self, data: Data) -> Self:
        return type(self)(self.noise.of(data))

    def total(self, mean: Floats, data: Data) -> Floats:
        return np.asarray(self.noise.total(mean, data))

    def terms(self, mean: Floats, y: Floats) -> Floats:
        return np.asarray(self.noise.terms(mean, y))

    def derivatives(self, mean: Floats, y: Floats) -> tuple[Floats, Floats]:
        slope, curvature = self.noise.derivatives(mean, y)
        if self.noise.limits[0] == -np.inf:
            return slope, curvature
        inside = np.clip(mean, *self.noise.limits)
        one_count = self.noise.variance(np.full((len(y), 1), 1e-9)) / 1e-9
        one_count = np.minimum(one_count, 10 / len(y))  # single trials pool their counts
        return slope, 1 / (
            self.noise.variance(inside) + 2 * (one_count + np.abs(mean - inside)) ** 2
        )


def climb(
    bound: BoundModel, data: Data, owner: Integers, start: Floats, tether: Floats
) -> Proposals:
    """Newton's method from each start, on the data set that `owner` names.

    `tether` is the precision of a spring that holds each logit to its start, so that several
    climbs can settle along one ridge.
    """
    (count, k), start = start.shape, np.clip(start, -FARTHEST, FARTHEST, order="C")
    best, trial, lowest = start.copy(), start.copy(), np.full(count, np.inf)
    proposals = Proposals(start.copy(), np.tile(np.eye(k), (count, 1, 1)))

    def step(which: Integers) -> Integers:
        shape = _shape(bound, data.take(owner[which]), trial[which])
        return which[_advance(which, *shape, start, tether, trial, best, lowest, *proposals)]

    going = np.arange(count)
    for _ in range(_MOST_STEPS):
        if not going.size:
            break
        going = np.hstack([step(going[t]) for t in tiles(going.size, (k + 1) * data.rows)])
    return Proposals(proposals.centre, proposals.root / _WIDER)


def _shape(bound: BoundModel, data: Data, places: Floats) -> tuple[Floats, Floats, Floats]:
    """The negative log-likelihood, with its gradient and its expected curvature in the logits."""
    space, loss, unit = bound.space, bound.loss, expit(places.T, order="C")
    values, nudge = space.at(unit), 1e-3 * unit * (1 - unit)
    stretch = (space.to_box(space.at(unit + nudge)) - space.to_box(values)) * 1e3
    total, gradient, curvature = bound.quadratic(values, data, Softened(loss))
    # An unknown sd makes the negative log-likelihood a curved function of the total.
    scale = loss.nll_slope(total, data.points)
    gradient, curvature = scale * gradient * stretch, scale * curvature * stretch * stretch[:, None]
    return loss.marginal_nll(total, data.points), gradient, curvature


@kernel
def _advance(
    which: Integers,
    nll: Floats,
    gradient: Floats,
    curvature: Floats,
    start: Floats,
    tether: Floats,
    trial: Floats,
    best: Floats,
    lowest: Floats,
    centre: Floats,
    root: Floats,
) -> Flags:
    """Step on from each trial that is better than the last, and halfway back from the others."""
    k = start.shape[1]
    going, move = np.ones(len(which), np.bool_), np.empty(k)
    for column, b in enumerate(which):
        cost = nll[column]
        for i in range(k):
            z = trial[b, i]
            cost += 2 * np.log1p(np.exp(z)) - z + tether[b, i] * (z - start[b, i]) ** 2 / 2
        if not cost < lowest[b]:
            for i in range(k):
                trial[b, i] = (trial[b, i] + best[b, i]) / 2
            continue
        going[column], lowest[b], gain = lowest[b] - cost > _NEAR / 10, cost, 0.0
        for i in range(k):
            unit, slope = 1 / (1 + np.exp(-trial[b, i])), gradient[i, column]
            # The prior, the logit's own bend and the spring add to the likelihood's curvature.
            own = 0.05 + 2 * unit * (1 - unit) + max(slope * (0.5 - unit), 0) + tether[b, i]
            move[i] = 1 - 2 * unit - slope - tether[b, i] * (trial[b, i] - start[b, i])
            for j in range(i + 1):  # one row of the Cholesky factor, and of the forward solution
                left = curvature[i, j, column]
                for m in range(j):
                    left -= root[b, i, m] * root[b, j, m]
                root[b, i, j] = left / root[b, j, j] if j < i else np.sqrt(max(left, 0) + own)
                move[i] -= root[b, i, j] * move[j] if j < i else 0.0
            move[i] /= root[b, i, i]
            gain += move[i] ** 2 / 2
        going[column] &= gain > _NEAR
        longest = _LONGEST_STEP
        for i in range(k - 1, -1, -1):
            for j in range(i + 1, k):
                move[i] -= root[b, j, i] * move[j]
            move[i] /= root[b, i, i]
            longest = max(longest, abs(move[i]))
        for i in range(k):
            best[b, i] = trial[b, i]
            onward = best[b, i] + move[i] * _LONGEST_STEP / longest
            trial[b, i] = min(max(onward, -FARTHEST), FARTHEST)
            centre[b, i] = best[b, i] if gain > _NEAR else trial[b, i]
    return going
