"""Small results that the tests of plots, summaries and reports share. Each is computed once."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import pbcm_dask as pb

MURDOCK = Path(__file__).parents[2] / "examples" / "murdock1961.csv"
TIMES = np.array([0.5, 1, 2, 4, 8])
MODELS = ["<script>alert(1)</script>", "_$\\oops$"]
PEOPLE = ["=1+1", "<img src=x onerror=alert(1)>", "$^^$ 被试"]
QUICK = {"seed": 1, "replicates": 90, "criteria": ["bic"]}


@cache
def murdock():
    models, noise = [pb.models.power, pb.models.exponential], pb.Binomial("trials")
    options = QUICK | {"replicates": 300}
    return pb.compare(models, MURDOCK, x="seconds", y="recall", noise=noise, **options)


def synthetic_people():
    """Two follow the exponential and one the power law. The last has a shorter design."""
    curves = [np.exp(-0.4 * TIMES), np.exp(-0.3 * TIMES), 0.6 * TIMES**-0.5]
    recall = np.round(200 * np.concatenate(curves)) / 200
    table = pd.DataFrame({"who": np.repeat(PEOPLE, 5), "$t": np.tile(TIMES, 3), "y$$": recall})
    return table[:-1]


@cache
def group():
    """Every label in it is one that a page, a spreadsheet or mathtext could misread."""
    models = [pb.models.power.using(MODELS[0]), pb.models.exponential.using(MODELS[1])]
    return pb.compare(
        models, synthetic_people(), x="$t", y="y$$", by="who", noise=pb.Binomial(200), **QUICK
    )


def situation(nl):
    return pb.Situation(TIMES, pb.Binomial(nl), loss="mse")


def lazy_crossfit(store=None):
    models = [pb.models.M1, pb.models.M2, pb.models.M3]
    return pb.crossfit(models, pb.Grid(situation, nl=[1000, 10]), 90, seed=1, store=store)


@cache
def crossfit():
    return lazy_crossfit().compute()


@cache
def recovery():
    rules = {"k-NN": pb.classifiers.KNN(10), "mute": lambda a, b, delta: np.zeros(len(delta), int)}
    return pb.recovery(crossfit(), rules, nbs=[30, 60], nts=30).compute()
