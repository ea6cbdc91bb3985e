"""Accuracy, speed and memory of the classifiers of differences.

python -m tests.benchmarks.classifiers [scale] [nested] [unseen] [tails] [gaps]
"""

import sys
import time
import tracemalloc

import numpy as np

from pbcm_dask.classifiers import KNN, Bin, EquidistantSearch, Smooth, paper
from pbcm_dask.classifiers.separation import reaches_lower
from pbcm_dask.paper.artificial import PAIRS
from tests.classifiers import transcriptions


def with_zeros(rng, share, values):
    return np.where(rng.random(values.size) < share, 0.0, values)


# Made up after Smooth was fixed, and never used to adjust it.
UNSEEN = {
    "shifted Cauchy": lambda rng, n: (rng.standard_cauchy(n) + 1.5, rng.standard_cauchy(n)),
    "normal, t(2)": lambda rng, n: (rng.normal(size=n), 1.5 * rng.standard_t(2, n)),
    "two gammas": lambda rng, n: (rng.gamma(4, 1, n), rng.gamma(2, 1.2, n)),
    "U-shaped beta, uniform": lambda rng, n: (rng.beta(0.4, 0.4, n), rng.random(n)),
    "five crossings": lambda rng, n: (
        rng.normal(2 * rng.integers(3, size=n), 0.45),
        rng.normal(2 * rng.integers(3, size=n) + 1, 0.45),
    ),
    "spike on a normal": lambda rng, n: (
        rng.normal(0, np.where(rng.random(n) < 0.3, 0.02, 1)),
        rng.normal(size=n),
    ),
    "two Poissons": lambda rng, n: (rng.poisson(5, n), rng.poisson(3, n)),
    "nested models, many zeros": lambda rng, n: (
        with_zeros(rng, 0.5, -rng.chisquare(1, n)),
        with_zeros(rng, 0.15, -rng.noncentral_chisquare(1, 3, n)),
    ),
    "1e-6 to 1e10": lambda rng, n: (10 ** rng.uniform(-6, 10, n), 10 ** rng.normal(-1, 2, n)),
    "nearly alike": lambda rng, n: (rng.laplace(0.25, 1, n), rng.laplace(0, 1, n)),
}


def seconds(call, *arguments, repeats=7):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        call(*arguments)
        times.append(time.process_time() - start)
    return min(times)


def credit(rule, a, b, tests):
    """Percent correct, with "cannot say" as half right."""
    return 50 + 50 * np.mean(rule(a, b, tests) * [[1], [-1]])


