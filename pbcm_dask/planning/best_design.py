"""Planning an experiment: where to measure, and how often."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from ..binding.kinds import layout_of
from ..crossfitting.crossfit import provenance
from ..fitting.search import with_fitter
from ..vocabulary.arrays import Floats, Integers
from ..vocabulary.design import Design
from ..vocabulary.errors import InputError, share, whole
from ..vocabulary.gaussian import Gaussian
from ..vocabulary.model import Model, as_models, in_study
from ..vocabulary.multinomial import Multinomial
from ..vocabulary.noise import Noise, Proportions, Runs
from ..vocabulary.situation import Situation, describe
from ..vocabulary.streams import settle_seed
from .design_scores import RecoveryEstimator
from .design_search import START, DesignSearch
from .design_space import as_space
from .trial_search import fewest_trials

_QUICK_SHARE = 16
"""A search's quick looks get this many times fewer replicates than the final count."""


def best_design(
    models: Sequence[Model],
    x: Any,
    noise: Noise,
    *,
    candidates: Any = None,
    ranges: Any = None,
    fit: Any = None,
    effort: int = 1,
    replicates: int = 4000,
    seed: int | None = None,
) -> xr.Dataset:
    """Move the points of `x` to where they best tell the models apart.

    Each point keeps its trials, so the budget stays the same, and points may coincide.
    `candidates` lists the allowed points in the form of `x`. `ranges` is `(low, high)`, or maps
    predictors to such ranges; for schedules it maps "gaps" and "retention". `effort` multiplies
    the number of designs tried. The recovery of `x` and of the winner is then counted on
    `replicates` fresh data sets from each model.
    """
    estimator, start = _checked(models, x, noise, fit, replicates, seed)
    if isinstance(noise, Multinomial):
        raise InputError("The points of a Multinomial are categories, which cannot be moved.")
    settings = [getattr(noise, name) for name in noise.by_point]
    by_point = [setting for setting in settings if isinstance(setting, np.ndarray)]
    if any(len(setting) != start.design.rows for setting in by_point):
        raise InputError("best_design needs one number of runs, or one for each row of x.")
    space = as_space(start.design, candidates, ranges, not any(map(np.ptp, by_point)))
    search = DesignSearch(
        estimator, space, start, replicates // _QUICK_SHARE, whole("effort", effort, 1, 100)
    )
    situations = [search.situation(choice) for choice in (START, search.winner())]
    recovery, error = estimator.counted(situations, replicates)
    trials = np.broadcast_to(_trials(noise), (2, start.design.rows))
    return xr.Dataset(
        _predictors([situation.design for situation in situations])
        | {
            "trials": (("design", "point"), trials.copy()),
            "recovery": ("design", recovery),
            "recovery_se": ("design", error),
            "candidate_recovery": ("candidate", [search.recovery(each) for each in search.tried]),
        },
        {"design": ["start", "found"]},
        _attrs("best_design", estimator, noise, replicates),
    )


def trials_needed(
    models: Sequence[Model],
    x: Any,
    noise: Noise,
    recovery: float = 0.9,
    *,
    most: int = 100_000,
    fit: Any = None,
    replicates: int = 4000,
    seed: int | None = None,
) -> xr.Dataset:
    """Find how many trials at the points of `x` recover the true model as often as `recovery`.

    The search starts from the trials or runs of `noise`, and keeps their proportions. A
    `Gaussian`'s sd is that of one trial, and a point is the mean of its trials. If `most` trials
    at a point do not suffice, `reached` is False, and the result describes that many.
    """
    estimator, start = _checked(models, x, noise, fit, replicates, seed)
    if not isinstance(noise, Proportions | Runs | Gaussian):
        raise InputError(f"{describe(noise)} has no trials. Repeat points of x instead.")
    if not 1 / len(estimator.models) < share("recovery", recovery) <= 0.999:
        raise InputError(
            f"recovery must lie above guessing (1 in {len(estimator.models)}) and be at most "
            f"0.999, not {recovery}."
        )
    most, given = whole("most", most, 1, 10**9), int(np.max(_trials(noise)))

    def situation(trials: int) -> Situation:
        return replace(start, noise=_with_trials(noise, trials))

    def measure(counts: list[int], length: int) -> Floats:
        return estimator.expected(
            [*map(situation, counts)], length * replicates // _QUICK_SHARE, length
        )

    needed, tried = fewest_trials(recovery, measure, given, most)
    found, each = situation(needed or most), _scaled(noise, needed or most)
    (counted,), (error,) = estimator.counted([found], replicates)
    return xr.Dataset(
        {
            "trials": ("point", each) if each.ndim else each,
            "reached": needed is not None,
            "recovery": counted,
            "recovery_se": error,
            "tried_recovery": ("tried", list(tried.values())),
        },
        {"tried": list(tried)},
        _attrs("trials_needed", estimator, found.noise, replicates) | {"target": recovery},
    )


def _checked(
    models: Sequence[Model], x: Any, noise: Noise, fit: Any, replicates: int, seed: int | None
) -> tuple[RecoveryEstimator, Situation]:
    whole("replicates", replicates, 30 * _QUICK_SHARE, 10**6)
    start = with_fitter(Situation(x, noise, fit))
    models = in_study(as_models(models, least=2), start.designs)
    estimator = RecoveryEstimator(models, settle_seed(seed))
    layout_of(estimator.models, start)
    return estimator, start


def _trials(noise: Noise) -> Any:
    """A point that has none is one observation."""
    if isinstance(noise, Proportions):
        return noise.trials
    return noise.n if isinstance(noise, Runs) else 1


def _scaled(noise: Noise, most: int) -> Integers:
    return np.asarray(np.round(most * _trials(noise) / np.max(_trials(noise))).clip(1), int)


def _with_trials(noise: Any, most: int) -> Any:
    if isinstance(noise, Gaussian):
        if noise.sd is None:
            return noise  # which says that it needs an sd
        sd = np.divide(noise.sd, np.sqrt(most))
        return Gaussian(tuple(sd.tolist()) if noise.free_parameters else sd)
    return replace(noise, **{noise.by_point[0]: _scaled(noise, most)})


def _predictors(designs: list[Design]) -> dict[str, Any]:
    """`x` for a lone predictor, and otherwise `x_` and each name. Rows are padded with NaN."""
    found = {}
    for name, column in designs[0].columns.items():
        dims = ("point", *(f"{name}_{axis}" for axis in range(1, column.ndim)))
        each = [xr.DataArray(design.columns[name], dims=dims) for design in designs]
        each = [a.assign_coords({dim: range(a.sizes[dim]) for dim in dims}) for a in each]
        alone = len(designs[0].columns) == column.ndim == 1 and column.dtype.kind != "U"
        found["x" if alone else f"x_{name}"] = xr.concat(each, "design", join="outer").assign_attrs(
            long_name=name
        )
    return found


def _attrs(
    result: str, estimator: RecoveryEstimator, noise: Noise, replicates: int
) -> dict[str, Any]:
    return provenance() | {
        "result": result,
        "seed": estimator.seed,
        "models": json.dumps({model.name: model.settings for model in estimator.models}),
        "noise": describe(noise),
        "rule": "evidence" if estimator.has_evidence else "Learned",
        "tested": replicates if estimator.has_evidence else replicates - replicates // 2,
    }
