"""Weighted draws from each data set's posterior, and the intervals that follow from them.

Places are logits of the prior's unit cube. The proposal is a mixture of t distributions: one as
wide as the prior, two at peaks, and then more wherever the weights are most uneven (Raftery and
Bao, 2010). Each draw is weighed against the whole mixture.
"""

from functools import lru_cache, reduce
from math import lgamma
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, gammaincinv, log_expit, logit, ndtri, softmax

from ..binding.bound import BoundModel
from ..numerics.sobol import sobol
from ..numerics.tiles import CACHE, joined, tiles
from ..vocabulary.arrays import Flags, Floats, Integers
from ..vocabulary.data import Data
from .laplace import climb

TAILS = (0.025, 0.975)
_FREEDOM = 4
_PRIOR_SCALE = 1.6
_PROPOSALS = (4, 8, 14, 24)
"""In each round. A data set leaves once its weights are even enough."""
_FARTHEST = 30.0
_IMPOSSIBLE = 1e3
"""Nats below the best draw. Such a draw is kept, since it shows where the likelihood is not."""


class Posterior(NamedTuple):
    """Of one data set. Draws of little weight are kept: another prior may favour them."""

    unit: Floats
    """Places in the prior's unit cube, as coordinates by draws."""
    log_likelihood: Floats
    log_weight: Floats
    """The weights sum to the marginal likelihood. All are 0 if no draw could produce the data."""


class _Proposal(NamedTuple):
    """A t distribution for each data set."""

    centre: Floats
    scale: Floats

    def density(self, places: Floats, draws: int) -> Floats:
        """The log of how many draws it puts in a unit of volume."""
        power = (_FREEDOM + (k := self.centre.shape[1])) / 2
        height = lgamma(power) - lgamma(_FREEDOM / 2) - k / 2 * np.log(_FREEDOM * np.pi)
        height += np.log(draws) - np.linalg.slogdet(self.scale).logabsdet[:, None]
        standard = np.linalg.inv(self.scale) @ (places - self.centre[..., None])
        return height - power * np.log1p((standard**2).sum(axis=1) / _FREEDOM)


class _Mixture(NamedTuple):
    """Data sets come first in each array, and draws last."""

    proposals: list[_Proposal]
    places: Floats
    log_likelihood: Floats
    density: Floats

    @classmethod
    def of(cls, proposals: list[_Proposal], parts: list[tuple[Floats, Floats]], draws: int) -> Self:
        places, logs = joined(parts)
        density = reduce(np.logaddexp, (each.density(places, draws) for each in proposals))
        return cls(proposals, places, logs, density)

    def take(self, kept: Flags) -> _Mixture:
        proposals = [_Proposal(centre[kept], scale[kept]) for centre, scale in self.proposals]
        return _Mixture(proposals, self.places[kept], self.log_likelihood[kept], self.density[kept])

    @property
    def log_weight(self) -> Floats:
        prior = (2 * log_expit(self.places) - self.places).sum(axis=1)
        return floored(self.log_likelihood) + prior - self.density


def log_likelihood(bound: BoundModel, data: Data, unit: Floats, owner: Integers) -> Floats:
    """With its constants, at each place for the data set that `owner` names."""
    values, some = bound.space.at(unit), np.ones(data.size)
    constant = bound.report(some, data) - bound.loss.profile_nll(some, data.points)
    logs = np.empty(len(owner))
    for tile in tiles(len(owner), data.rows):
        own = data.take(owner[tile])
        logs[tile] = -bound.loss.marginal_nll(bound.total(values[:, tile], own), own.points)
    return np.where(np.isfinite(logs), logs - constant[owner], -np.inf)


def floored(logs: Floats) -> Floats:
    return np.maximum(logs, logs.max(axis=-1, keepdims=True) - _IMPOSSIBLE)


def posteriors(
    bound: BoundModel, data: Data, estimates: Floats, seed: int, precision: float = 1
) -> list[Posterior]:
    """One for each data set, whatever the others are. `bound` must score by the likelihood."""
    if not (k := len(bound.space)):
        logs = log_likelihood(bound, data, np.empty((0, data.size)), np.arange(data.size))
        return [Posterior(np.empty((0, 1)), each, each) for each in logs[:, None]]
    draws = int(precision * (128 if k < 3 else 256 if k < 8 else 512))
    return [
        each
        for tile in tiles(data.size, k * draws, 2 * CACHE)
        for each in _sampled(bound, data.take(tile).contiguous(), estimates[:, tile], seed, draws)
    ]


def interval(bound: BoundModel, posterior: Posterior) -> Floats:
    """The central 95% interval, as rows of lower and upper ends."""
    values = bound.space.at(posterior.unit)
    if not (len(values) and np.isfinite(posterior.log_weight).any()):
        return np.full((2, len(values)), np.nan)
    weights, ends = softmax(posterior.log_weight), []
    for row in values:
        order = row.argsort()
        ends.append(np.interp(TAILS, weights[order].cumsum() - weights[order] / 2, row[order]))
    return np.transpose(ends)


