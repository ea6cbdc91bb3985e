"""Pooling the single trials that no model tells apart, which changes no likelihood."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..binding.kinds import kind_of
from ..criteria.patterns import Trials
from ..reading.observations import Observation
from ..vocabulary.arrays import Floats, Integers
from ..vocabulary.binomial import Binomial
from ..vocabulary.design import Design
from ..vocabulary.model import Model
from ..vocabulary.situation import Situation


@dataclass(frozen=True, eq=False)
class PooledTrials(Binomial):
    """The likelihood of the trials in their order, which lacks the binomial coefficient."""

    def constant(self, y: Floats) -> Floats:
        return np.zeros_like(y)


class Participant(NamedTuple):
    given: Observation
    fitted: Observation
    """The same data as the models get them."""
    place: Integers
    """Where each given point lies among the fitted ones."""


def as_fitted(
    models: Sequence[Model], everyone: Sequence[Observation], loss: str | None
) -> list[Participant]:
    are_single = all(
        type(each.noise) is Binomial and np.max(each.noise.trials) == 1 for each in everyone
    )
    if are_single and loss != "mse" and all(model.has_likelihood for model in models):
        return [_pooled(models, each) for each in everyone]
    return [Participant(each, each, np.arange(len(each.y))) for each in everyone]


def pooled_trials(members: Sequence[Participant]) -> list[Trials]:
    """What a test for drift needs of each one's single trials. Empty if nobody's were pooled."""
    if all(each.fitted.design is each.given.design for each in members):
        return []
    return [Trials(each.place, each.given.y) for each in members]


def _pooled(models: Sequence[Model], given: Observation) -> Participant:
    """Conditions are sorted, so that people who met them in other orders share a design."""
    first, place = given.design.conditions()
    design = Design({k: v[first] for k, v in given.design.at_points().items()}, first >= 0)
    situation = Situation(given.design, given.noise)
    if all(kind_of(m, situation).treats_alike(m, given.design, design, place) for m in models):
        trials = np.bincount(place)
        y = np.bincount(place, given.y) / trials
        return Participant(
            given, replace(given, design=design, y=y, noise=PooledTrials(trials)), place
        )
    return Participant(given, replace(given, noise=PooledTrials(1)), np.arange(len(given.y)))
