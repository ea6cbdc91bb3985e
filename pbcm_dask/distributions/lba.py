"""The linear ballistic accumulator of Brown and Heathcote (2008)."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ..numerics.elementary import (
    exp,
    mills_ratio,
    scaled_normal,
)
from ..numerics.kernels import inlined, kernel
from ..vocabulary.arrays import Floats
from ..vocabulary.errors import InputError
from .broadcasting import broadcast, in_strips
from .distribution import Distribution, Size, listed
from .guess import guess_rvs, with_lapses
from .validity import is_finite, is_nonnegative, is_positive, is_share


class LBA(Distribution):
    """A choice and its time, from a race of accumulators that each rise at a steady rate.

    Each rate is normal across trials but cut off at 0, so that every race ends.

    Parameters
    ----------
    drifts : sequence of array_like
        For each option, the mean of that normal distribution.
    threshold : array_like
        The evidence that wins. It must exceed `start_range`.
    nondecision : array_like
        The time spent on other things than deciding.
    start_range : array_like
        Each accumulator starts anywhere from 0 to this.
    drift_sd : array_like
        The standard deviation of that normal distribution.
    lapse : array_like, optional
        The share of trials that are a `Guess`. By default there are none, but one in 10,000
        when a model returns the distribution.

    Notes
    -----
    `threshold`, `start_range` and `drift_sd` are shared by the options, unless given as a list
    or a tuple with an entry for each.

    Examples
    --------
    >>> race = pb.distributions.LBA([1.0, 2.5, 0.5], 1.2, nondecision=0.2, start_range=0.5)
    >>> choice, rt = race.rvs(100, random_state=1)
    """

    measures = ("choice", "time")

    def __init__(
        self,
        drifts: Sequence[ArrayLike],
        threshold: ArrayLike,
        nondecision: ArrayLike,
        start_range: ArrayLike,
        *,
        drift_sd: ArrayLike = 1.0,
        lapse: ArrayLike | None = None,
    ) -> None:
        self.parameters = self.onsets = (nondecision,)
        self._add_lapse(lapse)
        self.parameters += listed("drifts", drifts)
        self.options = options = len(self.parameters) - 2
        shared = {"threshold": threshold, "start_range": start_range, "drift_sd": drift_sd}
        for name, given in shared.items():
            entries = given if isinstance(given, list | tuple) else [given] * options
            if len(entries) != options:
                raise InputError(f"LBA has {options} drifts, but {name} lists {len(entries)}.")
            self.parameters += tuple(entries)

    def logpdf(self, choice: ArrayLike, rt: ArrayLike) -> Floats:
        """The log of the joint density of a choice, counted from 0, and its time."""
        return broadcast(_table, choice, rt, *self.parameters)

    def rvs(self, size: Size = None, random_state: Any = None) -> tuple[Floats, Floats]:
        """Draw `(choice, rt)`."""
        return self._draw(_draws, size, random_state)


Accumulator = tuple[float, float, float, float]
"""Drift, threshold, start range and drift sd."""


@kernel
def lba_logpdf(choice: float, rt: float, parameters: Floats) -> float:
    """`LBA.logpdf` of one trial, for compiled code, from an array laid out as `LBA.parameters`."""
    x, out = np.empty((2 + len(parameters), 1)), np.empty(1)
    x[0, 0], x[1, 0] = choice, rt
    for k in range(len(parameters)):
        x[2 + k, 0] = parameters[k]
    _strip(x, out)
    return out[0]


@kernel
def lba_rvs(rng: Generator, parameters: Floats) -> tuple[float, float]:
    """`LBA.rvs` of one trial, for compiled code, from an array laid out as `LBA.parameters`."""
    nondecision, lapse, each = parameters[0], parameters[1], parameters[2:]
    options, choice, time = len(each) // 4, 0.0, np.inf
    if not (is_nonnegative(nondecision) and is_share(lapse)):
        return np.nan, np.nan
    for k in range(options):
        accumulator = each[k], each[k + options], each[k + 2 * options], each[k + 3 * options]
        if not _is_valid(accumulator):
            return np.nan, np.nan
        drift, threshold, start_range, sd = accumulator
        finish = (threshold - start_range * rng.random()) / (sd * _excess(rng, -drift / sd))
        if finish < time:
            choice, time = float(k), finish
    return guess_rvs(rng, float(options)) if rng.random() < lapse else (choice, nondecision + time)


@kernel
def _excess(rng: Generator, cut: float) -> float:
    """By how much a standard normal exceeds `cut`, given that it does (Robert, 1995)."""
    if cut < 0:
        normal = rng.standard_normal()
        while normal <= cut:
            normal = rng.standard_normal()
        return normal - cut
    offset = 2 / (cut + math.hypot(cut, 2))
    while True:
        excess = rng.standard_exponential() / (cut + offset)
        if 2 * rng.standard_exponential() > (excess - offset) ** 2:
            return excess


@inlined
def _is_valid(accumulator: Accumulator) -> bool:
    drift, threshold, start_range, sd = accumulator
    valid = is_finite(drift) & is_positive(sd)
    return valid & (start_range >= 0) & is_positive(threshold - start_range)


@inlined
def _finishing(won: bool, time: float, accumulator: Accumulator) -> tuple[float, float]:
    """The density of finishing at this time if it won, or else the chance of finishing later.

    The result is factor * exp(exponent), and is worked out in the nearer tail of the normal.
    """
    drift, threshold, start_range, sd = accumulator
    # The rates that finish just now, as z scores, and the z score of a rate of 0.
    per_unit = 1 / (time * sd)
    cut = -drift * time * per_unit
    middle = (threshold - start_range / 2) * per_unit + cut
    width = start_range * per_unit
    width = width if width > 1e-5 else 1e-5  # any narrower, and rounding spoils the differences
    low, high = abs(middle) - width / 2, abs(middle) + width / 2
    base, cut_base = (low if low > 0 else 0.0), (cut if cut > 0 else 0.0)
    low_density, low_tail = scaled_normal(low)
    high_density = exp(0.5 * (base - high) * (base + high))
    high_tail = high_density * mills_ratio(high)
    kept = scaled_normal(cut)[1]
    exponent, scale = 0.5 * (cut_base - base) * (cut_base + base), 1 / (width * kept)

    fall = low_density - high_density
    density = (drift * (low_tail - high_tail) + (sd if middle > 0 else -sd) * fall) * per_unit
    mean_tail = (fall - low * low_tail + high * high_tail) * scale
    ratio = exp(exponent if middle > 0 else 0.5 * (base - cut) * (base + cut))
    below_cut = ratio * mills_ratio(abs(cut)) * width * scale
    later = 1 - ratio * mean_tail if middle > 0 else mean_tail - below_cut
    return (exponent if won | (middle <= 0) else 0.0), (density * scale if won else later)


@kernel
def _draws(rng: Generator, x: Floats, out: Floats) -> None:
    for i in range(x.shape[1]):
        out[0, i], out[1, i] = lba_rvs(rng, x[:, i])


@kernel
def _strip(x: Floats, out: Floats) -> None:
    choice, rt, nondecision, lapse = x[0], x[1], x[2], x[3]
    options = len(x) // 4 - 1
    exponents, factors = np.zeros(len(out)), np.ones(len(out))
    for k in range(options):
        drift, threshold = x[4 + k], x[4 + k + options]
        start_range, sd = x[4 + k + 2 * options], x[4 + k + 3 * options]
        for i in range(len(out)):
            accumulator = drift[i], threshold[i], start_range[i], sd[i]
            exponent, factor = _finishing(choice[i] == k, rt[i] - nondecision[i], accumulator)
            possible = (rt[i] > nondecision[i]) & (factor > 0)
            exponent = exponent if possible & is_finite(exponent) else -np.inf
            exponents[i] += exponent if _is_valid(accumulator) else np.nan
            factors[i] *= factor if possible else 0.0
    for i in range(len(out)):
        value = with_lapses(exponents[i], factors[i], choice[i], rt[i], float(options), lapse[i])
        out[i] = value if (exponents[i] < np.inf) & is_nonnegative(nondecision[i]) else np.nan


@kernel
def _table(matrices: tuple[Floats, ...], out: Floats) -> None:
    in_strips(_strip, matrices, out)
