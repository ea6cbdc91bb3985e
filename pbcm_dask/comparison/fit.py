"""Fitting models to one data set, or to a stack of them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from ..binding.bound import BoundModel, Diagnosis
from ..crossfitting.crossfit import plan
from ..execution.tasks import gather
from ..numerics.tiles import joined, quietly_on_one_core, tiles
from ..vocabulary.arrays import Floats, Keys
from ..vocabulary.data import Data
from ..vocabulary.errors import InputError
from ..vocabulary.gaussian import Gaussian
from ..vocabulary.model import Model, as_models
from ..vocabulary.noise import Noise
from ..vocabulary.situation import Situation, describe
from ..vocabulary.streams import keys, seed_for
from .conclusions import concluded
from .estimates import by_parameter, describe_models

_NUMBERS_IN_A_TASK = 2**19


def fit(
    models: Model | Sequence[Model],
    x: Any,
    y: Any,
    noise: Noise | None = None,
    loss: str | None = None,
    fit: Any = None,
    seed: int | None = None,
) -> xr.Dataset:
    """Fit each model to `y`: one data set, or a 2-D stack with one to a row.

    Parameters
    ----------
    models : model or list of models
    x : array, tuple of arrays or mapping
        The predictors, with one row for each point.
    y : array
        NaN marks a missing point.
    noise : noise, optional
        Without one, the loss is the mean squared error.
    loss : {"nll", "mse"}, optional
    fit : Search or Metropolis, optional
    seed : int, optional

    Returns
    -------
    xarray.Dataset
        `loss` and `estimate` by model. A fit that fails has a NaN loss. A simulator's loss is
        measured on fresh runs at its estimate.

    Examples
    --------
    >>> t, recall = [1, 3, 6, 9, 12, 18], [0.94, 0.77, 0.40, 0.26, 0.24, 0.16]
    >>> pb.fit(pb.models.exponential, t, recall, pb.Binomial(100)).estimate.values.round(2)
    array([[1.07, 0.13]])
    """
    if noise is None and loss == "nll":
        raise InputError("loss='nll' needs a noise, such as noise=Binomial(100).")
    situation = Situation(x, noise or Gaussian(), fit, loss or (None if noise else "mse"))
    planned = plan(as_models(models), situation, 1, seed)
    (only,), study = planned.situations.values(), planned.study
    data = _as_data(y, only.layout.points, situation.noise)
    with quietly_on_one_core():
        bounds = planned.bound_models()
        diagnoses = [bound.diagnose() for bound in bounds]

    def fit_all(bound: BoundModel) -> list[Floats]:
        seeds = keys(seed_for(study.seed, "observed", bound.model.name), range(data.size))
        batches = tiles(data.size, data.rows, _NUMBERS_IN_A_TASK)
        return joined(gather([partial(_fit, bound, data.take(b), seeds[b]) for b in batches]))

    losses, values = zip(*map(fit_all, bounds), strict=True)
    found = zip(Diagnosis._fields, zip(*diagnoses, strict=True), strict=True)
    result = describe_models(study.models, situation.design).assign(
        loss=(("model", "dataset"), np.array(losses)),
        estimate=(("model", "dataset", "parameter"), by_parameter(study.models, values)),
    )
    result.update({name: ("model", list(each)) for name, each in found})
    result.attrs |= {"result": "fit", "seed": study.seed, "loss": situation.loss}
    result.attrs |= {"noise": describe(noise), "fit": describe(only.situation.fit)}
    return concluded(result.isel(dataset=0) if np.ndim(y) == 1 else result)


def _fit(bound: BoundModel, data: Data, seeds: Keys) -> tuple[Floats, Floats]:
    with quietly_on_one_core():
        fitter, empty = bound.situation.fit, np.where(data.points == 0, np.nan, 0)
        fits = fitter.refined(bound, data, fitter(bound, data, seeds), seeds)
        return bound.report(bound.final_total(fits, data), data) + empty, fits.values + empty


def _as_data(given: Any, points: int, noise: Noise) -> Data:
    try:
        y = np.asarray(given, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"y must be an array of numbers: {error}.") from None
    if y.ndim not in (1, 2) or y.shape[-1] != points or not y.size:
        raise InputError(
            f"y has shape {y.shape}, but a data set has {points} points. Give one data set, or a "
            "stack with one to a row."
        )
    y = np.ascontiguousarray(np.atleast_2d(y).T)
    noise.check_data(y)
    missing = np.isnan(y)
    return Data.of(np.nan_to_num(y), 1.0 - missing) if missing.any() else Data.of(y)