def _sampled(
    bound: BoundModel, data: Data, estimates: Floats, seed: int, draws: int
) -> list[Posterior]:
    k, n = estimates.shape
    found: dict[int, Posterior] = {}
    # Each data set turns the same even deviates its own way, so that errors cancel in a group.
    streams = map(np.random.default_rng, bound.keys(seed, "posterior", data))
    turns = np.linalg.qr([rng.standard_normal((k, k)) for rng in streams]).Q

    def drawn(who: Integers, proposal: _Proposal, variant: int) -> tuple[Floats, Floats]:
        places = proposal.centre[..., None] + proposal.scale @ turns[who] @ _t(k, draws, variant)
        logs = log_likelihood(bound, data, np.hstack(list(_unit(places))), who.repeat(draws))
        return places, logs.reshape(-1, draws)

    def grown(old: _Mixture, proposal: _Proposal) -> _Mixture:
        new = _Mixture.of(
            [*old.proposals, proposal], [drawn(todo, proposal, len(old.proposals))], draws
        )
        density = np.logaddexp(old.density, proposal.density(old.places, draws))
        pairs = zip((old.places, old.log_likelihood, density), new[1:], strict=True)
        return _Mixture(new.proposals, *(np.concatenate(pair, axis=-1) for pair in pairs))

    todo = np.arange(n)
    wide = _Proposal(np.zeros((n, k)), np.tile(_PRIOR_SCALE * np.eye(k), (n, 1, 1)))
    mixture = _Mixture.of([wide], [drawn(todo, wide, 0)], draws)
    best = mixture.places[todo, :, mixture.log_likelihood.argmax(axis=1)]
    fitted = logit(bound.space.unit(bound.space.filled(estimates)).clip(0, 1)).T
    fitted = np.where(np.abs(fitted) < 14, fitted, 4 * np.sign(fitted))  # off any bound
    for start in np.nan_to_num(fitted), best:
        centre, root = climb(bound, data, todo, start, np.zeros((n, k)))
        root = np.where(np.isfinite(root).all(axis=(1, 2), keepdims=True), root, np.eye(k))
        mixture = grown(mixture, _Proposal(centre, np.linalg.inv(root).mT))

    for round_, size in enumerate(_PROPOSALS, 1):
        while len(mixture.proposals) < size:
            mixture = grown(mixture, _next_proposal(mixture))
        # Proposals sit on the draws so far, so keeping those would bias the weights.
        fresh = [drawn(todo, each, 32 * round_ + i) for i, each in enumerate(mixture.proposals)]
        mixture = _Mixture.of(mixture.proposals, fresh, draws)
        parts = _unit(mixture.places), floored(mixture.log_likelihood), mixture.log_weight
        found |= dict(zip(todo, map(Posterior, *parts, strict=True), strict=True))
        wanting = (softmax(parts[2], axis=1) ** 2).sum(axis=1) > 1 / draws
        if not wanting.any():
            break
        todo, mixture = todo[wanting], mixture.take(wanting)
    return [found[each] for each in range(n)]


def _next_proposal(mixture: _Mixture) -> _Proposal:
    """In turn, one with the posterior's moments and two around the heaviest draw."""
    places, (n, k, _) = mixture.places, mixture.places.shape
    logs = np.nan_to_num(mixture.log_weight, neginf=-1e300)
    whole = _moments(places, softmax(logs, axis=1), mixture.proposals[1].scale)
    if len(mixture.proposals) % 3 == 0:
        return whole
    heaviest = places[np.arange(n), :, logs.argmax(axis=1), None]
    distance = ((np.linalg.inv(whole.scale) @ (places - heaviest)) ** 2).sum(axis=1)
    return _moments(places, softmax(logs - distance / k, axis=1), 0.7 * whole.scale)


def _moments(places: Floats, weights: Floats, guess: Floats) -> _Proposal:
    """A mean and the root of a covariance, which leans on a guess where few draws count."""
    k, centre = places.shape[1], (places * weights[:, None]).sum(axis=2)
    apart = places - centre[..., None]
    trust = 1 / (1 + (k + 1) * (weights**2).sum(axis=1))[:, None, None]
    covariance = trust * (apart * weights[:, None]) @ apart.mT + (1 - trust) * guess @ guess.mT
    return _Proposal(centre, np.linalg.cholesky(covariance * (1 + 1e-10 * np.eye(k))))


def _unit(places: Floats) -> Floats:
    return expit(places.clip(-_FARTHEST, _FARTHEST))


@lru_cache(maxsize=512)
def _t(k: int, draws: int, variant: int) -> Floats:
    unit = sobol(k + 1, draws, 20 + variant)
    return ndtri(unit[:k]) / np.sqrt(2 * gammaincinv(_FREEDOM / 2, unit[k]) / _FREEDOM)
