"""One model against the observed data sets of one design."""

from dataclasses import replace

import numpy as np
import xarray as xr

from ..binding.bound import Fits, Problem
from ..binding.formula import Curve
from ..criteria.adequacy import adequacy, better_than_constant
from ..criteria.assessment import Assessment
from ..criteria.catalogue import assess
from ..numerics.tiles import quietly_on_one_core
from ..vocabulary.arrays import Floats
from ..vocabulary.design import Design
from ..vocabulary.errors import PbcmError
from ..vocabulary.losses import Data
from ..vocabulary.situation import Situation
from ..vocabulary.streams import seed_for

CURVE_STEPS = 100


def examine(
    problem: Problem,
    situation: Situation,
    data: Data,
    criteria: tuple[str, ...],
    seed: int,
    level: float,
) -> xr.Dataset:
    """Fit as the cross-fit does, then score and test."""
    model = problem.model
    keys = np.array([seed_for(seed, "observed", model.name, y) for y in data.y.T], np.uint64)
    with quietly_on_one_core():
        fits = situation.fit(problem, data, keys)
        case = Assessment(problem, situation, data, fits.values, keys, precise=True)
        assessed = [assess(case, criterion) for criterion in criteria]
        scores = np.array([np.broadcast_arrays(*score) for score, _ in assessed])
        scores = scores.reshape(len(criteria), 2, data.size)
        # The rules must see the raw fit, like those that they were trained on.
        best = situation.fit.refined(problem, data, fits, keys)
        # A failed fit has no estimate to run the model at, and no prediction.
        values = np.where(np.isnan(best.values), problem.box[:2].mean(axis=0)[:, None], best.values)
        prediction = problem.source.expect(values) + 0 * fits.total
        single = {
            "loss": problem.judged(best, data),
            "raw_loss": problem.report(fits, data),
            "evidence": assess(case, "evidence")[0].value,
            **_tests(case, fits, prediction, seed, level),
        }
        variables = {name: ("participant", each) for name, each in single.items()} | {
            "estimate": (("participant", "parameter"), best.values.T),
            "raw_estimate": (("participant", "parameter"), fits.values.T),
            "score": (("participant", "criterion"), scores[:, 0].T),
            "score_error": (("participant", "criterion"), scores[:, 1].T),
            "withheld": ("criterion", np.array([reason for _, reason in assessed], str)),
            "prediction": (("participant", "point"), prediction.T),
            "curve": (("participant", "step"), _curve(problem, values, prediction).T),
        }
    labels = {"parameter": np.array(model.parameters, str), "criterion": np.array(criteria, str)}
    return xr.Dataset(variables, labels | {"model": model.name})


def _tests(
    case: Assessment, fits: Fits, prediction: Floats, seed: int, level: float
) -> dict[str, Floats]:
    """Whether the model fits at all. What cannot be tested under this noise is NaN."""
    source, data, k = case.problem.source, case.data, len(fits.values)
    names = "adequacy", "misfit", "against_constant", "variance_ratio"
    tests = dict.fromkeys(names, np.full(data.size, np.nan))
    if isinstance(source, Curve) and source.noise.free_parameters:
        return tests | {"against_constant": better_than_constant(case.squared_error, data.y, k)}
    if isinstance(source, Curve) and len(data.y) > k:
        pearson = (data.y - prediction) ** 2 / source.noise.variance(prediction)
        tests["variance_ratio"] = np.nansum(pearson, axis=0) / (len(data.y) - k)
    p_value, misfit = adequacy(case.problem, case.situation.fit, data, fits, seed, level)
    return tests | {"adequacy": p_value, "misfit": misfit}


def curve_steps(design: Design) -> Floats:
    """Where to draw a smooth curve, or NaN unless there is one numeric predictor."""
    (x, *others) = design.at_points().values()
    if others or x.ndim > 1 or x.dtype.kind == "U":
        return np.full(CURVE_STEPS, np.nan)
    # Even in x and even in rank: delays are often spaced by doubling.
    even = np.linspace(x.min(), x.max(), CURVE_STEPS // 2)
    return np.sort([*even, *np.quantile(x, np.linspace(0, 1, CURVE_STEPS // 2))])


def _curve(problem: Problem, values: Floats, prediction: Floats) -> Floats:
    """The fitted curve between the points, unless a point's prediction depends on the others."""
    source, design = problem.source, problem.source.design
    steps, absent = curve_steps(design), np.full((CURVE_STEPS, values.shape[1]), np.nan)
    if not isinstance(source, Curve) or source.path != "batched" or np.isnan(steps).any():
        return absent
    ((name, x),) = design.at_points().items()
    finer = replace(
        design, columns={name: np.hstack([steps, x])}, observed=np.ones(CURVE_STEPS + len(x), bool)
    )
    try:
        means = Curve(source.model, finer, source.noise).expect(values)
    except PbcmError, ValueError, IndexError:
        return absent
    return np.where(
        np.isclose(means[CURVE_STEPS:], prediction).all(axis=0), means[:CURVE_STEPS], np.nan
    )
