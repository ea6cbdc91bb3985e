"""Gaussian noise, whose standard deviation may be unknown."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.special import gammainc, gammaincc, gammaln

from .arrays import Floats
from .data import grouped
from .errors import InputError
from .losses import TINY
from .noise import Likelihood, column
from .priors import as_prior


@dataclass(frozen=True, eq=False)
class Gaussian(Likelihood):
    """Normal errors.

    `sd` is a number, one for each point, or a `(low, high)` tuple from which each data set draws
    its own, log-uniformly. Left out, `compare` takes that range from the spread of the data.
    """

    sd: Any = None
    by_point = ("sd",)

    def __post_init__(self) -> None:
        if isinstance(self.sd, tuple) and len(self.sd) == 2:
            if as_prior("sd", self.sd).low <= 0:
                raise InputError(f"The range sd={self.sd!r} is log-uniform: start it above 0.")
        elif self.sd is not None:
            self._settle("sd", count=False)

    @property
    def free_parameters(self) -> int:
        return int(self.sd is None or isinstance(self.sd, tuple))

    def sample(self, mean: Floats, rng: np.random.Generator) -> Floats:
        if self.sd is None:
            raise InputError(
                "Gaussian() takes the range of its sd from observed data, and here are none. "
                "Give a number, or a range such as Gaussian((0.01, 0.3))."
            )
        errors = rng.standard_normal(mean.shape)
        if self.free_parameters:
            low, high = np.log(self.sd)
            return mean + errors * np.exp(rng.uniform(low, high, mean.shape[1]))
        return mean + errors * column(self.sd)

    def variance(self, mean: Floats) -> Floats:
        return np.broadcast_to(self._variance, mean.shape)

    def constant(self, y: Floats) -> Floats:
        return np.broadcast_to(np.log(2 * np.pi * self._variance) / 2, y.shape).copy()

    def natural(self, mean: Floats) -> tuple[Floats, Floats]:
        return mean / self._variance, self.offset(mean)

    def offset(self, y: Floats) -> Floats:
        return y**2 * (0.5 / self._variance)

    def terms(self, mean: Floats, y: Floats) -> Floats:
        return self.offset(mean - y)

    def derivatives(self, mean: Floats, y: Floats) -> tuple[Floats, Floats]:
        return (mean - y) * (1 / self._variance), 1 / self._variance

    def profile_nll(self, total: Floats, points: Floats | int) -> Floats:
        if not self.free_parameters:
            return total
        low, high = np.square(self.sd) if self.sd else (TINY, np.inf)
        variance = np.clip(2 * total / points, low, high)  # the most likely one
        return points / 2 * np.log(variance) + total / variance

    def marginal_nll(self, total: Floats, points: Floats | int) -> Floats:
        if not isinstance(self.sd, tuple):
            return self.profile_nll(total, points)
        if np.ndim(points):
            found = np.empty_like(total)
            for count, which in grouped(np.asarray(points, int)):
                found[..., which] = self.marginal_nll(total[..., which], count)
            return found
        logs, costs = _averaging(int(points), self.sd)
        # The grid is even, so this interpolates without np.interp's costly search.
        place = (np.log(np.maximum(total, TINY)) - logs[0]) / (logs[1] - logs[0])
        place = np.fmin(np.fmax(place, 0), len(logs) - 1.001)
        node = place.astype(int)
        return self.profile_nll(total, points) + costs[node] + (place - node) * np.diff(costs)[node]

    @property
    def _variance(self) -> Floats:
        """An unknown one scales every term alike, so it is left for `profile_nll` to fill in."""
        return column(1.0 if self.free_parameters else self.sd) ** 2


@lru_cache(maxsize=64)
def _averaging(points: int, sd: tuple[float, float]) -> tuple[Floats, Floats]:
    """What averaging over the sd costs beyond its best value, on a grid of log totals."""
    (low, high), half = sd, points / 2
    logs = np.linspace(np.log(half * low**2) - 10, np.log(half * high**2) + 10, 8192)
    at_low, at_high = np.exp(logs) / low**2, np.exp(logs) / high**2
    mass = np.where(
        at_high < half,
        gammainc(half, at_low) - gammainc(half, at_high),
        gammaincc(half, at_high) - gammaincc(half, at_low),
    )
    logs, mass = logs[mass > TINY], mass[mass > TINY]
    exact = half * logs - gammaln(half) - np.log(mass / (2 * np.log(high / low)))
    return logs, exact - Gaussian(sd).profile_nll(np.exp(logs), points)
