"""Planning an experiment: how many people."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from ..binding.bound import BoundModel
from ..binding.kinds import layout_of
from ..comparison.contrast import with_population
from ..comparison.populations import scenarios_of
from ..comparison.simulate import drawing
from ..crossfitting.crossfit import bound_models, provenance
from ..crossfitting.rules import UNDECIDED
from ..execution.tasks import gather
from ..fitting.generation import Draw, generate_block
from ..numerics.tiles import quietly_on_one_core
from ..population.results import SCENARIOS, Scenarios
from ..vocabulary.arrays import Floats
from ..vocabulary.errors import InputError, share, whole
from ..vocabulary.model import Model, as_models
from ..vocabulary.noise import Noise
from ..vocabulary.situation import Situation, describe
from ..vocabulary.streams import seed_for, settle_seed, stream
from .group_search import CANNOT_SAY, FEWEST, RIGHT, WRONG, fewest_people
from .group_verdicts import Judge, judge

type Recruit = Callable[[int], Draw]
"""How the members of the group with this number get their parameters."""


def participants_needed(
    models: Sequence[Model],
    x: Any,
    noise: Noise | None = None,
    *,
    population: xr.Dataset | Mapping[str, Mapping[str, Any]],
    power: float = 0.8,
    task: Any = None,
    most: int = 300,
    groups: int = 250,
    min_probability: float = 0.9,
    robust: bool = True,
    fit: Any = None,
    seed: int | None = None,
) -> xr.Dataset:
    """Find how many people it takes for the group's verdict to name the model that all follow.

    It simulates and judges several hundred groups, which takes minutes.

    Parameters
    ----------
    models : list of models
    x, noise, task
        Each person's design, as for `simulate`.
    population : xarray.Dataset or dict
        A pilot's result with `by`, or ``{model: {parameter: distribution or number}}``. Only the
        models in that dict generate data, and a parameter that it lacks is drawn from its prior.
    power : float
        The chance of the right verdict, for the generator that fares worst.
    most : int
        If so many people do not suffice, `reached` is False and the result describes that many.
    groups : int
        How many groups of about the final size to simulate from the worst generator.
    min_probability, robust, fit, seed : optional
        As for `compare`.

    Returns
    -------
    xarray.Dataset
        `participants`, `reached`, and by generator `right`, `right_se`, `wrong` and `cannot_say`.

    Examples
    --------
    >>> models, people = [pb.models.power, pb.models.exponential], {"w1": (0.8, 1), "w2": 0.3}
    >>> plan = pb.participants_needed(
    ...     models, [1, 3, 9, 18], pb.Binomial(100), population={"exponential": people}, groups=20
    ... )
    >>> int(plan.participants) < 10
    True
    """
    models, seed = as_models(models, least=2), settle_seed(seed)
    if not 0.05 <= share("power", power) <= 0.99:
        raise InputError(f"power must lie from 0.05 to 0.99, not {power}.")
    most, groups = whole("most", most, FEWEST, 5000), whole("groups", groups, 20, 10**5)
    needed = share("min_probability", min_probability)
    situation = Situation(x, noise, fit, task=task)
    with quietly_on_one_core():
        (bounds,) = bound_models(models, [situation], seed, ())
    models = tuple(bound.model for bound in bounds)
    layout_of(models, situation)
    recruits, verdict = _recruits(models, population), judge(bounds, needed, robust, seed)
    places = list(recruits)

    def simulate(generator: int, size: int, numbers: range) -> list[int]:
        place = places[generator]
        one = partial(_outcome, bounds[place], place, verdict, seed, size)
        return gather([partial(one, number, recruits[place](number)) for number in numbers])

    size, curves = fewest_people(simulate, len(places), power, groups, most)
    right, wrong, cannot_say = np.transpose([each.chances for each in curves])
    return xr.Dataset(
        {
            "participants": size,
            "reached": bool(right.min() >= power),
            "right": ("generator", right),
            "right_se": ("generator", right * (1 - right) * [each.error for each in curves]),
            "wrong": ("generator", wrong),
            "cannot_say": ("generator", cannot_say),
        },
        {"generator": [models[place].name for place in places]},
        provenance()
        | {"result": "participants_needed", "seed": seed, "power": power}
        | {"models": json.dumps({model.name: model.settings for model in models})}
        | {"noise": describe(situation.noise), "min_probability": needed, "robust": int(robust)}
        | {"population": "pilot" if isinstance(population, xr.Dataset) else "stated"},
    )


def _outcome(
    generator: BoundModel, place: int, verdict: Judge, seed: int, size: int, number: int, draw: Draw
) -> int:
    seed = seed_for(seed, "group", generator.model.name, number)
    with quietly_on_one_core():
        _, data = generate_block(generator, draw, np.zeros(size, int), stream(seed))
        named = verdict(data, seed)
    return RIGHT if named == place else CANNOT_SAY if named == UNDECIDED else WRONG


def _recruits(models: Sequence[Model], population: Any) -> dict[int, Recruit]:
    """By the place of each model that generates."""
    if isinstance(population, xr.Dataset):
        return {i: _like_pilot(model, population, models) for i, model in enumerate(models)}
    names = [model.name for model in models]
    if not (isinstance(population, Mapping) and population) or not all(
        name in names and isinstance(own, Mapping) for name, own in population.items()
    ):
        raise InputError(
            "population must be a pilot's result, or give some models' parameters by name, as in "
            f"{{{names[-1]!r}: {{parameter: distribution}}}}. The models are {', '.join(names)}."
        )
    draws = {names.index(k): drawing(models[names.index(k)], v) for k, v in population.items()}
    return {place: partial(_always, draws[place]) for place in sorted(draws)}


def _always(draw: Draw, number: int) -> Draw:
    return draw


def _like_pilot(model: Model, pilot: xr.Dataset, models: Sequence[Model]) -> Recruit:
    if "by" not in pilot.attrs or "estimate" not in pilot:
        raise InputError("A pilot must be what compare or fit returns for a group, with by=.")
    known = {*model.parameters} <= {*pilot.parameter.values.tolist()}
    if json.loads(pilot.attrs["models"]).get(model.name) != model.settings or not known:
        raise InputError(
            f"The pilot has no model {model.name!r} with these ranges and levels. Analyse it with "
            "the models that you plan for, or state the population."
        )
    if not model.parameters:
        return partial(_always, model.space.draw)
    if not all(each.has_likelihood for each in models):
        own = pilot.estimate.sel(model=model.name, parameter=list(model.parameters))
        estimates = own.dropna(pilot.attrs["by"], how="all").transpose("parameter", ...).values
        return partial(_always, partial(_resampled, model.space.filled(estimates)))
    scenarios = scenarios_of(with_population(pilot), model)
    # One population for a whole group: what the pilot leaves open differs between groups.
    return lambda number: partial(_members, model, scenarios, number % SCENARIOS)


def _members(
    model: Model, scenarios: Scenarios, scenario: int, count: int, rng: np.random.Generator
) -> Floats:
    return model.space.at(scenarios.people(np.full(count, scenario), rng))


def _resampled(estimates: Floats, count: int, rng: np.random.Generator) -> Floats:
    return rng.choice(estimates, count, axis=1)
