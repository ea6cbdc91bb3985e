"""The shifted log-normal distribution of response times."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ..numerics.elementary import ROOT_TWO_PI, log
from ..numerics.kernels import inlined, kernel
from ..vocabulary.arrays import Floats
from .broadcasting import broadcast, in_strips
from .distribution import Distribution, Size
from .guess import guess_rvs, with_lapses
from .validity import is_finite, is_nonnegative, is_positive, is_share


class ShiftedLogNormal(Distribution):
    """A time whose excess over a shift has a normal logarithm.

    Parameters
    ----------
    mu, sigma : array_like
        The mean and standard deviation of that logarithm.
    shift : array_like
        The shortest time.
    lapse : array_like, optional
        The share of trials that are a `Guess`. By default there are none, but one in 10,000
        when a model returns the distribution.

    Examples
    --------
    >>> rt = pb.distributions.ShiftedLogNormal(-1.0, 0.5, 0.2).rvs(100, random_state=1)
    """

    measures = ("time",)

    def __init__(
        self, mu: ArrayLike, sigma: ArrayLike, shift: ArrayLike, *, lapse: ArrayLike | None = None
    ) -> None:
        self.parameters = (mu, sigma, shift)
        self._add_lapse(lapse)
        self.onsets = (shift,)

    def logpdf(self, rt: ArrayLike) -> Floats:
        """The log density of a time."""
        return broadcast(_table, rt, *self.parameters)

    def rvs(self, size: Size = None, random_state: Any = None) -> Floats:
        """Draw times."""
        return self._draw(_draws, size, random_state)


Parameters = tuple[float, float, float, float]
"""As `ShiftedLogNormal.parameters`."""


@inlined
def shifted_lognormal_logpdf(rt: float, parameters: Parameters) -> float:
    """`ShiftedLogNormal.logpdf` of one trial, for compiled code."""
    mu, sigma, shift, lapse = parameters
    z = (log(rt - shift) - mu) / sigma
    factor = 1 / (ROOT_TWO_PI * sigma * (rt - shift)) if rt > shift else 0.0
    value = with_lapses(-0.5 * z * z, factor, 0.0, rt, 1.0, lapse)
    return value if _is_valid(parameters) else np.nan


@kernel
def shifted_lognormal_rvs(rng: Generator, parameters: Parameters) -> float:
    """`ShiftedLogNormal.rvs` of one trial, for compiled code."""
    mu, sigma, shift, lapse = parameters
    if not _is_valid(parameters):
        return np.nan
    if rng.random() < lapse:
        return guess_rvs(rng, 1.0)[1]
    return shift + math.exp(mu + sigma * rng.standard_normal())


@inlined
def _is_valid(parameters: Parameters) -> bool:
    mu, sigma, shift, lapse = parameters
    return is_finite(mu) & is_positive(sigma) & is_nonnegative(shift) & is_share(lapse)


@kernel
def _draws(rng: Generator, x: Floats, out: Floats) -> None:
    for i in range(x.shape[1]):
        out[0, i] = shifted_lognormal_rvs(rng, (x[0, i], x[1, i], x[2, i], x[3, i]))


@kernel
def _strip(x: Floats, out: Floats) -> None:
    for i in range(len(out)):
        out[i] = shifted_lognormal_logpdf(x[0, i], (x[1, i], x[2, i], x[3, i], x[4, i]))


@kernel
def _table(matrices: tuple[Floats, ...], out: Floats) -> None:
    in_strips(_strip, matrices, out)
