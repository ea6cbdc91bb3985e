"""Posteriors of many shapes. `python -m tests.criteria.cases` holds the evidence against each."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

import pbcm_dask as pb
from pbcm_dask.binding.kinds import bind
from pbcm_dask.criteria.assessment import Assessment
from pbcm_dask.fitting.generation import generate
from pbcm_dask.fitting.search import with_fitter
from pbcm_dask.models import FLMP, M1, M2, M3, exponential, power
from pbcm_dask.numerics.tiles import quietly_on_one_core
from pbcm_dask.vocabulary.data import Data
from tests.criteria.quadrature import by_quadrature, flmp_by_quadrature

TIMES, DELAYS = np.linspace(0.1, 8.1, 5), np.array([1.0, 3, 6, 9, 12, 18])
PRIORS = {"w1": stats.beta(5, 2), "w2": stats.lognorm(1, scale=0.2)}
LEVELS = np.array([(a, v) for a in [np.nan, 1, 2, 3, 4, 5] for v in [np.nan, 1, 2, 3, 4, 5]][1:])


def assessment(model, x, noise, y, precise=False, **options):
    """One model fitted to data sets, one to a column."""
    situation = with_fitter(pb.Situation(x, noise, **options))
    data = y if isinstance(y, Data) else Data.of(np.ascontiguousarray(y, float))
    bound, keys = bind(model, situation), np.arange(data.size, dtype=np.uint64)
    with quietly_on_one_core():
        values = situation.fit(bound, data, keys).values
    return Assessment(bound, data, values, keys, precise)


def synthetic(model, x, noise, count):
    with quietly_on_one_core():
        return generate(bind(model, pb.Situation(x, noise)), 2, range(count))[1].y


class Case(NamedTuple):
    model: Any
    x: Any
    noise: Any
    generator: Any = None
    oracle: Callable | None = None

    def data(self, count):
        return synthetic(self.generator or self.model, self.x, self.noise, count)

    def exact(self, y):
        oracle = self.oracle or partial(by_quadrature, self.model, self.x, self.noise)
        return np.array([oracle(each) for each in y.T])

    def estimated(self, y, precise=False):
        with quietly_on_one_core():
            return assessment(self.model, self.x, self.noise, y, precise).evidence


@pb.model(a=(0, 1), b=(0, 1))
def half_undefined(t, a, b):
    return np.sqrt(a - b) * np.exp(-b * t / 4)


@pb.model(share=(0, 1), b=(0, 1))
def defined_half(t, share, b):
    return half_undefined(t, b + share * (1 - b), b)


@pb.model(a=(-1, 1), b=(0, 1))
def two_modes(t, a, b):
    return a**2 * np.exp(-b * t / 4)


@pb.model(a=(0, 1), b=(0, 1))
def product(t, a, b):
    return (1 + t) ** (-3 * a * b)


@pb.model(**{name: stats.norm() for name in "abcdef"})
def polynomial(t, a, b, c, d, e, f):
    return a + t * (b + t * (c + t * (d + t * (e + t * f))))


def _narrow(model, x, noise, generator=None):
    return Case(model, x, noise, generator, partial(by_quadrature, model, x, noise, zooms=4))


def _polynomial(sd):
    t = np.linspace(-1, 1, 12)
    terms = np.vander(t, 6)
    normal = stats.multivariate_normal(cov=terms @ terms.T + sd**2 * np.eye(len(t)))
    return Case(polynomial, t, pb.Gaussian(sd), oracle=normal.logpdf)


_with_priors, _hundred = exponential.using(**PRIORS), pb.Binomial(100)
CASES = {
    "one parameter": Case(M1, TIMES, _hundred, M3),
    "wide": Case(M3, TIMES, pb.Binomial(10)),
    "ridge": Case(M3, TIMES, _hundred),
    "1,000 trials": _narrow(M3, np.linspace(0.1, 8.1, 20), pb.Binomial(1000)),
    "1,000,000 trials": _narrow(M3, TIMES, pb.Binomial(10**6)),
    "on a bound": _narrow(M2, TIMES, pb.Binomial(1000), M1),
    "far beyond a bound": _narrow(M2, TIMES, pb.Binomial(1000), M3),
    "clipped": Case(power, DELAYS, _hundred),
    "clipped, wrong model": Case(exponential, DELAYS, _hundred, power),
    "half undefined": Case(
        half_undefined,
        DELAYS,
        _hundred,
        oracle=partial(
            by_quadrature, defined_half, DELAYS, _hundred, priors={"b": stats.beta(1, 2)}
        ),
    ),
    "two modes": Case(
        two_modes,
        DELAYS,
        _hundred,
        oracle=partial(by_quadrature, two_modes.using(a=(0, 1)), DELAYS, _hundred),
    ),
    "unidentified": Case(product, DELAYS, _hundred),
    "SciPy priors": Case(
        _with_priors,
        DELAYS,
        _hundred,
        power,
        partial(by_quadrature, _with_priors, DELAYS, _hundred, priors=PRIORS, zooms=5),
    ),
    "unknown sd": Case(exponential, DELAYS, pb.Gaussian((0.01, 0.3))),
    "dispersion": Case(M3, TIMES, pb.Binomial(100, 0.05)),
    "Poisson": Case(exponential.using(w1=(0, 200)), DELAYS, pb.Poisson()),
    "multinomial": Case(M3, TIMES, pb.Multinomial(500)),
    "6 parameters": _polynomial(0.3),
    "6 parameters, narrow": _polynomial(0.001),
    "FLMP": Case(
        FLMP, tuple(LEVELS.T), pb.Binomial(24), oracle=partial(flmp_by_quadrature, trials=24)
    ),
}


def main(count=300):
    print("case: microseconds; then bias, rms, worst and rms of miss / error, usual and precise")
    for name, case in CASES.items():
        y = case.data(count // 4 if name == "FLMP" else count)
        print(f"{name:22}", report(case, y, case.exact(y)))


def report(case, y, exact):
    case.estimated(y)  # compiles
    fitted = assessment(case.model, case.x, case.noise, np.tile(y, 4))
    start = time.process_time()
    with quietly_on_one_core():
        fitted.evidence  # noqa: B018
    line = f"{(time.process_time() - start) / fitted.data.size * 1e6:5.0f}"
    for precise, count in ((False, len(exact)), (True, len(exact) // 5)):
        value, error = case.estimated(y[:, :count], precise)
        miss = value - exact[:count]
        rms, honesty = (np.sqrt(np.mean(each**2)) for each in (miss, miss / error))
        line += f" | {miss.mean():6.3f} {rms:5.3f} {np.abs(miss).max():5.2f} {honesty:4.1f}"
    return line


if __name__ == "__main__":
    main()
