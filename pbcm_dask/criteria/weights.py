"""The compiled arithmetic of importance sampling from a table and a mixture of bells.

Samples run along the last axis, and a data set's bells along the second.
"""

import math
from typing import NamedTuple

import numpy as np

from ..numerics.kernels import kernel
from ..vocabulary.arrays import Flags, Floats

FREEDOM = 4
"""A bell is drawn from as a t distribution, whose tails must be heavier than the posterior's."""
_NEGLIGIBLE = 40.0


class Samples(NamedTuple):
    """By (data set, sample), after any axis of logits. All data sets share a table's places."""

    energy: Floats
    places: Floats
    prior: Floats
    """Its density in the logits."""


@kernel
def scatter(centre: Floats, root: Floats, standard: Floats) -> Floats:
    """Places by (logit, data set, sample), with an equal run of samples from each bell."""
    n, bells, k = centre.shape
    each = standard.shape[1] // bells
    places = np.empty((k, n, bells * each))
    for b in range(n):
        for bell in range(bells):
            first = bell * each
            for i in range(k - 1, -1, -1):
                line, given = places[i, b, first : first + each], standard[i, first:]
                for s in range(each):
                    line[s] = given[s]
                for j in range(i + 1, k):
                    other, slope, middle = (
                        places[j, b, first:],
                        root[b, bell, j, i],
                        centre[b, bell, j],
                    )
                    for s in range(each):
                        line[s] -= slope * (other[s] - middle)
                scale, middle = 1 / root[b, bell, i, i], centre[b, bell, i]
                for s in range(each):
                    line[s] = middle + scale * line[s]
    return places


@kernel
def weigh(
    drawn: Samples, tabled: Samples, peak: Floats, centre: Floats, root: Floats
) -> tuple[Floats, Floats, Flags, Floats]:
    """The log of the mean likelihood, its error, a hint of another peak, and the next starts.

    The hint is a row that fits far better than its distance from every bell would let it.
    """
    (n, bells, k), draws, rows = centre.shape, drawn.energy.shape[1], tabled.energy.shape[1]
    mean, error, astray = np.empty(n), np.empty(n), np.zeros(n, np.bool_)
    starts = np.empty((k, 3 * bells, n))
    energy, prior, weight, density, nearest = np.empty((5, rows + draws))
    places, scratch = np.empty((k, rows + draws)), np.empty((2, rows + draws))
    for b in range(n):
        count = _gather(drawn, tabled, b, peak[b], energy, places, prior)
        _mixture(places, count, centre[b], root[b], density, nearest, scratch)
        least, total, variance = energy[:count].min(), 0.0, 0.0
        for first, last, size in ((0, draws, draws), (draws, count, rows)):
            summed, squares = 0.0, 0.0
            for s in range(first, last):
                likelihood = np.exp(least - energy[s]) if energy[s] - least < _NEGLIGIBLE else 0.0
                weight[s] = likelihood * prior[s] / (rows * prior[s] + draws * density[s])
                summed, squares = summed + weight[s], squares + weight[s] ** 2
            total, variance = total + summed, variance + squares - summed**2 / size
        mean[b], error[b] = np.log(total) - least, np.sqrt(max(variance, 0)) / total

        stray = -1
        for s in range(draws, count):
            if nearest[s] > 40 * (energy[s] - peak[b] + 2 * k):
                stray = s if stray < 0 or energy[s] < energy[stray] else stray
        if stray >= 0:
            astray[b], weight[stray] = True, np.inf
        for start in range(3 * bells):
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
    energy: Floats,
    places: Floats,
    prior: Floats,
) -> int:
    """Line up one data set's draws, then the few rows that come near its best row. Count them."""
    k, count, rows, least = len(places), drawn.energy.shape[1], tabled.energy[b], np.inf
    for s in range(count):
        energy[s] = drawn.energy[b, s] if drawn.energy[b, s] < np.inf else np.inf
        prior[s] = drawn.prior[b, s]
        for i in range(k):
            places[i, s] = drawn.places[i, b, s]
    for each in rows:
        least = each if each < least else least
    limit = max(peak + 4 + 2 * k, least + 3 * (least - peak))
    for s in range(len(rows)):
        if rows[s] <= limit:
            energy[count], prior[count] = rows[s], tabled.prior[0, s]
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
    """Fill in the bells' mean density at each place, and the nearest one's squared distance."""
    (bells, k), distance, work = centre.shape, scratch[0], scratch[1]
    scale = math.gamma((FREEDOM + k) / 2) / math.gamma(FREEDOM / 2) / (FREEDOM * np.pi) ** (k / 2)
    density[:count], nearest[:count] = 0.0, np.inf
    for bell in range(bells):
        distance[:count], height = 0.0, scale / bells
        for i in range(k):
            work[:count], height = 0.0, height * root[bell, i, i]
            for j in range(i, k):
                line, slope, middle = places[j], root[bell, j, i], centre[bell, j]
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
