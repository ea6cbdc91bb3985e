"""How the verdict fares when its assumptions are a little off.

python -m tests.benchmarks.robustness [verdicts|adequacy|power]
"""

import sys
from unittest.mock import patch

import numpy as np
from scipy.special import expit

import pbcm_dask as pb
from pbcm_dask.binding.kinds import bind
from pbcm_dask.comparison.simulated_verdicts import Batch
from pbcm_dask.comparison.single_trials import PooledTrials
from pbcm_dask.comparison.verdict import MIN_ADEQUACY, Standard
from pbcm_dask.criteria.adequacy import adequacy as tested
from pbcm_dask.criteria.patterns import Trials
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
FAULTS = (
    "none",
    "3% lapses",
    "dispersion 0.05",
    "one outlier",
    "100 times too wide",
    "beyond",
    "cut short",
)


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
    if fault == "cut short":  # the same, but with truths that the design was made for
        models[generator] = true.using(**{parameter: (low, high / 2)})
        true = true.using(**{parameter: (0.65 * high, high)})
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


def _counts(x, trials):
    return x, pb.Binomial(trials), lambda p, rng: rng.binomial(trials, p) / trials


def _measures(x):
    return x, pb.Gaussian((0.003, 0.3)), lambda p, rng: rng.normal(p, 0.05)


LEVELS = np.arange(1.0, 9)
LAYOUTS = {
    "8 points of 100 trials": _counts(LEVELS, 100),
    "24 points of 20 trials": _counts(np.linspace(1, 8, 24), 20),
    "480 single trials at 8 levels": _counts(np.tile(LEVELS, 60), 1),
    "240 single trials, all different": _counts(np.arange(240) * 0.618034 % 1 * 7 + 1, 1),
    "unknown sd, 8 points": _measures(LEVELS),
    "unknown sd, 5 replicates of 8": _measures(np.tile(LEVELS, 5)),
}


def called_inadequate(model, x, noise, y):
    """The share of data sets, with single trials pooled as `compare` pools them."""
    levels, place = np.unique(x, return_inverse=True)
    trials = [Trials(place, each) for each in y.T] if getattr(noise, "trials", 0) == 1 else []
    if trials:
        x, noise = levels, PooledTrials(np.bincount(place))
        y = np.column_stack([np.bincount(place, each) / noise.trials for each in y.T])
    with quietly_on_one_core():
        bound, data = bind(model, pb.Situation(x, noise, pb.Search())), Data.of(y)
        found = tested(bound, data, pb.Search()(bound, data), 1, MIN_ADEQUACY, trials)
    return np.mean(found.p_value < MIN_ADEQUACY)


def adequacy():
    print(f"% called inadequate: of {SETS:,} true data sets, and of {SETS // 10} with 10% lapses")
    for name, (x, noise, sample) in LAYOUTS.items():
        rng, rates = np.random.default_rng(2), np.zeros(2)
        for model in logistic, weibull:
            for column, (count, lapses) in enumerate([(SETS // 2, 0), (SETS // 20, 0.1)]):
                y = sample((1 - lapses) * means(model, x, count, rng) + lapses / 2, rng)
                rates[column] += 50 * called_inadequate(model, x, noise, y)
        print(f"{name:34} {rates[0]:4.1f} {rates[1]:5.0f}", flush=True)


def power():
    print(f"% right for each generator: planned, then by compare on {SETS:,} data sets of each")
    for name, (models, x, *_) in PAIRS.items():
        plan = pb.trials_needed(models, x, pb.Binomial(50), power=0.6, seed=1)
        trials, rng, found = int(plan.trials), np.random.default_rng(3), []
        for model in models:
            counts = rng.binomial(trials, means(model, x, SETS, rng))
            table = {
                "x": np.tile(x, SETS),
                "k": counts.T.ravel(),
                "by": np.arange(SETS).repeat(len(x)),
            }
            options = {"x": "x", "counts": "k", "by": "by", "criteria": (), "replicates": 30}
            # The group's model is slow for so many, and changes nobody's own verdict.
            with patch("pbcm_dask.comparison.compare.with_hierarchy", lambda result, *_: result):
                result = pb.compare(models, table, noise=pb.Binomial(trials), seed=1, **options)
            found.append(float((result.winner == model.name).mean()))
        shown = "   ".join(
            f"{100 * a:4.1f} {100 * b:4.1f}" for a, b in zip(plan.right.values, found, strict=True)
        )
        print(f"{name:20} {trials:5} trials   {shown}", flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["verdicts", "adequacy", "power"]:
        globals()[name]()
