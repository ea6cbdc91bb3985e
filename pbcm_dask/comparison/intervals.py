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
from ..execution.tasks import gather
from ..fitting.generation import generate
from ..fitting.search import with_fitter
from ..numerics.tiles import quietly_on_one_core, tiles
from ..vocabulary.arrays import Floats
from ..vocabulary.data import Data
from ..vocabulary.model import Model
from ..vocabulary.situation import Situation
from ..vocabulary.streams import keys, seed_for
from .estimates import by_parameter
from .samples import Sample

type Recovery = Callable[[int, int], tuple[Floats, Floats]]
"""By the places of a sample and a model: values from its prior, and its estimates of them."""

_PEOPLE_IN_A_TASK = 64
_SIMULATIONS = 1000


class Sampled(NamedTuple):
    """One model, everyone's data, and their posteriors under its stated prior."""

    bound: BoundModel
    """It scores by the likelihood."""
    data: Data
    posteriors: Sequence[Posterior]


def with_intervals(
    result: xr.Dataset,
    models: Sequence[Model],
    samples: Sequence[Sample],
    recovery: Recovery,
    keep: bool,
) -> tuple[xr.Dataset, dict[str, Sampled]]:
    """Add the intervals. With `keep`, return the draws of the models that have a likelihood."""
    (situation, data), seed = _together(samples), result.attrs["seed"]
    estimate = result.estimate.transpose("model", ..., "parameter")
    names, ends, sampled = result.parameter.values.tolist(), [], {}
    for place, model in enumerate(models):
        estimates = estimate.values[place].reshape(data.size, len(names)).T
        estimates = estimates[[names.index(name) for name in model.parameters]]
        ends.append(own := np.full((data.size, 2, len(model.space)), np.nan))
        if model.has_likelihood:
            with quietly_on_one_core():
                bound = bind(model, situation).likelihood()
            draw, batches = partial(_draw, bound, seed), tiles(data.size, 1, _PEOPLE_IN_A_TASK)
            parts = gather([partial(draw, data.take(b), estimates[:, b], keep) for b in batches])
            own[:] = np.concatenate([part[0] for part in parts])
            sampled[model.name] = Sampled(bound, data, [one for part in parts for one in part[1]])
            continue
        for number, (setting, _, who, _) in enumerate(samples):
            if setting.informed_by is None:  # otherwise its truths are not the prior's
                own[who] = recovered_intervals(
                    model.space, *recovery(number, place), estimates[:, who]
                )
    for end, name in enumerate(("estimate_low", "estimate_high")):
        values = by_parameter(models, [own[:, end].T for own in ends]).reshape(estimate.shape)
        values = np.where(np.isnan(estimate.values), np.nan, values)
        result = result.assign({name: estimate.copy(data=values).transpose(*result.estimate.dims)})
    return result, sampled


def in_crossfit(
    models: Sequence[Model], fits: xr.Dataset, sample: int, place: int
) -> tuple[Floats, Floats]:
    own = fits[["truth", "estimate"]].isel(design=sample, generator=place, fitter=place)
    own = own.sel(parameter=list(models[place].parameters)).transpose("parameter", "replicate")
    return own.truth.values, own.estimate.values


def simulated(
    bounds: Sequence[Sequence[BoundModel]], seed: int, sample: int, place: int
) -> tuple[Floats, Floats]:
    bound = bounds[sample][place]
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


def _together(samples: Sequence[Sample]) -> tuple[Situation, Data]:
    """Where there are several samples, each has one design."""
    own, *others = (with_fitter(replace(each.situation, informed_by=None)) for each in samples)
    if not others:
        return own, samples[0].data
    parts = [each.data._replace(design=each.data.design + i) for i, each in enumerate(samples)]
    order = np.argsort(np.concatenate([each.numbers for each in samples]))
    return replace(own, others=tuple(others)), Data.joined(parts).take(order)
