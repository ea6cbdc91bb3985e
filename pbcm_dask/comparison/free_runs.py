"""Participants beside sessions simulated at their estimates, in which a model runs freely."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ..binding.kinds import bind
from ..numerics.tiles import quietly_on_one_core
from ..reading.observations import Observation
from ..vocabulary.arrays import Floats, Integers
from ..vocabulary.design import BLOCK
from ..vocabulary.errors import InputError
from ..vocabulary.model import Model
from ..vocabulary.situation import Situation
from ..vocabulary.streams import seed_for, stream

_STRETCHES = 10


def estimates_of(result: Any, model: Model, everyone: Sequence[Observation]) -> Floats:
    """By (parameter, participant), from what `fit` or `compare` made of these data."""
    try:
        own = result.sel(model=model.name)
        if (by := result.attrs.get("by")) or everyone[0].label is not None:
            own = own.sel({by: [each.label for each in everyone]})
        if np.isnan(own.loss).any():
            raise InputError(f"Some fit of {model.name!r} failed. Leave its data out with where=.")
        if not model.parameters:
            return np.empty((0, len(everyone)))
        own = own.estimate.sel(parameter=list(model.parameters)).transpose("parameter", ...)
    except KeyError, AttributeError:
        raise InputError(
            f"The result has no estimates of {model.name!r} for these participants. Give the "
            "result of fit or compare, with the models, data and by= that made it."
        ) from None
    return model.space.filled(own.values.reshape(len(model.space), len(everyone)))


def free_runs(
    model: Model, values: Floats, everyone: Sequence[Observation], task: Any, count: int, seed: int
) -> Iterator[dict[str, Floats]]:
    """Each participant's simulated columns, by (point, simulation)."""
    each = [Situation(own.design, own.noise, task=task) for own in everyone]
    if any(getattr(own.noise, "free_parameters", 0) for own in everyone):
        raise InputError("Simulating needs a known sd, as in Gaussian(0.1).")
    shared = bind(model, replace(each[0], others=tuple(each[1:]))) if model.has_likelihood else None
    for number, own in enumerate(everyone):
        bound, design = (shared, number) if shared else (bind(model, each[number]), 0)
        rng = stream(seed_for(seed, "free runs", model.name, own.y))
        with quietly_on_one_core():
            data = bound.simulate(values[:, [number] * count], np.full(count, design), rng)
        yield dict(data.head(len(own.y)).columns)


def trials_in_block(own: Observation) -> Integers:
    """Counted from 1."""
    block = own.design.at_points().get(BLOCK, np.zeros(len(own.y)))
    return np.arange(len(block)) - np.searchsorted(block, block) + 1


def as_table(everyone: Sequence[Observation]) -> pd.DataFrame:
    """The participants and their designs, to which responses can be added."""

    def one(own: Observation) -> pd.DataFrame:
        whole = own.design.points == len(own.y)  # a simulator may return more
        design = {k: v for k, v in own.design.at_points().items() if whole and v.ndim == 1}
        return pd.DataFrame({"participant": own.label, "trial": trials_in_block(own)} | design)

    return pd.concat(map(one, everyone), ignore_index=True).rename(columns={BLOCK: "block_number"})


def learning_curves(
    result: xr.Dataset,
    models: Sequence[Model],
    everyone: Sequence[Observation],
    task: Any,
    count: int = 200,
) -> xr.Dataset:
    """The task's last outcome in stretches of a block, with each agent's mean and sd of it.

    The first response stands in, where the data have no outcome.
    """
    recorded = [dict(zip(task.written, (own.y, *own.more), strict=True)) for own in everyone]
    varying = (name for name in reversed(task.outcomes) if any(own[name].any() for own in recorded))
    name, trials = next(varying, next(iter(task.responses))), [*map(trials_in_block, everyone)]
    longest = max(map(max, trials))
    size = -(-longest // _STRETCHES)
    starts = np.arange(0, longest, size)

    def means(trial: Integers, column: Floats) -> Floats:
        within = (trial - 1) // size == np.arange(len(starts))[:, None]
        with np.errstate(invalid="ignore"):
            return np.asarray(within / within.sum(axis=1, keepdims=True) @ column)

    def simulated(model: Model) -> list[Floats]:
        values = estimates_of(result, model, everyone)
        runs = free_runs(model, values, everyone, task, count, result.attrs["seed"])
        return [means(trial, run[name]) for trial, run in zip(trials, runs, strict=True)]

    curves = np.array([*map(simulated, models)]).transpose(1, 0, 2, 3)
    observed = [means(trial, own[name]) for trial, own in zip(trials, recorded, strict=True)]
    by = result.attrs.get("by", "participant")
    found = xr.Dataset(
        {
            "learning": ((by, "stretch"), observed, {"long_name": name}),
            "learning_mean": ((by, "model", "stretch"), curves.mean(axis=-1)),
            "learning_sd": ((by, "model", "stretch"), curves.std(axis=-1, ddof=1)),
        },
        {
            "stretch": (starts + 1 + np.minimum(starts + size, longest)) / 2,
            "model": [m.name for m in models],
        },
    )
    return found if "by" in result.attrs else found.isel({by: 0})


def with_task(
    result: xr.Dataset, models: Sequence[Model], everyone: Sequence[Observation], task: Any
) -> xr.Dataset:
    """A comparison of agents, with what its report needs."""
    settings = ", ".join(f"{name} = {value}" for name, value in task.settings.items())
    words = f"the agents' own probabilities in the task {task.name}" + f" ({settings})" * bool(
        settings
    )
    result = result.assign_attrs(noise_in_words=words, response=next(iter(task.responses)))
    if result.loss.isnull().any():
        return result
    return result.assign(learning_curves(result, models, everyone, task))
