"""Our best rule on differences alone: how likely A is, estimated along the pooled ranks."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.special import betaln

from ..vocabulary.arrays import Floats, Integers
from .rule import Rule

BANDWIDTHS = 10
"""How many kernel widths are weighed, from half a cell to half of all ranks."""
STEPS = 4
"""About how many steps a step function is expected to take, before the samples are seen."""
TIE = 1e-9
"""Chances that are closer than this are equal."""


@dataclass(frozen=True)
class Smooth(Rule):
    """Choose the model that is likelier at the test difference's rank. Nothing to tune.

    Ranks make heavy tails harmless, and give a much repeated value a place of its own. A kernel
    estimate follows gradual overlap and a step estimate follows sharp edges; we average the two.

    Examples
    --------
    >>> on_a, on_b = np.linspace(0, 3, 100), np.linspace(-3, 0.5, 100)
    >>> pb.classifiers.Smooth()(on_a, on_b, [2.0, -2.0])  # 1 is model A, and -1 is B
    array([ 1, -1])
    """

    def support(self, a: Floats, b: Floats, delta: Floats) -> Floats:
        values, which, count = np.unique(np.r_[a, b], return_inverse=True, return_counts=True)
        ranks = midranks(count)
        # Cells of equal rank bound the work, whatever the size of the samples.
        cells = np.clip(round(3 * np.sqrt(which.size)), 200, 1000)
        _, cell = np.unique(np.floor(ranks * cells), return_inverse=True)
        in_a = np.bincount(cell[which[: a.size]], minlength=cell[-1] + 1).astype(float)
        in_b = np.bincount(cell[which[a.size :]], minlength=cell[-1] + 1).astype(float)

        base = a.size / which.size
        chance = (kernel_chance(in_a, in_b, base) + step_chance(in_a, in_b, base)) / 2
        lead = np.interp(np.interp(delta, values, ranks), midranks(in_a + in_b), chance) - base
        return np.where(np.abs(lead) > TIE, lead, 0)


def midranks(count: Floats | Integers) -> Floats:
    """The middle rank of each group of samples, scaled from 0 to 1."""
    return (np.cumsum(count) - count / 2) / count.sum()


def kernel_chance(in_a: Floats, in_b: Floats, base: float) -> Floats:
    """A's share around each cell, averaged over bandwidths by leave-one-out likelihood."""
    ranks = midranks(in_a + in_b)
    distance = np.abs(ranks[:, None] - ranks)
    has_a, has_b = in_a > 0, in_b > 0
    chances, scores = [], []
    for bandwidth in np.geomspace(0.5 / ranks.size, 0.5, BANDWIDTHS):
        kernel = np.exp(-distance / bandwidth)
        # Half an imagined sample, split at the base rate, keeps a share off 0 and 1.
        near_a, near_b = kernel @ in_a + base / 2, kernel @ in_b + (1 - base) / 2
        near = near_a + near_b
        chances.append(near_a / near)
        scores.append(
            in_a[has_a] @ np.log((near_a - 1)[has_a] / (near - 1)[has_a])
            + in_b[has_b] @ np.log((near_b - 1)[has_b] / (near - 1)[has_b])
        )
    return np.average(chances, axis=0, weights=np.exp(np.array(scores) - max(scores)))


def step_chance(in_a: Floats, in_b: Floats, base: float) -> Floats:
    """A's share in each cell, averaged over all step functions by posterior probability.

    Entry [i, j] of each matrix is about one flat stretch, from edge i of the cells to edge j.
    """
    cells = in_a.size
    upto_a, upto_b = np.r_[0, np.cumsum(in_a)], np.r_[0, np.cumsum(in_b)]
    alpha = np.abs(upto_a - upto_a[:, None]) + base
    beta = np.abs(upto_b - upto_b[:, None]) + (1 - base)
    start, end = np.triu_indices(cells + 1, 1)
    evidence = np.full_like(alpha, -np.inf)
    evidence[start, end] = betaln(alpha[start, end], beta[start, end])
    evidence += np.log(STEPS / cells) - betaln(base, 1 - base)

    before, after = log_paths(evidence), log_paths(evidence[::-1, ::-1].T)[::-1]
    weighted = np.exp(before[:, None] + evidence + after - before[-1]) * alpha / (alpha + beta)
    # A stretch counts from the edge at which it starts until the edge at which it ends.
    return np.cumsum(weighted.sum(axis=1) - weighted.sum(axis=0))[:-1]


def log_paths(evidence: Floats) -> Floats:
    """For each edge, the log evidence summed over all ways to reach it in stretches."""
    total = np.zeros(len(evidence))
    for edge in range(1, len(evidence)):
        total[edge] = np.logaddexp.reduce(total[:edge] + evidence[:edge, edge])
    return total
