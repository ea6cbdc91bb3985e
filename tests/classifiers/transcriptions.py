"""The paper's classifiers written out the slow way, as oracles for the fast ones."""

from decimal import Decimal, localcontext
from fractions import Fraction
from itertools import combinations
from statistics import fmean, stdev

import numpy as np


def sign(value):
    return int(value > 0) - int(value < 0)


def knn(a, b, x, k):
    def distance(sample):
        return sum(sorted(abs(Fraction(s) - Fraction(x)) for s in sample)[:k])

    return sign(distance(b) - distance(a))


def vicinity(a, b, x, width):
    radius = width * (max(*a, *b) - min(*a, *b))
    in_a, in_b = (sum(x - radius <= s <= x + radius for s in sample) for sample in (a, b))
    return sign(in_a - in_b)


def density(x, mean, sd):
    """Decimals reach far enough into the tails. With no spread, the density is a point mass."""
    if sd == 0:
        return Decimal("inf" if x == mean else 0)
    return (-(((Decimal(x) - Decimal(mean)) / Decimal(sd)) ** 2) / 2).exp() / Decimal(sd)


def sd(sample):
    return stdev(sample) if len(sample) > 1 else 0


def larger(f_a, f_b):
    margin = Decimal("1.00000000000001")
    return int(f_a > f_b * margin) - int(f_b > f_a * margin)


def kernel(a, b, x):
    with localcontext(Emin=-(10**18) + 1):
        sums = []
        for sample, width in (a, sd(a)), (b, sd(b)):
            sums.append(sum(density(x, s, width) for s in sample))
        return larger(*sums)


def parametric(a, b, x):
    if sd(a) == sd(b) == 0:
        return sign(abs(x - b[0]) - abs(x - a[0]))
    with localcontext(Emin=-(10**18) + 1):
        return larger(density(x, fmean(a), sd(a)), density(x, fmean(b), sd(b)))


def answer(x, cuts, right):
    """`right` beyond the last cut, the other model before it, and `right` again before two."""
    x = np.asarray(x)
    if len(cuts) == 1:
        return right * ((x > cuts[0]).astype(int) - (x < cuts[0]))
    return right * (((x < cuts[0]) | (x > cuts[1])).astype(int) - ((cuts[0] < x) & (x < cuts[1])))


def correct(a, b, cuts, right):
    return np.count_nonzero(answer(a, cuts, right) == 1) + np.count_nonzero(
        answer(b, cuts, right) == -1
    )


def most_accurate(a, b, points, single):
    """Every candidate in turn, as (correct, cuts, right)."""
    nesting = min(a) < min(b) and max(b) < max(a), min(b) < min(a) and max(a) < max(b)
    if not single and any(nesting):
        options = [(pair, 1 if nesting[0] else -1) for pair in combinations(points, 2)]
    elif not single and min(a) != min(b) and max(a) != max(b):
        options = [((point,), 1 if min(b) < min(a) else -1) for point in points]
    else:
        scores = [(correct(a, b, [p], 1), correct(a, b, [p], -1), p) for p in points]
        a_right, b_right, point = max(scores, key=lambda score: max(score[:2]))
        return max(a_right, b_right), (point,), sign(a_right - b_right)
    return max(((correct(a, b, *option), *option) for option in options), key=lambda o: o[0])


def equidistant_search(a, b, x, k, single):
    points = sorted(set(np.linspace(min(*a, *b), max(*a, *b), k)))
    return answer(x, *most_accurate(a, b, points, single)[1:])


def adaptive_search(a, b, x, k, threshold, single):
    low, high, best = min(*a, *b), max(*a, *b), (-1,)
    while True:
        points = sorted(set(np.linspace(low, high, k)))
        found = most_accurate(a, b, points, single)
        if found[0] > best[0]:
            best = found
        cuts = found[1]
        if len(cuts) == 1:
            at = points.index(cuts[0])
            cuts = points[max(at - 1, 0)], points[min(at + 1, len(points) - 1)]
        if cuts == (low, high) or cuts[1] - cuts[0] < threshold:
            return answer(x, *best[1:])
        low, high = cuts


def binning(a, b, x, window, bins, single):
    edges = np.linspace(min(*a, *b), max(*a, *b), bins + 1)
    middle = [(edges[i] + edges[i + 1]) / 2 for i in range(bins)]
    height = {}
    for model, sample in (1, a), (-1, b):
        home = [max(i for i in range(bins) if edges[i] <= s) for s in sample]
        height[model] = [
            Fraction(sum(abs(h - i) <= window // 2 for h in home), window) for i in range(bins)
        ]
    peak = {model: h.index(max(h)) for model, h in height.items()}
    filled = {model: [i for i in range(bins) if h[i]] for model, h in height.items()}
    span = {model: set(range(f[0], f[-1] + 1)) for model, f in filled.items()}

    def crossing(model, path, otherwise):
        return next((middle[i] for i in path if height[model][i] <= height[-model][i]), otherwise)

    for inner in 1, -1:
        if not single and span[inner] < span[-inner]:
            low = crossing(inner, range(peak[inner], -1, -1), -np.inf)
            return answer(x, (low, crossing(inner, range(peak[inner], bins), np.inf)), -inner)
    if peak[1] == peak[-1]:
        return answer(x, *most_accurate(a, b, [middle[peak[1]]], single=True)[1:])
    left = min(peak, key=peak.get)
    cut = crossing(left, range(peak[left], peak[-left]), middle[peak[-left]])
    return answer(x, (cut,), -left)
