"""Evenly spread points in the unit cube."""

from functools import lru_cache

import numpy as np
from scipy.stats import qmc

from ..vocabulary.arrays import Floats


@lru_cache(maxsize=64)
def sobol(dimensions: int, count: int, variant: int = 0) -> Floats:
    """Always the same `count` points, one to a column, strictly inside the cube."""
    if dimensions == 0:
        return np.empty((0, count))
    engine = qmc.Sobol(dimensions, rng=np.random.default_rng(variant))
    points = engine.random_base2((count - 1).bit_length())[:count] + 2.0**-31
    points = np.ascontiguousarray(points.T)
    points.flags.writeable = False
    return points
