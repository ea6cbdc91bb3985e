"""Data simulated at each participant's estimates, from which plots draw whole distributions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from ..binding.kinds import bind, kind_of
from ..numerics.tiles import quietly_on_one_core
from ..vocabulary.model import Model
from ..vocabulary.streams import seed_for
from .labelling import in_words
from .samples import Sample

_IN_ALL, _FEWEST, _MOST = 200_000, 2_000, 40_000
"""Trials from a model: for the whole group, and the limits for one participant."""


def with_replications(
    result: xr.Dataset, models: Sequence[Model], samples: Sequence[Sample], y: Any
) -> xr.Dataset:
    """Add `recorded`, `replicated` and `cell`, if the models say what their responses are."""
    if not kind_of(models[0], samples[0].situation).costly:
        return result
    with quietly_on_one_core():
        first = [bind(model, samples[0].situation) for model in models]
    if not first[0].responses:
        return result
    people, points = result.sizes["participant"], result.sizes["point"]
    count, width = (
        -(-min(max(_IN_ALL // people, _FEWEST), _MOST) // points),
        len(first[0].responses),
    )
    recorded, cells = (
        np.full((people, width, points), np.nan),
        np.full((people, points), "", object),
    )
    replicated = np.full((people, len(models), width, count, points), np.nan, np.float32)
    for sample in samples:
        bounds = first if sample is samples[0] else [bind(m, sample.situation) for m in models]
        for who, member, design in zip(
            sample.numbers, sample.members, sample.data.design, strict=True
        ):
            given, length = member.given, len(member.given.y)
            recorded[who, :, :length] = given.y, *given.more
            cells[who, :length] = in_words(given.design.with_few_levels())
            for place, bound in enumerate(bounds):
                own = result.estimate[who].sel(
                    model=bound.model.name, parameter=[*bound.model.parameters]
                )
                if np.isfinite(result.loss[who].sel(model=bound.model.name)):
                    values = bound.space.filled(own.values[:, None])[:, 0]
                    seed = seed_for(result.attrs["seed"], "replicated", given.y)
                    with quietly_on_one_core():
                        replicated[who, place, ..., :length] = bound.draws(
                            values, design, count, seed
                        )
    known = [
        max((each.measure for each in own), key=lambda measure: measure not in ("count", "number"))
        for own in zip(*(bound.responses for bound in first), strict=True)
    ]
    named = [y] if isinstance(y, str) else list(y) if isinstance(y, list | tuple) else []
    if len(named) != width or not all(isinstance(name, str) for name in named):
        named = list(samples[0].data.columns)
    return result.assign(
        recorded=(("participant", "record", "point"), recorded),
        replicated=(("participant", "model", "record", "replication", "point"), replicated),
        cell=(("participant", "point"), cells.astype(str)),
        measure=("record", known),
    ).assign_coords(record=named)
