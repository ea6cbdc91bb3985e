"""Fitting models to a table of participants, to one data set, or to a stack of them."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from ..binding.bound import BoundModel, Diagnosis
from ..binding.kinds import layout_of
from ..binding.responses import returns_distribution, shared_responses
from ..criteria.assessment import Assessment
from ..criteria.catalogue import as_criteria, assess_all
from ..criteria.deviance import deviance
from ..crossfitting.crossfit import bound_models
from ..execution.tasks import gather
from ..numerics.tiles import quietly_on_one_core, tiles
from ..reading.trials import stack_of_trials, trials_in
from ..vocabulary.arrays import Keys
from ..vocabulary.data import Data
from ..vocabulary.design import as_design
from ..vocabulary.errors import InputError
from ..vocabulary.gaussian import Gaussian
from ..vocabulary.model import Model, as_models
from ..vocabulary.noise import Noise
from ..vocabulary.situation import Situation, describe
from ..vocabulary.streams import keys, seed_for, settle_seed
from .conclusions import concluded
from .estimates import by_parameter, describe_models, labelled
from .inputs import read_participants
from .intervals import simulated, with_intervals
from .populations import with_populations
from .samples import Sample, samples_of

_NUMBERS_IN_A_TASK = 2**19
_FURTHER_DIMS = {"estimate": ("parameter",)} | dict.fromkeys(
    ("score", "score_error", "withheld"), ("criterion",)
)


def fit(
    models: Model | Sequence[Model],
    x: Any = None,
    y: Any = None,
    noise: Noise | None = None,
    loss: str | None = None,
    fit: Any = None,
    seed: int | None = None,
    *,
    data: Any = None,
    counts: Any = None,
    task: Any = None,
    by: Any = None,
    block: str | None = None,
    where: str | None = None,
    criteria: Iterable[str] = (),
    intervals: bool = False,
) -> xr.Dataset:
    """Fit each model to each participant or data set, without a cross-fit.

    Parameters
    ----------
    models : model or list of models
    x, y : arrays, or columns of `data`
        As an array, `y` is one data set or a 2-D stack with one to a row, and NaN marks a missing
        point.
    noise : noise, optional
        Without one, a formula is fitted to arrays by their mean squared error.
    loss : {"nll", "mse"}, optional
    fit : Search or Metropolis, optional
    seed : int, optional
    data, counts, task, by, block, where : optional
        As for `compare`.
    criteria : list of str
        Criteria to score each fit by, such as ``["bic"]``.
    intervals : bool
        Add each estimate's 95% posterior interval. With `by`, also learn each model's population,
        taking everyone to follow it.

    Returns
    -------
    xarray.Dataset
        `loss` and `estimate` by model, any `score`, and for counts `deviance` and `df`. A fit
        that fails has a NaN loss. A simulator's loss is measured on fresh runs at its estimate.

    Examples
    --------
    >>> t, recall = [1, 3, 6, 9, 12, 18], [0.94, 0.77, 0.40, 0.26, 0.24, 0.16]
    >>> pb.fit(pb.models.exponential, t, recall, pb.Binomial(100)).estimate.values.round(2)
    array([[1.07, 0.13]])
    """
    models, everyone = as_models(models), None
    if all(each is None for each in (data, counts, task, by, block, where)):
        if noise is None and (x is None or returns_distribution(models[0], as_design(x))):
            sample, is_stack = _trials(models, x, y, loss, fit)
        else:
            sample = _stack(models, x, y, noise, loss, fit, bool(criteria) or intervals)
            is_stack = np.ndim(y) == 2
        samples = [sample]
    else:
        everyone = read_participants(models, data, x, y, counts, noise, task, by, block, where)
        samples = samples_of(models, everyone, fit=fit, loss=loss, task=task)
    seed, criteria = settle_seed(seed), as_criteria(criteria)
    with quietly_on_one_core():
        bounds = bound_models(models, [sample.situation for sample in samples], seed, criteria)
        parts = [_fitted(*each, seed, criteria) for each in zip(bounds, samples, strict=True)]
    # One data set has no dimension, and neither has a diagnosis that holds for everyone.
    sets = "participant" if everyone else "dataset" if is_stack else None
    order, variables = np.argsort(np.concatenate([sample.numbers for sample in samples])), {}
    for name in parts[0]:
        values = np.concatenate([part[name] for part in parts], axis=1)
        shared = not sets or (name in Diagnosis._fields and not parts[1:])
        dims = "model", *([] if shared else [sets]), *_FURTHER_DIMS.get(name, ())
        variables[name] = (
            dims,
            values[:, 0] if shared else values[:, order] if parts[1:] else values,
        )
    situation = bounds[0][0].situation
    result = describe_models([bound.model for bound in bounds[0]], situation.design, **variables)
    if any(obstacles := [bound.obstacle(simulated=False) for bound in bounds[0]]):
        result["obstacle"] = "model", obstacles
    result = result.assign_coords(criterion=list(criteria)) if criteria else result
    result.attrs |= {"result": "fit", "seed": seed, "loss": situation.loss}
    result.attrs |= {"noise": describe(noise), "fit": describe(situation.fit)}
    if intervals:
        models, recovery = tuple(b.model for b in bounds[0]), partial(simulated, bounds, seed)
        result, sampled = with_intervals(result, models, samples, recovery, keep=by is not None)
        result = result if by is None else with_populations(result, models, sampled, seed)
    if everyone is None:
        return concluded(result)
    result["dropped"] = "participant", [each.dropped for each in everyone]
    result = result.transpose("participant", ...).assign_attrs(where=where or "")
    return concluded(labelled(result, None if by is None else [e.label for e in everyone], by))


def _fitted(
    bounds: list[BoundModel], sample: Sample, seed: int, criteria: tuple[str, ...]
) -> dict[str, Any]:
    """Each variable by model and data set, in one situation."""
    data = sample.data

    def fit_all(bound: BoundModel) -> dict[str, Any]:
        if sample.members:
            seeds = bound.keys(seed, "observed", data)
        else:
            seeds = keys(seed_for(seed, "observed", bound.model.name), range(data.size))
        batches = tiles(data.size, data.rows * (1 + 64 * len(criteria)), _NUMBERS_IN_A_TASK)
        parts = gather([partial(_fit, bound, data.take(b), seeds[b], criteria) for b in batches])
        diagnosis = {k: np.full(data.size, v) for k, v in bound.diagnose()._asdict().items()}
        return {k: np.concatenate([part[k] for part in parts]) for k in parts[0]} | diagnosis

    found, absent = [fit_all(bound) for bound in bounds], np.full(data.size, np.nan)
    estimates = by_parameter([b.model for b in bounds], [own.pop("estimate").T for own in found])
    names = dict.fromkeys(name for own in found for name in own)
    return {k: np.array([own.get(k, absent) for own in found]) for k in names} | {
        "estimate": estimates
    }


def _fit(bound: BoundModel, data: Data, seeds: Keys, criteria: tuple[str, ...]) -> dict[str, Any]:
    """Each variable by data set."""
    with quietly_on_one_core():
        fitter, empty = bound.situation.fit, np.where(data.points == 0, np.nan, 0)
        fits = fitter.refined(bound, data, fitter(bound, data, seeds), seeds)
        case = Assessment(bound, data, fits.values, seeds, precise=True, total=fits.total)
        found: dict[str, Any] = {
            "loss": bound.report(bound.final_total(fits, data), data) + empty,
            "estimate": bound.shown(fits.values + empty, data.design).T,
        }
        if case.is_most_likely or criteria:
            found |= deviance(case)
        if criteria:
            found["score"], found["score_error"], reasons = assess_all(case, criteria)
            found["withheld"] = np.tile(reasons, (data.size, 1))
        return found


def _trials(models: Sequence[Model], x: Any, y: Any, loss: Any, fit: Any) -> tuple[Sample, bool]:
    """As `_stack`, for models that return a distribution. Also says whether it is a stack."""
    situation = Situation(trials_in(y) if x is None else x, None, fit, loss)
    points, names = layout_of(models, situation)
    y, is_stack = stack_of_trials(y, shared_responses(models, situation.design), points)
    data = Data(dict(zip(names, np.nan_to_num(y), strict=True)), np.zeros(y.shape[-1], int))
    data = data.weighted(~np.isnan(y[0])) if np.isnan(y).any() else data
    return Sample(situation, [], list(range(data.size)), data), is_stack


def _stack(
    models: Sequence[Model], x: Any, y: Any, noise: Any, loss: Any, fit: Any, scored: bool
) -> Sample:
    """Arrays on one design, which may hold very many data sets."""
    if noise is None and (loss == "nll" or scored):
        raise InputError("loss='nll', a criterion or an interval needs a noise: Binomial(100).")
    if scored and isinstance(noise, Gaussian) and noise.sd is None:
        raise InputError("For scores or intervals, give the sd a range: Gaussian((0.01, 0.3)).")
    situation = Situation(x, noise or Gaussian(), fit, loss or (None if noise else "mse"))
    data = _as_data(y, layout_of(models, situation).points, situation.noise)
    return Sample(situation, [], list(range(data.size)), data)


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
