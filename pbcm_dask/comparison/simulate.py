"""Synthetic participants, as a table that `fit` and `compare` accept."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..binding.kinds import bind, layout_of
from ..fitting.generation import generate
from ..numerics.tiles import quietly_on_one_core
from ..vocabulary.errors import InputError, whole
from ..vocabulary.model import Model, as_models
from ..vocabulary.noise import Noise
from ..vocabulary.situation import Situation
from ..vocabulary.streams import seed_for, settle_seed

MOST_ROWS = 20_000_000


def simulate(
    model: Model,
    x: Any,
    noise: Noise | None = None,
    *,
    task: Any = None,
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
    parameters : dict, optional
        A number, or a distribution from which each participant draws. A parameter that is not
        given is drawn from its prior.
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
    (model,), given, seed = as_models(model), dict(parameters or {}), settle_seed(seed)
    if unknown := [name for name in given if name not in model.parameters]:
        raise InputError(
            f"Model {model.name!r} has no parameter {unknown[0]!r}. "
            f"Its parameters are {', '.join(model.parameters)}."
        )
    generator, situation = model.using(None, **given), Situation(x, noise, task=task)
    points, _ = layout_of([generator], situation)
    whole("The number of rows", whole("participants", participants) * points, 1, MOST_ROWS)
    with quietly_on_one_core():
        bound = bind(generator, situation)
        truth, data = generate(bound, seed_for(seed, "simulate"), range(participants))

    design = _design_columns(situation, points)
    table: dict[str, Any] = {"participant": np.arange(1, participants + 1).repeat(points)}
    table |= {name: np.tile(column, participants) for name, column in design.items()}
    table |= {name: column.T.ravel() for name, column in data.columns.items()}
    values = given | dict(zip(generator.parameters, truth.repeat(points, axis=1), strict=True))
    if clash := [name for name in model.parameters if name in table]:
        raise InputError(f"The table would have two columns {clash[0]!r}. Rename the parameter.")
    frame = pd.DataFrame(table | {name: values[name] for name in model.parameters})
    frame.attrs["seed"] = seed
    return frame


def _design_columns(situation: Situation, points: int) -> dict[str, Any]:
    if situation.design.points != points:  # a simulator may return several values for a row
        return {"point": np.arange(points)}
    noise = situation.noise
    columns = situation.design.at_points() | {name: getattr(noise, name) for name in noise.by_point}
    if wide := [name for name, column in columns.items() if np.ndim(column) > 1]:
        raise InputError(f"{wide[0]} has several values at a point, which a table cannot hold.")
    return {name: column for name, column in columns.items() if np.ndim(column)}
