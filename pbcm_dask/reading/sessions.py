"""Each participant's trials in a task, in the order of the rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..agents.replay import Replay
from ..agents.task import Task
from ..binding.agent import BoundAgent
from ..numerics.sobol import sobol
from ..vocabulary.arrays import Floats, Integers
from ..vocabulary.data import Data
from ..vocabulary.design import BLOCK, MOST_POINTS, Design
from ..vocabulary.errors import InputError, ModelError, whole
from ..vocabulary.model import Model, by_columns, in_study
from ..vocabulary.noise import OwnNoise
from ..vocabulary.situation import Situation
from .cells import as_number, as_text, distinct, is_missing, listed
from .columns import Columns
from .observations import Observation
from .session_columns import read_session_columns
from .sheet import Sheet


def observe_sessions(
    agents: Sequence[Model], task: Task, data: Any, x: Any, by: Any, block: Any, where: str | None
) -> list[Observation]:
    """A row that lacks a response is dropped: the agent neither responds there nor learns."""
    for agent in agents:
        BoundAgent.check(agent, Situation(1, task=task))
    blocks = [] if block is None else [block] if isinstance(block, str) else list(block)
    needed = {name for agent in agents for name in agent.arguments}
    columns, source = read_session_columns(agents, task, data, x, by, blocks, where)
    responses = {n: _response(columns.table, source[n], each) for n, each in task.responses.items()}
    answered = ~np.isnan([*responses.values()]).any(axis=0)
    table, place = columns.table.take(answered), np.cumsum(answered) - 1
    people = {}
    for label, rows in columns.participants(answered).items():
        if not answered[rows].any():
            raise InputError(
                f"{table.source}{_who(columns, label)}: Every {columns.response!r} is missing. "
                "Leave these rows out."
            )
        whole("The number of one participant's trials", len(rows), 1, MOST_POINTS)
        people[label] = place[rows[answered[rows]]], columns.dropped(label, answered[rows])

    recorded = [column[answered] for column in responses.values()]
    for name, kind in task.outcomes.items():
        given = name in source
        recorded.append(
            _outcome(table, source[name], kind, name in needed) if given else 0 * recorded[0]
        )
    design = {k: table.predictor(v) for k, v in source.items() if k not in task.written}
    for name in by_columns(agents):
        _refuse_empty(table, source[name], "Give every trial its level.")
    everyone = []
    for label, (rows, dropped) in people.items():
        own = {name: column[rows] for name, column in design.items()}
        own |= {BLOCK: _block_numbers(table, blocks, rows)} if blocks else {}
        y, *more = (column[rows] for column in recorded)
        trials = Design(own, np.ones(len(rows), bool))
        found = Observation(label, trials, y, OwnNoise(), dropped, tuple(more))
        everyone.append(replace(found, rows=table.positions[rows].tolist()))

    def where_is(person: int, trial: int) -> str:
        label = everyone[person].label
        return table.where(people[label][0][trial]) + _who(columns, label)

    for agent in in_study(agents, [each.design for each in everyone]):
        if fault := _first_fault(agent.frozen(), task, everyone):
            raise ModelError(f"{where_is(*fault[:2])}: {fault[2]}")
    return everyone


def _who(columns: Columns, label: Any) -> str:
    return "" if label is None else f", {columns.by} {label!r}"


def _response(table: Sheet, name: str, options: tuple[Any, ...]) -> Floats:
    """Options counted from 0, or numbers, with NaN for none."""
    if not options:
        return table.numbers(name)
    texts, codes = distinct(table.cells[name])
    spelled = {as_text(option): code for code, option in enumerate(options)}
    alike = [_loosely(text) for text in spelled]

    def code(text: str) -> float:
        if text in spelled or is_missing(text):
            return spelled.get(text, np.nan)
        return alike.index(_loosely(text)) if alike.count(_loosely(text)) == 1 else -1

    found = np.array([*map(code, texts)], float)[codes]
    table.refuse(
        found == -1,
        lambda row: (
            f"{table.quote(name, row)}, but the task's options are {listed(options)}. List them "
            "as the data spell them, with task.with_options(), and leave a missed trial's cell "
            "empty or drop it with where=."
        ),
    )
    return found


def _loosely(text: str) -> float | str:
    return text.casefold() if (number := as_number(text)) is None else number


def _outcome(table: Sheet, name: str, kind: type, is_needed: bool) -> Floats:
    if not is_needed:
        return np.nan_to_num(table.parse(name)[0], posinf=0, neginf=0)
    _refuse_empty(table, name, "Fill it in, or empty the response to drop the trial.")
    values = table.numbers(name)
    table.refuse(
        (values != np.floor(values)) & (kind is int),
        lambda row: f"{table.quote(name, row)}, but the task has whole numbers there.",
    )
    return values


def _refuse_empty(table: Sheet, name: str, advice: str) -> None:
    table.refuse(table.missing([name]), lambda row: f"{table.quote(name, row)}. {advice}")


def _block_numbers(table: Sheet, blocks: list[str], rows: Integers) -> NDArray[Any]:
    own = replace(table, cells={name: table.cells[name].iloc[rows] for name in blocks})
    for name in blocks:
        _refuse_empty(own, name, "Give every trial its block.")
    numbers = pd.MultiIndex.from_arrays([own.labels(name) for name in blocks]).factorize()[0]
    own.refuse(
        np.diff(numbers, prepend=0) < 0,
        lambda row: (
            f"{own.quote(blocks[-1], row)} again, after another block. If blocks share a label, "
            "name more columns, as in block=['day', 'run']. If trials are interleaved, let the "
            "agent take this column as a cue instead."
        ),
    )
    return numbers


def _first_fault(
    agent: Model, task: Task, everyone: list[Observation]
) -> tuple[int, int, str] | None:
    """Replay everyone now, while a fault can still be traced to its participant and row."""
    parts = []
    for number, each in enumerate(everyone):
        columns = dict(zip(task.written, np.array([each.y, *each.more])[..., None], strict=True))
        parts.append(Data(columns, np.array([number])))
    designs = [each.design for each in everyone]
    # Python comes first, since compiling tries the agent on made-up trials.
    for limit, data in ("python", parts[0]), ("lanes", Data.joined(parts)):
        replay = Replay(agent, task, designs, limit)
        try:
            chances = replay.chances(replay.probes.repeat(data.size, axis=1), data)
        except ModelError as error:
            if "data_set" not in vars(error):
                raise
            return vars(error)["data_set"], vars(error)["trial"], vars(error)["cause"]
        never = np.isnan(chances).any(axis=1).reshape(data.rows, -1, data.size).all(axis=1)
        if never.any():
            spread = agent.space.at(sobol(len(agent.space), 64))
            never &= np.isnan(replay.loss(spread, data, shared=True)).all(axis=0)
        if never.any():
            person, trial = np.argwhere(never.T)[0]
            cause = "yields NaN. Look for an empty cell, or an exponential that overflows."
            return person, trial, f"{replay.call.title} {cause}"
    return None
