"""What a model's distribution is over, and which such models can be rivals."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..distributions.foreign import is_circular
from ..vocabulary.arrays import Floats
from ..vocabulary.design import Design
from ..vocabulary.errors import InputError, ModelError, PbcmError
from ..vocabulary.model import Model, in_study
from ..vocabulary.noise import NEEDS_NOISE
from ..vocabulary.responses import Response
from ..vocabulary.streams import stream
from .table import undefined
from .trials import Trials, sampler

_PROBES = 32


class Sampled(NamedTuple):
    responses: tuple[Response, ...]
    width: float
    """Of all the draws of the last response."""


def returns_distribution(model: Model, design: Design) -> bool:
    (model,) = in_study([model], [design])
    try:
        trials = Trials(model, [design])
        trials.apply(lambda *_: None, trials.probes(1)[:, 0], 0)
    except PbcmError:  # any other fault shows again once it is bound as a formula
        return False
    return True


def responses_of(model: Model, design: Design, probes: int = 1) -> Sampled:
    """From a distribution's own account, and from its draws at so many parameter sets."""
    if not model.has_likelihood:
        raise InputError(f"Model {model.name!r} {NEEDS_NOISE}")
    trials, drawn = Trials(model, [design]), list[Floats]()
    for values in trials.probes(8 * _PROBES).T:
        if np.isfinite(own := trials.apply(sampler(stream(0)), values, 0)).all():
            drawn.append(own)
            if len(drawn) == probes:
                break
    if not drawn:
        raise undefined(model, design, own[0][:, None])
    if not np.array_equal(own, trials.apply(sampler(stream(0)), values, 0), equal_nan=True):
        raise ModelError(
            f"Model {model.name!r} gives another result each time. All chance must lie in the "
            "distribution's rvs, and come from its random_state."
        )
    measures, options = trials.apply(lambda returned, *_: _account(returned), values, 0)
    responses = []
    for place, draws in enumerate(np.stack(drawn, axis=1)):
        unknown = "count" if (draws == np.round(draws)).all() else "number"
        measure, medians = measures[place] if measures else unknown, np.median(draws, axis=1)
        among = options if measure == "choice" else None
        responses.append(Response(measure, among, (medians.min(), medians.max())))
    return Sampled(tuple(responses), float(np.ptp(draws)))


def shared_responses(models: Sequence[Model], design: Design) -> tuple[Response, ...]:
    """The most that any rival says of each response. Rivals over different things are refused."""
    found = {m.name: responses_of(m, design, _PROBES) for m in in_study(models, [design])}
    for name, own in found.items():
        for rival, other in found.items():
            if not _comparable(own, other):
                raise InputError(
                    f"Model {name!r} is a distribution of {_in_words(own)}, and {rival!r} of "
                    f"{_in_words(other)}. Their likelihoods are over different things, and cannot "
                    "be compared. Let every model describe the same responses."
                )
    shared = []
    for each in zip(*(own.responses for own in found.values()), strict=True):
        low, high = zip(*(response.usual for response in each), strict=True)
        known = max(each, key=lambda r: (r.measure not in ("count", "number"), bool(r.options)))
        shared.append(known._replace(usual=(min(low), max(high))))
    return tuple(shared)


def _account(distribution: Any) -> Any:
    if is_circular(distribution):
        return ("angle",), None
    return getattr(distribution, "measures", None), getattr(distribution, "options", None)


def _comparable(own: Sampled, other: Sampled) -> bool:
    if len(own.responses) != len(other.responses):
        return False
    for first, second in zip(own.responses, other.responses, strict=True):
        if first.is_discrete != second.is_discrete:
            return False
        if first.options and second.options and first.options != second.options:
            return False
        # A density on the line is one on the circle only if it keeps within one turn.
        within = second.measure == "number" and other.width <= 2 * np.pi
        if first.measure == "angle" and not (second.measure == "angle" or within):
            return False
    return True


def _in_words(sampled: Sampled) -> str:
    return " and ".join(response.in_words for response in sampled.responses)
