"""Which columns of a table some agents and their task take."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..agents.task import Task
from ..vocabulary.errors import InputError
from ..vocabulary.model import Model, by_columns
from .columns import Columns
from .data_rows import data_rows
from .row_filter import RowFilter
from .sources import read_every_row


def read_session_columns(
    agents: Sequence[Model],
    task: Task,
    data: Any,
    x: Any,
    by: Any,
    blocks: list[str],
    where: str | None,
) -> tuple[Columns, dict[str, str]]:
    """The table, and the column of each argument that it supplies.

    An argument with a default takes a column only if `x` says so: `start` may be a time of day.
    Those that no agent needs may be absent, since fitting does not run the task.
    """
    names = [x] if isinstance(x, str) else [] if x is None else x
    renamed = dict(x) if isinstance(x, Mapping) else {name: name for name in names}
    others = [*blocks, *([] if by is None else [by])]
    if data is None or not all(isinstance(name, str) for name in [*renamed.values(), *others]):
        raise InputError(
            "With a task, give a file or table as data=. Then by and block name its columns, and "
            "x renames them, as in x={'choice': 'key'}."
        )
    owners: list[Any] = [task, *agents]
    known = {*task.written, *by_columns(agents), *(a for each in owners for a in each.arguments)}
    if unknown := [name for name in renamed if name not in known]:
        raise InputError(f"x has {unknown[0]!r}, which neither the task nor any agent takes.")
    taken = [
        name
        for agent in agents
        for name, argument in agent.arguments.items()
        if name not in (*agent.ranges, *agent.constraints.ties, *agent.fixed)
        and (argument.default is argument.empty or name in task.written)
    ]
    certain = [*task.responses, *(n for n in task.outcomes if n in taken), *by_columns(agents)]
    source = {name: name for name in certain} | renamed
    scripted = [name for name in task.arguments if name not in (*task.settings, "rng")]
    further = [name for name in dict.fromkeys([*taken, *scripted]) if name not in source]
    rows = None if where is None else RowFilter(where)
    others += rows.columns if rows else []

    def read(more: list[str]) -> Any:
        return read_every_row(data, [*source.values(), *more, *others])

    def exists(name: str) -> bool:
        try:
            return read([name]) is not None
        except InputError:
            return False

    try:
        table = read(further)
    except InputError:
        table = read(further := [*filter(exists, further)])
    source |= {name: name for name in further}
    table, blank_trials = data_rows(table, [*source.values()], by, rows)
    return Columns(table, {}, source[next(iter(task.responses))], by, 1, blank_trials), source
