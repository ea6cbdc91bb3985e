"""The paper's equidistant and adaptive searches for the most accurate boundaries."""

from dataclasses import dataclass

import numpy as np

from ..vocabulary.arrays import Floats
from ..vocabulary.errors import whole
from .boundaries import (
    MOST_POINTS,
    NEITHER,
    BoundaryRule,
    Choice,
    best_cut,
    best_pair,
)
from .rule import joint_range, require_positive


@dataclass(frozen=True)
class EquidistantSearch(BoundaryRule):
    """Take the most accurate boundaries among evenly spaced points of the joint range.

    Parameters
    ----------
    points : int, default 1000
        The number of candidate boundaries (the paper's K).
    single_boundary : bool, default False
        Allow only one cut, even if one distribution is nested in the other.

    Examples
    --------
    >>> on_a, on_b = np.linspace(0, 3, 100), np.linspace(-3, 0.5, 100)
    >>> pb.classifiers.EquidistantSearch(10)(on_a, on_b, [2.0, -2.0])  # 1 is model A, and -1 is B
    array([ 1, -1])
    """

    points: int = 1000

    def __post_init__(self) -> None:
        super().__post_init__()
        whole("points", self.points, least=2, most=MOST_POINTS)

    def support(self, a: Floats, b: Floats, delta: Floats) -> Floats:
        candidates = np.unique(np.linspace(*joint_range(a, b), self.points))
        return search(a, b, candidates, self.single_boundary).boundaries.decide(delta)


@dataclass(frozen=True)
class AdaptiveSearch(BoundaryRule):
    """Repeat the equidistant search on ever narrower ranges, and keep the best boundaries seen.

    Parameters
    ----------
    points : int, default 10
        The number of candidate boundaries in each round (the paper's K).
    threshold : float, default 5e-8
        The search ends once its range is narrower than this (the paper's T), or stops shrinking.
    single_boundary : bool, default False
        Allow only one cut, even if one distribution is nested in the other.

    Examples
    --------
    >>> on_a, on_b = np.linspace(0, 3, 100), np.linspace(-3, 0.5, 100)
    >>> pb.classifiers.AdaptiveSearch(5)(on_a, on_b, [2.0, -2.0])  # 1 is model A, and -1 is B
    array([ 1, -1])
    """

    points: int = 10
    threshold: float = 5e-8

    def __post_init__(self) -> None:
        super().__post_init__()
        whole("points", self.points, least=2, most=MOST_POINTS)
        require_positive("threshold", self.threshold)

    def support(self, a: Floats, b: Floats, delta: Floats) -> Floats:
        low, high = joint_range(a, b)
        rounds = []
        while True:
            candidates = np.unique(np.linspace(low, high, self.points))
            rounds.append(search(a, b, candidates, self.single_boundary))
            width = high - low
            low, high = subrange(candidates, rounds[-1].boundaries.cuts)
            if not self.threshold <= high - low < width:
                return max(rounds, key=lambda choice: choice.correct).boundaries.decide(delta)


def search(a: Floats, b: Floats, candidates: Floats, single_boundary: bool) -> Choice:
    """Let the ends of the two ranges say how many cuts to make, then find the best."""
    lowest, highest = int(np.sign(b[0] - a[0])), int(np.sign(a[-1] - b[-1]))  # whose they are
    if single_boundary or NEITHER in (lowest, highest):
        return best_cut(a, b, candidates)
    if lowest == highest:
        return best_pair(a, b, candidates, outside=highest)
    return best_cut(a, b, candidates, right=highest)


def subrange(candidates: Floats, cuts: Floats) -> tuple[float, float]:
    """From one cut to the other, or from a lone cut's left neighbour to its right one."""
    if cuts.size == 2:
        return cuts[0], cuts[1]
    low, high = candidates.take(np.searchsorted(candidates, cuts) + np.array([-1, 1]), mode="clip")
    return low, high
