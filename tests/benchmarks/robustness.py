"""How the verdict fares when its assumptions are a little off.

python -m tests.benchmarks.robustness [verdicts|adequacy|power]
"""

import sys

import numpy as np
from scipy.special import expit

import pbcm_dask as pb
from pbcm_dask.binding.kinds import bind
from pbcm_dask.comparison.simulated_verdicts import Batch
from pbcm_dask.comparison.verdict import Standard
from pbcm_dask.numerics.tiles import quietly_on_one_core
from pbcm_dask.vocabulary.data import Data
from tests.examples import MURDOCK_T, MYUNG

SETS = 1000


@pb.model(middle=(2, 6), slope=(0.5, 3))
def logistic(x, middle, slope):
    return expit(slope * (x - middle))


@pb.model(middle=(2, 6), shape=(1, 5))
def weibull(x, middle, shape):
    return 1 - 0.5 ** ((x / middle) ** shape)


@pb.model(k=(0.005, 0.2))
def hyperbolic(x, k):
    return 1 / (1 + k * x)


@pb.model(k=(0.005, 0.1), floor=(0, 0.4))
def decay_to_floor(x, k, floor):
    return floor + (1 - floor) * np.exp(-k * x)


# Each pair has its design, its trials at a point, and the parameter whose range is put wrong.
PAIRS = {
    "power, exponential": (MYUNG, MURDOCK_T, 100, ["w2", "w2"]),
    "logistic, Weibull": ([logistic, weibull], np.arange(1.0, 9), 100, ["slope", "shape"]),
    "hyperbolic, floor": ([hyperbolic, decay_to_floor], 2.0 ** np.arange(9), 100, ["k", "k"]),
}
FAULTS = ("none", "3% lapses", "dispersion 0.05", "one outlier", "100 times too wide", "beyond")


def means(model, x, count, rng):
    """By (point, data set), with parameters drawn evenly from their ranges."""
    drawn = {name: rng.uniform(p.low, p.high, count) for name, p in model.priors.items()}
    return np.clip(model(np.asarray(x, float)[:, None], **drawn), 0, 1)


def synthetic_cell(models, generator, x, trials, parameter, fault, count, rng):
    """The models as they are compared, and data. A faulty range is always the true model's."""
    models, true = list(models), models[generator]
    low, high = true.priors[parameter].low, true.priors[parameter].high
    if fault == "100 times too wide":
        models[generator] = true.using(**{parameter: (low, low + 100 * (high - low))})
    if fault == "beyond":
        true = true.using(**{parameter: (1.3 * high, 2 * high)})
    p = means(true, x, count, rng)
    if fault == "3% lapses":
        p = 0.97 * p + 0.015
    if fault == "dispersion 0.05":
        p = rng.beta(19 * p + 1e-9, 19 * (1 - p) + 1e-9)
    if fault == "one outlier":
        at = rng.integers(len(x), size=count), np.arange(count)
        shift = rng.choice([-0.15, 0.15], count)
        p[at] += np.where(np.abs(p[at] + shift - 0.5) > 0.5, -shift, shift)
    return models, rng.binomial(trials, p) / trials


def verdicts(pairs=PAIRS):
    print(f"% right / % wrong of {SETS:,} data sets: with robust=False, then by default")
    for name, (rivals, x, trials, parameters) in pairs.items():
        situation = pb.Situation(x, pb.Binomial(trials), pb.Search())
        for fault in FAULTS:
            rng, rates = np.random.default_rng(1), np.zeros((2, 2))
            for true, parameter in enumerate(parameters):
                models, y = synthetic_cell(
                    rivals, true, x, trials, parameter, fault, SETS // 2, rng
                )
                with quietly_on_one_core():
                    batch = Batch([bind(model, situation) for model in models], Data.of(y), 1)
                    for row, robust in zip(rates, (False, True), strict=True):
                        winner = batch.verdicts(Standard(np.full(2, 0.5), robust=robust)).winner
                        row += 50 * np.array([np.mean(winner == true), np.mean(winner == 1 - true)])
            shown = "   ".join(f"{right:4.1f} / {wrong:4.1f}" for right, wrong in rates)
            print(f"{name:20} {fault:20} {shown}", flush=True)


def compared(models, x, y, noise, **options):
    """`compare` on a stack of data sets by (point, data set)."""
    by, x = np.arange(y.shape[1]).repeat(len(x)), np.tile(x, y.shape[1])
    options |= {"criteria": (), "replicates": 30, "seed": 1}
    return pb.compare(models, x=x, y=y.T.ravel(), by=by, noise=noise, **options)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["verdicts", "adequacy", "power"]:
        globals()[name]()
