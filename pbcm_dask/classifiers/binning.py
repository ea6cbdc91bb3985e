"""The paper's binning methods, which cut where two histograms cross."""

from dataclasses import dataclass

import numpy as np

from ..vocabulary.arrays import Floats, Integers
from ..vocabulary.errors import InputError, whole
from .boundaries import MOST_POINTS, A, B, Boundaries, BoundaryRule, best_cut
from .rule import joint_range


@dataclass(frozen=True)
class Bin(BoundaryRule):
    """Cut at the middle of the bins in which the two histograms cross.

    Parameters
    ----------
    window : int, default 1
        The odd number of bins in the moving average (the paper's N): `Bin(3)` is Bin-3.
    bins : int, optional
        The number of bins across the joint range (the paper's k). The default is NBS / 10.
    single_boundary : bool, default False
        Allow only one cut, even if one distribution is nested in the other.

    Examples
    --------
    >>> on_a, on_b = np.linspace(0, 3, 100), np.linspace(-3, 0.5, 100)
    >>> pb.classifiers.Bin(3)(on_a, on_b, [2.0, -2.0])  # 1 is model A, and -1 is B
    array([ 1, -1])
    """

    window: int = 1
    bins: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if whole("window", self.window, most=MOST_POINTS) % 2 == 0:
            raise InputError(f"window must be odd, so that it has a middle, not {self.window}.")
        if self.bins is not None:
            whole("bins", self.bins, most=MOST_POINTS)

    def support(self, a: Floats, b: Floats, delta: Floats) -> Floats:
        return self.boundaries(a, b).decide(delta)

    def boundaries(self, a: Floats, b: Floats) -> Boundaries:
        bins = self.bins or max(1, min(a.size, b.size) // 10)
        edges = np.linspace(*joint_range(a, b), bins + 1)
        middles = (edges[:-1] + edges[1:]) / 2
        count = {A: histogram(a, edges, self.window), B: histogram(b, edges, self.window)}
        peak = {model: count[model].argmax() for model in (A, B)}

        for inner, outer in (A, B), (B, A):
            if not self.single_boundary and lies_within(count[inner], count[outer]):
                crossed = np.flatnonzero(count[inner] <= count[outer])
                low = middles[crossed[crossed <= peak[inner]]].max(initial=-np.inf)
                high = middles[crossed[crossed >= peak[inner]]].min(initial=np.inf)
                return Boundaries(np.array([low, high]), outer)

        if peak[A] == peak[B]:
            return best_cut(a, b, middles[[peak[A]]]).boundaries
        left, right = (A, B) if peak[A] < peak[B] else (B, A)
        between = np.arange(peak[left], peak[right])
        crossing = between[count[left][between] <= count[right][between]].min(initial=peak[right])
        return Boundaries(middles[[crossing]], right)


def histogram(sample: Floats, edges: Floats, window: int) -> Integers:
    """Counts summed over a moving window. Unlike averages, sums keep ties exact."""
    before = np.searchsorted(sample, edges)
    before[-1] = sample.size  # the last bin includes its right edge
    bins, reach = np.arange(edges.size - 1), window // 2
    return before.take(bins + reach + 1, mode="clip") - before.take(bins - reach, mode="clip")


def lies_within(inner: Integers, outer: Integers) -> bool:
    """Whether the filled bins of `inner` span only a part of what those of `outer` span."""
    first, last = np.flatnonzero(inner)[[0, -1]]
    start, end = np.flatnonzero(outer)[[0, -1]]
    return start <= first and last <= end and last - first < end - start
