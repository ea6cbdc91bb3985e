"""One way to call any distribution: ours, SciPy's of either style, or a user's own."""

import inspect
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.random import Generator

from ..vocabulary.arrays import Floats
from .distribution import Distribution, Size


def is_distribution(given: Any) -> bool:
    return hasattr(given, "logpdf") or hasattr(given, "logpmf")


def is_discrete(distribution: Any) -> bool:
    """Whether it gives probabilities by `logpmf`. SciPy's new style has both methods."""
    return _descends(distribution, "DiscreteDistribution") or not hasattr(distribution, "logpdf")


def is_circular(distribution: Any) -> bool:
    """Whether it is one of SciPy's distributions of an angle."""
    family = distribution.dist.name if _descends(distribution, "rv_frozen") else None
    return family in ("vonmises", "wrapcauchy")


def with_stray_times(distribution: Any) -> Any:
    """Only ours are known to be over times in seconds."""
    is_ours = isinstance(distribution, Distribution)
    return distribution.with_stray_times() if is_ours else distribution


def log_density(distribution: Any, *responses: Any) -> Floats:
    """The log density of responses, or their log probability if they are discrete."""
    method = distribution.logpmf if is_discrete(distribution) else distribution.logpdf
    with np.errstate(all="ignore"):
        if np.ndim(responses[0]) > 1 and _descends(distribution, "rv_continuous_frozen"):
            with suppress(Exception):
                return _broadcast_log_density(distribution, *responses)
        return method(*responses)


def draw(distribution: Any, size: Size, rng: Generator) -> Any:
    """Draw responses of the shape `size`, to which the parameters must broadcast."""
    if _descends(distribution, "rv_frozen"):
        return _where_valid(distribution, shape_of(distribution) if size is None else size, rng)
    if not hasattr(distribution, "rvs") and hasattr(distribution, "icdf"):
        # SciPy's new style would put `size` in front of the parameters' shape.
        with np.errstate(all="ignore"):
            return distribution.icdf(rng.random(shape_of(distribution) if size is None else size))
    if isinstance(distribution, Distribution) or _takes_size(distribution):
        return distribution.rvs(size=size, random_state=rng)
    return distribution.rvs(random_state=rng)


def shape_of(distribution: Any) -> tuple[int, ...]:
    """The shape to which the parameters broadcast."""
    if isinstance(distribution, Distribution):
        return distribution.shape
    if hasattr(distribution, "support"):
        return np.shape(distribution.support()[0])
    drawn = draw(distribution, None, np.random.default_rng(0))
    return np.shape(drawn[0] if isinstance(drawn, tuple) else drawn)


def onsets_of(distribution: Any) -> tuple[Any, ...]:
    """Where the responses of a distribution, or of its components, begin."""
    if isinstance(distribution, Distribution):
        return distribution.onsets
    return (np.nan_to_num(distribution.support()[0]),) if hasattr(distribution, "support") else ()


def _broadcast_log_density(frozen: Any, y: Floats) -> Floats:
    """From the methods that each family defines, without `logpdf`'s copy of every argument.

    Plain calls have one axis and go through `logpdf`, so a binding checks this against that.
    """
    family = frozen.dist
    shapes, loc, scale = family._parse_args(*frozen.args, **frozen.kwds)
    shapes, z = [np.asarray(each) for each in shapes], (y - loc) / scale
    logs = family._logpdf(z, *shapes) - np.log(scale)
    logs = np.where(family._support_mask(z, *shapes) | np.isnan(z), logs, -np.inf)
    valid = family._argcheck(*shapes) & (np.asarray(scale) > 0)
    return logs if valid.all() else np.where(valid, logs, np.nan)


def _descends(distribution: Any, family: str) -> bool:
    return any(each.__name__ == family for each in type(distribution).__mro__)


def _takes_size(distribution: Any) -> bool:
    arguments = inspect.signature(distribution.rvs).parameters.values()
    return any(each.name == "size" or each.kind is each.VAR_KEYWORD for each in arguments)


def _where_valid(frozen: Any, size: Any, rng: Generator) -> Floats:
    """NaN for invalid parameters, of which one would make SciPy's old style refuse them all."""
    with np.errstate(all="ignore"):
        valid = np.broadcast_to(~np.isnan(frozen.support()[0]), size)
    if valid.all():
        return frozen.rvs(size=size, random_state=rng)
    drawn = np.full(size, np.nan)
    if valid.any():
        arguments = (np.broadcast_to(each, size)[valid] for each in frozen.args)
        named = {name: np.broadcast_to(each, size)[valid] for name, each in frozen.kwds.items()}
        drawn[valid] = frozen.dist.rvs(*arguments, **named, size=valid.sum(), random_state=rng)
    return drawn
