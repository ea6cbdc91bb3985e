"""Elementary functions as polynomials, because a call to the C library stops a loop vectorising.

Numba's cache does not notice a change to this file: after one, delete every `__pycache__`.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from scipy.special import erfcx, i0e

from ..vocabulary.arrays import Floats
from .kernels import inlined

ROOT_TWO_PI = math.sqrt(2 * math.pi)
_LN2 = math.log(2)
_ROOT_HALF = np.float64(0.5**0.5).view(np.int64)


def _on_half_line(f: Callable[[Floats], Floats], middle: float, degree: int) -> tuple[float, ...]:
    """Interpolate f(x), for all x >= 0, by a polynomial in (x - middle) / (x + middle)."""
    fitted = Chebyshev.interpolate(lambda t: f(middle * (1 + t) / (1 - t)), degree)
    return tuple(fitted.convert(kind=Polynomial).coef[::-1])


# Highest power first.
_EXP = tuple(1 / math.factorial(n) for n in range(12, -1, -1))
_LOG = tuple(2 / n for n in range(19, 0, -2))
_SINE = tuple((-1) ** (n // 2) * math.pi**n / math.factorial(n) for n in range(19, 0, -2))
_MILLS = _on_half_line(lambda x: (x + 5) * erfcx(x * 0.5**0.5) * ROOT_TWO_PI / 2, 5, 22)
_BESSEL = _on_half_line(lambda x: np.sqrt(x + 5) * i0e(x), 5, 30)


@inlined
def _polynomial(coefficients: tuple[float, ...], x: float) -> float:
    """Horner's rule on the odd and even powers apart, which halves the chain of waiting."""
    square, first, second = x * x, coefficients[0], coefficients[1]
    for term in range(2, len(coefficients) - 1, 2):
        first = first * square + coefficients[term]
        second = second * square + coefficients[term + 1]
    if len(coefficients) % 2:
        return first * square + coefficients[-1] + second * x
    return first * x + second


@inlined
def exp(x: float) -> float:
    """The exponential of x < 700. It is 0 below -300, so products avoid slow subnormal numbers."""
    held = x if x > -300.0 else -300.0
    held = held if held < 700.0 else 700.0
    power = np.floor(held * (1 / _LN2) + 0.5)
    scale = np.int64((np.int64(np.int32(power)) + 1023) << 52).view(np.float64)
    value = _polynomial(_EXP, held - power * _LN2) * scale
    return value if x > -300.0 else 0.0


@inlined
def log(x: float) -> float:
    """The logarithm of a finite x. It is -inf for anything that is not positive."""
    bits = np.float64(x).view(np.int64)
    power = (bits - _ROOT_HALF) >> 52
    fraction = np.int64(bits - (power << 52)).view(np.float64)
    ratio = (fraction - 1) / (fraction + 1)
    value = np.int32(power) * _LN2 + ratio * _polynomial(_LOG, ratio * ratio)
    return value if x > 0 else -np.inf


@inlined
def sin_pi(x: float) -> float:
    """sin(pi x), for x from -1/2 to 1/2."""
    return x * _polynomial(_SINE, x * x)


@inlined
def scaled_bessel(x: float) -> float:
    """exp(-x) I0(x), for x >= 0."""
    inverse = 1 / (x + 5)
    return _polynomial(_BESSEL, (x - 5) * inverse) * math.sqrt(inverse)


@inlined
def mills_ratio(x: float) -> float:
    """The standard normal's upper tail over its density, for x >= 0."""
    inverse = 1 / (x + 5)
    return _polynomial(_MILLS, (x - 5) * inverse) * inverse


@inlined
def scaled_normal(x: float) -> tuple[float, float]:
    """The standard normal's density and upper tail, both over its density at max(x, 0)."""
    ratio, density = mills_ratio(abs(x)), exp(-0.5 * x * x)
    return (1.0, ratio) if x >= 0 else (density, ROOT_TWO_PI - ratio * density)
