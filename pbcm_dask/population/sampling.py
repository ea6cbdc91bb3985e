"""Run the chain, weigh its draws, and refine the quadratics until the weights are even."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from numba.typed import List

from ..vocabulary.arrays import Floats, Integers
from .approximation import Approximation
from .chain import walk
from .person import effective, normalised

_WARM_UP, _THINNING, _ROUNDS = 60, 2, 4
_ENOUGH = (1 / 3, 1 / 8, 1 / 12, 0)
"""The effective share of the draws that ends each round. Later refits gain less."""


class Sample(NamedTuple):
    """Draws come first in each array."""

    shares: Floats
    means: list[Floats]
    ranks: list[Floats]
    logs: Floats
    """Log marginal likelihoods, by people and models."""

    def mixed(self) -> Floats:
        """Each person's log likelihood, whichever model they follow."""
        joint = self.logs + np.log(self.shares)[:, None]
        return reduce(np.logaddexp, joint.transpose(2, 0, 1))

    def log_chances(self) -> Floats:
        """That each person follows each model."""
        return self.logs + np.log(self.shares)[:, None] - self.mixed()[..., None]


def _sample(
    models: Sequence[Approximation],
    starts: Sequence[Integers],
    draws: int,
    rng: np.random.Generator,
) -> Sample:
    """One chain from each start, end to end."""
    terms, kept = List(model.terms() for model in models), slice(_WARM_UP, None, _THINNING)
    sweeps = _WARM_UP + _THINNING * -(-draws // len(starts))
    chains = [walk(terms, start.copy(), sweeps, rng) for start in starts]
    shares, means, ranks, logs = zip(*chains, strict=True)

    def joined(parts: Sequence[Floats]) -> Floats:
        return np.concatenate([part[kept] for part in parts])

    return Sample(
        joined(shares),
        [joined(each) for each in zip(*means, strict=True)],
        [joined(each) for each in zip(*ranks, strict=True)],
        joined(logs),
    )


def refine_alone(model: Approximation, rng: np.random.Generator) -> None:
    """Make the stand-in good for the case that everyone follows this model.

    The chain would never visit a state that the stand-in underrates, and no weight could mend that.
    """
    if not len(model.directions):
        return
    everyone = [np.zeros(len(model.people), np.int64)]
    for _ in range(_ROUNDS):
        _, (means,), (ranks,), _ = _sample([model], everyone, 64, rng)
        model.guide_by(ranks)
        lacking = model.corrections(means, ranks).sum(axis=1)
        population = model.populations(means, ranks).predictive()
        if lacking.std() < 0.5 and not model.wants_draws(population):
            break
        model.refit(population, rng)
    model.tilt(means, ranks, np.ones((len(means), len(model.people))))


def weighted_sample(
    models: Sequence[Approximation],
    starts: Sequence[Integers],
    draws: int,
    rng: np.random.Generator,
) -> tuple[Sample, Floats]:
    """Draws with corrected likelihoods, and their weights. Uneven weights call for a refit."""
    tries = []
    for enough in _ENOUGH:
        rough = _sample(models, starts, draws, rng)
        lacking = map(Approximation.corrections, models, rough.means, rough.ranks, strict=True)
        sample = rough._replace(logs=rough.logs + np.stack(list(lacking), axis=2))
        gains = sample.mixed() - rough.mixed()
        tries.append((sample, weights := normalised(gains.sum(axis=1))))
        if effective(weights) > enough * draws:
            break
        chances, some = np.exp(rough.log_chances()), slice(None, None, max(1, draws // 250))
        for m, model in enumerate(models):
            # With few followers, the fit for everyone is the one worth keeping.
            if (followers := chances[..., m].sum(axis=1)).mean() > 0.1 * len(model.people):
                means, ranks = rough.means[m], rough.ranks[m]
                model.refit(model.populations(means, ranks).predictive(followers), rng)
                model.tilt(means[some], ranks[some], chances[some, :, m])
    return max(tries, key=lambda each: effective(each[1]))
