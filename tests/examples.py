"""Models as users write them, and small designs, for tests and benchmarks."""

import numpy as np

import pbcm_dask as pb

# Murdock (1961), as given in Myung (2003), "Tutorial on maximum likelihood estimation".
MURDOCK_T = np.array([1, 3, 6, 9, 12, 18])
MURDOCK_Y = np.array([0.94, 0.77, 0.40, 0.26, 0.24, 0.16])

MEMORY = [pb.models.M1, pb.models.M2, pb.models.M3]
MYUNG = [pb.models.power, pb.models.exponential]


def delays(points):
    return np.linspace(0.1, 8.1, points)


def synthetic(model, x, noise, count, seed=1):
    """Data sets from a model's prior, one to a row."""
    return pb.crossfit([model], pb.Situation(x, noise), count, seed).y.values[0]


@pb.model(a=(0, 1), k=(0, 3))
def hyperbola(t, a, k):
    return a / (1 + k * t)


@pb.model(middle=(1, 7), spread=(0.2, 3), lapse=(0, 0.1))
def psychometric(t, middle, spread, lapse):
    return lapse + (1 - 2 * lapse) / (1 + np.exp((middle - t) / spread))


@pb.model(a=(0, 1), b=(0, 2), floor=(0, 0.3))
def asymptote(t, a, b, floor):
    return floor + (1 - floor) * a * np.exp(-b * t)


@pb.model(rate=(0, 1), sharpness=(0, 10))
def delta_rule(reward, rate, sharpness):
    value, choice = 0.5, np.empty(len(reward))
    for trial in range(len(reward)):
        choice[trial] = 1 / (1 + np.exp(-sharpness * (value - 0.5)))
        value += rate * (reward[trial] - value)
    return choice
