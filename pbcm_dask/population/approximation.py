"""One model's quadratic stand-in, which is refined where its population turns out to lie."""

import numpy as np

from ..vocabulary.arrays import Floats, Integers
from .forms import WIDEST, Terms, log_marginals, spread
from .inputs import Candidate
from .person import Normal, Person, effective, normalised
from .populations import Populations
from .quadratic import quadratic
from .redrawing import is_sparse, redrawn

_CELLS = 32
_FINEST = 0.2
"""In units of the error: a narrower population would fall between a person's draws."""


class Approximation:
    """People are held in `order`, and their log-likelihoods are counted from `baselines`."""

    def __init__(self, candidate: Candidate, order: Integers, baselines: Floats) -> None:
        self.candidate, self._order, self._baselines = candidate, order, baselines
        self.directions, own = candidate.structure()
        self.people = [Person.of(candidate.people[i], own[i], baselines[i]) for i in order]
        self.errors = self._errors()
        self._guide = np.zeros((len(self.directions), _CELLS))
        self._fit(Normal.standard(candidate.coordinates))

    def terms(self) -> Terms:
        forms = np.array([p.widened(f) for p, f in zip(self.people, self._forms, strict=True)])
        forms[:, 0, 0] -= 2 * self._tilts[:, 0]
        directions = np.pad(self.directions, ((0, 0), (1, 0)))
        return Terms(forms, directions, self.errors, self._tilts[:, 1:].copy(), self._guide)

    def populations(self, means: Floats, ranks: Floats) -> Populations:
        return Populations(means, spread(ranks, self.errors), self.directions)

    def corrections(self, means: Floats, ranks: Floats) -> Floats:
        """What the chain's log marginal likelihoods lack, as draws by people."""
        blurred = self.blurred(ranks)
        exact = log_marginals(self.terms(), means, blurred) - self._tilted(blurred)
        populations = self.populations(means, blurred)
        found = map(populations.corrections, self.people, self._forms, exact.T, strict=True)
        return np.array(list(found)).T - self._tilted(ranks)

    def blurred(self, ranks: Floats) -> Floats:
        """The ranks of the nearest populations that the people's draws can resolve."""
        return np.maximum(ranks, np.arcsinh(_FINEST) / np.arcsinh(WIDEST / self.errors))

    def wants_draws(self, population: Normal) -> bool:
        """Whether more than a few people need new draws, and can get them."""
        if self.candidate.log_likelihood is None:
            return False
        return sum(is_sparse(person, population) for person in self.people) > len(self.people) / 10

    def refit(self, population: Normal, rng: np.random.Generator) -> None:
        if self.candidate.log_likelihood is not None:
            self.people = redrawn(self.people, self._forms, population, self._log_likelihood, rng)
        self._fit(population)

    def tilt(self, means: Floats, ranks: Floats, chances: Floats) -> None:
        """Take up the part of the corrections that is linear in the ranks.

        A likelihood with a plateau bends up where a quadratic may not. That error has the same
        sign for everyone, and would add up. `chances` weighs the draws for each person.
        """
        for i, lacking in enumerate(self.corrections(means, ranks).T):
            weights = normalised(np.log(chances[:, i] + 1e-300))
            centre, covariance = Normal.of(np.vstack([lacking, ranks.T]), weights)
            ridge = (1e-4 + 0.01 / effective(weights)) * np.eye(ranks.shape[1])
            slopes = np.linalg.solve(covariance[1:, 1:] + ridge, covariance[0, 1:])
            self._tilts[i] += np.append(centre[0] - slopes @ centre[1:], slopes)

    def guide_by(self, ranks: Floats) -> None:
        """Remember the ranks that the chain found when everyone followed this model."""
        cells = (np.arange(_CELLS) + 0.5) / _CELLS
        apart = (cells - ranks.mean(axis=0)[:, None]) / (ranks.std(axis=0)[:, None] + 0.5 / _CELLS)
        self._guide = -5 * np.log1p(apart**2 / 9)

    def coverage(self, population: Normal, chances: Floats) -> float:
        """The harmonic mean, over followers, of their effective draws in this population."""
        sparse = [
            1 / effective(normalised(person.log_weights(population)))
            if person.possible and person.own.any()
            else 0.0
            for person in self.people
        ]
        return float(1 / max(np.average(sparse, weights=chances + 1e-300), 1e-300))

    def _tilted(self, ranks: Floats) -> Floats:
        return self._tilts[:, 0] + ranks @ self._tilts[:, 1:].T

    def _fit(self, population: Normal) -> None:
        self._forms = [quadratic(person, population) for person in self.people]
        self._tilts = np.zeros((len(self.people), 1 + len(self.directions)))

    def _log_likelihood(self, unit: Floats, positions: Integers) -> Floats:
        assert self.candidate.log_likelihood is not None
        person = self._order[positions]
        return self.candidate.log_likelihood(unit, person) - self._baselines[person]

    def _errors(self) -> Floats:
        """The median posterior sd along each direction. A wider range shrinks it in step."""
        variances = np.full((len(self.people), len(self.directions)), np.nan)
        for row, person in zip(variances, self.people, strict=True):
            if person.possible:
                own = self.directions[:, person.own]
                along = own[own.any(axis=1)] / own[own.any(axis=1)].sum(axis=1, keepdims=True)
                row[own.any(axis=1)] = (along @ person.posterior.covariance * along).sum(axis=1)
        variances[:, np.isnan(variances).all(axis=0)] = 1
        return np.sqrt(np.nanmedian(variances, axis=0)).clip(1e-4)
