"""One way to call any distribution: ours, SciPy's of either style, or a user's own."""

from typing import Any

import numpy as np
from numpy.random import Generator

from ..vocabulary.arrays import Floats
from .distribution import Distribution, Size


def is_discrete(distribution: Any) -> bool:
    """Whether it gives probabilities by `logpmf`. SciPy's new style has both methods."""
    families = {family.__name__ for family in type(distribution).__mro__}
    return "DiscreteDistribution" in families or not hasattr(distribution, "logpdf")


def log_density(distribution: Any, *responses: Any) -> Floats:
    """The log density of responses, or their log probability if they are discrete."""
    method = distribution.logpmf if is_discrete(distribution) else distribution.logpdf
    with np.errstate(all="ignore"):
        return method(*responses)


def draw(distribution: Any, size: Size, rng: Generator) -> Any:
    """Draw responses of the shape `size`, to which the parameters must broadcast."""
    if hasattr(distribution, "rvs"):
        return distribution.rvs(size=size, random_state=rng)
    # SciPy's new style would put `size` in front of the parameters' shape.
    shape = shape_of(distribution) if size is None else size
    with np.errstate(all="ignore"):
        return distribution.icdf(rng.random(shape))


def shape_of(distribution: Any) -> tuple[int, ...]:
    """The shape to which the parameters broadcast."""
    if isinstance(distribution, Distribution):
        return distribution.shape
    if hasattr(distribution, "support"):
        return np.shape(distribution.support()[0])
    drawn = distribution.rvs(size=None, random_state=np.random.default_rng(0))
    return np.shape(drawn[0] if isinstance(drawn, tuple) else drawn)
