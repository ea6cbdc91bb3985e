"""Posteriors with many parameters, many trials, steps, walls or tiny scales.

Each factors into closed forms or small integrals. `python -m tests.criteria.hard [count]` holds the
evidence against those.
"""

import sys
import time
from functools import partial

import numpy as np
from scipy import stats
from scipy.special import betaln, logsumexp

import pbcm_dask as pb
from pbcm_dask.criteria.evidence import PRECISE, THOROUGH, USUAL, log_evidence
from pbcm_dask.models import M3, exponential, power
from pbcm_dask.numerics.tiles import quietly_on_one_core
from tests.criteria.cases import DELAYS, TIMES, Case, assessment
from tests.criteria.quadrature import by_quadrature, log_likelihood
from tests.fitting.hard import SECONDS, broken_stick, shares, step


def with_parameters(function, priors):
    """A model of `function(t, *values)`, with one parameter for each prior."""
    ranges = {f"p{i}": prior for i, prior in enumerate(priors)}
    names = ", ".join(ranges)
    written = eval(f"lambda t, {names}: function(t, {names})", {"function": function})
    return pb.model(**ranges)(written)


def cosines(k, points):
    """Linear, with normal priors and noise."""
    t = np.linspace(0, 2.5, points)
    terms = np.cos(np.outer(t, np.arange(k)))
    precision = np.eye(k) + terms.T @ terms

    def exact(y):
        explained = y @ terms @ np.linalg.solve(precision, terms.T @ y)
        return stats.norm.logpdf(y).sum() + (explained - np.linalg.slogdet(precision)[1]) / 2

    def series(t, *weights):
        return sum(weight * np.cos(i * t) for i, weight in enumerate(weights))

    return Case(with_parameters(series, [stats.norm()] * k), t, pb.Gaussian(1), oracle=exact)


def rates(k, trials):
    """Single trials, with one rate for each condition."""
    t = np.arange(trials) % k

    def exact(y):
        hits = np.bincount(t, y)
        return betaln(1 + hits, 1 + np.bincount(t) - hits).sum()

    model = with_parameters(lambda t, *p: sum((t == i) * p[i] for i in range(k)), [(0, 1)] * k)
    return Case(model, t, pb.Binomial(1), oracle=exact)


def curves(model, x, count, noise):
    """Conditions that each have a curve with two parameters of its own."""

    def together(t, *p):
        own = (model.function(t % 100, *p[2 * i : 2 * i + 2]) for i in range(count))
        return sum((t // 100 == i) * mean for i, mean in enumerate(own))

    def exact(y):
        return sum(by_quadrature(model, x, noise, part, zooms=3) for part in np.split(y, count))

    ranges = [(prior.low, prior.high) for prior in model.priors.values()] * count
    t = (100 * np.arange(count)[:, None] + x).ravel()
    return Case(with_parameters(together, ranges), t, noise, oracle=exact)


def one_step(trials):
    def exact(y):
        hits, seen = np.cumsum(y)[:-1], np.arange(1, trials)
        later = y.sum() - hits
        each = betaln(1 + hits, 1 + seen - hits) + betaln(1 + later, 1 + trials - seen - later)
        return logsumexp(each) - np.log(trials - 1)

    t = np.arange(1.0, trials + 1)
    return Case(step.using(change=(1, trials)), t, pb.Binomial(1), oracle=exact)


def knot():
    t, knots = np.arange(1.0, 21), 1 + 19 * (np.arange(1000) + 0.5) / 1000
    ramps = np.maximum(t - knots[:, None], 0)
    covariance = 0.01 * np.eye(20) + 1 + 0.04 * ramps[:, None] * ramps[..., None]
    inverse, log_size = np.linalg.inv(covariance), np.linalg.slogdet(2 * np.pi * covariance)[1]
    model = broken_stick.using(level=stats.norm(), slope=stats.norm(0, 0.2))
    return Case(
        model,
        t,
        pb.Gaussian(0.1),
        oracle=lambda y: logsumexp(-(inverse @ y @ y + log_size) / 2) - np.log(len(knots)),
    )


def wall():
    t, noise, nodes = np.arange(1.0, 9), pb.Gaussian(0.05), (np.arange(70) + 0.5) / 70
    share, b, rate = (each.reshape(-1, 1) for each in np.meshgrid(nodes, nodes, nodes**2))
    mean = b + share * (1 - b) * np.exp(-rate * t)
    log_prior = np.log(4 * (1 - b) * np.sqrt(rate) / len(b))[:, 0]

    @pb.model(b=(0, 1), rate=(0, 1))
    def on_wall(t, b, rate):
        return b + (1 - b) * np.exp(-rate * t)

    return Case(
        shares, t, noise, on_wall, lambda y: logsumexp(log_likelihood(noise, y, mean) + log_prior)
    )


def tiny_rate():
    noise, nodes = pb.Binomial(100), (np.arange(600) + 0.5) / 600
    level, rate = (each.reshape(-1, 1) for each in np.meshgrid(1.5 * nodes, 1e-10**nodes))
    mean, log_prior = (
        exponential.function(SECONDS, level, rate),
        np.log(rate * np.log(1e10) / 600**2),
    )
    return Case(
        exponential,
        SECONDS,
        noise,
        exponential.using(w1=(0.3, 1), w2=stats.loguniform(1e-7, 1e-3)),
        lambda y: logsumexp(log_likelihood(noise, y, mean) + log_prior[:, 0]),
    )


HARD = {
    "2 cosines, 100 points": partial(cosines, 2, 100),
    "10 cosines, 100 points": partial(cosines, 10, 100),
    "10 rates, 200 trials": partial(rates, 10, 200),
    "10 rates, 10,000 trials": partial(rates, 10, 10_000),
    "1 ridge": partial(curves, M3, TIMES, 1, pb.Binomial(400)),
    "3 ridges": partial(curves, M3, TIMES, 3, pb.Binomial(400)),
    "5 ridges": partial(curves, M3, TIMES, 5, pb.Binomial(400)),
    "5 clipped curves": partial(curves, power, DELAYS, 5, pb.Binomial(330)),
    "step, 100 trials": partial(one_step, 100),
    "step, 1,000 trials": partial(one_step, 1000),
    "knot": knot,
    "wall": wall,
    "tiny rate": tiny_rate,
}


def estimated(case, y, effort):
    fitted = assessment(case.model, case.x, case.noise, y)
    with quietly_on_one_core():
        return log_evidence(fitted.likelihood, fitted.data, fitted.most_likely, effort)


def main(count=40):
    print("case: for each effort, the rms miss, the rms and worst miss / error, and milliseconds")
    for name, make in HARD.items():
        case = make()
        y = case.data(int(count) // (10 if len(case.x) >= 1000 else 1))
        exact, line = case.exact(y), f"{name:24}"
        for effort, share in ((USUAL, 1), (PRECISE, 2), (THOROUGH, 10)):
            if len(exact) < share:
                continue
            some, start = slice(len(exact) // share), time.process_time()
            value, error = estimated(case, y[:, some], effort)
            miss, each = value - exact[some], (time.process_time() - start) / len(value)
            rms, honesty = (np.sqrt(np.mean(figure**2)) for figure in (miss, miss / error))
            worst = np.abs(miss / error).max()
            line += f" | {rms:5.3f} {honesty:3.1f} {worst:3.1f} {each * 1e3:5.0f}"
        print(line, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
