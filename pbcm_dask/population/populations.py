"""Draws of one model's population, and how each person's own draws fare under them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..numerics.tiles import CACHE, tiles
from ..vocabulary.arrays import Flags, Floats
from .person import Normal, Person, height, pairs, terms

_NEGLIGIBLE = -40.0
"""A log weight that counts for nothing, but whose products are not yet slow denormal numbers."""


@dataclass(frozen=True)
class Populations:
    """Normal populations on the probit scale. Draws come first in each array."""

    means: Floats
    spreads: Floats
    directions: Floats
    """Spreads by coordinates."""
    _known: dict[bytes, tuple[Floats, NDArray[np.float32], Floats]] = field(
        default_factory=dict, init=False, repr=False
    )

    @cached_property
    def covariances(self) -> Floats:
        return (self.directions.T * self.spreads[:, None] ** 2) @ self.directions

    def predictive(self, weights: Floats | None = None) -> Normal:
        """With the moments of a new person."""
        weights = np.ones(len(self.means)) if weights is None else weights + 1e-300
        mean, doubt = Normal.of(self.means.T, weights / weights.sum())
        return Normal(mean, doubt + np.average(self.covariances, 0, weights))

    def corrections(self, person: Person, form: Floats, log_marginals: Floats) -> Floats:
        """For each population, the person's log marginal likelihood less that of the quadratic.

        Both are summed over the same draws, so their errors mostly cancel. The quadratic's is
        also known exactly, and any part of it that the draws miss is left uncorrected.
        """
        if not (person.possible and person.own.any()):
            return np.zeros(len(self.means))
        rough = height(form, person.places)
        upper = np.maximum(rough, person.log_likelihood)
        both = np.exp((np.array([person.log_likelihood, rough]) - upper).clip(_NEGLIGIBLE))
        sums, scales = np.empty((2, len(self.means))), np.empty(len(self.means))
        for tile, weights, scale in self._weights(person, upper):
            sums[:, tile], scales[tile] = both.astype(np.float32) @ weights, scale
        true, seen = sums
        missed = (np.exp((log_marginals - scales).clip(max=100)) - seen).clip(0)
        return np.log((true + missed) / (seen + missed))

    def pooled(self, person: Person, chances: Floats) -> Floats:
        """The weights of the person's draws, in populations that have these chances."""
        total = np.zeros(len(person.log_volume))
        for tile, weights, _ in self._weights(person, person.log_likelihood):
            total += weights @ (chances[tile] / weights.sum(axis=0)).astype(np.float32)
        return total / total.sum()

    def _weights(
        self, person: Person, log_likelihood: Floats
    ) -> Iterator[tuple[slice, NDArray[np.float32], Floats]]:
        """The person's draws by a tile of populations, and the log of each column's scale."""
        centre, coefficients, constants = self._densities(person.own)
        features = terms(person.places - centre[:, None])
        features[0] = person.log_volume + log_likelihood
        single = features.T.astype(np.float32)
        for tile in tiles(len(constants), len(single), 2 * CACHE):
            logs = single @ coefficients[:, tile]
            logs -= (top := logs.max(axis=0))
            np.exp(np.maximum(logs, _NEGLIGIBLE, out=logs), out=logs)
            yield tile, logs, top + constants[tile]

    def _densities(self, own: Flags) -> tuple[Floats, NDArray[np.float32], Floats]:
        """The log densities in these coordinates: a centre, forms around it, and constants.

        The first entry of each form is 1, so that it can carry a draw's own weight.
        """
        if own.tobytes() not in self._known:
            means, covariances = self.means[:, own], self.covariances[:, own][..., own]
            (draws, k), centre = means.shape, np.median(means, axis=0)
            forms = np.ones((draws, k + 1, k + 1))
            forms[:, 1:, 1:] = np.linalg.inv(covariances)
            forms[:, 0, 1:] = -np.matvec(forms[:, 1:, 1:], means - centre)
            constants = np.vecdot(forms[:, 0, 1:], means - centre)
            constants -= np.linalg.slogdet(covariances).logabsdet
            coefficients = np.ascontiguousarray(forms[:, *pairs(k)].T, np.float32)
            self._known[own.tobytes()] = centre, coefficients, constants / 2
        return self._known[own.tobytes()]
