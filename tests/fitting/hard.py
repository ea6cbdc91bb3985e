"""Models that defeat a local search, each with a brute-force reference that is told their secret.

`python -m tests.fitting.hard [tuned|fresh] [count]` counts the fits that miss it.
"""

import itertools
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.special import expit, xlogy

import pbcm_dask as pb

MISS = 0.01
"""In nats above the reference."""
SECONDS = np.array([60.0, 300, 1200, 3600, 14400, 43200, 86400, 259200])


class Hard(NamedTuple):
    model: Any
    x: Any
    noise: Any
    smooth: Callable
    """Maps a unit cube onto the values that matter, so that the model is smooth in it."""
    pieces: Any = ((),)
    """Further arguments of `smooth`: one set for each piece between two breaks."""

    def data(self, count, seed=0):
        rng = np.random.default_rng(seed)
        truths = [
            self.smooth(*rng.uniform(size=self.free), *self.pieces[piece])
            for piece in rng.integers(len(self.pieces), size=count)
        ]
        mean = np.array([self.model(self.x, *truth) for truth in truths])
        if isinstance(self.noise, pb.Gaussian):
            return rng.normal(mean, self.noise.sd)
        return rng.binomial(self.noise.trials, np.clip(mean, 0, 1)) / self.noise.trials

    @property
    def free(self):
        return self.smooth.__code__.co_argcount - len(self.pieces[0])

    def residuals(self, mean, y):
        """Their squares sum to the nats above a perfect fit."""
        if isinstance(self.noise, pb.Gaussian):
            return (mean - y) / self.noise.sd / 2**0.5
        p = np.clip(mean, 1e-12, 1 - 1e-12)
        nats = self.noise.trials * (xlogy(y, y / p) + xlogy(1 - y, (1 - y) / (1 - p)))
        return np.sign(p - y) * np.sqrt(np.maximum(nats, 0))

    def reference(self, stack, nodes=600_000, polished=3):
        """A dense grid on every piece, and SciPy's polish of the best nodes of the best pieces."""
        parts = self.pieces if len(self.pieces) > 1 else self.pieces * polished
        side = round(min(nodes / len(self.pieces), 100_000) ** (1 / self.free))
        axes = [np.linspace(1e-6, 1 - 1e-6, side)] * self.free
        grid, least, start = np.array(list(itertools.product(*axes))), [], []
        for number, piece in enumerate(parts):
            own = grid if len(self.pieces) > 1 else np.array_split(grid, polished)[number]
            mean = self.model.function(self.x, *self.smooth(*own.T[..., None], *piece))
            if isinstance(self.noise, pb.Gaussian):
                nll = (mean**2).sum(axis=1) - 2 * stack @ mean.T
            else:
                p = np.clip(mean, 1e-12, 1 - 1e-12)
                nll = -stack @ np.log(p).T - (1 - stack) @ np.log1p(-p).T
            least.append(nll.min(axis=1))
            start.append(own[nll.argmin(axis=1)])

        def polish(row, part):
            def residuals(unit):
                mean = self.model.function(self.x, *self.smooth(*unit, *parts[part]))
                return self.residuals(mean, stack[row])

            fit = least_squares(residuals, start[part][row], bounds=(0, 1), ftol=1e-6, max_nfev=40)
            return 2 * fit.cost

        best = np.argsort(least, axis=0)[:polished].T
        return np.array([min(polish(row, part) for part in own) for row, own in enumerate(best)])

    def ours(self, stack):
        estimates = pb.fit(self.model, self.x, stack, self.noise).estimate.values[0]
        mean = np.array([self.model(self.x, *each) for each in estimates])
        return (self.residuals(mean, stack) ** 2).sum(axis=1)


def between(x):
    return list(itertools.pairwise(x + np.append(1e-9, np.zeros(len(x) - 1))))


def inside(u, low, high):
    return low + (high - low) * (1e-9 + u * (1 - 2e-9))


def tiny(u):
    return 10 ** (-8 * u) - 0.999e-8


@pb.model(before=(0, 1), after=(0, 1), change=(1, 100))
def step(t, before, after, change):
    return np.where(t < change, before, after)


@pb.model(level=(0, 1), slope=(-0.2, 0.2), knot=(1, 20))
def broken_stick(t, level, slope, knot):
    return level + slope * np.maximum(t - knot, 0)


@pb.model(start=(0, 0.5), rate=(0, 1), insight=(1, 16))
def insight(t, start, rate, insight):
    return np.where(t < insight, start, 0.95 - 0.4 * np.exp(-rate * (t - insight)))


@pb.model(a=(0, 1), b=(0, 1))
def root(t, a, b):
    return 0.1 + 0.8 * np.sqrt(a - b) * np.exp(-b * t / 4)


@pb.model(a=(0, 1), b=(0, 1), rate=(0, 1))
def shares(t, a, b, rate):
    return np.where(a + b > 1, np.nan, b + a * np.exp(-rate * t))


@pb.model(a=(0, 1), k=(0, 1))
def hyperbola(t, a, k):
    return a / (1 + k * t)


@pb.model(a=(0, 1), rate=(-1, 1), floor=(0, 0.3))
def signed_rate(t, a, rate, floor):
    return floor + a * np.exp(-rate * t)


