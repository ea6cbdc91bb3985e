"""Replaying recorded sessions through an agent."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import numpy as np
from numba.core.compiler_lock import global_compiler_lock

from ..vocabulary.arrays import Floats
from ..vocabulary.data import Data
from ..vocabulary.design import Design
from ..vocabulary.errors import ModelError
from ..vocabulary.losses import TINY
from ..vocabulary.model import Model
from .calls import Call, agent_call, blank
from .generators import compiled, held
from .lanes.groups import replay_groups
from .lanes.program import Program
from .paths import RUN_ERRORS, Path, fastest
from .rehearsal import rehearse
from .sessions import Sessions
from .stepping import Block
from .task import Task


class Replay:
    """An agent on some designs, ready to score their data at many parameter values.

    Column `j` of `values` belongs to data set `j % data.size`. It is fastest where eight or more
    share a data set.
    """

    def __init__(
        self, agent: Model, task: Task, designs: Sequence[Design], limit: str = "lanes"
    ) -> None:
        sessions = self.sessions = Sessions(designs)
        self.task, self.limit, self.width = task, limit, len(task.responses)
        self.call = agent_call(agent, task, sessions)
        self.probes = agent.space.at(
            np.random.default_rng(0).uniform(0.1, 0.9, (len(agent.space), 2))
        )
        """Values at which compiled code must agree with Python."""
        played, self.stages = rehearse(task, sessions.designs[0])
        self.rehearsed = Data({k: 1.0 * v[:, None] for k, v in played.items()}, np.zeros(1, int))

    def chances(
        self, values: Floats, data: Data, option: int = -1, path: Path | None = None
    ) -> Floats:
        """Each response's probability or density, or that of `option`, by (trial, response, set).

        It is 1 in padding and for a choice's time, at least `TINY`, and NaN where the agent's is.
        """
        out = np.ones((data.rows * self.width, values.shape[1]))
        self._run(path or self.path, values, data, False, 0.0, option, out)
        return out.reshape(data.rows, self.width, -1)

    def loss(self, values: Floats, data: Data, lapse: float = 0.0, shared: bool = False) -> Floats:
        """The negative log-likelihood by (parameter set, data set), if a share of choices lapse.

        With `shared`, every column of `values` meets every data set.
        """
        return self._run(self.path, values, data, shared, lapse, -1, np.ones((0, 0)))

    def __getstate__(self) -> dict[str, Any]:
        """Machine code cannot travel, so a worker compiles its own."""
        return {name: value for name, value in vars(self).items() if name != "path"}

    @cached_property
    def path(self) -> Path:
        call, options = self.call, self.task.options

        def probe(path: Path) -> Floats:
            return self.chances(self.probes, self.rehearsed, path=path._replace(strict=True))

        makers = {
            "lanes": global_compiler_lock(lambda: Program(call, options, self.stages)),
            "numba": lambda: compiled(call),
        }
        return fastest(
            (*call.key(), repr((call.constants, options, self.stages))), self.limit, makers, probe
        )

    @cached_property
    def layout(self) -> tuple[Any, ...]:
        """What `replay_groups` needs to know of the designs, and of where each column lies."""
        columns, written, sessions = self.call.columns, list(self.task.written), self.sessions
        fixed = np.zeros((len(columns), sessions.edges[-1]), np.int64)
        for row, column in zip(fixed, columns.values(), strict=True):
            row[: len(column)] = column.view(np.int64)
        sources = np.array([written.index(n) if n in written else -1 for n in columns], np.int64)
        whole = np.array([column.dtype.kind != "f" for column in columns.values()], bool)
        return (
            self.call.table(),
            fixed,
            sources,
            whole,
            sessions.edges,
            sessions.first,
            len(written),
        )

    def _run(
        self,
        path: Path,
        values: Floats,
        data: Data,
        shared: bool,
        lapse: float,
        option: int,
        out: Floats,
    ) -> Floats:
        values, options = np.array(values, float, order="C"), np.array(self.task.options)
        loss = np.empty((values.shape[1] // (1 if shared else max(data.size, 1)), data.size))
        left = np.ones(data.size, bool)
        if (np.diff(self.sessions.starts)[data.design] > data.rows).any():
            raise ValueError("The data are shorter than their design.")
        if path.name == "lanes":
            planes = [data.columns[name] for name in self.task.written]
            recorded = np.array(
                planes if data.weight is None else [*planes, data.weight], float, order="C"
            )
            given = values, shared, recorded, np.array(data.design, np.int64), self.layout
            left = replay_groups(path.program.function, *given, options, lapse, option, out, loss)
        for each in np.flatnonzero(left):
            own, one = (
                slice(None) if shared else slice(each, None, data.size),
                data.take(each[None]),
            )
            try:
                chances = self._session(path, values[:, own], one, option)
            except ModelError as error:
                if data is not self.rehearsed:
                    vars(error).update(data_set=each)
                raise
            if len(out):
                out[: len(chances), own] = chances
            guess = np.resize(np.where(options, 1 / options.clip(1), np.nan), len(chances))[:, None]
            chances = np.where(np.isnan(guess), chances, (1 - lapse) * chances + lapse * guess)
            weight = one.counted.repeat(self.width, axis=0)[: len(chances)]
            loss[:, each] = -np.cumsum(np.where(weight, weight * np.log(chances), 0), axis=0)[-1]
        return loss

    def _session(self, path: Path, values: Floats, one: Data, option: int) -> Floats:
        """One data set's chances, by Numba's generators or else by Python, which names a fault."""
        call, scored = self._reading(one, option)
        chances, design, sessions = (
            np.ones((len(scored), values.shape[1])),
            one.design[0],
            self.sessions,
        )
        if path.name == "numba":
            blocks = sessions.edges, sessions.first[design : design + 2], self.task.options
            with suppress(*RUN_ERRORS):
                if path.program(held(call), call.table(), values.copy(), *blocks, scored, chances):
                    return np.maximum(chances, TINY)
        if path.program and path.strict:
            return 0 * chances + 2
        with np.errstate(all="ignore"):
            for column, own in zip(chances.T, values.T, strict=True):
                for place, chance, _, _ in self.steps(own, one, option):
                    column[place] = chance
        return np.maximum(chances, TINY)

    def _reading(self, one: Data, option: int) -> tuple[Call, Floats]:
        """The call on one data set, and the responses to score, trial by trial."""
        written, span = blank(self.task, self.sessions), self.sessions.span(one.design[0])
        for name, column in written.items():
            column[span] = one.columns[name][: span.stop - span.start, 0]
        scored = np.column_stack([written[name][span] for name in self.task.responses]) * 1.0
        if option >= 0:
            scored[:] = option % np.array(self.task.options)
        return self.call.reading(written), scored.ravel()

    def steps(self, values: Floats, one: Data, option: int = -1) -> Iterator[tuple[Any, ...]]:
        """For each yield: its place, the response's probability, what was offered, the agent."""
        (call, scored), origin = self._reading(one, option), self.sessions.starts[one.design[0]]
        for number, span in self.sessions.blocks(one.design[0]):
            block = Block(self.task, self.stages, span, origin)
            running = block.begin(call, call.arguments(number, span, values))
            while step := block.advance(call, running, partial(_scored, block, scored)):
                yield *step, running
                block.done += len(block.answered())


def _scored(block: Block, scored: Floats, yielded: Any) -> tuple[int, float, Any]:
    offered, place = block.offered(yielded), block.before * block.width + block.done
    if isinstance(offered, np.ndarray):
        return place, offered[int(scored[place])], offered
    return place, np.exp(offered.logpdf(*scored[place : place + len(block.answered())])), offered
