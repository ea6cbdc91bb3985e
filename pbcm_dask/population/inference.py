"""The posterior of a group in which each person follows one of several models.

Shares have a uniform Dirichlet prior. A model's population is normal on the probit scale of its
prior's unit cube. The population's mean has the stated prior, so a group pays for a wide range
once, and not once for each person. The prior of its sd is scaled by how well one person is
measured, and not by the range. Levels of a parameter also share a part of their variance.

A chain samples this with a quadratic for each log-likelihood. Each of its draws is then weighed
by the people's own draws, which removes the quadratics' error.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from ..numerics.tiles import quietly_on_one_core
from ..vocabulary.arrays import Floats, Integers
from ..vocabulary.digests import digest
from ..vocabulary.errors import InputError, whole
from ..vocabulary.streams import seed_for, stream
from .approximation import Approximation
from .inputs import Candidate
from .person import effective, log_sum
from .results import Group, Population
from .sampling import Sample, refine_alone, weighted_sample

FOLLOWERS = 4
"""How many it takes to describe a population, unless that is more than half of the group."""
_LIKELY = 0.3


def infer(
    candidates: Mapping[str, Candidate], seed: int, draws: int = 1000, describe: bool = True
) -> Group:
    """Learn the models' shares and populations. With one model, everyone follows it.

    The order of models and of people changes nothing but the order of the results. Without
    `describe`, only the shares are wanted.
    """
    whole("draws", draws, 100, 10**6)
    names = sorted(candidates)
    with quietly_on_one_core():
        evidence = _log_evidence(candidates, names)
        order = _order([candidates[name] for name in names])
        rng = stream(seed_for(seed, "population"))
        models = [Approximation(candidates[name], order, evidence.max(axis=1)) for name in names]
        for model in models:
            refine_alone(model, rng)
        starts = [np.full(len(order), m) for m in range(len(models))]
        starts += [evidence[order].argmax(axis=1)] * (len(models) > 1)
        starts = [_allowed(start, evidence[order]) for start in starts]
        sample, weights = weighted_sample(models, starts, draws, rng)

        doubts = _doubts(dict(zip(names, models, strict=True)), sample, weights, len(starts))
        given, back = [names.index(name) for name in candidates], np.argsort(order)
        shares = sample.shares[_resampled(weights, draws, rng)][:, given]
        pooled = np.tensordot(weights, np.exp(sample.log_chances()), 1)[back][:, given]
        found = {
            name: _population(models, m, sample, weights, back, draws, rng)
            for m, name in enumerate(names if describe else ())
        }
    populations = {name: found[name] for name in candidates if name in found}
    return Group(shares, pooled, populations, effective(weights), doubts)


def _population(
    models: Sequence[Approximation],
    m: int,
    sample: Sample,
    weights: Floats,
    back: Integers,
    draws: int,
    rng: np.random.Generator,
) -> Population:
    """Given that the model has followers. Without any, its population would be the prior's."""
    model, of_everyone = models[m], len(models) == 1
    followed = np.exp(sample.log_chances()[..., m]).sum(axis=1) >= min(FOLLOWERS, len(back) / 2)
    if weights @ followed < _LIKELY:
        of_everyone, m = True, 0
        everyone = [np.zeros(len(back), np.int64)]
        sample, weights = weighted_sample([model], everyone, draws // 2, rng)
        followed = np.ones(len(weights), bool)
    own, every = _resampled(weights * followed, draws, rng), _resampled(weights, draws, rng)
    means, ranks = sample.means[m], sample.ranks[m]
    return Population(
        model.populations(means[own], ranks[own]),
        of_everyone,
        model.populations(means[every], model.blurred(ranks[every])),
        model.candidate.values,
        [model.people[i] for i in back],
        sample.log_chances()[every][:, back, m],
    )


def _resampled(weights: Floats, draws: int, rng: np.random.Generator) -> Integers:
    """Systematic resampling gives draws of equal weight, and loses little."""
    edges = weights.cumsum()
    kept = np.searchsorted(edges, edges[-1] * (np.arange(draws) + rng.random()) / draws)
    return rng.permutation(kept)


def _log_evidence(candidates: Mapping[str, Candidate], names: Sequence[str]) -> Floats:
    """People by models."""
    if not names or not (people := len(candidates[names[0]].people)):
        raise InputError("A group needs at least one model and one person.")
    for name in names:
        candidates[name].check(name, people)
    evidence = np.array(
        [
            [log_sum(w[np.isfinite(w) & np.isfinite(logs)]) for _, logs, w in candidates[n].people]
            for n in names
        ]
    ).T
    if (lost := np.flatnonzero(np.isinf(evidence).all(axis=1))).size:
        raise InputError(f"No model can produce the data of person {lost[0]}. Leave them out.")
    return evidence


def _order(candidates: Sequence[Candidate]) -> Integers:
    """An order of the people that follows from their data alone."""
    keys = [
        digest(
            [each.people[i].log_weight for each in candidates],
            [each.people[i].unit[:, :8] for each in candidates],
            [each.applies[i] for each in candidates if each.applies is not None],
        )
        for i in range(len(candidates[0].people))
    ]
    return np.argsort(keys, kind="stable")


def _allowed(follows: Integers, evidence: Floats) -> Integers:
    possible = np.isfinite(evidence[np.arange(len(follows)), follows])
    return np.where(possible, follows, evidence.argmax(axis=1))


def _doubts(
    models: Mapping[str, Approximation], sample: Sample, weights: Floats, chains: int
) -> tuple[str, ...]:
    doubts = []
    chances = np.exp(sample.log_chances()) * weights[:, None, None]
    for m, (name, model) in enumerate(models.items()):
        of_people, of_draws = chances[..., m].sum(axis=0), chances[..., m].sum(axis=1)
        population = model.populations(sample.means[m], sample.ranks[m]).predictive(of_draws)
        if of_people.mean() > 0.1 and model.coverage(population, of_people) < 5:
            doubts.append(f"The population of {name} is too narrow for the people's draws.")
    if effective(weights) < len(weights) / 20:
        doubts.append("The people's likelihoods are too irregular to pin the populations down.")
    if np.ptp(sample.shares.reshape(chains, -1, len(models)).mean(axis=1), axis=0).max() > 0.25:
        doubts.append("Chains from different starts disagree about the shares.")
    return tuple(doubts)
