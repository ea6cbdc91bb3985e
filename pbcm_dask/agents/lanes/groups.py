"""Running a compiled block over data sets, with eight parameter sets at a time."""

# mypy: allow-untyped-defs

import numpy as np

from ...numerics.kernels import kernel
from .arithmetic import LANES


@kernel
def replay_groups(
    function, values, shared, recorded, design, layout, options, lapse, option, out, loss
):
    """Fill in `loss` (parameter set, data set), and `out` unless it is empty. Flag the faults.

    `recorded` stacks the responses, the outcomes and any weights. `layout` is `Replay.layout`.
    """
    rows, fixed, sources, whole, edges, first, written = layout
    (count, size), height, width = loss.shape, recorded.shape[1], len(options)
    failed, same = np.zeros(size, np.bool_), _repeats(recorded, design)
    table, scored = np.empty((len(fixed), height), np.int64), np.zeros(height * width + 2)
    group, total, reals = np.empty((len(values), LANES)), np.empty(LANES), table.view(np.float64)
    chances, weight = np.empty((height * width + 2, LANES)), np.ones(height)
    head = 0
    while head < size:
        end, own = head + 1, design[head]
        while end < size and same[end]:
            end += 1
        origin = edges[first[own]]
        length = edges[first[own + 1]] - origin
        for c, source in enumerate(sources):
            for t in range(length):
                if source < 0:
                    table[c, t] = fixed[c, origin + t]
                elif whole[c]:
                    table[c, t] = recorded[source, t, head]
                else:
                    reals[c, t] = recorded[source, t, head]
        for i in range(width):
            for t in range(length):
                scored[t * width + i] = recorded[i, t, head] if option < 0 else option % options[i]
        plain = lapse == 0
        for t in range(length if len(recorded) > written else 0):
            weight[t] = recorded[written, t, head]
            plain &= weight[t] == 1

        for start in range(head * count, end * count, LANES):
            used, faults = min(LANES, end * count - start), 0
            for lane in range(LANES):
                s, i = divmod(start + min(lane, used - 1), count)
                total[lane] = 0
                for row in range(len(values)):
                    group[row, lane] = values[row, i if shared else i * size + s]
            for block in range(first[own], first[own + 1]):
                before = edges[block] - origin
                faults |= function(
                    np.int64(group.ctypes.data),
                    np.int64(rows.ctypes.data) + 8 * block * rows.shape[1],
                    np.int64(table.ctypes.data) + 8 * before,
                    8 * height,
                    edges[block + 1] - edges[block],
                    np.int64(scored.ctypes.data) + 8 * before * width,
                    np.int64(chances.ctypes.data) + 8 * LANES * before * width,
                    np.int64(total.ctypes.data),
                )
            if not plain:
                _weighted(chances, weight[:length], options, lapse, total)
            for lane in range(used):
                s, i = divmod(start + lane, count)
                loss[i, s] = total[lane]
                failed[s] |= faults >> lane & 1
                for place in range(length * width if len(out) else 0):
                    out[place, i * size + s] = chances[place, lane]
        head = end
    return failed


@kernel
def _repeats(recorded, design):
    """Which data sets equal the one before, and so can share its lanes."""
    same = np.zeros(len(design), np.bool_)
    for s in range(1, len(design)):
        same[s] = design[s] == design[s - 1]
    for plane in recorded:
        for line in plane:
            for s in range(1, len(line)):
                same[s] &= line[s] == line[s - 1]
    return same


@kernel
def _weighted(chances, weight, options, lapse, total):
    """Logarithms are slow, so take them of long products."""
    product, total[:] = np.ones(LANES), 0
    for i in range(len(options)):
        guess, kept = (lapse / options[i], 1 - lapse) if options[i] else (0.0, 1.0)
        for t in np.flatnonzero(weight):
            line, extreme = chances[t * len(options) + i], weight[t] != 1
            for lane in range(LANES):
                extreme |= not 1e-200 < product[lane] * (guess + kept * line[lane]) < 1e200
            if extreme:
                for lane in range(LANES):
                    total[lane] -= np.log(product[lane]) + weight[t] * np.log(
                        guess + kept * line[lane]
                    )
                    product[lane] = 1
            else:
                for lane in range(LANES):
                    product[lane] *= guess + kept * line[lane]
    for lane in range(LANES):
        total[lane] -= np.log(product[lane])
