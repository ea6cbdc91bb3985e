"""The compiled arithmetic of a bounded Levenberg-Marquardt step.

Gauss-Newton curvature alone crawls where residuals are large, as they are in noisy data. So each
fit also learns the missing curvature from its gradients, and uses it while it predicts better
(after Dennis, Gay and Welsch, "An adaptive nonlinear least-squares algorithm"). It also crawls
along curved valleys, so a step that lands on the wall may step down again before it is judged.
"""

from typing import NamedTuple

import numpy as np

from ..numerics.kernels import kernel
from ..vocabulary.arrays import Flags, Floats, Integers

_LEAST_DAMPING = 1e-13


class Optima(NamedTuple):
    """Where walks ended, one to a row, and the shape of the loss there."""

    total: Floats
    values: Floats
    gradient: Floats
    curvature: Floats
    joined: Flags
    """Whether the walk was ended early, on its way to a known optimum."""
    stalled: Flags
    """Whether it ended because its steps failed, and not because they promised too little."""
    blocked: Flags
    """Whether it ever stepped to where the total is not finite."""


class Walkers(NamedTuple):
    """The state of many fits, one to a row."""

    best: Floats
    total: Floats
    trial: Floats
    gradient: Floats
    curvature: Floats
    correction: Floats
    scale: Floats
    damping: Floats
    corrected: Flags
    expected: Floats
    """The gain that the last step from `best` promised."""
    retries: Integers
    joined: Flags
    blocked: Flags
    floor: Floats
    least_misfit: Floats
    rival: Floats
    """Where an earlier fit to the same data ended."""
    rival_total: Floats


