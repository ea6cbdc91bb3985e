"""Choosing the rows of a table from which to polish."""

import numpy as np

from ..binding.bound import BoundModel
from ..numerics.kernels import kernel
from ..numerics.tiles import CACHE, joined, tiles
from ..vocabulary.arrays import Flags, Floats, Integers
from ..vocabulary.data import Data
from .steps import Optima


def scan(bound: BoundModel, data: Data, regions: int) -> tuple[Floats, Integers]:
    """Each data set's least total in each region of the table, and the row that has it."""
    rows = bound.table_unit.shape[1]
    batches = tiles(data.size, rows, 64 * np.clip(rows, CACHE // 64, CACHE))
    least, where = joined(best_by_region(bound.scan(data.take(b)), regions) for b in batches)
    return least, where


@kernel
def best_by_region(totals: Floats, regions: int) -> tuple[Floats, Integers]:
    """Each data set's least total in each equal run of rows, and its row. NaN never wins."""
    rows, n = totals.shape
    least, where = np.full((regions, n), np.inf), np.zeros((regions, n), np.int64)
    for row in range(rows):
        region = row * regions // rows
        line, low, place = totals[row], least[region], where[region]
        for b in range(n):
            better = line[b] < low[b]
            low[b] = line[b] if better else low[b]
            place[b] = row if better else place[b]
    return least, where


@kernel
def surprising(
    least: Floats, where: Integers, values: Floats, found: Optima, limit: Floats
) -> Flags:
    """Rows below their data set's `limit` that its optimum's own bowl does not explain."""
    (regions, n), k = least.shape, len(values)
    odd, step = np.zeros((regions, n), np.bool_), np.empty(k)
    for region in range(regions):
        for b in range(n):
            if least[region, b] < limit[b]:
                rise = 0.0
                for i in range(k):
                    step[i] = values[i, where[region, b]] - found.values[b, i]
                for i in range(k):
                    rise += step[i] * found.gradient[b, i]
                    for j in range(k):
                        rise += 0.5 * step[i] * found.curvature[b, i, j] * step[j]
                odd[region, b] = least[region, b] - found.total[b] < 0.3 * rise
    return odd


@kernel
def spread_out(
    least: Floats, where: Integers, unit: Floats, allowed: Flags, most: int, apart: float
) -> tuple[Integers, Integers]:
    """Up to `most` of the best allowed rows for each data set, as its index and a row.

    They lie `apart` from each other, and from its very best row, which was its first start.
    """
    (regions, n), k = least.shape, len(unit)
    owners, rows = np.empty(n * most, np.int64), np.empty(n * most, np.int64)
    left, count = np.empty(regions, np.int64), 0
    for b in np.flatnonzero(allowed.sum(axis=0)):
        size, top = 0, 0
        for region in range(regions):
            top = region if least[region, b] < least[top, b] else top
            if allowed[region, b]:
                left[size], size = region, size + 1
        for _ in range(most):
            last, kept = where[top, b], 0
            for region in left[:size]:
                distance = 0.0
                for i in range(k):
                    distance = max(distance, abs(unit[i, where[region, b]] - unit[i, last]))
                if distance > apart:
                    top = region if not kept or least[region, b] < least[top, b] else top
                    left[kept], kept = region, kept + 1
            if not (size := kept):
                break
            owners[count], rows[count], count = b, where[top, b], count + 1
    return owners[:count], rows[:count]


@kernel
def degenerate(curvature: Floats, width: Floats, noise: Floats, present: Flags) -> Flags:
    """Where some parameter, or some blend of them, matters less than the `noise`.

    Hardly any gradient leads away from such a point, though a better fit may lie along that blend.
    """
    n, k, _ = curvature.shape
    flat, matrix = np.zeros(n, np.bool_), np.empty((k, k))
    for b in range(n):
        largest = 0.0
        for i in range(k):
            for j in range(k):
                matrix[i, j] = curvature[b, i, j] * width[i] * width[j]
            largest = max(largest, matrix[i, i])
        for i in range(k):
            if not present[b, i]:
                continue
            flat[b] |= not matrix[i, i] > 1e-8 * largest + noise[b]
            for j in range(i + 1, k):
                for m in range(i + 1, k):
                    matrix[j, m] -= matrix[j, i] * matrix[i, m] / matrix[i, i]
    return flat
