"""What the hierarchical model has learned. Summaries are computed when first asked for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from ..numerics.sobol import sobol
from ..numerics.tiles import quietly_on_one_core, tiles
from ..vocabulary.arrays import Floats, Integers
from .person import EDGE, Person, normalised
from .populations import Populations

LEVEL = 0.95


class Interval(NamedTuple):
    """A posterior mean with its central 95% interval."""

    mean: Floats
    low: Floats
    high: Floats

    @classmethod
    def of(cls, draws: Floats) -> Interval:
        low, high = np.quantile(draws, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=0)
        return cls(draws.mean(axis=0), low, high)


class Contrast(NamedTuple):
    mean: float
    low: float
    high: float
    probability: float
    """That the difference is above 0."""


def contrast(first: Floats, second: Floats) -> Contrast:
    """The first less the second, from two columns of `Population.mean_draws`."""
    mean, low, high = map(float, Interval.of(first - second))
    return Contrast(mean, low, high, float(np.mean(first > second)))


def new_people(populations: Populations, count: int, rng: np.random.Generator) -> Floats:
    """Places in the unit cube (coordinates, count) of one new group.

    They come from one posterior draw of the population, so that the doubt about it shows
    between simulated groups and not as variety within one.
    """
    draw = rng.integers(len(populations.means))
    standard = rng.standard_normal((len(populations.directions), count))
    return _unit(populations, np.array([draw]), standard)[:, 0]


@dataclass(frozen=True)
class Population:
    """One model's population. Without followers it is the prior's, and says little."""

    draws: Populations
    _blurred: Populations
    """The same, but no narrower than the people's draws can resolve."""
    _values: Callable[[Floats], Floats]
    _people: Sequence[Person]
    _log_chances: Floats
    """That each person follows the model, as draws by people."""

    @property
    def mean_draws(self) -> Floats:
        """Of the population's mean on each parameter's own scale, as draws by parameters."""
        return self._moments[0]

    @property
    def mean(self) -> Interval:
        return Interval.of(self.mean_draws)

    @property
    def sd(self) -> Floats:
        """The posterior median of each parameter's sd between people."""
        return np.median(self._moments[1], axis=0)

    @cached_property
    def pooled_estimate(self) -> Floats:
        """People by parameters: the posterior mean if they follow the model, or NaN if they cannot.

        In another group's level it is that group's typical value.
        """
        estimates = np.full((len(self._people), self.mean_draws.shape[1]), np.nan)
        typical = self.draws.means.mean(axis=0)
        with quietly_on_one_core():
            for i, person in enumerate(self._people):
                if person.possible:
                    places = typical[:, None].repeat(person.places.shape[1], axis=1)
                    places[person.own] = person.places
                    weights = self._blurred.pooled(person, normalised(self._log_chances[:, i]))
                    estimates[i] = self._values(ndtr(places).clip(EDGE, 1 - EDGE)) @ weights
        return estimates

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        """Means and sds by draws, over people who are evenly spread in each population."""
        count, spreads = self.draws.spreads.shape
        half = ndtri(sobol(spreads, 64))
        standard = np.hstack([half, -half])
        standard = np.linalg.solve(np.linalg.cholesky(standard @ standard.T / 128), standard)
        means, sds = [], []
        for tile in tiles(count, standard.size):
            unit = _unit(self.draws, tile, standard)
            k, draws, people = unit.shape
            values = self._values(unit.reshape(k, draws * people))
            values = values.reshape(len(values), draws, people)
            means.append(values.mean(axis=2).T)
            sds.append(values.std(axis=2).T)
        return np.vstack(means), np.vstack(sds)


@dataclass(frozen=True)
class Group:
    """Models and people are in the order in which they were given."""

    share_draws: Floats
    """Draws by models."""
    pooled_probability: Floats
    """People by models."""
    populations: Mapping[str, Population]
    effective_draws: float
    """What the draws' weights leave of their number. It ignores the chain's autocorrelation."""
    doubts: tuple[str, ...]
    """Reasons not to trust the result. With any, it should give no verdict."""

    @property
    def share(self) -> Interval:
        return Interval.of(self.share_draws)

    @property
    def most_common(self) -> Floats:
        """The probability that each model has the largest share."""
        draws, models = self.share_draws.shape
        return np.bincount(self.share_draws.argmax(axis=1), minlength=models) / draws


def _unit(populations: Populations, draws: Integers | slice, standard: Floats) -> Floats:
    """Coordinates by draws by people, from standard deviates as spreads by people."""
    loadings = populations.directions.T * populations.spreads[draws, None]
    places = populations.means[draws, :, None] + loadings @ standard
    return ndtr(places).clip(EDGE, 1 - EDGE).transpose(1, 0, 2)
