"""Labelling models and their estimates."""

import json
from collections.abc import Sequence

import numpy as np
import xarray as xr

from ..binding.bound import Problem
from ..criteria.diagnosis import diagnose
from ..crossfitting.crossfit import provenance
from ..numerics.tiles import quietly_on_one_core
from ..vocabulary.arrays import Floats
from ..vocabulary.model import Model, parameters_of


def by_parameter(models: Sequence[Model], values: Sequence[Floats]) -> Floats:
    """Each model's (parameter, column) array, as one of (model, column, anyone's parameter)."""
    names = parameters_of(models)
    padded = np.full((len(models), values[0].shape[1], len(names)), np.nan)
    for row, model, own in zip(padded, models, values, strict=True):
        row[:, [names.index(name) for name in model.parameters]] = own.T
    return padded


def describe_models(problems: Sequence[Problem]) -> xr.Dataset:
    """What a summary says about the models, whatever the data."""
    models = [problem.model for problem in problems]
    limits = [np.reshape([(p.low, p.high) for p in m.priors.values()], (-1, 2)) for m in models]
    low, high = by_parameter(models, limits).transpose(1, 0, 2)
    with quietly_on_one_core():
        found = [diagnose(problem, with_mdl=False) for problem in problems]
    variables = {
        name: ("model", [getattr(each, name) for each in found])
        for name in ("path", "clipped", "undefined", "coarseness")
    }
    return xr.Dataset(
        {"low": (("model", "parameter"), low), "high": (("model", "parameter"), high), **variables},
        {
            "model": [model.name for model in models],
            "parameter": np.array(parameters_of(models), str),
        },
        {"models": json.dumps({model.name: model.settings for model in models})} | provenance(),
    )
