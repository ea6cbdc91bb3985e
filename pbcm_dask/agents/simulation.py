"""Simulating sessions: the agent and the task take turns."""

from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..vocabulary.arrays import Floats, Integers
from .calls import Call, blank, call_of
from .generators import compiled, held
from .offers import drawn
from .paths import RUN_ERRORS, Path, fastest
from .replay import Replay
from .sessions import Columns
from .stepping import Block, Fault


class Simulation:
    """The agent of a replay, with the task's script. Every path draws the same numbers."""

    def __init__(self, replay: Replay) -> None:
        self.replay, self.task, self.sessions = replay, replay.task, replay.sessions
        self.script = call_of(self.task, self.task, self.sessions, ["rng"])

    def __call__(
        self, values: Floats, design: Integers, rng: np.random.Generator, path: Path | None = None
    ) -> Columns:
        """Each response and outcome by (trial, session), for one session at each parameter set."""
        path, task, sessions = path or self.path, self.task, self.sessions
        out = np.zeros((len(task.written), len(design), sessions.height))
        written, state, done = blank(task, sessions), rng.bit_generator.state, False
        agent, script = self.replay.call.reading(written), self.script.reading(written, True)
        if path.program:
            calls = held(agent), held(script), agent.table(), np.array(values, float, order="C")
            blocks = sessions.edges, sessions.first, np.array(design, np.int64), task.options
            with suppress(*RUN_ERRORS):
                done = path.program(*calls, *blocks, tuple(written.values()), rng, out)
        if not done and not (path.program and path.strict):  # Python names any fault
            rng.bit_generator.state = state
            for session, own in enumerate(design):
                span = sessions.span(own)
                for column in written.values():
                    column[span] = 0
                self._in_python(agent, script, written, own, values[:, session], rng)
                out[:, session, : span.stop - span.start] = [c[span] for c in written.values()]
        return dict(zip(written, np.ascontiguousarray(out.transpose(0, 2, 1)), strict=True))

    def __getstate__(self) -> dict[str, Any]:
        """Machine code cannot travel, so a worker compiles its own."""
        return {name: value for name, value in vars(self).items() if name != "path"}

    @cached_property
    def path(self) -> Path:
        agent, task, values = self.replay.call, self.task, self.replay.probes

        def probe(path: Path) -> Floats:
            given = values, np.zeros(values.shape[1], int), np.random.default_rng(0)
            return np.array([*self(*given, path._replace(strict=True)).values()])

        make = partial(compiled, agent, self.script, len(task.responses), len(task.written))
        key = agent.key(), self.script.key(), task.options, tuple(task.written.items())
        return fastest(key, self.replay.limit, {"numba": make}, probe)

    def _in_python(
        self, agent: Call, script: Call, written: Columns, design: int, values: Floats, rng: Any
    ) -> None:
        responses = [written[name] for name in self.task.responses]
        chance = {"rng": rng} if "rng" in self.task.arguments else {}
        for number, span in self.sessions.blocks(design):
            block = Block(self.task, self.replay.stages, span, self.sessions.starts[design])
            acting = block.begin(agent, agent.arguments(number, span, values))
            running = script.function(**script.arguments(number, span, values), **chance)
            waiting: list[Any] = []
            with np.errstate(all="ignore"):
                while block.advance(script, running, lambda _: True):
                    waiting = waiting or block.advance(agent, acting, partial(_draw, block, rng))
                    trial, position = divmod(block.done, block.width)
                    responses[position][span.start + trial] = waiting.pop(0)
                    block.done += 1
                block.advance(agent, acting, bool)


def _draw(block: Block, rng: np.random.Generator, yielded: Any) -> list[Any]:
    offered = block.offered(yielded)
    if isinstance(offered, np.ndarray):
        responses = [drawn(offered, rng.random())]
    else:
        responses = list(np.reshape(offered.rvs(random_state=rng), len(block.answered())))
    if np.isnan(responses).any():
        raise Fault(
            f"yields {yielded}, which cannot be simulated. Narrow its parameters' ranges or, if "
            "an exponential overflows, use pb.softmax."
        )
    return responses
