"""The von Mises distribution: the circle's counterpart of the normal."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ..numerics.elementary import exp, log, scaled_bessel, sin_pi
from ..numerics.kernels import inlined, kernel
from ..vocabulary.arrays import Floats
from .broadcasting import broadcast, in_strips
from .distribution import Distribution, Size
from .validity import as_probability, is_finite, is_nonnegative, is_one


class VonMises(Distribution):
    """An angle in radians. The density repeats every turn, and draws lie from -pi to pi.

    Parameters
    ----------
    mean : array_like
        The likeliest angle.
    concentration : array_like
        Kappa: 0 for a uniform angle, and about 1 / variance when large.

    Examples
    --------
    >>> angle = pb.distributions.VonMises(0.0, 8.0).rvs(100, random_state=1)
    """

    measures = ("angle",)

    def __init__(self, mean: ArrayLike, concentration: ArrayLike) -> None:
        self.parameters = (mean, concentration)

    def logpdf(self, angle: ArrayLike) -> Floats:
        """The log density of an angle."""
        return broadcast(_table, angle, *self.parameters)

    def rvs(self, size: Size = None, random_state: Any = None) -> Floats:
        """Draw angles."""
        return self._draw(_draws, size, random_state)


@inlined
def von_mises_logpdf(angle: float, parameters: tuple[float, float]) -> float:
    """`VonMises.logpdf` of one trial, for compiled code."""
    mean, concentration = parameters
    value = -concentration * versine(angle - mean) - log(math.tau * scaled_bessel(concentration))
    return value if is_nonnegative(concentration) else np.nan


@kernel
def von_mises_rvs(rng: Generator, parameters: tuple[float, float]) -> float:
    """`VonMises.rvs` of one trial, for compiled code, by Best and Fisher's (1979) method."""
    mean, concentration = parameters
    if not (is_finite(mean) and is_nonnegative(concentration)):
        return np.nan
    # A wrapped Cauchy is proposed. Nothing below cancels, however small or large the concentration.
    offset = 0.5 + 0.25 / (concentration + math.hypot(concentration, 0.5))
    narrowing = math.sqrt(offset / (offset + 2 * concentration))
    while True:
        tangent = narrowing * math.tan(math.pi * (rng.random() - 0.5))
        height = offset + 2 * concentration * tangent**2 / (1 + tangent**2)
        if rng.random() < height * math.exp(1 - height):
            return (mean + 2 * math.atan(tangent) + math.pi) % math.tau - math.pi


@inlined
def versine(angle: float) -> float:
    """1 - cos(angle), without its rounding error near 0."""
    turns = angle * (1 / math.tau)
    return 2 * sin_pi(turns - np.floor(turns + 0.5)) ** 2


@kernel
def _draws(rng: Generator, x: Floats, out: Floats) -> None:
    for i in range(x.shape[1]):
        out[0, i] = von_mises_rvs(rng, (x[0, i], x[1, i]))


@kernel
def _strip(x: Floats, out: Floats) -> None:
    for i in range(len(out)):
        out[i] = von_mises_logpdf(x[0, i], (x[1, i], x[2, i]))


@kernel
def _table(matrices: tuple[Floats, ...], out: Floats) -> None:
    in_strips(_strip, matrices, out)


@kernel
def _mixture_strip(x: Floats, out: Floats) -> None:
    """Rows are the angle, the weights, the means and the concentrations."""
    count, n = len(x) // 3, len(out)
    angle, total, weight, height = x[0], np.zeros(n), np.zeros(n), np.empty(n)
    for k in range(1, count + 1):
        weights, mean, kappa, before = x[k], x[count + k], x[2 * count + k], x[2 * count + k - 1]
        changed, peaked = int(k == 1), 0
        for i in range(n):
            changed += kappa[i] != before[i]
            peaked += kappa[i] != 0
        # The Bessel function costs most, and neighbours often share a concentration.
        if not peaked:
            height[:] = 1 / math.tau
        elif changed:
            for i in range(n):
                own = 1 / (math.tau * scaled_bessel(kappa[i]))
                height[i] = own if is_nonnegative(kappa[i]) else np.nan
        for i in range(n):
            distance = kappa[i] * versine(angle[i] - mean[i])
            term = weights[i] * height[i] * exp(-distance) + 0 * distance
            total[i] += term if weights[i] > 0 else 0.0
            weight[i] += as_probability(weights[i])
    for i in range(n):
        out[i] = log(total[i]) if is_one(weight[i]) & (total[i] == total[i]) else np.nan


@kernel
def mixture_table(matrices: tuple[Floats, ...], out: Floats) -> None:
    in_strips(_mixture_strip, matrices, out)