@kernel
def advance(
    walkers: Walkers,
    which: Integers,
    total: Floats,
    gradient: Floats,
    curvature: Floats,
    box: Floats,
    precision: float,
) -> Flags:
    """Accept or reject each trial point and choose the next. Returns who is still going."""
    best, totals, trial, slopes, bend, extra, scale, damping, corrected = walkers[:9]
    promised, retries, joined, blocked, floor, least_misfit, rival, beat = walkers[9:]
    k = best.shape[1]
    going, free = np.zeros(len(which), np.bool_), np.empty(k, np.bool_)
    origin, slope, step, move = np.empty(k), np.empty(k), np.empty(k), np.empty(k)
    matrix, lower = np.empty((k, k)), np.empty((k, k))

    def solve() -> bool:
        """Turn `move` from a force into Newton's move. False if there is no minimum."""
        for i in range(k):
            for j in range(i + 1):
                entry = matrix[i, j] if free[i] and free[j] else 1.0 * (i == j)
                for m in range(j):
                    entry -= lower[i, m] * lower[j, m] * lower[m, m]
                lower[i, j] = entry
            if not lower[i, i] > 0:
                return False
            lower[i, i] = 1 / lower[i, i]
            for j in range(i):
                move[i] -= lower[i, j] * move[j]
            move[i] *= lower[i, i]
        for i in range(k - 2, -1, -1):
            for j in range(i + 1, k):
                move[i] -= lower[j, i] * move[j] * lower[i, i]
        return True

    def plan(w: int, damped: float) -> float:
        """Step from `origin`, sliding along each bound met. Returns the gain expected."""
        for i in range(k):
            held = origin[i] <= box[0, i] if slope[i] > 0 else origin[i] >= box[1, i]
            trial[w, i], step[i], free[i] = origin[i], 0.0, not held and scale[w, i] > 0
            matrix[i, i] += damped * scale[w, i]
        for _ in range(k):
            for i in range(k):
                move[i] = -slope[i]
                for j in range(k):
                    move[i] -= matrix[i, j] * step[j]
                move[i] = move[i] if free[i] else 0.0
            if not solve():
                return np.nan
            reach, first = 1.0, -1
            for i in range(k):
                room = box[int(move[i] > 0), i] - trial[w, i]
                if abs(room) < reach * abs(move[i]):
                    reach, first = abs(room / move[i]), i
            for i in range(k):
                trial[w, i] = min(max(trial[w, i] + reach * move[i], box[0, i]), box[1, i])
                if i == first:
                    trial[w, i], free[i] = box[int(move[i] > 0), i], False
                step[i] = trial[w, i] - origin[i]
            if first < 0:
                break
        expected = 0.0
        for i in range(k):
            expected -= step[i] * (slope[i] - 0.5 * damped * scale[w, i] * step[i])
            for j in range(k):
                expected -= 0.5 * step[i] * matrix[i, j] * step[j]
        return expected

    def judge(w: int, gain: float) -> None:
        """Set the damping, and the choice of curvature, by how well the gain was foreseen."""
        plain, added, size = 0.0, 0.0, 1e-300
        for i in range(k):
            plain -= step[i] * slopes[w, i]
            size += scale[w, i] * step[i] ** 2
            for j in range(k):
                plain -= 0.5 * step[i] * bend[w, i, j] * step[j]
                added -= 0.5 * step[i] * extra[w, i, j] * step[j]
        corrected[w] = not retries[w] and abs(gain - plain - added) < 0.5 * abs(gain - plain)
        if gain > 0.5 * promised[w]:
            ease = 0.01 if abs(gain - promised[w]) < 0.02 * gain else 0.2
            damping[w] = max(ease * damping[w], _LEAST_DAMPING)
        elif not gain > 0.1 * promised[w]:
            # Enough to shorten the last step, however flat its direction is.
            damping[w] = max(2 * damping[w], promised[w] / size) * (1 if gain > 0 else 3)

    def learn(w: int, b: int) -> None:
        """Change the correction as little as will explain the change of gradient."""
        size, along = 1e-300, 0.0
        for i in range(k):
            slope[i] = gradient[i, b] - slopes[w, i]
            for j in range(k):
                slope[i] -= (0.5 * (curvature[i, j, b] + bend[w, i, j]) + extra[w, i, j]) * step[j]
            move[i] = step[i] / box[2, i] ** 2
            size += move[i] * step[i]
            along += slope[i] * step[i]
        for i in range(k):
            move[i] /= size
        for i in range(k):
            for j in range(k):
                extra[w, i, j] += (slope[i] - along * move[i]) * move[j] + move[i] * slope[j]

    def overshoots(w: int, b: int) -> bool:
        """Step on from a bad trial point, if the floor of its valley looks better than `best`."""
        for i in range(k):
            origin[i], slope[i] = trial[w, i], gradient[i, b]
            for j in range(k):
                matrix[i, j] = curvature[i, j, b]
        if total[b] - plan(w, max(damping[w], 1e-2)) < totals[w]:
            return True
        for i in range(k):
            trial[w, i] = origin[i]
        return False

    def joins_rival(w: int) -> bool:
        before, after = 0.0, 0.0
        for i in range(k):
            before = max(before, abs(best[w, i] - rival[w, i]) / box[2, i])
            after = max(after, abs(trial[w, i] - rival[w, i]) / box[2, i])
        return after < max(0.01, 0.5 * before)

    for b, w in enumerate(which):
        gain = totals[w] - total[b]
        blocked[w] |= not total[b] < np.inf
        if totals[w] < np.inf:
            if gain < 0 and retries[w] < 2 and overshoots(w, b):
                retries[w] += 1
                going[b] = True
                continue
            for i in range(k):
                step[i] = trial[w, i] - best[w, i]
            judge(w, gain)
            if gain > 0:
                learn(w, b)
            retries[w] = 0
        elif not gain > 0:
            continue
        if gain > 0:
            totals[w] = total[b]
            for i in range(k):
                best[w, i], slopes[w, i] = trial[w, i], gradient[i, b]
                scale[w, i] = max(0.5 * scale[w, i], curvature[i, i, b])
                for j in range(k):
                    bend[w, i, j] = curvature[i, j, b]
        enough = precision * max(totals[w] - floor[w], least_misfit[w]) + 1e-15 * abs(totals[w])
        relaxed = not gain > 0
        for _ in range(40):
            for i in range(k):
                origin[i], slope[i] = best[w, i], slopes[w, i]
                for j in range(k):
                    matrix[i, j] = bend[w, i, j] + extra[w, i, j] if corrected[w] else bend[w, i, j]
            promised[w] = plan(w, damping[w])
            if np.isnan(promised[w]):
                damping[w] *= 1 if corrected[w] else 10
                corrected[w] = False
            elif enough >= promised[w] > 0.01 * damping[w] * enough and not relaxed:
                damping[w], relaxed = _LEAST_DAMPING, True  # it may hide a long, flat valley
            else:
                break
        going[b] = promised[w] > enough
        if totals[w] - 1.1 * promised[w] > beat[w] and joins_rival(w):
            going[b], joined[w] = False, True
    return going
