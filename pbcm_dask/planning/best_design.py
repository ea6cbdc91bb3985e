"""Planning an experiment: where to measure."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from ..vocabulary.design import Design
from ..vocabulary.errors import InputError, whole
from ..vocabulary.model import Model
from ..vocabulary.multinomial import Multinomial
from ..vocabulary.noise import Noise
from .design_search import START, DesignSearch
from .design_space import as_space
from .plans import QUICK_SHARE, described, has_learner, prepared, trials_of
from .task_settings import SettingsSearch, settings_varied


def best_design(
    models: Sequence[Model],
    x: Any,
    noise: Noise | None = None,
    *,
    candidates: Any = None,
    ranges: Any = None,
    distinct: int | None = None,
    pilot: Any = None,
    task: Any = None,
    fit: Any = None,
    effort: int = 1,
    replicates: int = 4000,
    seed: int | None = None,
) -> xr.Dataset:
    """Move the points of a design to where they best tell the models apart.

    Each point keeps its trials, so the budget stays the same, and points may coincide.

    Parameters
    ----------
    models : list of models
    x : array or mapping
        The design to start from.
    noise : noise, optional
        Agents and models that return a distribution need none.
    candidates : array or mapping, optional
        The allowed points, in the form of `x`.
    ranges : (low, high) or dict, optional
        Instead of `candidates`. A dict maps predictors to ranges, or for schedules ``"gaps"`` and
        ``"retention"``.
    distinct : int, optional
        The fewest different points. By default one more than any model has parameters, so that
        adequacy can be tested, as far as `x` and the candidates allow.
    pilot : xarray.Dataset or dict, optional
        Simulate at the estimates of a `compare` or `fit`, or at ``{model: {parameter: value}}``,
        instead of across the priors.
    task : task, optional
        For agents. `candidates` or `ranges` may then name its settings instead of columns.
    fit : Search or Metropolis, optional
    effort : int
        Multiplies the number of designs tried.
    replicates : int
        Fresh data sets from each model, on which `x` and the design found are then judged.
    seed : int, optional

    Returns
    -------
    xarray.Dataset
        For the designs ``"start"`` and ``"found"``: `x`, `recovery`, `power`, and how often the
        verdict is `right`, `wrong` or `cannot_say` for each generator.

    Examples
    --------
    >>> models, noise = [pb.models.M1, pb.models.exponential.using(w1=1)], pb.Binomial(50)
    >>> found = pb.best_design(models, [1, 2], noise, candidates=[1, 2, 9], replicates=480, seed=1)
    >>> found.x.sel(design="found").values
    array([1, 9])
    """
    scorer, start = prepared(models, x, noise, task, fit, pilot, replicates, seed)
    if isinstance(noise := start.noise, Multinomial):
        raise InputError("The points of a Multinomial are categories, which cannot be moved.")
    settings = [getattr(noise, name) for name in noise.by_point]
    by_point = [setting for setting in settings if isinstance(setting, np.ndarray)]
    if any(len(setting) != start.design.rows for setting in by_point):
        raise InputError("best_design needs one number of runs, or one for each row of x.")
    order_matters = any(map(np.ptp, by_point)) or has_learner(scorer.models, start)
    of_task = settings_varied(start, ranges if candidates is None else candidates)
    space = as_space(of_task or start.design, candidates, ranges, not order_matters)
    possible = min(space.points, math.prod(space.shape))
    if distinct is None:
        unknowns = max(len(m.space) for m in scorer.models) + getattr(noise, "free_parameters", 0)
        distinct = min(unknowns + 1, possible)
    space = replace(space, distinct=whole("distinct", distinct, 1, possible))
    search = (SettingsSearch if of_task else DesignSearch)(
        scorer, space, start, replicates // QUICK_SHARE, whole("effort", effort, 1, 100)
    )
    choices = START, search.winner()
    situations = [search.situation(choice) for choice in choices]
    counted = scorer.counted(situations, replicates)
    result = xr.concat([described("best_design", scorer, noise, e) for e in counted], "design")
    return result.assign_coords(design=["start", "found"]).assign(
        **_predictors([search.design(choice) for choice in choices]),
        trials=(
            ("design", "point"),
            np.full((2, space.points), start.design.rows if of_task else trials_of(noise)),
        ),
        candidate_recovery=("candidate", [search.recovery(each) for each in search.tried]),
    )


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
