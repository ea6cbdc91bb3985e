"""One model against the observed data sets of one design."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..criteria.adequacy import adequacy, better_than_constant
from ..criteria.assessment import Assessment
from ..criteria.catalogue import assess
from ..fitting.curve import Curve
from ..fitting.problem import Problem
from ..fitting.tiles import quietly_on_one_core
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
) -> dict[str, Any]:
    """Fit as the cross-fit does, then score and test. Every array's last axis is the data set."""
    name, source = problem.model.name, problem.source
    keys = np.array([seed_for(seed, "observed", name, y) for y in data.y.T], np.uint64)
    untested = np.full(data.size, np.nan)
    with quietly_on_one_core():
        fits = situation.fit(problem, data, keys)
        case = Assessment(problem, situation, data, fits.values, keys, precise=True)
        assessed = [assess(case, criterion) for criterion in criteria]
        scores = np.reshape(
            [np.broadcast_arrays(*score) for score, _ in assessed], (-1, 2, data.size)
        )
        values = np.where(np.isnan(fits.values), problem.box[:2].mean(axis=0)[:, None], fits.values)
        prediction = source.expect(values) + 0 * fits.total
        found = {
            "values": fits.values,
            "raw_loss": problem.report(fits, data),
            "loss": problem.judged(fits, data),
            "evidence": assess(case, "evidence")[0].value,
            "score": scores[:, 0],
            "score_error": scores[:, 1],
            "withheld": [reason for _, reason in assessed],
            "prediction": prediction,
            "curve": _curve(problem, values, prediction),
        } | dict.fromkeys(("adequacy", "misfit", "against_constant", "variance_ratio"), untested)
        k = len(fits.values)
        if isinstance(source, Curve) and source.noise.free_parameters:
            found["against_constant"] = better_than_constant(case.squared_error, data.y, k)
            return found
        found["adequacy"], found["misfit"] = adequacy(
            problem, situation.fit, data, fits, seed, level
        )
        if isinstance(source, Curve) and len(data.y) > k:
            pearson = (data.y - prediction) ** 2 / source.noise.variance(prediction)
            found["variance_ratio"] = np.nansum(pearson, axis=0) / (len(data.y) - k)
        return found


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
    except (PbcmError, ValueError, IndexError):
        return absent
    return np.where(
        np.isclose(means[CURVE_STEPS:], prediction).all(axis=0), means[:CURVE_STEPS], np.nan
    )
