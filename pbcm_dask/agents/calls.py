"""Where each argument of an agent or a task comes from."""

import ast
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ..vocabulary.arrays import Floats, Integers
from ..vocabulary.digests import digest
from ..vocabulary.errors import InputError, ModelError
from ..vocabulary.model import Model
from ..vocabulary.sources import normalised_source
from .sessions import Columns, Sessions
from .source import by_trial
from .task import Task


@dataclass
class Call:
    """A function with the arguments that it gets in each block."""

    title: str
    function: Callable[..., Any]
    constants: dict[str, Any]
    columns: Columns
    """Responses and outcomes are empty until `reading` supplies them."""
    rows: dict[str, Integers] = field(default_factory=dict)
    """For each parameter, the row of values that holds in each block."""
    tree: ast.FunctionDef | None = None
    """The source, if we have changed it."""

    def reading(self, written: Columns, writeable: bool = False) -> Self:
        columns = {name: written.get(name, own).view() for name, own in self.columns.items()}
        for name, column in columns.items():
            column.flags.writeable = writeable and name in written
        return replace(self, columns=columns)

    def arguments(self, block: int, span: slice, values: Floats) -> dict[str, Any]:
        columns = {name: column[span] for name, column in self.columns.items()}
        return self.constants | columns | {n: values[row[block]] for n, row in self.rows.items()}

    def table(self) -> Integers:
        """`rows` as blocks x parameters."""
        return np.array([*self.rows.values()], np.int64, ndmin=2).T.copy()

    def key(self) -> tuple[Any, ...]:
        """Calls with one key may share Numba's code, which takes the constants as arguments."""
        kinds = {name: f"{column.dtype}, {column.ndim}" for name, column in self.columns.items()}
        kinds |= {name: type(value).__name__ for name, value in self.constants.items()}
        source = normalised_source(self.function)
        return self.function.__code__, digest(source, kinds, list(self.rows))


def call_of(owner: Model | Task, task: Task, sessions: Sessions, own: Collection[str]) -> Call:
    """Match arguments to constants, then columns, then defaults. The caller supplies `own`."""
    call = Call(f"{type(owner).__name__} {owner.name!r}", owner.function, {}, {})
    design = sessions.designs[0].columns
    constants = owner.fixed if isinstance(owner, Model) else owner.constants
    for name, argument in owner.arguments.items():
        if name in own:
            continue
        if name in constants:
            call.constants[name] = constants[name]
        elif name in task.written:
            call.columns[name] = np.zeros(0, task.written[name])
        elif name in design:
            call.columns[name] = sessions.column(name)
        elif argument.default is not argument.empty:
            call.constants[name] = argument.default
        else:
            way_out = "give it a range or a value" if isinstance(owner, Model) else "set it"
            raise InputError(
                f"{call.title} takes {name!r}, but there is no such column. Add one, name it "
                f"with x={{{name!r}: ...}}, or {way_out} with .using({name}=...)."
            )
    return call


def agent_call(agent: Model, task: Task, sessions: Sessions) -> Call:
    """A parameter that varies by a column gets the value of each block, or else of each trial."""
    call = call_of(agent, task, sessions, agent.space.sources)
    places = [(agent.space.places(design), design) for design in sessions.designs]
    starts, sizes, changing = sessions.edges[:-1], np.diff(sessions.edges), {}
    for name in agent.space.sources:
        row = np.concatenate([np.broadcast_to(own[name], d.rows)[d.observed] for own, d in places])
        if (row == np.repeat(row[starts], sizes)).all():
            call.rows[name] = row[starts]
            continue
        used, call.columns[f"_{name}_level"] = np.unique(row, return_inverse=True)
        call.rows |= {f"_{name}_{i}": np.full(len(starts), each) for i, each in enumerate(used)}
        changing[name] = len(used)
    if changing:
        try:
            call.function, call.tree = by_trial(call.function, changing, task.timed.count(False))
        except (OSError, ValueError) as error:
            raise ModelError(
                f"{call.title} cannot let {' or '.join(changing)} change within a block, as "
                f"{error}. Define it in a file and read the parameter only inside that loop, "
                "or start a block where the level changes."
            ) from None
    return call


def blank(task: Task, sessions: Sessions) -> Columns:
    """Room for the responses and outcomes of any one session, in its own place."""
    return {name: np.zeros(sessions.edges[-1], kind) for name, kind in task.written.items()}
