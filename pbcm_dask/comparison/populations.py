"""The hierarchical model's findings, as the variables of a result."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import xarray as xr
from scipy.special import softmax

from ..binding.bound import BoundModel
from ..criteria.assessment import Assessment
from ..execution.tasks import gather
from ..fitting.generation import designs_of, generate_block
from ..numerics.tiles import quietly_on_one_core
from ..population.results import SCENARIOS, Population, Scenarios
from ..vocabulary.arrays import Flags, Floats
from ..vocabulary.model import Model
from ..vocabulary.streams import keys, seed_for, stream
from .candidates import among, explicable, inferred, most_common_if_noisier
from .estimates import by_parameter
from .group import SHARES, of_these_people
from .intervals import Sampled

_DRAWS = 1000
_SIMULATED_PEOPLE = 256
_OUTCOMES = ("right", "wrong", "cannot_say")


def with_populations(
    result: xr.Dataset, models: Sequence[Model], sampled: Mapping[str, Sampled], seed: int
) -> xr.Dataset:
    """Each model's population, taking everyone to follow it."""
    found, doubts = {}, []
    for name, own in sampled.items():
        if len(own.bound.space) and (kept := explicable({name: own})).any():
            group = inferred(among({name: own}, kept), seed, _DRAWS)
            found[name] = group.populations[name], kept
            doubts += [f"For {name}: {doubt}" for doubt in group.doubts]
    if not found:
        return result
    variables = _variables(result, models, found).assign(group_doubts=" ".join(doubts))
    return of_these_people(result, variables)


def with_hierarchy(
    result: xr.Dataset, models: Sequence[Model], sampled: Mapping[str, Sampled]
) -> xr.Dataset:
    """Shares and populations where each person follows one of the models."""
    if len(sampled) < len(models) or not (kept := explicable(sampled)).any():
        return result
    seed, needed = result.attrs["seed"], result.attrs["min_probability"]
    group = inferred(sampled := among(sampled, kept), seed, _DRAWS)
    found = _variables(result, models, {k: (v, kept) for k, v in group.populations.items()})
    shares = zip(SHARES, (*group.share, group.most_common), strict=True)
    found = found.assign({name: ("model", each) for name, each in shares})
    found["pooled_probability"] = ("participant", "model"), _spread(group.pooled_probability, kept)
    found["population_of_everyone"] = "model", [p.of_everyone for p in group.populations.values()]
    found["group_doubts"] = " ".join(group.doubts)
    leads = not group.doubts and group.most_common.max() >= needed
    if leads and result.attrs.get("robust", True):
        with quietly_on_one_core():
            found["most_common_if_noisier"] = "model", most_common_if_noisier(sampled, seed)
    bounds, scenarios = [each.bound for each in sampled.values()], group.populations.values()
    tasks = [
        partial(_outcomes, bounds, place, own.scenarios, seed, needed)
        for place, own in enumerate(scenarios)
    ]
    for name, rates in zip(_OUTCOMES, np.transpose(gather(tasks)), strict=True):
        found[f"population_{name}"] = "model", rates
    return of_these_people(result, found)


def scenarios_of(result: xr.Dataset, model: Model) -> Scenarios:
    own = result.sel(model=model.name, parameter=list(model.parameters))
    return Scenarios(*(own[f"probit_{field}"].values for field in Scenarios._fields))


def _variables(
    result: xr.Dataset, models: Sequence[Model], found: Mapping[str, tuple[Population, Flags]]
) -> xr.Dataset:
    """NaN for a model that has no population."""
    rows = {"participant": result.sizes["participant"], "draw": _DRAWS, "scenario": SCENARIOS}
    with quietly_on_one_core():
        own = {name: _arrays(*each) for name, each in found.items()}
    variables = xr.Dataset(coords={"model": [model.name for model in models]})
    for name, (dims, _) in next(iter(own.values())).items():
        size = rows[dims[0]] if dims else 1
        each = [
            own[m.name][name][1] if m.name in own else np.full((size, len(m.space)), np.nan)
            for m in models
        ]
        values = by_parameter(models, [np.atleast_2d(array).T for array in each])
        variables[name] = ("model", *dims, "parameter"), values if dims else values[:, 0]
    pooled = variables.pooled_estimate.where(result.estimate.notnull())
    return variables.assign(pooled_estimate=pooled.transpose(*result.estimate.dims))


def _arrays(population: Population, kept: Flags) -> dict[str, tuple[tuple[str, ...], Floats]]:
    mean, scenarios = population.mean, population.scenarios._asdict()
    return {
        "population_mean": ((), mean.mean),
        "population_mean_low": ((), mean.low),
        "population_mean_high": ((), mean.high),
        "population_sd": ((), population.sd),
        "population_mean_draws": (("draw",), population.mean_draws),
        "pooled_estimate": (("participant",), _spread(population.pooled_estimate, kept)),
    } | {f"probit_{k}": (("scenario",) * (v.ndim - 1), v) for k, v in scenarios.items()}


def _spread(values: Floats, kept: Flags) -> Floats:
    everyone = np.full((len(kept), values.shape[1]), np.nan)
    everyone[kept] = values
    return everyone


def _outcomes(
    bounds: Sequence[BoundModel], place: int, scenarios: Scenarios, seed: int, needed: float
) -> list[float]:
    """How often one new person's evidence points to their model, to another, or to none."""
    generator, people = bounds[place], range(_SIMULATED_PEOPLE)
    seed = seed_for(seed, "new people", generator.model.name)

    def draw(count: int, rng: np.random.Generator) -> Floats:
        return generator.space.at(scenarios.people(rng.integers(SCENARIOS, size=count), rng))

    with quietly_on_one_core():
        _, data = generate_block(generator, draw, designs_of(generator, people), stream(seed))
        seeds = keys(seed, people)
        cases = (Assessment(b, data, b.situation.fit(b, data, seeds).values, seeds) for b in bounds)
        named = softmax([case.evidence.value for case in cases], axis=0) >= needed
    right, any_named = named[place].mean(), named.any(axis=0).mean()
    return [right, any_named - right, 1 - any_named]
