"""Intervals for a model without a likelihood, from fits to data that it simulated itself.

This is approximate Bayesian computation with the estimates as summaries, and a local linear
adjustment (Beaumont, Zhang and Balding, 2002).
"""

import numpy as np

from ..vocabulary.arrays import Floats
from ..vocabulary.space import ParameterSpace
from .posterior import TAILS

_NEAREST = 0.2


def recovered_intervals(
    space: ParameterSpace, truth: Floats, recovered: Floats, estimates: Floats
) -> Floats:
    """By (data set, end, parameter). `truth` must come from the prior."""
    fitted = ~np.isnan(recovered).all(axis=0)
    truth, recovered = space.unit(truth[:, fitted]).T, _unit(space, recovered[:, fitted])
    k, near = len(space), max(int(_NEAREST * len(truth)), 40)
    found = np.full((estimates.shape[1], 2, k), np.nan)
    if not k or near < 4 * k or len(truth) < near:
        return found
    for ends, own in zip(found, _unit(space, estimates), strict=True):
        nearest = np.argsort(((recovered - own) ** 2).sum(axis=1), kind="stable")[:near]
        apart = np.column_stack([np.ones(near), recovered[nearest] - own])
        slopes = np.linalg.lstsq(apart, truth[nearest], rcond=1e-6)[0]
        scatter = (truth[nearest] - apart @ slopes) * np.sqrt(near / (near - k - 1))
        values = space.at((slopes[0] + scatter).T.clip(1e-9, 1 - 1e-9))
        ends[:] = np.quantile(values, TAILS, axis=1, method="weibull")
    return found


def _unit(space: ParameterSpace, estimates: Floats) -> Floats:
    return space.unit(space.filled(estimates)).clip(0, 1).T
