"""Decision boundaries, and how to pick the most accurate among candidates."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..vocabulary.arrays import Floats, Integers
from ..vocabulary.errors import InputError
from .rule import Rule

A, B, NEITHER = 1, -1, 0

MOST_POINTS = 10_000_000
"""The limit on bins and on candidate boundaries, which keeps a call under 1 GB."""


@dataclass(frozen=True)
class BoundaryRule(Rule):
    """A rule that cuts the line once, or twice if one distribution is nested in the other."""

    single_boundary: bool = field(default=False, kw_only=True)
    """Cut once, even if the distributions are nested."""

    def __post_init__(self) -> None:
        if not isinstance(self.single_boundary, bool | np.bool_):
            raise InputError(
                f"single_boundary must be True or False, not {self.single_boundary!r}."
            )


class Boundaries(NamedTuple):
    """One or two cuts. The answer flips at each, and on a cut it is "cannot say"."""

    cuts: Floats
    right: int
    """The answer to the right of the last cut."""

    def decide(self, delta: Floats) -> Floats:
        return self.right * np.sign(delta[:, None] - self.cuts).prod(axis=1)


class Choice(NamedTuple):
    """The best of some candidate boundaries, and how many samples it classifies correctly."""

    boundaries: Boundaries
    correct: int


def best_cut(a: Floats, b: Floats, candidates: Floats, right: int = NEITHER) -> Choice:
    """The first most accurate cut. Unless `right` is given, accuracy picks the sides too."""
    a_right = above(a, candidates) + below(b, candidates)
    b_right = above(b, candidates) + below(a, candidates)
    correct = {A: a_right, B: b_right, NEITHER: np.maximum(a_right, b_right)}[right]
    best = correct.argmax()
    right = right or int(np.sign(a_right[best] - b_right[best]))
    return Choice(Boundaries(candidates[[best]], right), int(correct[best]))


def best_pair(a: Floats, b: Floats, candidates: Floats, outside: int) -> Choice:
    """The first most accurate pair of cuts, with the model `outside` on both flanks.

    The count of correct samples is a term for the left cut plus a term for the right one,
    so a running maximum finds the best left cut for every right cut.
    """
    outer, inner = (a, b) if outside == A else (b, a)
    left_term = below(outer, candidates) + above(inner, candidates)
    right_term = below(inner, candidates) + above(outer, candidates) - inner.size
    correct = np.maximum.accumulate(left_term)[:-1] + right_term[1:]
    right = correct.argmax() + 1
    left = left_term[:right].argmax()
    return Choice(Boundaries(candidates[[left, right]], outside), int(correct.max()))


def below(sample: Floats, points: Floats) -> Integers:
    return np.searchsorted(sample, points, side="left")


def above(sample: Floats, points: Floats) -> Integers:
    return sample.size - np.searchsorted(sample, points, side="right")
