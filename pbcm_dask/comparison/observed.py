"""The stage that fits one model to observed data, scores it, and tests whether it fits."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..binding.bound import BoundModel
from ..criteria.assessment import Assessment
from ..criteria.catalogue import assess, assess_all
from ..criteria.deviance import deviance
from ..criteria.patterns import Trials
from ..crossfitting.study import Request
from ..vocabulary.arrays import Floats
from ..vocabulary.data import Data, grouped
from ..vocabulary.design import Design
from ..vocabulary.noisier import ASSUMPTIONS
from .checks import Checks
from .verdict import Standard

SIZES = {"step": 100, "letter": 200, "assumption": len(ASSUMPTIONS)}
"""The steps of a fitted curve, and the room for a reason."""


def examine(
    standard: Standard, trials: Sequence[Sequence[Trials]], request: Request
) -> dict[str, Any]:
    """The variables in `schema.OBSERVED`, for some participants.

    `trials` holds, for each situation, those of each participant if they were pooled.
    """
    assert request.planned.observed is not None
    data = request.planned.observed.take(slice(request.span.start, request.span.stop)).contiguous()
    if not data.size:  # another design has more participants
        return {}
    bound, study = request.bound, request.study
    keys = bound.keys(study.seed, "observed", data)
    # The rules must see the raw fit, like those that they were trained on.
    raw = bound.situation.fit(bound, data, keys)
    best = bound.situation.fit.refined(bound, data, raw, keys)
    case = Assessment(bound, data, raw.values, keys, precise=True)
    # A failed fit has no estimate to run the model at, and no prediction.
    values = bound.space.filled(best.values)
    prediction = bound.expect(values, data) + 0 * raw.total
    own = trials[request.index[0]][request.span.start : request.span.stop]
    checks = Checks(case, raw, study.seed, standard.min_adequacy, own)
    found = {
        "loss": bound.report(bound.final_total(best, data), data),
        "raw_loss": bound.report(raw.total, data),
        "estimate": request.by_parameter(bound.shown(best.values, data.design).T),
        "raw_estimate": request.by_parameter(bound.shown(raw.values, data.design).T),
        "evidence": assess(case, "evidence")[0].value,
        "evidence_error": assess(case, "evidence")[0].error + np.zeros(data.size),
        "prediction": prediction.T,
        "curve": (_curves(bound, values, data) + 0 * raw.total).T,
        **deviance(case),
        **_scores(case, study.criteria),
        "variance_ratio": _variance_ratio(bound, data, prediction),
        **checks.against_constant(),
        **checks.adequacy(),
        **(checks.ranges() | checks.noise() if standard.robust else {}),
    }
    rest = len(request.span) - data.size
    return {
        f"observed_{name}": np.pad(each, [(0, rest)] + [(0, 0)] * (each.ndim - 1))
        for name, each in found.items()
    }


def _scores(case: Assessment, criteria: tuple[str, ...]) -> dict[str, Any]:
    scores, errors, reasons = assess_all(case, criteria)
    encoded = np.array([reason.encode() for reason in reasons], f"S{SIZES['letter']}")
    letters = np.tile(encoded, (case.data.size, 1))[..., None].view("u1")
    return {"score": scores, "score_error": errors, "withheld": letters}


def _variance_ratio(bound: BoundModel, data: Data, prediction: Floats) -> Floats:
    variance = bound.variance(prediction, data)
    spare = data.points - bound.present[:, data.design].sum(axis=0)
    pearson = data.total(np.where(variance == 0, 0, (data.y - prediction) ** 2 / variance))
    return np.where(spare > 0, pearson / spare, np.nan)


def curve_steps(design: Design) -> Floats:
    """Where to draw a smooth curve, or NaN unless there is one numeric predictor."""
    match list(design.at_points().values()):
        case [x] if x.ndim == 1 and x.dtype.kind != "U":
            # Even in x and even in rank: delays are often spaced by doubling.
            even = np.linspace(0, 1, SIZES["step"] // 2)
            return np.sort([*np.quantile(x, even), *(x.min() + even * np.ptp(x))])
    return np.full(SIZES["step"], np.nan)


def _curves(bound: BoundModel, values: Floats, data: Data) -> Floats:
    curves = np.empty((SIZES["step"], data.size))
    for number, which in grouped(data.design):
        steps = curve_steps(bound.situation.each[number].design)
        curves[:, which] = bound.between(values[:, which], number, steps)
    return curves
