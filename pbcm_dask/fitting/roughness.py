"""What would mislead a local search in a model, seen along a few lines through its ranges.

It follows from the model and the design alone, so no fit depends on its batch.
"""

from typing import NamedTuple

import numpy as np

from ..binding.bound import BoundModel
from ..numerics.kernels import kernel
from ..numerics.sobol import sobol
from ..numerics.tiles import joined, tiles
from ..vocabulary.arrays import Flags, Floats
from ..vocabulary.data import Data
from ..vocabulary.streams import stream

_LINES = 4
_NODES = 65
_EVEN = np.linspace(1e-9, 1 - 1e-9, _NODES)
_DECADES = 8
"""How far below its range's width a parameter's own scale may lie."""


class Roughness(NamedTuple):
    broken: Flags
    """For each parameter: whether some prediction jumps or has a corner."""
    steep: Floats
    """By (parameter, side): where in the unit cube most of its effect is crammed, or NaN.

    The sides are: above the lower end, below the upper end, above zero and below zero.
    """

    def crowd(self, unit: Floats) -> Floats:
        """Move most of these evenly spread places to even ratios from the steep ones."""
        crowded = unit.copy()
        for row, anchors in zip(crowded, self.steep, strict=True):
            if (sides := np.flatnonzero(~np.isnan(anchors))).size:
                depth, part = np.modf(row * (sides.size + 0.25))
                side = sides[np.minimum(part.astype(int), sides.size - 1)]
                near = anchors[side] + (1 - side % 2 - anchors[side]) * 0.1 ** (_DECADES * depth)
                row[:] = np.where(part < sides.size, near, 4 * depth)
        return np.clip(crowded, 1e-12, 1 - 1e-12)


def roughness(bound: BoundModel) -> Roughness:
    k, data = len(bound.space), _some_data(bound)
    zero = bound.space.unit(np.zeros((k, 1)))[:, 0]
    inside = (zero > 0.02) & (zero < 0.98)
    zero = np.where(inside, zero, 0.5)
    # Each line has even nodes, then one a hair from the middle node, then zero and its neighbours.
    beside = np.column_stack([np.full(k, 0.5 + 1e-7), zero, zero + _EVEN[1], zero - _EVEN[1]])
    nodes = np.hstack([np.tile(_EVEN, (k, 1)), beside])
    axis, through = np.arange(k).repeat(_LINES), np.tile(sobol(k, _LINES, 2), k)

    def look(lines: slice) -> tuple[Flags, Flags]:
        own = axis[lines]
        unit = through[:, lines, None].repeat(nodes.shape[1], axis=2)
        unit[own, np.arange(len(own))] = nodes[own]
        means = bound.predict(bound.space.at(unit.reshape(k, -1)), data)[: bound.points[0]]
        means = np.ascontiguousarray(means).reshape(len(means), len(own), -1)
        found = _inspect(means, zero[own])
        if not bound.costly:
            return found
        # A log density bends sharply wherever a part of it vanishes, which misleads no search.
        densities = _inspect(np.exp(means), zero[own])
        return found[0] & densities[0] & ~np.isin(own, bound.onsets), found[1] & densities[1]

    broken, steep = joined(map(look, tiles(len(axis), nodes.shape[1] * data.rows)))
    anchors = np.column_stack([np.zeros(k), np.ones(k), *[np.where(inside, zero, np.nan)] * 2])
    return Roughness(
        broken.reshape(k, -1).any(axis=1),
        np.where(steep.reshape(4, k, -1).any(axis=2).T, anchors, np.nan),
    )


def _some_data(bound: BoundModel) -> Data:
    """One data set on the first design, for a model whose predictions depend on the responses."""
    values = bound.space.at(sobol(len(bound.space), 16, 2))
    if bound.loss.has_floor:  # it scores predicted means, which ignore the responses
        return Data.of(np.zeros((bound.points.max(), 1)))
    data = bound.simulate(values, np.zeros(16, int), stream(0))
    return data.take(np.isfinite(data.y).all(axis=0).argmax(keepdims=True))


@kernel
def _inspect(means: Floats, zero: Floats) -> tuple[Flags, Flags]:
    """From predictions by (point, line, node): the broken lines, and the steep sides of each."""
    points, lines, _ = means.shape
    broken, steep = np.zeros(lines, np.bool_), np.zeros((4, lines), np.bool_)
    bend, last, middle = np.empty(_NODES), _NODES - 1, _NODES // 2
    for line in range(lines):
        moves, corner, hair = np.zeros(last), 0.0, 0.0
        from_zero = np.zeros(2)
        for point in range(points):
            f = means[point, line]
            for i in range(last):
                move = abs(f[i + 1] - f[i])
                moves[i] = move if moves[i] < move < np.inf else moves[i]
            for i in range(1, last):
                bend[i] = abs(f[i - 1] - 2 * f[i] + f[i + 1])
            for i in range(3, last - 3):
                own = bend[i] + bend[i + 1]
                if own > 4 * (bend[i - 2] + bend[i - 1] + bend[i + 2] + bend[i + 3]):
                    corner = max(corner, own)
            hair += abs(f[_NODES] - f[middle])
            for side in range(2):
                from_zero[side] = max(from_zero[side], abs(f[_NODES + 2 + side] - f[_NODES + 1]))
        whole = moves.sum() + 1e-9 * abs(means[0, line, middle])
        # Stairs too fine to stand out are level between two nodes that differ.
        stairs = hair == 0 and min(moves[middle - 1], moves[middle]) > 1e-3 * whole
        broken[line] = stairs or corner > 5e-4 * whole
        steep[0, line], steep[1, line] = moves[0] > 0.5 * whole, moves[-1] > 0.5 * whole
        node = int(zero[line] * last)
        steep[2, line] = from_zero[0] > 2 * moves[node + 2 :].sum() + 1e-9
        steep[3, line] = from_zero[1] > 2 * moves[: node - 1].sum() + 1e-9
    return broken, steep
