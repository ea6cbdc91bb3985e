"""How many delays and trials does it take to tell three forgetting curves apart?

pbcm run examples/study.py --store run.zarr --replicates 1100 --seed 1
"""

import numpy as np

import pbcm_dask as pb


@pb.model(a=(0, 1), k=(0, 3))
def hyperbola(t, a, k):
    return a / (1 + k * t)


def situation(delays, trials):
    return pb.Situation(np.geomspace(1, 18, delays), pb.Binomial(trials))


models = [pb.models.power, pb.models.exponential, hyperbola]
grid = pb.Grid(situation, delays=[4, 8, 16], trials=[10, 100, 1000])