def scale():
    """NBS = NTS = n. Growth is from 100,000 to 1,000,000, where n log n gives 12."""
    rng = np.random.default_rng(1)
    rules = paper() | {"Smooth": Smooth()}
    for pair in "S2", "S4":
        small, large = (
            (*PAIRS[pair](rng, n), np.concatenate(PAIRS[pair](rng, n // 2))) for n in (10**5, 10**6)
        )

        def sort(*arrays):
            return [np.argsort(array) for array in arrays]

        peer = seconds(sort, *large)
        print(f"{pair}: argsort of the arguments grows {peer / seconds(sort, *small):.1f}-fold")
        for name, rule in rules.items():
            # The kernel's time is NBS x NTS, so only its memory is shown, on fewer differences.
            arguments = (*large[:2], large[2][:200]) if name == "kernel" else large
            tracemalloc.start()
            rule(*arguments)
            line = f"  {name:14}{tracemalloc.get_traced_memory()[1] / 1e6:5.0f} MB"
            tracemalloc.stop()
            if name != "kernel":
                taken = seconds(rule, *large)
                line += f"{taken:6.2f} s{taken / peer:5.1f} x argsort"
                line += f"  grows {taken / seconds(rule, *small):4.1f}-fold"
            print(line)


def nested():
    """E-search-1000 on S4 at NBS 1,000, against the loop over all pairs of candidates."""
    rng = np.random.default_rng(1)
    problem = (*PAIRS["S4"](rng, 1000), np.concatenate(PAIRS["S4"](rng, 100)))
    fast = seconds(EquidistantSearch(1000), *problem)
    start = time.process_time()
    expected = transcriptions.equidistant_search(*problem, 1000, single=False)
    slow = time.process_time() - start
    assert np.array_equal(EquidistantSearch(1000)(*problem), expected)
    print(f"{fast * 1e3:.2f} ms against {slow:.1f} s: {slow / fast:,.0f} times, the same answers")


def unseen(repetitions=100):
    """Smooth / k-NN (standard error of the gap) at NBS 100, 1,000 and 10,000."""
    rng = np.random.default_rng(1)
    means = []
    for name, draw in UNSEEN.items():
        line = f"{name:26}"
        for nbs in 100, 1000, 10_000:
            problems = ((*draw(rng, nbs), draw(rng, 1000)) for _ in range(repetitions))
            scores = np.array([[credit(rule, *p) for rule in (Smooth(), KNN())] for p in problems])
            error = np.diff(scores).std(ddof=1) / np.sqrt(repetitions)
            means.append(scores.mean(axis=0))
            line += "  {:.1f} / {:.1f} ({:.2f})".format(*means[-1], error)
        print(line)
    print("mean {:.2f} / {:.2f}".format(*np.mean(means, axis=0)))


def tails(repetitions=50_000):
    """How often hypothesis 4 or 5 is rejected at 5%, on identical distributions of 1,100."""
    rng = np.random.default_rng(1)
    samples = (np.sort(rng.random((2, 1100))) for _ in range(repetitions))
    evidence = [(reaches_lower(a, b), reaches_lower(-b[::-1], -a[::-1])) for a, b in samples]
    exact, papers = (np.array(evidence)[..., :2] < 0.05).any(axis=1).mean(axis=0)
    print(f"exact test {exact:.1%}, the paper's {papers:.1%}")


def gaps(repetitions=100):
    """What lies behind the larger gaps to the paper's Tables 2 and 4, over its three NBS."""
    rng = np.random.default_rng(1)

    def far_crossing(a, b, delta):
        weight = np.array([1, -1]) / [a.var(), b.var()]
        mean = np.array([a.mean(), b.mean()])
        offset = weight @ mean**2 + np.log(a.var() / b.var())
        crossings = np.roots([weight.sum(), -2 * weight @ mean, offset])
        cut = crossings[np.abs(crossings - mean[np.abs(weight).argmin()]).argmax()]
        return np.sign(a.min() - b.min()) * np.sign(delta - cut)

    def lowest_lies_left(a, b, delta):
        points = np.linspace(min(a.min(), b.min()), max(a.max(), b.max()), 10)
        right = 1 if b.min() < a.min() else -1
        cut = max(points, key=lambda point: transcriptions.correct(a, b, [point], right))
        return transcriptions.answer(delta, [cut], right)

    def upper_cut_one_bin_lower(a, b, delta):
        boundaries = Bin().boundaries(np.sort(a), np.sort(b))
        if boundaries.cuts.size == 2:
            boundaries.cuts[1] -= np.ptp(np.r_[a, b]) / (a.size // 10)
        return boundaries.decide(delta.ravel()).reshape(delta.shape)

    readings = {
        "Bin, the upper cut one bin lower": upper_cut_one_bin_lower,
        "single E-search-10, lowest lies left": lowest_lies_left,
        "single parametric, the other crossing": far_crossing,
    }
    for name, rule in readings.items():
        scores = [
            [
                credit(rule, *draw(rng, nbs), np.array(draw(rng, 1000)))
                for nbs in (100, 1000, 10_000) * repetitions
            ]
            for draw in PAIRS.values()
        ]
        print(f"{name:40}", np.mean(scores, axis=1).round(1))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (scale, nested, unseen, tails, gaps)}
    for name in sys.argv[1:] or parts:
        print(f"\n{parts[name].__doc__}")
        parts[name]()