@pb.model(guess=(0, 0.5), lapse=(0, 0.3), threshold=(1, 512))
def high_threshold(t, guess, lapse, threshold):
    return guess + (1 - lapse - guess) * (t >= threshold)


@pb.model(start=(0, 1), slope=(0, 0.1), plateau=(1, 30))
def plateau(t, start, slope, plateau):
    return start + slope * np.minimum(t, plateau)


@pb.model(base=(0, 1), gain=(0, 1), on=(1, 12), off=(12, 24))
def window(t, base, gain, on, off):
    return base + gain * ((t > on) & (t < off))


@pb.model(a=(-1, 1), b=(-1, 1), c=(0, 1))
def disc(t, a, b, c):
    return c + a * np.cos(t) + b * np.sin(t) + 0 * np.log(0.5 - a**2 - b**2)


@pb.model(gain=(0, 1), onset=(0, 3), power=(0.2, 1))
def late_onset(t, gain, onset, power):
    return gain * (t - onset) ** power


@pb.model(a=(0, 1), rate=(0, 1), shape=(0.3, 1.5))
def weibull(t, a, rate, shape):
    return a * np.exp(-((rate * t) ** shape))


@pb.model(half=(0, 1), slope=(0.5, 3), top=(0.5, 1))
def hill(t, half, slope, top):
    return top * expit(slope * np.log(t / half))


_t8, _t16, _t20, _t24, _t30, _t100 = (np.arange(1.0, n + 1) for n in (8, 16, 20, 24, 30, 100))
_doubling, _counts, _normal = 2.0 ** np.arange(10), pb.Binomial(50), pb.Gaussian(0.1)
TUNED = {
    "step": Hard(step, _t100, pb.Binomial(1), lambda a, b, c: (a, b, c), _t100[1:, None]),
    "broken stick": Hard(
        broken_stick,
        _t20,
        _normal,
        lambda a, b, u, low, high: (a, 0.4 * b - 0.2, inside(u, low, high)),
        between(_t20),
    ),
    "insight": Hard(
        insight,
        _t16,
        _counts,
        lambda a, b, u, low, high: (a / 2, b, inside(u, low, high)),
        between(_t16),
    ),
    "root": Hard(root, _t8, _counts, lambda u, b: (b + (1 - b) * u**6, b)),
    "shares": Hard(shares, _t8, _normal, lambda u, b, r: ((1 - b) * (1 - u**4) * 0.999999, b, r)),
    "exponential": Hard(pb.models.exponential, SECONDS, _counts, lambda u, a: (1.5 * a, tiny(u))),
    "power": Hard(pb.models.power, SECONDS, _counts, lambda u, a: (1.5 * a, u**2)),
    "hyperbola": Hard(hyperbola, SECONDS, _counts, lambda u, a: (a, tiny(u))),
    "signed rate": Hard(
        signed_rate, SECONDS, _normal, lambda u, a, c: (a, tiny(u) - 3e-6, 0.3 * c)
    ),
}
FRESH = {
    "high threshold": Hard(
        high_threshold,
        _doubling,
        pb.Binomial(20),
        lambda a, b, c: (a / 2, 0.3 * b, c),
        _doubling[1:, None] - 0.5,
    ),
    "plateau": Hard(
        plateau,
        _t30,
        _normal,
        lambda a, b, u, low, high: (a, b / 10, inside(u, low, high)),
        between(_t30),
    ),
    "window": Hard(
        window,
        _t24,
        _normal,
        lambda a, b, on, off: (a, b, on, off),
        list(itertools.product(_t24[:11] + 0.5, _t24[11:-1] + 0.5)),
    ),
    "disc": Hard(
        disc,
        _t8,
        _normal,
        lambda turn, u, c: (
            *(0.7071067 * (1 - u**4) * f(7 * turn) for f in (np.cos, np.sin)),
            c,
        ),
    ),
    "late onset": Hard(late_onset, _t8, _normal, lambda g, u, p: (g, 1 - u**5, 0.2 + 0.8 * p)),
    "Weibull": Hard(weibull, SECONDS, _counts, lambda u, a, s: (a, tiny(u), 0.3 + 1.2 * s)),
    "Hill": Hard(
        hill, 1e-2 / SECONDS * 60, _counts, lambda u, s, a: (tiny(u), 0.5 + 2.5 * s, 0.5 + a / 2)
    ),
}


def main(which="fresh", count=1000):
    print(f"model: fits that miss by {MISS} nats, the worst, fits that win, microseconds a fit")
    for name, case in {"tuned": TUNED, "fresh": FRESH}[which].items():
        stack = case.data(int(count))
        print(f"{name:15}", report(case, stack, case.reference(stack)), flush=True)


def report(case, stack, reference):
    case.ours(stack[:2])  # compiles
    start = time.process_time()
    gap = case.ours(stack) - reference
    each = (time.process_time() - start) / len(stack)
    misses, wins = (~(gap <= MISS)).mean(), (gap < -MISS).mean()
    return f"{misses:6.1%} {np.nanmax(gap):8.3f} {wins:6.1%} {each * 1e6:6.0f}"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(*sys.argv[1:])
