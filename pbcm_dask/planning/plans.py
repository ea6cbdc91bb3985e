"""What every plan shares: its checked arguments, and the variables of its result."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from ..binding.kinds import kind_of, layout_of
from ..comparison.simulate import drawing
from ..crossfitting.crossfit import provenance
from ..fitting.generation import Draw
from ..fitting.search import with_fitter
from ..vocabulary.errors import InputError, whole
from ..vocabulary.model import Model, as_models, in_study
from ..vocabulary.noise import Noise, Proportions, Runs
from ..vocabulary.situation import Situation, describe
from ..vocabulary.streams import settle_seed
from .design_scores import Scorer
from .outcomes import Outcomes

QUICK_SHARE = 16
"""A search's quick looks get this many times fewer replicates than the final count."""


def prepared(
    models: Sequence[Model],
    x: Any,
    noise: Noise | None,
    task: Any,
    fit: Any,
    pilot: Any,
    replicates: int,
    seed: int | None,
) -> tuple[Scorer, Situation]:
    whole("replicates", replicates, 30 * QUICK_SHARE, 10**6)
    start = with_fitter(Situation(x, noise, fit, task=task))
    rivals = in_study(as_models(models, least=2), start.designs)
    layout_of(rivals, start)
    draws = None if pilot is None else [_at_pilot(model, pilot, rivals) for model in rivals]
    return Scorer(rivals, settle_seed(seed), draws), start


def _at_pilot(model: Model, pilot: Any, rivals: Sequence[Model]) -> Draw:
    """Given values, with the rest from the prior; or the estimates of one participant at random."""
    if not isinstance(pilot, xr.Dataset):
        names = [each.name for each in rivals]
        is_nested = isinstance(pilot, Mapping) and all(
            isinstance(v, Mapping) for v in pilot.values()
        )
        if not (is_nested and {*pilot} <= {*names}):
            raise InputError(
                "pilot must be a result of compare or fit, or map some of the models "
                f"({', '.join(names)}) to their parameters' values, not {pilot!r}."
            )
        return drawing(model, pilot.get(model.name, {}))
    if not model.parameters:
        return model.space.draw
    try:
        own = pilot["estimate"].sel(model=model.name, parameter=list(model.parameters))
    except KeyError:
        own = xr.DataArray(np.full(len(model.space), np.nan), dims="parameter")
    values = own.transpose("parameter", ...).values.reshape(len(model.space), -1)
    if not (values := values[:, np.isfinite(values).all(axis=0)]).size:
        raise InputError(
            f"The pilot has no estimate of {', '.join(model.parameters)} for model "
            f"{model.name!r}. Fit the same models to it."
        )
    return lambda count, rng: values[:, rng.integers(values.shape[1], size=count)]


def has_learner(models: Sequence[Model], situation: Situation) -> bool:
    return any(kind_of(model, situation).learns(model, situation.design) for model in models)


def trials_of(noise: Noise) -> Any:
    """A point that has none is one observation."""
    if isinstance(noise, Proportions):
        return noise.trials
    return noise.n if isinstance(noise, Runs) else 1


def described(result: str, scorer: Scorer, noise: Noise, counted: Outcomes) -> xr.Dataset:
    """How one design did on fresh data."""
    (recovery, error), rates = counted.recovery, counted.rates
    return xr.Dataset(
        {"recovery": recovery, "recovery_se": error, "power": rates["right"].min()}
        | {name: ("generator", each) for name, each in rates.items()},
        {"generator": [model.name for model in scorer.models]},
        provenance()
        | {
            "result": result,
            "seed": scorer.seed,
            "models": json.dumps({model.name: model.settings for model in scorer.models}),
            "noise": describe(noise),
            "rule": "evidence" if scorer.has_evidence else "Learned",
            "tested": counted.chances.shape[1],
            "pilot": int(scorer.pilot is not None),
        },
    )
