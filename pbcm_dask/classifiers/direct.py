"""The paper's direct methods, which set each test difference against the samples themselves."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..vocabulary.arrays import Floats, Integers
from ..vocabulary.errors import InputError, whole
from .normal import Normal, log_ratio
from .rule import Rule, joint_range, require_positive

BLOCK = 2**16
"""How many distances are held at once: few enough to stay in the processor's cache."""


@dataclass(frozen=True)
class KNN(Rule):
    """Choose the distribution whose k nearest samples are closer, by summed absolute distance.

    Parameters
    ----------
    k : int, default 10
        How many neighbours are taken from each distribution.

    Examples
    --------
    >>> on_a, on_b = np.linspace(0, 3, 100), np.linspace(-3, 0.5, 100)
    >>> pb.classifiers.KNN(10)(on_a, on_b, [2.0, -2.0])  # 1 is model A, and -1 is B
    array([ 1, -1])
    """

    k: int = 10

    def __post_init__(self) -> None:
        whole("k", self.k)

    def support(self, a: Floats, b: Floats, delta: Floats) -> Floats:
        nbs = min(a.size, b.size)
        if self.k > nbs:
            raise InputError(
                f"k is {self.k:,}, but a sample holds only {nbs:,} differences (NBS). "
                "Lower k or simulate more data sets."
            )
        first_a, first_b = first_neighbour(a, delta, self.k), first_neighbour(b, delta, self.k)
        run = np.arange(self.k)
        lead = np.empty_like(delta)
        for rows in blocks(delta.size, self.k):
            near_a, near_b = a[first_a[rows, None] + run], b[first_b[rows, None] + run]
            lead[rows] = distance_saved(near_a, near_b, delta[rows, None])
        return lead


@dataclass(frozen=True)
class Vicinity(Rule):
    """Choose the distribution with more samples near the test difference.

    Parameters
    ----------
    width : float, default 0.02
        Half-width of the neighbourhood, as a share of the joint range.

    Examples
    --------
    >>> on_a, on_b = np.linspace(0, 3, 100), np.linspace(-3, 0.5, 100)
    >>> pb.classifiers.Vicinity(0.05)(on_a, on_b, [2.0, -2.0])  # 1 is model A, and -1 is B
    array([ 1, -1])
    """

    width: float = 0.02

    def __post_init__(self) -> None:
        require_positive("width", self.width)

    def support(self, a: Floats, b: Floats, delta: Floats) -> Floats:
        low, high = joint_range(a, b)
        radius = self.width * (high - low)
        return count_within(a, delta, radius) - count_within(b, delta, radius)


@dataclass(frozen=True)
class Kernel(Rule):
    """Choose the larger sum of Gaussian kernels, each as wide as its sample's sd.

    Examples
    --------
    >>> on_a, on_b = np.linspace(0, 3, 100), np.linspace(-3, 0.5, 100)
    >>> pb.classifiers.Kernel()(on_a, on_b, [2.0, -2.0])  # 1 is model A, and -1 is B
    array([ 1, -1])
    """

    def support(self, a: Floats, b: Floats, delta: Floats) -> Floats:
        return log_ratio(log_kernel_sum(a, delta), log_kernel_sum(b, delta))


def blocks(rows: int, columns: int) -> Iterator[slice]:
    step = max(1, BLOCK // columns)
    return (slice(start, start + step) for start in range(0, rows, step))


def first_neighbour(sample: Floats, delta: Floats, k: int) -> Integers:
    """Where the run of the k samples nearest to each difference starts.

    The run moves on from i once the difference is past the midpoint of samples i and i + k.
    """
    left, right = sample[:-k], sample[k:]
    total = left + right
    # Rounding each sum down makes its comparison with a float exact.
    rounded_up = (total - left > right) | (total - right > left)
    return np.searchsorted(np.where(rounded_up, np.nextafter(total, -np.inf), total), 2 * delta)


def distance_saved(near_a: Floats, near_b: Floats, delta: Floats) -> Floats:
    """Each row's summed distance to `near_b` less that to `near_a`, with the exact sign."""
    to_a, to_b = np.abs(near_a - delta).sum(axis=1), np.abs(near_b - delta).sum(axis=1)
    saved = to_b - to_a
    # Rounding may have made or broken a tie here, so add the undisturbed values exactly.
    close = np.abs(saved) <= near_a.shape[1] * np.finfo(float).eps * (to_a + to_b)
    a, b, x = near_a[close], near_b[close], delta[close]
    terms = np.hstack([np.maximum(b, x), -np.minimum(b, x), -np.maximum(a, x), np.minimum(a, x)])
    saved[close] = [math.fsum(row) for row in terms.tolist()]
    return saved


def count_within(sample: Floats, delta: Floats, radius: float) -> Floats:
    end = np.searchsorted(sample, delta + radius, side="right")
    return np.subtract(end, np.searchsorted(sample, delta - radius), dtype=float)


def log_kernel_sum(sample: Floats, delta: Floats) -> Floats:
    """Summed relative to the nearest sample's kernel, so that far tails do not round to 0."""
    kernel = Normal(0.0, Normal.of(sample).sd)
    gap = delta - sample[first_neighbour(sample, delta, 1)]
    log_sum = kernel.log_density(gap)
    reached = np.flatnonzero(np.isfinite(log_sum))
    for block in blocks(reached.size, sample.size):
        rows = reached[block]
        terms = delta[rows, None] - sample
        terms /= kernel.sd
        terms *= terms
        terms -= (gap[rows, None] / kernel.sd) ** 2
        terms *= -0.5
        log_sum[rows] += np.log(np.exp(terms, out=terms).sum(axis=1))
    return log_sum
