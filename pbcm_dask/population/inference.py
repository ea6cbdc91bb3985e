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
from .results import SCENARIOS, Group, Population, Scenarios
from .sampling import Sample, if_everyone, refine_alone, weighted_sample

FOLLOWED = 0.2
"""The share of the people below which a model's own population says little."""


def infer(candidates: Mapping[str, Candidate], seed: int, draws: int = 1000) -> Group:
    """Learn the models' shares and populations. With one model, everyone follows it.

    The order of models and of people changes nothing but the order of the results.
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

        log_chances = sample.log_chances()
        # Systematic resampling gives draws of equal weight, and loses little.
        kept = np.searchsorted(weights.cumsum(), (np.arange(draws) + rng.random()) / draws)
        kept = rng.permutation(kept.clip(max=len(weights) - 1))
        given, back = [names.index(name) for name in candidates], np.argsort(order)
        pooled, populations = np.tensordot(weights, np.exp(log_chances), 1), {}
        for m, model in enumerate(models):
            means, ranks = sample.means[m][kept], sample.ranks[m][kept]
            own, followed = model.populations(means, ranks), pooled[:, m].mean() >= FOLLOWED
            populations[names[m]] = Population(
                own,
                Scenarios.of(own if followed else if_everyone(model, SCENARIOS, rng)),
                model.populations(means, model.blurred(ranks)),
                model.candidate.values,
                [model.people[i] for i in back],
                log_chances[kept][:, back, m],
            )
        doubts = _doubts(dict(zip(names, models, strict=True)), sample, weights, len(starts))
    pooled, populations = pooled[back][:, given], {name: populations[name] for name in candidates}
    return Group(sample.shares[kept][:, given], pooled, populations, effective(weights), doubts)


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
