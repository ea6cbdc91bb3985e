"""Fitting models to one data set, or to a stack of them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from ..binding.bound import Problem
from ..crossfitting.crossfit import plan
from ..execution.tasks import gather
from ..numerics.tiles import joined, quietly_on_one_core, tiles
from ..vocabulary.arrays import Floats, Keys
from ..vocabulary.errors import InputError
from ..vocabulary.gaussian import Gaussian
from ..vocabulary.losses import Data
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

    Without a noise the loss is the mean squared error. NaN in `y` marks a missing point. A fit
    that fails has a NaN loss. A simulator's `loss` is measured on fresh runs at its estimate.
    """
    if noise is None and loss == "nll":
        raise InputError("loss='nll' needs a noise, such as noise=Binomial(100).")
    situation = Situation(x, noise or Gaussian(), fit, loss or (None if noise else "mse"))
    planned = plan(as_models(models), situation, 1, seed)
    (place,), study = planned.places.values(), planned.study
    data = _as_data(y, place.points, situation.noise)
    with quietly_on_one_core():
        problems = planned.with_tables().problems()

    def fit_all(problem: Problem) -> list[Floats]:
        seeds = keys(seed_for(study.seed, "observed", problem.model.name), range(data.size))
        batches = tiles(data.size, place.points, _NUMBERS_IN_A_TASK)
        fitter = place.situation.fit
        return joined(
            gather([partial(_fit, problem, fitter, data.take(b), seeds[b]) for b in batches])
        )

    losses, values = zip(*map(fit_all, problems), strict=True)
    result = describe_models(problems).assign(
        loss=(("model", "dataset"), np.array(losses)),
        estimate=(("model", "dataset", "parameter"), by_parameter(study.models, values)),
    )
    result.attrs |= {"result": "fit", "seed": study.seed, "loss": situation.loss}
    result.attrs |= {"noise": describe(noise), "fit": describe(place.situation.fit)}
    return concluded(result.isel(dataset=0) if np.ndim(y) == 1 else result)


def _fit(problem: Problem, fitter: Any, data: Data, seeds: Keys) -> tuple[Floats, Floats]:
    with quietly_on_one_core():
        fits = fitter.refined(problem, data, fitter(problem, data, seeds), seeds)
        empty = np.broadcast_to(data.points == 0, data.size)
        return np.where(empty, np.nan, problem.judged(fits, data)), np.where(
            empty, np.nan, fits.values
        )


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
    return Data(np.nan_to_num(y), 1.0 - missing) if missing.any() else Data(y)
