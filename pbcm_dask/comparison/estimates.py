"""Labelling models and their estimates."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from ..crossfitting.crossfit import provenance
from ..vocabulary.arrays import Floats
from ..vocabulary.design import Design
from ..vocabulary.model import Model, parameters_of
from ..vocabulary.predictors import matches_by_order


def by_parameter(models: Sequence[Model], values: Sequence[Floats]) -> Floats:
    """Each model's (parameter, column) array, as one of (model, column, anyone's parameter)."""
    names = parameters_of(models)
    padded = np.full((len(models), values[0].shape[1], len(names)), np.nan)
    for row, model, own in zip(padded, models, values, strict=True):
        row[:, [names.index(name) for name in model.parameters]] = own.T
    return padded


def describe_models(models: Sequence[Model], design: Design, **variables: Any) -> xr.Dataset:
    """The ranges and labels that every result about fits has, with these further variables."""
    low, high = by_parameter(models, [m.space.limits.T for m in models]).transpose(1, 0, 2)
    return xr.Dataset(
        {"low": (("model", "parameter"), low), "high": (("model", "parameter"), high)} | variables,
        {
            "model": [model.name for model in models],
            "parameter": np.array(parameters_of(models), str),
        },
        {
            "models": json.dumps({model.name: model.settings for model in models}),
            "matched_by_order": "; ".join(matches_by_order(models, design)),
        }
        | provenance(),
    )


def labelled(result: xr.Dataset, labels: list[Any] | None, by: Any) -> xr.Dataset:
    """Participants go by their column's name, unless the result already uses it."""
    if labels is None:
        result = result.isel(participant=0, drop=True)
    else:
        free = isinstance(by, str) and by not in {*result.variables, *result.dims}
        name = by if free else "participant"
        result = result.assign_coords(participant=labels).rename(participant=name)
        result = result.assign_attrs(by=name)
    # netCDF cannot read back a dimension of length 0.
    return result.drop_dims([dim for dim, size in result.sizes.items() if not size])
