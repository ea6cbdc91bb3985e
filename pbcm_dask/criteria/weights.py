"""The compiled arithmetic of importance sampling from a table and a mixture of proposals.

Samples run along the last axis, and a data set's proposals along the second.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import gammaincinv, ndtri

from ..numerics.kernels import kernel
from ..numerics.sobol import sobol
from ..vocabulary.arrays import Flags, Floats

FREEDOM = 4
"""A proposal is a t distribution, whose tails must be heavier than the posterior's."""
_NEGLIGIBLE = 40.0


class Samples(NamedTuple):
    """By (data set, sample), after any axis of logits. All data sets share a table's places."""

    nll: Floats
    places: Floats
    prior: Floats
    """Its density in the logits."""


@lru_cache(maxsize=32)
def student(k: int, draws: int, variant: int) -> Floats:
    """Evenly spread deviates of a standard t distribution, one to a column."""
    unit = sobol(k + 1, draws, 3 + variant)
    return ndtri(unit[:k]) / np.sqrt(2 * gammaincinv(FREEDOM / 2, unit[k]) / FREEDOM)


def mixture_density(places: Floats, centre: Floats, root: Floats) -> Floats:
    """The mean density of one data set's proposals."""
    work = np.empty((4, places.shape[1]))
    _mixture(places, places.shape[1], centre, root, work[0], work[1], work[2:])
    return work[0]


@kernel
def scatter(centre: Floats, root: Floats, standard: Floats) -> Floats:
    """Places by (logit, data set, sample), with an equal run of samples from each proposal."""
    n, proposals, k = centre.shape
    each = standard.shape[1] // proposals
    places = np.empty((k, n, proposals * each))
    for b in range(n):
        for proposal in range(proposals):
            first = proposal * each
            for i in range(k - 1, -1, -1):
                line, given = places[i, b, first : first + each], standard[i, first:]
                for s in range(each):
                    line[s] = given[s]
                for j in range(i + 1, k):
                    other, slope, middle = (
                        places[j, b, first:],
                        root[b, proposal, j, i],
                        centre[b, proposal, j],
                    )
                    for s in range(each):
                        line[s] -= slope * (other[s] - middle)
                scale, middle = 1 / root[b, proposal, i, i], centre[b, proposal, i]
                for s in range(each):
                    line[s] = middle + scale * line[s]
    return places


@kernel
def weigh(
    drawn: Samples, tabled: Samples, peak: Floats, centre: Floats, root: Floats
) -> tuple[Floats, Floats, Flags, Floats]:
    """The log of the mean likelihood, its error, a hint of another peak, and the next starts.

    The hint is a row that fits far better than its distance from every proposal would let it.
    """
    (n, proposals, k), draws, rows = centre.shape, drawn.nll.shape[1], tabled.nll.shape[1]
    mean, error, astray = np.empty(n), np.empty(n), np.zeros(n, np.bool_)
    starts = np.empty((k, 3 * proposals, n))
    nll, prior, weight, density, nearest = np.empty((5, rows + draws))
    places, scratch = np.empty((k, rows + draws)), np.empty((2, rows + draws))
    for b in range(n):
        count = _gather(drawn, tabled, b, peak[b], nll, places, prior)
        _mixture(places, count, centre[b], root[b], density, nearest, scratch)
        least, total, variance = nll[:count].min(), 0.0, 0.0
        for first, last, size in ((0, draws, draws), (draws, count, rows)):
            summed, squares = 0.0, 0.0
            for s in range(first, last):
                likelihood = np.exp(least - nll[s]) if nll[s] - least < _NEGLIGIBLE else 0.0
                weight[s] = likelihood * prior[s] / (rows * prior[s] + draws * density[s])
                summed, squares = summed + weight[s], squares + weight[s] ** 2
            total, variance = total + summed, variance + squares - summed**2 / size
        mean[b], error[b] = np.log(total) - least, np.sqrt(max(variance, 0)) / total

        stray = -1
        for s in range(draws, count):
            if nearest[s] > 40 * (nll[s] - peak[b] + 2 * k):
                stray = s if stray < 0 or nll[s] < nll[stray] else stray
        if stray >= 0:
            astray[b], weight[stray] = True, np.inf
        for start in range(3 * proposals):
            heaviest = 0
            for s in range(count):
                heaviest = s if weight[s] > weight[heaviest] else heaviest
            weight[heaviest] = -1.0
            for i in range(k):
                starts[i, start, b] = places[i, heaviest]
    return mean, error, astray, starts


@kernel
def _gather(
    drawn: Samples,
    tabled: Samples,
    b: int,
    peak: float,
    nll: Floats,
    places: Floats,
    prior: Floats,
) -> int:
    """Line up one data set's draws, then the few rows that come near its best row. Count them."""
    k, count, rows, least = len(places), drawn.nll.shape[1], tabled.nll[b], np.inf
    for s in range(count):
        nll[s] = drawn.nll[b, s] if drawn.nll[b, s] < np.inf else np.inf
        prior[s] = drawn.prior[b, s]
        for i in range(k):
            places[i, s] = drawn.places[i, b, s]
    for each in rows:
        least = each if each < least else least
    limit = max(peak + 4 + 2 * k, least + 3 * (least - peak))
    for s in range(len(rows)):
        if rows[s] <= limit:
            nll[count], prior[count] = rows[s], tabled.prior[0, s]
            for i in range(k):
                places[i, count] = tabled.places[i, 0, s]
            count += 1
    return count


@kernel
def _mixture(
    places: Floats,
    count: int,
    centre: Floats,
    root: Floats,
    density: Floats,
    nearest: Floats,
    scratch: Floats,
) -> None:
    """Fill in the proposals' mean density at each place, and the nearest one's squared distance."""
    (proposals, k), distance, work = centre.shape, scratch[0], scratch[1]
    scale = math.gamma((FREEDOM + k) / 2) / math.gamma(FREEDOM / 2) / (FREEDOM * np.pi) ** (k / 2)
    density[:count], nearest[:count] = 0.0, np.inf
    for proposal in range(proposals):
        distance[:count], height = 0.0, scale / proposals
        for i in range(k):
            work[:count], height = 0.0, height * root[proposal, i, i]
            for j in range(i, k):
                line, slope, middle = places[j], root[proposal, j, i], centre[proposal, j]
                for s in range(count):
                    work[s] += slope * (line[s] - middle)
            for s in range(count):
                distance[s] += work[s] ** 2
        for s in range(count):
            nearest[s] = min(nearest[s], distance[s])
            distance[s], work[s] = 1 / np.sqrt(1 + distance[s] / FREEDOM), height
        for _ in range(FREEDOM + k):
            for s in range(count):
                work[s] *= distance[s]
        for s in range(count):
            density[s] += work[s]
