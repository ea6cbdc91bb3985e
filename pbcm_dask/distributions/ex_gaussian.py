"""The ex-Gaussian distribution of response times."""

from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ..numerics.elementary import ROOT_TWO_PI, exp, mills_ratio, scaled_normal
from ..numerics.kernels import inlined, kernel
from ..vocabulary.arrays import Floats
from .broadcasting import broadcast, in_strips
from .distribution import Distribution, Size
from .guess import guess_rvs, with_lapses
from .validity import is_nonnegative, is_positive, is_share


class ExGaussian(Distribution):
    """A time that is the sum of a normal and an exponential part.

    It is cut off at 0, which changes nothing if `mu` is well above `sigma`.

    Parameters
    ----------
    mu, sigma : array_like
        The mean, from 0 up, and the standard deviation of the normal part.
    tau : array_like
        The mean of the exponential part.
    lapse : array_like, optional
        The share of trials that are a `Guess`. By default there are none, but one in 10,000
        when a model returns the distribution.

    Examples
    --------
    >>> rt = pb.distributions.ExGaussian(0.4, 0.05, 0.2).rvs(100, random_state=1)
    """

    measures = ("time",)

    def __init__(
        self, mu: ArrayLike, sigma: ArrayLike, tau: ArrayLike, *, lapse: ArrayLike | None = None
    ) -> None:
        self.parameters = (mu, sigma, tau)
        self._add_lapse(lapse)

    def logpdf(self, rt: ArrayLike) -> Floats:
        """The log density of a time."""
        return broadcast(_table, rt, *self.parameters)

    def rvs(self, size: Size = None, random_state: Any = None) -> Floats:
        """Draw times."""
        return self._draw(_draws, size, random_state)


Parameters = tuple[float, float, float, float]
"""As `ExGaussian.parameters`."""


@inlined
def ex_gaussian_logpdf(rt: float, parameters: Parameters) -> float:
    """`ExGaussian.logpdf` of one trial, for compiled code."""
    mu, sigma, tau, lapse = parameters
    z, ratio, lead = (rt - mu) / sigma, sigma / tau, mu / sigma
    exponent = -0.5 * z * z if z < ratio else ratio * (0.5 * ratio - z)
    below = exp(-0.5 * lead * lead) * (mills_ratio(lead) - mills_ratio(lead + ratio))
    factor = scaled_normal(ratio - z)[1] / ((ROOT_TWO_PI - below) * tau) if rt > 0 else 0.0
    value = with_lapses(exponent, factor, 0.0, rt, 1.0, lapse)
    return value if _is_valid(parameters) else np.nan


@kernel
def ex_gaussian_rvs(rng: Generator, parameters: Parameters) -> float:
    """`ExGaussian.rvs` of one trial, for compiled code."""
    mu, sigma, tau, lapse = parameters
    if not _is_valid(parameters):
        return np.nan
    if rng.random() < lapse:
        return guess_rvs(rng, 1.0)[1]
    while True:
        rt = mu + sigma * rng.standard_normal() + tau * rng.standard_exponential()
        if rt > 0:
            return rt


@inlined
def _is_valid(parameters: Parameters) -> bool:
    mu, sigma, tau, lapse = parameters
    return is_nonnegative(mu) & is_positive(sigma) & is_positive(tau) & is_share(lapse)


@kernel
def _draws(rng: Generator, x: Floats, out: Floats) -> None:
    for i in range(x.shape[1]):
        out[0, i] = ex_gaussian_rvs(rng, (x[0, i], x[1, i], x[2, i], x[3, i]))


@kernel
def _strip(x: Floats, out: Floats) -> None:
    for i in range(len(out)):
        out[i] = ex_gaussian_logpdf(x[0, i], (x[1, i], x[2, i], x[3, i], x[4, i]))


@kernel
def _table(matrices: tuple[Floats, ...], out: Floats) -> None:
    in_strips(_strip, matrices, out)
