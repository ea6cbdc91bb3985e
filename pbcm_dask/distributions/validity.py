"""Tests of a parameter, which NaN and infinity fail. They use `&`, since `and` is a branch."""

import numpy as np

from ..numerics.kernels import inlined


@inlined
def is_share(x: float) -> bool:
    return (x >= 0) & (x <= 1)


@inlined
def is_positive(x: float) -> bool:
    return (x > 0) & (x < np.inf)


@inlined
def is_nonnegative(x: float) -> bool:
    return (x >= 0) & (x < np.inf)


@inlined
def is_finite(x: float) -> bool:
    return abs(x) < np.inf


@inlined
def is_one(total: float) -> bool:
    """Whether probabilities add up to 1, but for rounding."""
    return abs(total - 1) < 1e-6


@inlined
def as_probability(x: float) -> float:
    """NaN if x is negative, unless only by the rounding of a remainder such as 1 - a - b."""
    return x if x > -1e-12 else np.nan
