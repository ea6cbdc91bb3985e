"""What the hierarchical model has learned. Summaries are computed when first asked for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from ..numerics.sobol import sobol
from ..numerics.tiles import quietly_on_one_core, tiles
from ..vocabulary.arrays import Floats, Integers
from .person import EDGE, Person, normalised
from .populations import Populations

LEVEL = 0.95
SCENARIOS = 200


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

    def __getitem__(self, key: Any) -> Any:
        """By name too, as the variables of a result are."""
        return self._asdict()[key] if isinstance(key, str) else tuple(self)[key]


def contrast(first: Floats, second: Floats) -> Contrast:
    """The first less the second, from two columns of `Population.mean_draws`."""
    mean, low, high = map(float, Interval.of(first - second))
    return Contrast(mean, low, high, float(np.mean(first > second)))


class Scenarios(NamedTuple):
    """Populations that the data allow, on the probit scale, as scenarios by coordinates."""

    mean: Floats
    sd: Floats
    shared_sd: Floats
    """Of the part that a person's levels of one parameter have in common."""
    first_level: Floats
    """For each coordinate, the first of those with which it shares that part."""

    @classmethod
    def of(cls, populations: Populations) -> Scenarios:
        means, spreads = populations.means[:SCENARIOS], populations.spreads[:SCENARIOS]
        some, k = np.resize(np.arange(len(means)), SCENARIOS), means.shape[1]
        blocks = populations.directions[k:]
        first = np.where(
            blocks.any(axis=0), (blocks.cumsum(axis=1) == 0).sum(axis=1) @ blocks, range(k)
        )
        return cls(means[some], spreads[some, :k], spreads[some, k:] @ blocks, first)

    def people(self, scenario: Integers, rng: np.random.Generator) -> Floats:
        """Places in the unit cube, as coordinates by people, of one person from each scenario."""
        own, shared = rng.standard_normal((2, len(scenario), len(self.first_level)))
        shared = self.shared_sd[scenario] * shared[:, self.first_level.astype(int)]
        return ndtr(self.mean[scenario] + self.sd[scenario] * own + shared).clip(EDGE, 1 - EDGE).T


@dataclass(frozen=True)
class Population:
    """One model's population."""

    draws: Populations
    of_everyone: bool
    """Whether everyone is taken to follow the model, as when too few do to describe them."""
    _blurred: Populations
    """No narrower than the people's draws can resolve."""
    _values: Callable[[Floats], Floats]
    _people: Sequence[Person]
    _log_chances: Floats
    """That each person follows the model, as draws by people."""

    @property
    def mean_draws(self) -> Floats:
        """Of the population's mean on each parameter's own scale, as draws by parameters."""
        return self._moments[0]

    @property
    def scenarios(self) -> Scenarios:
        return Scenarios.of(self.draws)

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
