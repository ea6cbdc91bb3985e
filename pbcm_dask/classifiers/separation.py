"""The paper's five hypotheses on how one pair's distributions lie, tested on plain arrays.

1. A fits its own data at least as well as it fits B's.
2. B fits its own data at least as well as it fits A's.
3. Differences on A's data tend to be at least as large as those on B's.
4. The left tail is not A's: its differences do not reach below B's.
5. The right tail is not B's: its differences do not reach above A's.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.stats import mannwhitneyu

from ..vocabulary.arrays import Flags, Floats
from .boundaries import below
from .rule import sorted_sample


class Separation(NamedTuple):
    """The evidence against hypotheses 1 to 5, as arrays of five. A small p is a violation."""

    p_value: Floats
    """One-sided Mann-Whitney for 1 to 3. The exact tail test for 4 and 5, or 1 if not nested."""
    paper_p_value: Floats
    """The same, but with the paper's tail test, which rejects too often."""
    effect: Floats
    """The share of pairs against 1 to 3, and the share of critical differences for 4 and 5."""
    nested: Flags
    """Whether A's range spans B's (4), or B's spans A's (5). Always false for 1 to 3."""


Evidence = tuple[float, float, float, bool]
"""One hypothesis's entry in each field of `Separation`."""


def separation(
    a_on_a: ArrayLike,
    a_on_b: ArrayLike,
    b_on_a: ArrayLike,
    b_on_b: ArrayLike,
    delta_a: ArrayLike,
    delta_b: ArrayLike,
) -> Separation:
    """Test the five hypotheses for one pair in one situation.

    `a_on_b` holds the losses of A fitted to B's data, and so on. `delta_a` and `delta_b` hold
    `loss_b - loss_a` on A's data and on B's. The samples may differ in size.
    """
    delta_a, delta_b = sorted_sample("delta_a", delta_a), sorted_sample("delta_b", delta_b)
    evidence = [
        tends_higher(sorted_sample("a_on_a", a_on_a), sorted_sample("a_on_b", a_on_b)),
        tends_higher(sorted_sample("b_on_b", b_on_b), sorted_sample("b_on_a", b_on_a)),
        tends_higher(delta_b, delta_a),
        reaches_lower(delta_a, delta_b),
        reaches_lower(-delta_b[::-1], -delta_a[::-1]),
    ]
    p_value, paper_p_value, effect, nested = map(np.array, zip(*evidence, strict=True))
    return Separation(p_value, paper_p_value, effect, nested)


def tends_higher(sample: Floats, other: Floats) -> Evidence:
    """The evidence that `sample` tends to exceed `other`. A tied pair is no evidence."""
    p = mannwhitneyu(sample, other, alternative="greater").pvalue
    return p, p, below(other, sample).mean() / other.size, False


def reaches_lower(outer: Floats, inner: Floats) -> Evidence:
    """The evidence that `outer` spans `inner` and has a heavier left tail."""
    critical = int(np.searchsorted(outer, inner[0]))
    if critical == 0 or outer[-1] < inner[-1]:
        return 1.0, 1.0, 0.0, False
    # The chance that the lowest of the pooled values all come from `outer`, were both alike.
    left = outer.size - np.arange(critical)
    share = critical / outer.size
    return float(np.prod(left / (left + inner.size))), (1 - share) ** inner.size, share, True
