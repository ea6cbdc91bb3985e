"""The ex-Gaussian distribution of response times."""

from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ..numerics.elementary import ROOT_TWO_PI, scaled_normal
from ..numerics.kernels import inlined, kernel
from ..vocabulary.arrays import Floats
from .broadcasting import broadcast, in_strips
from .distribution import Distribution, Size
from .guess import guess_rvs, with_lapses
from .validity import is_finite, is_positive, is_share


class ExGaussian(Distribution):
    """A time that is the sum of a normal and an exponential part.

    Like the normal, it has some mass below 0, which matters unless `mu` is well above `sigma`.

    Parameters
    ----------
    mu, sigma : array_like
        The mean and standard deviation of the normal part.
    tau : array_like
        The mean of the exponential part.
    lapse : array_like
        The share of trials that are a `Guess`.

    Examples
    --------
    >>> rt = ExGaussian(0.4, 0.05, 0.2).rvs(100, random_state=1)
    """

    measures = ("time",)

    def __init__(
        self, mu: ArrayLike, sigma: ArrayLike, tau: ArrayLike, *, lapse: ArrayLike = 0.0
    ) -> None:
        self.parameters = (mu, sigma, tau, lapse)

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
    z, ratio = (rt - mu) / sigma, sigma / tau
    exponent = -0.5 * z * z if z < ratio else ratio * (0.5 * ratio - z)
    factor = scaled_normal(ratio - z)[1] / (ROOT_TWO_PI * tau)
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
    return mu + sigma * rng.standard_normal() + tau * rng.standard_exponential()


@inlined
def _is_valid(parameters: Parameters) -> bool:
    mu, sigma, tau, lapse = parameters
    return is_finite(mu) & is_positive(sigma) & is_positive(tau) & is_share(lapse)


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
