"""Exact draws of where and when a Wiener process leaves an interval, with no time steps."""

import math

from numpy.random import Generator

from ..numerics.kernels import kernel

_SPLIT = 0.64
"""Devroye's point of change from the series for short times to that for long ones."""


@kernel
def draw_passage(rng: Generator, drift: float, bound: float, start: float) -> tuple[float, float]:
    """Which of 0 and `bound` is reached first from `start`, as 0 or 1, and when.

    From the middle of an interval, the time and the side of leaving are independent. So we hop
    across the widest interval around the current position, until a hop lands on a bound.
    """
    below, above, time = start, bound - start, 0.0
    while below > 0 and above > 0:
        radius = min(below, above)
        time += radius * radius * _exit_time(rng, abs(drift) * radius)
        hop = radius if rng.random() * (1 + math.exp(-2 * drift * radius)) < 1 else -radius
        below, above = below + hop, above - hop
    return (1.0 if below > 0 else 0.0), time


@kernel
def _exit_time(rng: Generator, drift: float) -> float:
    """The time to leave (-1, 1) from 0: J* of Polson, Scott and Windle (2013)."""
    rate = math.pi**2 / 8 + drift**2 / 2
    late = math.pi / (2 * rate) * math.exp(drift - rate * _SPLIT)
    root = math.sqrt(2 * _SPLIT)
    early = math.erfc((1 - _SPLIT * drift) / root)
    if drift < 30:  # beyond, the term is 0 times an overflow
        early += math.exp(2 * drift) * math.erfc((1 + _SPLIT * drift) / root)
    while True:
        if rng.random() * (early + late) < late:
            time = _SPLIT + rng.standard_exponential() / rate
            decay = math.exp(-(math.pi**2) * time)
        else:
            time = _early_time(rng, drift)
            decay = math.exp(-4 / time)
        # The density over its first term, which we proposed from. The next term is below 1e-15.
        if rng.random() < 1 - 3 * decay + 5 * decay**3:
            return time


@kernel
def _early_time(rng: Generator, drift: float) -> float:
    """An inverse Gaussian time with mean 1 / drift, given that it is below the split."""
    while True:
        if drift * _SPLIT > 1:
            time = rng.wald(1 / drift, 1.0)
            if time < _SPLIT:
                return time
        else:
            excess = rng.standard_exponential()
            time = _SPLIT / (1 + _SPLIT * excess) ** 2
            if 2 * rng.standard_exponential() > _SPLIT * excess**2 + drift**2 * time:
                return time
