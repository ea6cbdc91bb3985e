"""The gradient and curvature of a loss, from predictions at small moves of each parameter."""

import numpy as np

from ..numerics.kernels import kernel
from ..vocabulary.arrays import Floats


@kernel
def probes(trial: Floats, box: Floats) -> Floats:
    """Each trial point, followed by one block of small moves for each parameter."""
    k, n = trial.shape
    values = np.empty((k, (k + 1) * n))
    for i in range(k):
        for b in range(n):
            here = trial[i, b]
            for block in range(k + 1):
                values[i, block * n + b] = here
            move = 3e-8 * max(min(abs(here), 100 * box[2, i]), 0.01 * box[2, i])
            values[i, (i + 1) * n + b] = here + move if here + move <= box[1, i] else here - move
    return values


@kernel
def derivatives(
    values: Floats, means: Floats, slope: Floats, weight: Floats
) -> tuple[Floats, Floats]:
    """The gradient and the Gauss-Newton curvature, with the batch as the innermost loop."""
    k, n = len(values), slope.shape[1]
    gradient, curvature = np.zeros((k, n)), np.zeros((k, k, n))
    change, weighted = np.empty((k, n)), np.empty(n)
    for point in range(len(means)):
        centre, pull, weights = means[point, :n], slope[point], weight[point % len(weight)]
        for i in range(k):
            moved, own, summed = means[point, (i + 1) * n :], change[i], gradient[i]
            for b in range(n):
                own[b] = moved[b] - centre[b]
                summed[b] += own[b] * pull[b]
            if len(weights) == n:
                for b in range(n):
                    weighted[b] = own[b] * weights[b]
            else:
                for b in range(n):
                    weighted[b] = own[b] * weights[0]
            for j in range(i + 1):
                other, summed = change[j], curvature[i, j]
                for b in range(n):
                    summed[b] += weighted[b] * other[b]
    for i in range(k):
        for b in range(n):
            change[i, b] = 1 / (values[i, (i + 1) * n + b] - values[i, b])
            if not np.isfinite(gradient[i, b] + curvature[i, i, b]):
                change[i, b] = 0.0  # the move left the region where the model is finite
            gradient[i, b] = gradient[i, b] * change[i, b] if change[i, b] else 0.0
        for j in range(i + 1):
            for b in range(n):
                scale = change[i, b] * change[j, b]
                curvature[i, j, b] = curvature[i, j, b] * scale if scale else 0.0
                curvature[j, i, b] = curvature[i, j, b]
    return gradient, curvature
