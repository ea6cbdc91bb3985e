"""Observed data sets of one design, against that design's cross-fit."""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from ..classifiers.difference import difference
from ..crossfitting.derived import pairs_of
from ..crossfitting.differences import differences
from ..crossfitting.plan import Plan
from ..execution.tasks import gather
from ..numerics.tiles import quietly_on_one_core
from ..reading.observations import Observation
from ..vocabulary.design import Design
from ..vocabulary.errors import InputError
from ..vocabulary.losses import Data
from ..vocabulary.situation import describe
from .estimates import describe_models
from .observed import curve_steps, examine
from .rule_records import consult

_SIMULATED_IN_PLOTS = 500


def against_crossfit(
    planned: Plan, members: list[Observation], level: float
) -> tuple[xr.Dataset, xr.Dataset]:
    """What we learn about each participant, and the simulations that they share."""
    (place,), study = planned.places.values(), planned.study
    situation, criteria = place.situation, study.criteria
    if (length := len(members[0].y)) != place.points:
        raise InputError(f"The models return {place.points} values, but y has {length}.")
    data = Data(np.stack([member.y for member in members], axis=1))
    with quietly_on_one_core():
        planned = planned.with_tables()
        problems = planned.problems()
        tasks = [
            partial(examine, p, situation, data, criteria, study.seed, level) for p in problems
        ]
        observed = xr.concat(gather(tasks), "model", "all", join="outer")
        fits = planned.dataset().compute()
        found = describe_models(problems).assign(observed).assign_coords(generator=fits.generator)
        found = found.assign(consult(fits, found, data))

    pairs, raw = pairs_of(found.model.values.tolist()), found.raw_loss.values
    deltas = [difference(raw[a], raw[b]) for a, b in pairs.values()]
    found = found.drop_vars(["evidence", "raw_estimate"]).assign(
        observed_difference=(("pair", "participant"), np.array(deltas)),
        y=(("participant", "point"), data.y.T),
        curve_x=("step", curve_steps(situation.design)),
        dropped=("participant", [member.dropped for member in members]),
        noise=describe(situation.noise),
        trials=np.mean(getattr(situation.noise, "trials", np.nan)),
        failed=int(fits.loss.isnull().sum()),
        **_points(situation.design, place.points),
    )
    found = found.assign_coords(pair=list(pairs), point=np.arange(place.points))
    order = "participant", "criterion", "generator", "model"
    return found.transpose(*order, ...), _simulations(fits)


def _points(design: Design, points: int) -> dict[str, Any]:
    """The predictors that are one number to a point, and every point in words."""
    columns = design.at_points() if design.points == points else {}
    flat = {name: column for name, column in columns.items() if column.ndim == 1}
    numeric = {name: column for name, column in flat.items() if column.dtype.kind != "U"}
    words = [
        [f"{name}={value:{'g' if name in numeric else ''}}" for value in column]
        for name, column in flat.items()
    ]
    x = np.array(list(numeric.values()), float).reshape(len(numeric), points)
    return {
        "x": xr.DataArray(x, {"predictor": np.array(list(numeric), str)}, ("predictor", "point")),
        "condition": (
            "point",
            np.array([", ".join(each) for each in zip(*words, strict=True)] or [""] * points),
        ),
    }


def _simulations(fits: xr.Dataset) -> xr.Dataset:
    """What plots need of the cross-fit."""
    own = fits.estimate.sel(fitter=fits.generator).drop_vars("fitter")
    recovery = xr.Dataset({"simulated_truth": fits.truth, "simulated_estimate": own})
    recovery = recovery.isel(replicate=slice(_SIMULATED_IN_PLOTS)).rename(replicate="sample")
    return recovery.assign(difference=differences(fits).drop_vars("generator")).drop_attrs(
        deep=False
    )
