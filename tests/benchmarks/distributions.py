"""Fitting distributions of response times, beside loops that call SciPy's optimiser.

Run `python -m tests.benchmarks.distributions`, and add the path of a Python that has PyDDM and
hddm-wfpt to time those too. Times are CPU milliseconds for one fit to synthetic trials. A loop
gets the fewest starts, up to 4, that bring all its data sets within 0.01 nats of our fits.
"""

import json
import subprocess
import sys

import numpy as np
from scipy import stats

import pbcm_dask as pb
from pbcm_dask.distributions import Wiener
from tests.benchmarks import distribution_peers
from tests.benchmarks.clock import cpu
from tests.benchmarks.distribution_peers import STRAY, looped

SETS, LOOPED = 128, 8


@pb.model(sigma=(0.1, 1), shift=(0, 0.5), scale=(0.1, 1.5))
def lognormal(sigma, shift, scale):
    return stats.lognorm(sigma, shift, scale)


@pb.model(drift=(-3, 3), bound=(0.5, 3), nondecision=(0.1, 0.5))
def diffusion(drift, bound, nondecision):
    return Wiener(drift, bound, nondecision, lapse=STRAY)


def peers_of(model, y, python):
    limits = model.space.limits

    def own_function(p, *y):
        return model(*p).logpdf(*y).sum()

    found = {"the model's own function": looped(own_function, y, limits, 1 + (model is diffusion))}
    if model is lognormal:
        found["not frozen"] = looped(lambda p, rt: stats.lognorm.logpdf(rt, *p).sum(), y, limits, 1)
    elif python:
        given = json.dumps([y.tolist(), limits.tolist()])
        found |= json.loads(
            subprocess.check_output([python, distribution_peers.__file__], input=given, text=True)
        )
    return found


def measure(model, trials, python):
    table = pb.simulate(model, trials, participants=SETS, seed=1)
    y = table[["choice", "rt"] if model is diffusion else ["y"]].to_numpy().T
    y = y.reshape(-1, SETS, trials)
    ours = pb.fit(model, y=y[:, :LOOPED].squeeze()).loss.values[0]
    cost = 1e3 * cpu(lambda: pb.fit(model, y=y.squeeze()), 1) / SETS
    print(f"{model.name}, {trials} trials: {cost:.2f} ms")
    for name, starts in peers_of(model, y[:, :LOOPED], python).items():
        estimates, times = zip(*starts, strict=True)
        losses = [[-model(*p).logpdf(*y[:, i]).sum() for i, p in enumerate(e)] for e in estimates]
        gaps = np.fmin.accumulate(losses) - ours[: len(losses[0])]
        count = min(1 + (~(gaps.max(axis=1) < 0.01)).sum(), len(times))
        spent, gap = sum(times[:count]), gaps[count - 1]
        print(
            f"  {name}: {spent:.1f} ms from {count} starts, {spent / cost:.1f} times ours; "
            f"its loss less ours is {gap.min():.3f} to {gap.max():.3f}"
        )


if __name__ == "__main__":
    for model in lognormal, diffusion:
        for trials in 200, 2000:
            measure(model, trials, sys.argv[1] if sys.argv[1:] else None)
