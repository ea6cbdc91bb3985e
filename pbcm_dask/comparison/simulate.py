"""Synthetic participants, as a table that `fit` and `compare` accept."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ..binding.kinds import bind, layout_of
from ..fitting.generation import Draw, generate
from ..numerics.tiles import quietly_on_one_core
from ..vocabulary.arrays import Floats
from ..vocabulary.design import BLOCK
from ..vocabulary.errors import InputError, whole
from ..vocabulary.model import Model, as_models, in_study
from ..vocabulary.noise import Noise
from ..vocabulary.priors import Prior, as_prior
from ..vocabulary.situation import Situation
from ..vocabulary.streams import seed_for, settle_seed

MOST_ROWS = 20_000_000
_ATTEMPTS = 2000


def simulate(
    model: Model,
    x: Any,
    noise: Noise | None = None,
    *,
    task: Any = None,
    block: str | None = None,
    parameters: Mapping[str, Any] | None = None,
    participants: int = 1,
    seed: int | None = None,
) -> pd.DataFrame:
    """Simulate participants from a model, on one design.

    Parameters
    ----------
    model : model
    x : array, mapping or int
        The design. For a task that needs no columns, the number of trials.
    noise : noise, optional
        For a formula or a simulator.
    task : task, optional
        For an agent.
    block : str, optional
        The column of `x` at whose every change the agent and the task restart.
    parameters : dict, optional
        A number, or a distribution from which each participant draws. A parameter that is not
        given is drawn from its prior. One that varies by a column is named as ``"slope[drug]"``,
        or as ``"slope"`` for all of its levels.
    participants : int
    seed : int, optional
        Without one, one is drawn and kept in the table's `attrs`.

    Returns
    -------
    pandas.DataFrame
        A row for each participant and point: `participant`, the design, any settings of the noise
        that differ by point, the responses (`y` for a formula) and the true parameters.

    Examples
    --------
    >>> table = pb.simulate(pb.models.M1, {"t": [1, 3]}, pb.Binomial(50), parameters={"a": 0.5})
    >>> list(table.columns)
    ['participant', 't', 'y', 'a']
    """
    situation, seed = Situation(x, noise, task=task, block=block), settle_seed(seed)
    (model,) = in_study(as_models(model), situation.designs)
    points, draw = layout_of([model], situation).points, drawing(model, parameters or {})
    whole("The number of rows", whole("participants", participants) * points, 1, MOST_ROWS)
    with quietly_on_one_core():
        bound = bind(model, situation)
        truth, data = generate(bound, seed_for(seed, "simulate"), range(participants), draw)

    design = _design_columns(situation, points)
    table: dict[str, Any] = {"participant": np.arange(1, participants + 1).repeat(points)}
    table |= {name: np.tile(column, participants) for name, column in design.items()}
    table |= {name: column.T.ravel() for name, column in data.columns.items()}
    if task is not None:
        table |= {name: task.spelled(name, table[name]) for name in data.columns}
        table.pop(BLOCK, None)
    if clash := [name for name in model.parameters if name in table]:
        raise InputError(f"The table would have two columns {clash[0]!r}. Rename the parameter.")
    frame = pd.DataFrame(
        table | dict(zip(model.parameters, truth.repeat(points, axis=1), strict=True))
    )
    frame.attrs["seed"] = seed
    return frame


def drawing(model: Model, given: Mapping[str, Any]) -> Draw:
    """From the prior, but for the given parameters. One name may stand for all of its levels."""
    sources: dict[int, Prior | float] = {}
    for name, value in sorted(given.items()):  # a level comes after its argument
        rows = [i for i, own in enumerate(model.parameters) if name in (own, own.partition("[")[0])]
        if not rows:
            raise InputError(
                f"Model {model.name!r} has no parameter {name!r}. "
                f"Its parameters are {', '.join(model.parameters)}."
            )
        sources |= dict.fromkeys(
            rows, float(value) if isinstance(value, Real) else as_prior(name, value)
        )

    def unordered(count: int, rng: np.random.Generator) -> Floats:
        values = model.space.draw(count, rng)
        for row, source in sources.items():
            values[row] = source.at(rng.random(count)) if isinstance(source, Prior) else source
        return values

    def draw(count: int, rng: np.random.Generator) -> Floats:
        values = unordered(count, rng)
        for _ in range(_ATTEMPTS):
            falls = [(np.diff(values[o.rows], axis=0) < 0).any(axis=0) for o in model.space.orders]
            if not (again := np.flatnonzero(np.any(falls, axis=0))).size:
                return values
            values[:, again] = unordered(again.size, rng)
        raise InputError(f"These parameters break the order that model {model.name!r} keeps.")

    return draw


def _design_columns(situation: Situation, points: int) -> dict[str, Any]:
    if situation.design.points != points:  # a simulator may return several values for a row
        return {"point": np.arange(points)}
    noise = situation.noise
    columns = situation.design.at_points() | {name: getattr(noise, name) for name in noise.by_point}
    if wide := [name for name, column in columns.items() if np.ndim(column) > 1]:
        raise InputError(f"{wide[0]} has several values at a point, which a table cannot hold.")
    return {name: column for name, column in columns.items() if np.ndim(column)}
