"""Playing a task with random responses, to see what it does and when."""

from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..vocabulary.design import Design
from .sessions import Columns, Sessions

if TYPE_CHECKING:
    from .task import Task


class Rehearsal(NamedTuple):
    columns: Columns
    """Each response and outcome."""
    stages: dict[str, int]
    """How many of a trial's responses come before each of those is known."""


def rehearse(task: Task, design: Design) -> Rehearsal:
    """Data that are only fitted need not have the task's columns, for which zeros stand in."""
    width, trials, done = len(task.responses), np.arange(design.points), 0
    rng, stages = np.random.default_rng(0), dict[str, int]()

    class Watched(np.ndarray):
        name = ""

        def __setitem__(self, index: Any, value: Any) -> None:
            super().__setitem__(index, value)
            if self.name:
                stage = done - width * int(trials[: len(self)][index].min())
                stages[self.name] = min(max(stages.get(self.name, 0), stage), width)

    written: Columns = {
        name: rng.integers(len(options), size=len(trials))
        if options
        else 1 + rng.random(len(trials))
        for name, options in task.responses.items()
    }
    written |= {name: np.zeros(len(trials), kind) for name, kind in task.outcomes.items()}
    columns = dict.fromkeys(task.arguments.keys() - task.settings.keys(), 0 * trials)
    columns |= design.at_points() | written
    for _, span in Sessions([design]).blocks(0):
        given: dict[str, Any] = task.settings | {
            name: column[span] for name, column in columns.items()
        }
        given |= {**task.constants, "rng": rng}
        for name in task.outcomes:
            given[name] = given[name].view(Watched)
            given[name].name = name
        done, yields = 0, width * (span.stop - span.start)
        with suppress(Exception), np.errstate(all="ignore"):  # its faults show in simulation
            for _ in islice(task.function(**{n: given[n] for n in task.arguments}), yields + 1):
                done += 1
    responses = {name: position for position, name in enumerate(task.responses, 1)}
    return Rehearsal(written, dict.fromkeys(task.outcomes, width) | stages | responses)
