"""One person's likelihood under one model, as weighted draws on the probit scale.

On that scale the stated prior is a standard normal, and a population is any other normal.
A quadratic form `Q` stands for the function -x'Qx / 2 of x = (1, place).
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtri

from ..vocabulary.arrays import Flags, Floats, Integers
from .inputs import Draws

EDGE = 1e-15
"""How near a place may come to a face of the unit cube."""


class Normal(NamedTuple):
    mean: Floats
    covariance: Floats

    @classmethod
    def standard(cls, k: int) -> Self:
        return cls(np.zeros(k), np.eye(k))

    @classmethod
    def of(cls, places: Floats, weights: Floats) -> Self:
        """With the moments of these places, whose weights sum to 1."""
        mean = places @ weights
        apart = places - mean[:, None]
        return cls(mean, (apart * weights) @ apart.T + 1e-12 * np.eye(len(mean)))

    def marginal(self, kept: Flags) -> Normal:
        return self if kept.all() else Normal(self.mean[kept], self.covariance[np.ix_(kept, kept)])

    def log_density(self, places: Floats) -> Floats:
        """Without the powers of 2 pi, which cancel wherever this is used."""
        root = np.linalg.cholesky(self.covariance)
        standard = np.linalg.inv(root) @ (places - self.mean[:, None])
        return -0.5 * (standard**2).sum(axis=0) - np.log(root.diagonal()).sum()


@dataclass(frozen=True)
class Person:
    own: Flags
    """The model's coordinates that count for this person. `places` has only those."""
    places: Floats
    log_likelihood: Floats
    log_volume: Floats
    """Of the region that each draw stands for."""

    @classmethod
    def of(cls, draws: Draws, own: Flags, baseline: float) -> Self:
        kept = np.isfinite(draws.log_weight) & np.isfinite(draws.log_likelihood)
        places = ndtri(draws.unit[own][:, kept].clip(EDGE, 1 - EDGE))
        log_likelihood = draws.log_likelihood[kept]
        log_volume = draws.log_weight[kept] - log_likelihood + 0.5 * (places**2).sum(axis=0)
        return cls(own, places, log_likelihood - baseline, log_volume)

    @property
    def possible(self) -> bool:
        return self.log_likelihood.size > 0

    @cached_property
    def posterior(self) -> Normal:
        """Under the stated prior."""
        log_weights = self.log_weights(Normal.standard(len(self.own)))
        return Normal.of(self.places, normalised(log_weights))

    def log_weights(self, population: Normal) -> Floats:
        density = population.marginal(self.own).log_density(self.places)
        return self.log_volume + self.log_likelihood + density

    def widened(self, form: Floats) -> Floats:
        """A form in this person's coordinates, as one in all of the model's."""
        kept = np.flatnonzero(np.append(True, self.own))
        whole = np.zeros((len(self.own) + 1,) * 2)
        whole[kept[:, None], kept] = form
        return whole


def normalised(log_weights: Floats) -> Floats:
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


def log_sum(logs: Floats) -> float:
    """As `scipy.special.logsumexp`, which costs ten times as much on short arrays."""
    top = logs.max(initial=-np.inf)
    return float(top + np.log(np.exp(logs - top).sum())) if np.isfinite(top) else float(top)


def effective(weights: Floats) -> float:
    """How many independent draws these weights, which sum to 1, are worth."""
    return float(1 / (weights @ weights))


@cache
def pairs(k: int) -> tuple[Integers, Integers]:
    rows, columns = np.triu_indices(k + 1)
    return rows, columns


def terms(places: Floats) -> Floats:
    """What each entry in a form's upper triangle multiplies, as entries by places."""
    x = np.vstack([np.ones(places.shape[1]), places])
    rows, columns = pairs(len(places))
    return x[rows] * x[columns] * np.where(rows == columns, -0.5, -1.0)[:, None]


def height(form: Floats, places: Floats) -> Floats:
    """The function that a form stands for."""
    return -0.5 * form[0, 0] - form[0, 1:] @ places - 0.5 * (form[1:, 1:] @ places * places).sum(0)
