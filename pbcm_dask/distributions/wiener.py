"""The diffusion model of a choice between two options and its time."""

from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ..numerics.kernels import inlined, kernel
from ..vocabulary.arrays import Floats
from .broadcasting import broadcast, in_strips
from .distribution import Distribution, Size
from .first_passage import mean_passage, passage
from .guess import guess_rvs, with_lapses
from .passage_sampler import draw_passage
from .validity import is_finite, is_nonnegative, is_positive, is_share


class Wiener(Distribution):
    """A choice and its time, from evidence that drifts and diffuses between two bounds.

    The noise has a standard deviation of 1, and choice 1 is the upper bound.

    Parameters
    ----------
    drift : array_like
        The mean gain of evidence in a second.
    bound : array_like
        The separation of the bounds.
    nondecision : array_like
        The mean time spent on other things than deciding.
    start : array_like
        The mean starting point, from 0 at the lower bound to 1 at the upper.
    drift_sd : array_like
        The standard deviation of the drift across trials.
    start_range, nondecision_range : array_like
        The full widths of uniform variation across trials, in the units of `start` and
        `nondecision`. They have no closed form, so each slows the density.
    lapse : array_like, optional
        The share of trials that are a `Guess`. By default there are none, but one in 10,000
        when a model returns the distribution.

    Examples
    --------
    >>> choice, rt = pb.distributions.Wiener(1.0, 2.0, 0.3).rvs(100, random_state=1)
    >>> pb.distributions.Wiener(1.0, 2.0, 0.3, lapse=0.01).logpdf(choice, rt).shape
    (100,)
    """

    measures = ("choice", "time")
    options = 2

    def __init__(
        self,
        drift: ArrayLike,
        bound: ArrayLike,
        nondecision: ArrayLike,
        start: ArrayLike = 0.5,
        *,
        drift_sd: ArrayLike = 0.0,
        start_range: ArrayLike = 0.0,
        nondecision_range: ArrayLike = 0.0,
        lapse: ArrayLike | None = None,
    ) -> None:
        variability = (drift_sd, start_range, nondecision_range)
        self.parameters = (drift, bound, nondecision, start, *variability)
        self._add_lapse(lapse)
        self.onsets = (nondecision,)

    def logpdf(self, choice: ArrayLike, rt: ArrayLike) -> Floats:
        """The log of the joint density of a choice, 0 or 1, and its time."""
        return broadcast(_table, choice, rt, *self.parameters)

    def rvs(self, size: Size = None, random_state: Any = None) -> tuple[Floats, Floats]:
        """Draw `(choice, rt)`."""
        return self._draw(_draws, size, random_state)


Parameters = tuple[float, float, float, float, float, float, float, float]
"""As `Wiener.parameters`."""


@kernel
def wiener_logpdf(choice: float, rt: float, parameters: Parameters) -> float:
    """`Wiener.logpdf` of one trial, for compiled code."""
    drift, bound, nondecision, start, drift_sd, start_range, nondecision_range, lapse = parameters
    if start_range == 0 and nondecision_range == 0:
        return _closed_form(choice, rt, parameters)
    if not _is_valid(parameters):
        return np.nan
    distance, drift = _facing(choice, drift, bound, start)
    exponent, factor = mean_passage(
        rt - nondecision, distance, drift, bound, drift_sd, nondecision_range, start_range * bound
    )
    return with_lapses(exponent, factor, choice, rt, 2.0, lapse)


@kernel
def wiener_rvs(rng: Generator, parameters: Parameters) -> tuple[float, float]:
    """`Wiener.rvs` of one trial, for compiled code."""
    drift, bound, nondecision, start, drift_sd, start_range, nondecision_range, lapse = parameters
    if not _is_valid(parameters):
        return np.nan, np.nan
    if rng.random() < lapse:
        return guess_rvs(rng, 2.0)
    drift += drift_sd * rng.standard_normal()
    start += start_range * (rng.random() - 0.5)
    choice, time = draw_passage(rng, drift, bound, start * bound)
    return choice, time + nondecision + nondecision_range * (rng.random() - 0.5)


@inlined
def _closed_form(choice: float, rt: float, parameters: Parameters) -> float:
    drift, bound, nondecision, start, drift_sd, _, _, lapse = parameters
    distance, drift = _facing(choice, drift, bound, start)
    exponent, factor = passage(rt - nondecision, distance, drift, bound, drift_sd)
    value = with_lapses(exponent, factor if rt > nondecision else 0.0, choice, rt, 2.0, lapse)
    return value if _is_valid(parameters) else np.nan


@inlined
def _facing(choice: float, drift: float, bound: float, start: float) -> tuple[float, float]:
    """The distance to the chosen bound, and the drift towards it."""
    return (bound * (1 - start), drift) if choice == 1 else (bound * start, -drift)


@inlined
def _is_valid(parameters: Parameters) -> bool:
    drift, bound, nondecision, start, drift_sd, start_range, nondecision_range, lapse = parameters
    valid = is_finite(drift) & is_positive(bound) & is_nonnegative(drift_sd) & is_share(lapse)
    valid &= (start_range >= 0) & (start > start_range / 2) & (start < 1 - start_range / 2)
    return valid & (nondecision_range >= 0) & is_nonnegative(nondecision - nondecision_range / 2)


@inlined
def _parameters(x: Floats, i: int) -> Parameters:
    return x[0, i], x[1, i], x[2, i], x[3, i], x[4, i], x[5, i], x[6, i], x[7, i]


@kernel
def _draws(rng: Generator, x: Floats, out: Floats) -> None:
    for i in range(x.shape[1]):
        out[0, i], out[1, i] = wiener_rvs(rng, _parameters(x, i))


@kernel
def _strip(x: Floats, out: Floats) -> None:
    parameters, ranges = x[2:], 0
    for i in range(len(out)):
        out[i] = _closed_form(x[0, i], x[1, i], _parameters(parameters, i))
        ranges += (parameters[5, i] != 0) | (parameters[6, i] != 0)
    # Apart, because quadrature in the loop above would stop it vectorising.
    if ranges:
        for i in range(len(out)):
            out[i] = wiener_logpdf(x[0, i], x[1, i], _parameters(parameters, i))


@kernel
def _table(matrices: tuple[Floats, ...], out: Floats) -> None:
    in_strips(_strip, matrices, out)
