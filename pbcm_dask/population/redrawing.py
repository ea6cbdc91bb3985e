"""More draws for people whose own are too sparse where the population lies."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from ..numerics.sobol import sobol
from ..vocabulary.arrays import Floats, Integers
from .person import EDGE, Normal, Person, effective, normalised


class _Proposal(NamedTuple):
    density: Normal
    places: Floats


def is_sparse(person: Person, population: Normal) -> bool:
    if not (person.possible and person.own.any()):
        return False
    return effective(normalised(person.log_weights(population))) < 30 + 10 * len(person.places)


def redrawn(
    people: Sequence[Person],
    forms: Sequence[Floats],
    population: Normal,
    log_likelihood: Callable[[Floats, Integers], Floats],
    rng: np.random.Generator,
) -> list[Person]:
    """The people, with new draws for those who need them. The likelihood is called once at most."""
    k = len(population.mean)
    count = 128 if k < 4 else 256 if k < 8 else 512
    proposals = {
        i: _proposal(person, forms[i], population, count, rng)
        for i, person in enumerate(people)
        if is_sparse(person, population)
    }
    more = list(people)
    if proposals:
        unit = np.full((k, len(proposals), count), 0.5)
        for row, (i, proposal) in enumerate(proposals.items()):
            unit[people[i].own, row] = ndtr(proposal.places).clip(EDGE, 1 - EDGE)
        found = log_likelihood(unit.reshape(k, -1), np.repeat(list(proposals), count))
        for (i, proposal), logs in zip(proposals.items(), found.reshape(-1, count), strict=True):
            more[i] = _joined(people[i], proposal, logs)
    return more


def _proposal(
    person: Person, form: Floats, population: Normal, count: int, rng: np.random.Generator
) -> _Proposal:
    """From the person's posterior in this population, by the quadratic and a little wider."""
    k = len(person.places)
    mean, covariance = population.marginal(person.own)
    precision = np.linalg.inv(covariance)
    spread = np.linalg.inv(precision + form[1:, 1:])
    density = Normal(spread @ (precision @ mean - form[0, 1:]), spread * (1 + 1 / np.sqrt(k)))
    # Each person has a shift of their own, so that errors cancel over the group.
    unit = (sobol(k, count) + rng.random((k, 1))) % 1
    standard = ndtri(unit.clip(EDGE, 1 - EDGE))
    root = np.linalg.cholesky(density.covariance)
    return _Proposal(density, density.mean[:, None] + root @ standard)


def _joined(person: Person, proposal: _Proposal, log_likelihood: Floats) -> Person:
    """Share each place between the old and the new draws by how dense each set is there.

    The density of the old ones is not known at new places, but a guess will do: any two shares
    that sum to 1 keep the weights valid.
    """
    old, new = len(person.log_volume), len(log_likelihood)
    places = np.hstack([person.places, proposal.places])
    weights = normalised(person.log_weights(Normal.standard(len(person.own))))
    dense_old = np.log(effective(weights)) + person.posterior.log_density(places)
    dense_new = np.log(new) + proposal.density.log_density(places)
    log_volume = np.append(person.log_volume + dense_old[:old], np.zeros(new))
    log_volume -= np.logaddexp(dense_old, dense_new)
    # An impossible place is kept, since it shows that the quadratic is too high there.
    floor = person.log_likelihood.max() - 1e3
    logs = np.append(person.log_likelihood, np.fmax(log_likelihood, floor))
    return Person(person.own, places, logs, log_volume)
