"""Bound models and their posteriors, as the hierarchical model takes them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import softmax

from ..binding.bound import BoundModel
from ..criteria.posterior import floored, log_likelihood
from ..population.inference import infer
from ..population.inputs import Candidate, Draws
from ..population.results import Group
from ..vocabulary.arrays import Flags, Floats, Integers
from ..vocabulary.data import Data
from .intervals import Sampled

_PRIOR_PEOPLE = 2
"""How many people the prior weights of the noises are worth."""
_RARE = 0.02
_RUN = 32
"""So many draws in a row are evenly spread by themselves."""


def explicable(sampled: Mapping[str, Sampled]) -> Flags:
    """The people whose data some model could produce."""
    each = ([np.isfinite(p.log_weight).any() for p in own.posteriors] for own in sampled.values())
    return np.any(list(each), axis=0)


def among(sampled: Mapping[str, Sampled], kept: Flags) -> dict[str, Sampled]:
    who = np.flatnonzero(kept)
    return {
        name: Sampled(bound, data.take(who), [posteriors[i] for i in who.tolist()])
        for name, (bound, data, posteriors) in sampled.items()
    }


def candidate(sampled: Sampled) -> Candidate:
    bound, data, posteriors = sampled
    people, space = [Draws(*each) for each in posteriors], bound.space
    # Under an order, a coordinate is no single level's: it moves all those after it.
    ordered = np.isin(range(len(space)), [row for order in space.orders for row in order.rows])
    levels = [[row for row in each.rows if not ordered[row]] for each in space.levels.values()]
    applies = bound.present[:, data.design].T | ordered
    return Candidate(people, space.at, levels, applies, partial(log_likelihood, bound, data))


def inferred(sampled: Mapping[str, Sampled], seed: int, draws: int, describe: bool = True) -> Group:
    return infer({name: candidate(each) for name, each in sampled.items()}, seed, draws, describe)


def most_common_if_noisier(sampled: Mapping[str, Sampled], seed: int, draws: int = 400) -> Floats:
    """NaN if no model has a noisier likelihood."""
    assumptions = {name: each.bound.noisier() for name, each in sampled.items()}
    if not any(assumptions.values()):
        return np.full(len(sampled), np.nan)
    models = {name: _noisier(each, assumptions[name]) for name, each in sampled.items()}
    return infer(models, seed, draws, describe=False).most_common


def _noisier(sampled: Sampled, assumptions: Mapping[str, Sequence[BoundModel]]) -> Candidate:
    """Each person has one of the noises, in the proportions that suit this model best.

    With fixed proportions, lapses that everyone shares would be doubted anew in each person.
    """
    stated = candidate(sampled)
    if not assumptions:
        return stated
    bounds = [sampled.bound, *(each for own in assumptions.values() for each in own)]
    prior = [1, *(1 / len(assumptions) / len(own) for own in assumptions.values() for _ in own)]
    people = [_thinned(each) for each in stated.people]
    counts = [len(own.log_weight) for own in people]
    unit, owner = np.hstack([own.unit for own in people]), np.repeat(range(len(people)), counts)
    every = [np.hstack([own.log_likelihood for own in people])]
    every += [log_likelihood(bound, sampled.data, unit, owner) for bound in bounds[1:]]
    logs = map(floored, np.split(np.array(every), np.cumsum(counts)[:-1], axis=1))
    pairs = list(zip(people, logs, strict=True))
    evidence = [np.logaddexp.reduce(own.under(each).log_weight, axis=1) for own, each in pairs]
    shares = _proportions(np.array(evidence), np.divide(prior, 2))
    kept = np.flatnonzero(shares > _RARE)
    weights = np.log(shares[kept] / shares[kept].sum())[:, None]
    return replace(
        stated,
        people=[own.under(np.logaddexp.reduce(each[kept] + weights)) for own, each in pairs],
        log_likelihood=partial(_mixed, [bounds[i] for i in kept], weights, sampled.data),
    )


def _mixed(
    bounds: Sequence[BoundModel], weights: Floats, data: Data, unit: Floats, owner: Integers
) -> Floats:
    return np.logaddexp.reduce(weights + [log_likelihood(b, data, unit, owner) for b in bounds])


def _thinned(draws: Draws) -> Draws:
    count = len(draws.log_weight)
    step = 4 if count >= 2048 else 2 if count >= 1024 else 1
    kept = np.arange(count) // _RUN % step == 0
    weight = draws.log_weight[kept] + np.log(step)
    return Draws(draws.unit[:, kept], draws.log_likelihood[kept], weight)


def _proportions(log_evidence: Floats, prior: Floats) -> Floats:
    """By expectation maximisation, from an array of people by noises."""
    known, shares = log_evidence[np.isfinite(log_evidence).all(axis=1)], prior
    for _ in range(50):
        counts = softmax(known + np.log(shares), axis=1).sum(axis=0) + _PRIOR_PEOPLE * prior
        shares = counts / counts.sum()
    return shares
