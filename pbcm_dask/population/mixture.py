"""The models' shares from each person's own likelihood ratios, where no population is learned."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..vocabulary.arrays import Floats
from ..vocabulary.errors import InputError
from ..vocabulary.streams import seed_for, stream

LEVEL = 0.95
_PARTICLES = 20_000


class Shares(NamedTuple):
    """The posterior of the models' shares in the population, with one value for each model."""

    mean: Floats
    low: Floats
    high: Floats
    """With `low`, the central 95% interval."""
    most_common: Floats
    """The probability that the model has the largest share."""


def shares(log_likelihood_ratios: ArrayLike, seed: int) -> Shares:
    """Infer the shares from an array of participants by models, under a uniform Dirichlet prior.

    Only differences within a row count, and they must not include a prior over the models.
    Minus infinity rules a model out for that participant.
    """
    likelihoods = _scaled(np.asarray(log_likelihood_ratios, float))
    rng = stream(seed_for(seed, "shares"))

    # Sorting first makes the draws independent of the order of models and participants.
    order = np.lexsort(np.sort(likelihoods, axis=0))
    ordered = likelihoods[:, order]
    ordered = rng.permutation(ordered[np.lexsort(ordered.T)])

    concentrations = _concentrations(ordered, rng)
    draws = rng.standard_gamma(concentrations)
    draws /= draws.sum(axis=0)
    mean = concentrations.mean(axis=1) / sum(likelihoods.shape)
    low, high = np.quantile(draws, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=1)
    most_common = np.bincount(draws.argmax(axis=0), minlength=len(order)) / _PARTICLES
    return Shares(*(each[np.argsort(order)] for each in (mean, low, high, most_common)))


def _scaled(logs: Floats) -> Floats:
    if logs.ndim != 2 or not logs.size:
        raise InputError(
            f"log_likelihood_ratios must be participants by models, not of shape {logs.shape}."
        )
    best = logs.max(axis=1, keepdims=True)
    if (unusable := np.flatnonzero(~np.isfinite(best))).size:
        raise InputError(
            f"Row {unusable[0]} of log_likelihood_ratios is {logs[unusable[0]]}, but its largest "
            "value must be finite. Leave that participant out."
        )
    return np.exp(logs - best)


def _concentrations(likelihoods: Floats, rng: np.random.Generator) -> Floats:
    """Posterior draws of one plus each model's number of followers, as models by particles.

    Given those numbers the shares are Dirichlet. With the shares integrated out, participants
    join one by one as in Polya's urn, and the particles are resampled by how well they predicted
    each. Gibbs sampling would need hundreds of sweeps for one draw where evidence is weak.
    """
    counts = np.ones((likelihoods.shape[1], _PARTICLES))
    particles = np.arange(_PARTICLES)
    for likelihood in likelihoods:
        # Systematic resampling loses few particles where their weights are nearly equal.
        weights = np.cumsum(likelihood @ counts)
        edges = (weights / weights[-1] * _PARTICLES + rng.random()).astype(np.intp)
        counts = counts.take(particles.repeat(np.diff(edges, prepend=0))[:_PARTICLES], axis=1)
        chances = np.tril(likelihood) @ counts
        model = (chances[:-1] <= chances[-1] * rng.random(_PARTICLES)).sum(axis=0)
        counts += model == np.arange(len(counts))[:, None]
    return counts
