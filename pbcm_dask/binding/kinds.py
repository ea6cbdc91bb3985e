"""Putting a model into a situation."""

from ..vocabulary.errors import InputError
from ..vocabulary.model import Model, Simulator
from ..vocabulary.situation import Situation
from .bound import Problem
from .formula import Curve
from .simulator import Simulation
from .table import Table, tabulate


def source(model: Model, situation: Situation) -> Curve | Simulation:
    kind = Simulation if isinstance(model, Simulator) else Curve
    return kind(model, situation.design, situation.noise)


def problem(model: Model, situation: Situation, table: Table | None = None) -> Problem:
    """A simulator's table is costly, and must be given. A formula's is made on the spot."""
    made = source(model, situation)
    if isinstance(made, Curve) and (rows := situation.fit.table(model)):
        table = tabulate(made, rows)
    return Problem(made, situation.objective, table)


def count_points(models: tuple[Model, ...], situation: Situation) -> int:
    """The length of a data set. Only a trial run tells a simulator's."""
    lengths = {}
    for model in models:
        model.predictors(situation.design)
        if isinstance(model, Simulator):
            lengths[model.name] = Simulation(model, situation.design, situation.noise).check()
        else:
            Curve.check(model, situation.noise)
            lengths[model.name] = situation.design.points
    if len(set(lengths.values())) > 1:
        raise InputError(f"The models' data sets differ in length: {lengths}.")
    points = max(lengths.values())
    situation.noise.check_points(points)
    return points
