"""Which participants share a cross-fit."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..binding.kinds import bind, layout_of
from ..fitting.search import Search
from ..numerics.tiles import quietly_on_one_core
from ..reading.observations import Observation
from ..vocabulary.data import Data
from ..vocabulary.errors import InputError
from ..vocabulary.gaussian import Gaussian
from ..vocabulary.model import Model, in_study
from ..vocabulary.situation import Situation
from .single_trials import Participant, as_fitted


class Sample(NamedTuple):
    """Participants whose designs make one situation."""

    situation: Situation
    members: list[Participant]
    numbers: list[int]
    """Their places among everyone."""
    data: Data


def samples_of(
    models: Sequence[Model], everyone: list[Observation], informed: bool = False, **settings: Any
) -> list[Sample]:
    """One for everyone if probabilities come from likelihoods.

    `settings` are those of a `Situation`. A rule that is learned from simulations holds only for
    the design that it was trained on.
    """
    first, models = everyone[0], in_study(models, [each.design for each in everyone])
    points, columns = layout_of(models, Situation(first.design, first.noise, **settings))
    if points != len(first.y):
        raise InputError(f"The models return {points} values, but y has {len(first.y)}.")
    if len(columns) != 1 + len(first.more):
        raise InputError(f"The models describe {', '.join(columns)}. Give y a column for each.")
    if isinstance(first.noise, Gaussian) and first.noise.sd is None:
        shared = Gaussian(_sd_range(models, everyone))
        everyone = [replace(each, noise=shared) for each in everyone]
    with quietly_on_one_core():
        people = as_fitted(models, everyone, settings.get("loss"))
    situations = [
        Situation(own.design, own.noise, informed_by=own.y if informed else None, **settings)
        for own in (each.fitted for each in people)
    ]
    keys = [str(situation.record) for situation in situations]
    shares = not informed and all(model.has_likelihood for model in models)
    groups: dict[str, list[int]] = {}
    for number, key in enumerate(keys):
        groups.setdefault("" if shares else key, []).append(number)

    def as_data(own: Observation, design: int) -> Data:
        recorded = np.array([own.y, *own.more], float)[..., None]
        return Data(dict(zip(columns, recorded, strict=True)), np.array([design]))

    def sample(numbers: list[int]) -> Sample:
        # Sorted, so that the order of the participants changes no number.
        designs = dict(sorted({keys[i]: situations[i] for i in numbers}.items()))
        places, (own, *others) = {key: i for i, key in enumerate(designs)}, designs.values()
        data = [as_data(people[i].fitted, places[keys[i]]) for i in numbers]
        members = [people[i] for i in numbers]
        return Sample(replace(own, others=tuple(others)), members, numbers, Data.joined(data))

    return [sample(numbers) for numbers in groups.values()]


def _sd_range(models: Sequence[Model], everyone: list[Observation]) -> tuple[float, float]:
    """From 1% of the data's spread to all of it, and lower if the best fits come closer."""
    spread = float(np.concatenate([each.y for each in everyone]).std())
    if not spread:
        raise InputError("y is the same everywhere, so it cannot show an unknown sd. Give one.")
    sample = everyone[:: 1 + len(everyone) // 8]
    errors = [min(_least_squares(model, each) for model in models) for each in sample]
    low = np.clip(
        np.sqrt(np.nan_to_num(np.median(errors), nan=np.inf)) / 3, spread / 1e6, spread / 100
    )
    return float(f"{low:.2g}"), float(f"{spread:.2g}")


def _least_squares(model: Model, own: Observation) -> float:
    with quietly_on_one_core():
        bound, data = (
            bind(model, Situation(own.design, own.noise, Search(), "mse")),
            Data.of(own.y[:, None]),
        )
        return float(np.nan_to_num(bound.report(Search()(bound, data).total, data)[0], nan=np.inf))
