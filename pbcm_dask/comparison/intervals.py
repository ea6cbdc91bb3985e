"""Each participant's posterior interval for each parameter."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import xarray as xr

from ..binding.bound import BoundModel
from ..binding.kinds import bind
from ..criteria.posterior import Posterior, interval, posteriors
from ..criteria.recovered import recovered_intervals
from ..crossfitting.plan import Plan
from ..execution.tasks import gather
from ..fitting.generation import generate
from ..numerics.tiles import quietly_on_one_core, tiles
from ..vocabulary.arrays import Floats
from ..vocabulary.data import Data
from ..vocabulary.model import Model
from ..vocabulary.situation import Situation
from ..vocabulary.streams import keys, seed_for
from .estimates import by_parameter
from .samples import Sample

type Recovery = Callable[[int], tuple[Floats, Floats]]
"""For the model in this place: values drawn from its prior, and its estimates of them."""

_ENDS = ("estimate_low", "estimate_high")
_DIMS = ("participant", "model", "parameter")
_PEOPLE_IN_A_TASK = 64
_SIMULATIONS = 1000


class Sampled(NamedTuple):
    """One model, everyone's data, and their posteriors under its stated prior."""

    bound: BoundModel
    """It scores by the likelihood."""
    data: Data
    posteriors: Sequence[Posterior]


def with_intervals(
    result: xr.Dataset, planned: Plan, samples: Sequence[Sample], keep: bool
) -> tuple[xr.Dataset, dict[str, Sampled]]:
    """Add the intervals of the models that have a likelihood. `keep` returns their draws too."""
    models, (situation, data) = planned.study.models, _together(planned, samples)
    ends, sampled = [_absent(model, data.size) for model in models], {}
    for place, model in enumerate(models):
        if not model.has_likelihood:
            continue
        with quietly_on_one_core():
            bound = bind(model, situation).likelihood()
        estimates, draw = _own(result.estimate, model), partial(_draw, bound, planned.study.seed)
        batches = tiles(data.size, 1, _PEOPLE_IN_A_TASK)
        parts = gather([partial(draw, data.take(b), estimates[:, b], keep) for b in batches])
        ends[place] = np.concatenate([part[0] for part in parts])
        sampled[model.name] = Sampled(bound, data, [each for part in parts for each in part[1]])
    found = _labelled(models, ends, result.estimate)
    return result.assign({k: v.fillna(result.get(k, np.nan)) for k, v in found.items()}), sampled


def of_simulators(
    models: Sequence[Model], estimate: xr.DataArray, recovery: Recovery
) -> xr.Dataset:
    """The intervals of the models without a likelihood, for participants who share a design."""
    ends = [
        _absent(model, estimate.sizes["participant"])
        if model.has_likelihood
        else recovered_intervals(model.space, *recovery(place), _own(estimate, model))
        for place, model in enumerate(models)
    ]
    return _labelled(models, ends, estimate)


def in_crossfit(models: Sequence[Model], fits: xr.Dataset, place: int) -> tuple[Floats, Floats]:
    own = fits[["truth", "estimate"]].isel(generator=place, fitter=place)
    own = own.sel(parameter=list(models[place].parameters)).transpose("parameter", "replicate")
    return own.truth.values, own.estimate.values


def simulated(bounds: Sequence[BoundModel], seed: int, place: int) -> tuple[Floats, Floats]:
    bound = bounds[place]
    seed = seed_for(seed, "intervals", bound.model.name)
    with quietly_on_one_core():
        truth, data = generate(bound, seed, range(_SIMULATIONS))
        return truth, bound.situation.fit(bound, data, keys(seed, range(_SIMULATIONS))).values


def _draw(
    bound: BoundModel, seed: int, data: Data, estimates: Floats, keep: bool
) -> tuple[Floats, list[Posterior]]:
    with quietly_on_one_core():
        found = posteriors(bound, data, estimates, seed)
        return np.array([interval(bound, each) for each in found]), found * keep


def _together(planned: Plan, samples: Sequence[Sample]) -> tuple[Situation, Data]:
    """Where there are several samples, each has one design."""
    own, *others = (replace(p.situation, informed_by=None) for p in planned.situations.values())
    if not others:
        return own, samples[0].data
    parts = [each.data._replace(design=each.data.design + i) for i, each in enumerate(samples)]
    order = np.argsort(np.concatenate([each.numbers for each in samples]))
    return replace(own, others=tuple(others)), Data.joined(parts).take(order)


def _own(estimate: xr.DataArray, model: Model) -> Floats:
    own = estimate.sel(model=model.name, parameter=list(model.parameters))
    return own.transpose("parameter", "participant").values


def _absent(model: Model, people: int) -> Floats:
    return np.full((people, 2, len(model.space)), np.nan)


def _labelled(models: Sequence[Model], ends: list[Floats], estimate: xr.DataArray) -> xr.Dataset:
    """What has no estimate has no interval."""
    order = estimate.transpose(*_DIMS).sel(model=[model.name for model in models])
    each = (by_parameter(models, [own[:, end].T for own in ends]).swapaxes(0, 1) for end in (0, 1))
    found = {name: order.copy(data=values) for name, values in zip(_ENDS, each, strict=True)}
    return xr.Dataset(found).where(order.notnull()).transpose(*estimate.dims)
