"""A von Mises angle whose precision varies across trials (van den Berg et al., 2012)."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.special import i0e, i1e

from ..numerics.elementary import exp, log
from ..numerics.kernels import inlined, kernel, summing
from ..vocabulary.arrays import Floats
from .broadcasting import broadcast, in_strips
from .distribution import Distribution, Size
from .validity import is_finite
from .von_mises import versine, von_mises_rvs


class VariablePrecision(Distribution):
    """An angle in radians, from a von Mises whose precision has a gamma distribution.

    Precision is Fisher information: kappa * I1(kappa) / I0(kappa).

    Parameters
    ----------
    mean : array_like
        The likeliest angle.
    precision : array_like
        The mean precision, from 0.001 to 10,000.
    variation : array_like
        The precision's standard deviation over its mean, from 0.02 to 10. The gamma's scale,
        often called tau, is `precision * variation**2`.

    Examples
    --------
    >>> angle = pb.distributions.VariablePrecision(0.0, 8.0, 1.0).rvs(100, random_state=1)
    """

    measures = ("angle",)

    def __init__(self, mean: ArrayLike, precision: ArrayLike, variation: ArrayLike) -> None:
        self.parameters = (mean, precision, variation)

    def logpdf(self, angle: ArrayLike) -> Floats:
        """The log density of an angle."""
        return broadcast(_table, angle, *self.parameters)

    def rvs(self, size: Size = None, random_state: Any = None) -> Floats:
        """Draw angles."""
        return self._draw(_draws, size, random_state)


def _concentration(precision: Floats) -> Floats:
    """Invert kappa * I1 / I0, by Newton's method."""
    precision = np.maximum(precision, 1e-200)
    kappa = np.where(precision < 1, np.sqrt(2 * precision), precision + 0.5)
    for _ in range(5):
        ratio = i1e(kappa) / i0e(kappa)
        kappa -= (kappa * ratio - precision) / (kappa * (1 - ratio**2))
    return kappa


# The trapezoid rule in s, where log precision = s - exp(_BEND - s): even steps in log precision,
# but for ever longer ones where the angle is as good as uniform. Each level halves the step.
_FIRST, _LAST, _BEND, _STEP, _LEVELS = -12.0, 20.0, -4.0, 0.4, 8
_GRIDS = [np.arange(_FIRST, _LAST, _STEP / 2**level) for level in range(_LEVELS)]
_STARTS = np.cumsum([0, *map(len, _GRIDS)])
_S = np.concatenate(_GRIDS)
_LOG_PRECISION = _S - np.exp(_BEND - _S)
_PRECISION = np.exp(np.maximum(_LOG_PRECISION, -200))
_KAPPA = _concentration(_PRECISION)
_LOG_WEIGHT = np.log1p(np.exp(_BEND - _S)) - np.log(math.tau * i0e(_KAPPA))
_KEPT = 8

Parameters = tuple[float, float, float]
"""As `VariablePrecision.parameters`."""


@kernel
def variable_precision_logpdf(angle: float, parameters: Parameters) -> float:
    """`VariablePrecision.logpdf` of one trial, for compiled code."""
    x, out = np.empty((4, 1)), np.empty(1)
    x[0, 0], x[1, 0], x[2, 0], x[3, 0] = (angle, *parameters)
    _strip(x, out)
    return out[0]


@kernel
def variable_precision_rvs(rng: Generator, parameters: Parameters) -> float:
    """`VariablePrecision.rvs` of one trial, for compiled code."""
    mean, precision, variation = parameters
    if not _is_valid(precision, variation):
        return np.nan
    drawn = rng.standard_gamma(variation**-2) * precision * variation**2
    # The finest grid gives the concentration to a part in a million.
    nodes, kappas = _PRECISION[_STARTS[-2] :], _KAPPA[_STARTS[-2] :]
    j = min(max(int(np.searchsorted(nodes, drawn)), 1), len(nodes) - 1)
    share = (drawn - nodes[j - 1]) / (nodes[j] - nodes[j - 1]) if drawn > nodes[0] else 0.0
    kappa = kappas[j - 1] + share * (kappas[j] - kappas[j - 1])
    return von_mises_rvs(rng, (mean, kappa))


@inlined
def _is_valid(precision: float, variation: float) -> bool:
    return (precision >= 1e-3) & (precision <= 1e4) & (variation >= 0.02) & (variation <= 10)


@kernel
def _rule(precision: float, variation: float) -> tuple[int, int, float]:
    """The first and last nodes that matter at any angle, and the log of the terms' constant."""
    shape = variation**-2
    rate, reach = shape / precision, 18 / shape + math.sqrt(36 / shape)
    mode = math.log(shape / (rate + 3))  # at the worst angle
    low, high = mode - reach, math.log((precision + 1 / rate) * (1 + reach))
    low = max(low, _BEND - math.log(max(_BEND + 1 - low, 1.0)))
    high = max(high + min(math.exp(_BEND - high), 1.0), _BEND)
    sharpness = math.sqrt(shape + 1) * (1 + math.log1p(math.exp(_BEND + 1 - mode)))
    level = min(max(math.ceil(math.log2(sharpness * _STEP / 0.85)), 0), _LEVELS - 1)
    step = _STEP / 2**level
    first = _STARTS[level] + max(int((low - _FIRST) / step), 0)
    count = _STARTS[level] + int((high - _FIRST) / step) + 2 - first
    last = min(first + (count + 7) // 8 * 8, _STARTS[level + 1])
    return first, last, shape * math.log(rate) - math.lgamma(shape) + math.log(step)


@summing
def _integral(distance: float, shape: float, rate: float, first: int, last: int) -> float:
    log_precision, precision = _LOG_PRECISION[first:last], _PRECISION[first:last]
    kappa, log_weight = _KAPPA[first:last], _LOG_WEIGHT[first:last]
    # Near the largest term, which is all that it takes to keep the sum in range.
    peak = shape / (rate + distance)
    reference = shape * (log(peak) - 1)
    total = 0.0
    for j in range(len(kappa)):
        gamma = shape * log_precision[j] - rate * precision[j]
        total += exp(gamma - distance * kappa[j] + log_weight[j] - reference)
    return reference + log(total)


@kernel
def _draws(rng: Generator, x: Floats, out: Floats) -> None:
    for i in range(x.shape[1]):
        out[0, i] = variable_precision_rvs(rng, (x[0, i], x[1, i], x[2, i]))


@kernel
def _strip(x: Floats, out: Floats) -> None:
    # Trials share a few sets of parameters, so the latest sets' rules are kept.
    keys, rules, seen = np.full((_KEPT, 2), np.nan), [(0, 0, 0.0)] * _KEPT, 0
    for i in range(len(out)):
        error, precision, variation = x[0, i] - x[1, i], x[2, i], x[3, i]
        if not (is_finite(error) and _is_valid(precision, variation)):
            out[i] = np.nan
            continue
        slot = -1
        for k in range(_KEPT):
            slot = k if (keys[k, 0] == precision) & (keys[k, 1] == variation) else slot
        if slot < 0:
            slot, seen = seen % _KEPT, seen + 1
            keys[slot, 0], keys[slot, 1] = precision, variation
            rules[slot] = _rule(precision, variation)
        first, last, constant = rules[slot]
        shape = 1 / variation**2
        out[i] = constant + _integral(versine(error), shape, shape / precision, first, last)


@kernel
def _table(matrices: tuple[Floats, ...], out: Floats) -> None:
    in_strips(_strip, matrices, out, np.inf)
