"""The density of a Wiener process's first passage through one of two bounds.

`distance` runs from the start to that bound, and a positive `drift` leads towards it. A density
is returned as `(exponent, factor)`, meaning factor * exp(exponent), so that tails do not underflow.
"""

import math

import numpy as np

from ..numerics.elementary import exp, sin_pi
from ..numerics.kernels import inlined, kernel, summing

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)
_NODES, _WEIGHTS = _NODES / 2, _WEIGHTS / 2
# Eight nodes integrate to 1e-7 a panel over which the log density changes by this much,
_RISE = 10.0
# or which spans this many standard deviations of a bell curve.
_SPAN = 3.6
_MOST_PANELS = 2000


@inlined
def passage(
    time: float, distance: float, drift: float, bound: float, drift_sd: float
) -> tuple[float, float]:
    """The two series of Navarro and Fuss (2009), each cut where it is exact to 1e-10.

    All their terms are products of the same two exponentials. A normal drift integrates out.
    """
    spread = 1 + drift_sd * drift_sd * time
    inverse = 1 / (time * spread * bound)
    per_time, per_bound = inverse * spread * bound, inverse * spread * time
    w, u, per_u = distance * per_bound, time * per_bound * per_bound, bound * bound * per_time
    early = u < 2 / 3
    far = exp(-2 * (1 - w) * per_u if early else -1.5 * math.pi**2 * u)
    near = exp(-2 * (1 + w) * per_u)
    far, near = _kept(far), _kept(near)
    both = _kept(far * near)
    beyond = both * both
    images = w + far * ((w - 2) + far * both * ((w - 4) + far * beyond * (w - 6)))
    images += near * ((w + 2) + near * both * ((w + 4) + near * beyond * (w + 6)))
    modes = sin_pi(w if w < 0.5 else 1 - w) * (1 + 4 * far * sin_pi(0.5 - w))
    exponent = -0.5 * (distance - drift * time) ** 2 * inverse * bound
    exponent += 0.0 if early else 0.5 * (w * w * per_u - math.pi**2 * u)
    square = per_u**3 * (0.5 / math.pi) if early else math.pi**2
    factor = math.sqrt(square * inverse * time * bound) * per_bound * per_bound
    return exponent, factor * (images if early else modes)


@inlined
def _kept(term: float) -> float:
    """Drop a negligible term before its powers become slow, subnormal numbers."""
    return term if term > 1e-30 else 0.0


@kernel
def mean_passage(
    time: float,
    distance: float,
    drift: float,
    bound: float,
    drift_sd: float,
    time_range: float,
    distance_range: float,
) -> tuple[float, float]:
    """`passage`, averaged over uniform ranges around the time and the distance."""
    top, bottom = time + time_range / 2, max(time - time_range / 2, 0.0)
    if not 0 < top < np.inf:
        return 0.0, 0.0
    if time_range < 1e-9 * time:
        return _over_distance(time, distance, drift, bound, drift_sd, distance_range)
    top = min(top, bottom + 10 * bound * bound)  # by then the density has fallen by exp(-49)
    exponent, total = -np.inf, 0.0
    # Panels in log time, from the top down, each as wide as the density's shape there allows.
    for _ in range(_MOST_PANELS):
        left = math.log(top / bottom)
        width = min(left, _panel_width(top, distance, drift, bound, drift_sd, distance_range))
        middle = top * math.exp(-width / 2)
        if distance_range == 0:
            power, part = _panel(middle, distance, drift, bound, drift_sd, width, 0.0)
        else:
            power, part = -np.inf, 0.0
            for k in range(len(_NODES)):
                ratio = exp(_NODES[k] * width)
                more = _over_distance(
                    middle * ratio, distance, drift, bound, drift_sd, distance_range
                )
                power, part = _add(power, part, more[0], more[1] * ratio * _WEIGHTS[k])
        part *= middle * width
        exponent, total = _add(exponent, total, power, part)
        if width == left or part * exp(power - exponent) < 1e-7 * total:
            break
        top *= math.exp(-width)
    return exponent, total / time_range


@inlined
def _panel_width(
    time: float, distance: float, drift: float, bound: float, drift_sd: float, reach: float
) -> float:
    """A step in log time, from the slope and curvature of the log density."""
    likeliest = min(max(drift * time, distance - reach / 2), distance + reach / 2)
    rising = likeliest**2 / (2 * time)
    falling = (drift**2 / (1 + drift_sd**2 * time) + (math.pi / bound) ** 2) * time / 2
    return min(1.6, _RISE / (1 + max(rising, falling)), 0.7 * _SPAN / math.sqrt(rising + falling))


@kernel
def _over_distance(
    time: float, distance: float, drift: float, bound: float, drift_sd: float, reach: float
) -> tuple[float, float]:
    # The density is a bell curve in the distance, times a series that changes slowly.
    peak, variance = drift * time, time * (1 + drift_sd**2 * time)
    low, high = distance - reach / 2, distance + reach / 2
    gap = max(low - peak, peak - high, 0.0)
    radius = math.sqrt(gap * gap + 44 * variance)
    low, high = max(low, peak - radius), min(high, peak + radius)
    if reach < 1e-9 * distance or not high > low:
        return passage(time, min(low, distance + reach / 2), drift, bound, drift_sd)
    slope = max(high - peak, peak - low) / variance
    if (bound - high) * bound < 8 * time:  # the other bound cuts the curve off
        slope += 2 * bound / time
    needed = (high - low) * max(slope / _RISE, 1 / (_SPAN * math.sqrt(variance)))
    panels = int(min(needed, _MOST_PANELS)) + 1
    width, exponent, total = (high - low) / panels, -np.inf, 0.0
    for k in range(panels):
        power, part = _panel(time, low + (k + 0.5) * width, drift, bound, drift_sd, 0.0, width)
        exponent, total = _add(exponent, total, power, part)
    return exponent, total * width / reach


@summing
def _panel(
    time: float,
    distance: float,
    drift: float,
    bound: float,
    drift_sd: float,
    log_time_width: float,
    distance_width: float,
) -> tuple[float, float]:
    """Gauss and Legendre's rule, along log time or along the distance."""
    reference = passage(time, distance, drift, bound, drift_sd)[0]
    total = 0.0
    for k in range(8):
        ratio, shift = exp(_NODES[k] * log_time_width), _NODES[k] * distance_width
        exponent, factor = passage(time * ratio, distance + shift, drift, bound, drift_sd)
        total += _WEIGHTS[k] * ratio * factor * exp(exponent - reference)
    return reference, total


@inlined
def _add(exponent: float, factor: float, other: float, other_factor: float) -> tuple[float, float]:
    ratio = exp(-abs(exponent - other))
    if exponent > other:
        return exponent, factor + other_factor * ratio
    return other, factor * ratio + other_factor
