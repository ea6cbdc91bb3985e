"""Response times with a non-decision time, as a model that predicts each one's log-likelihood."""

import numpy as np

import pbcm_dask as pb
from pbcm_dask.binding.bound import BoundModel, Layout
from pbcm_dask.binding.kinds import with_rows


def lognormal(wait, mean, sd):
    log = np.log(wait)
    return -log - np.log(sd * np.sqrt(2 * np.pi)) - ((log - mean) / sd) ** 2 / 2


def exponential(wait, mean, sd):
    """Its likelihood is highest just where it drops to zero."""
    return -mean - wait / np.exp(mean) + 0 * sd


class Shifted(BoundModel):
    """Times are in units of `second`, which shifts every total by a constant."""

    path = "batched"

    def __init__(self, density, trials, second=1.0):
        ranges = pb.model(delay=(0, 1), mean=(-4, 0), sd=(0.2, 1))
        model = ranges(lambda t, delay, mean, sd: t + delay)
        super().__init__(model, pb.Situation(np.arange(trials), pb.Gaussian(1), pb.Search()))
        self.density, self.second = density, second
        self.unit = with_rows(self, pb.Search().table(model)).unit

    def predict(self, values, data, keys=None):
        delay, mean, sd = values
        wait = np.tile(data.y, len(delay) // data.size) / self.second - delay
        return np.where(wait > 0, self.density(wait, mean, sd), -np.inf) - np.log(self.second)

    def simulate(self, values, design, rng):
        (delay, mean, sd), shape = values, (self.points[0], len(design))
        if self.density is lognormal:
            wait = rng.lognormal(mean, sd, shape)
        else:
            wait = rng.exponential(np.exp(mean), shape)
        return self.data({"y": (delay + wait) * self.second}, design)

    def best_total(self, y):
        """Given the delay, the other estimates have a closed form."""
        fastest = y.min() / self.second
        gaps = np.geomspace(max(fastest - 1, 1e-12), fastest, 3000)
        wait = y[:, None] / self.second - fastest + gaps
        if self.density is lognormal:
            mean = np.log(wait).mean(axis=0).clip(-4, 0)
        else:
            mean = np.log(wait.mean(axis=0)).clip(-4, 0)
        sd = np.sqrt(((np.log(wait) - mean) ** 2).mean(axis=0)).clip(0.2, 1)
        return -(self.density(wait, mean, sd) - np.log(self.second)).sum(axis=0).max()

    @classmethod
    def suits(cls, model, situation):
        return False

    @classmethod
    def check(cls, model, situation):
        return Layout(situation.design.points)

    @classmethod
    def probe(cls, model, situation, values):
        return values
