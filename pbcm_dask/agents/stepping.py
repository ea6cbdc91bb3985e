"""Running an agent in Python: the reference for compiled code, and the source of each error."""

from collections.abc import Callable, Generator, Mapping
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from ..vocabulary.errors import ModelError
from .calls import Call
from .task import Task

SLACK = 1e-6
"""How far rounding may take a probability beyond 0 or 1, or a sum from 1."""
_END = object()


class Fault(Exception):
    """A breach of the rules, in words that follow the agent's or the task's name."""


def located(cause: str, trial: int) -> ModelError:
    """An error with `cause` and `trial`, by which a reader of data can name the row."""
    error = ModelError(f"Trial {trial + 1} of a session: {cause}")
    vars(error).update(cause=cause, trial=trial)
    return error


class Block:
    """One block in progress. `done` counts the responses so far."""

    def __init__(self, task: Task, stages: Mapping[str, int], span: slice, origin: int) -> None:
        self.task, self.stages, self.span = task, stages, span
        self.before = span.start - origin
        """How many trials of the session came before."""
        self.width, self.length = len(task.responses), span.stop - span.start
        self.done = 0

    def begin(self, call: Call, arguments: dict[str, Any]) -> Generator[Any]:
        """Start an agent, which can change no column and read none too early."""
        for name in call.columns:
            column = arguments[name] = arguments[name].view()
            column.flags.writeable = False
            if name in self.stages:
                arguments[name] = _Guarded(self, name, column)  # type: ignore[abstract]
        return call.function(**arguments)

    def advance(self, call: Call, running: Generator[Any], then: Callable[[Any], Any]) -> Any:
        """Go to the next yield, or after the last response to the end."""
        try:
            yielded, over = next(running, _END), self.done == self.width * self.length
            if (yielded is _END) != over:
                raise Fault(
                    f"yields too {'often' if over else 'seldom'}. In each trial it must yield "
                    f"for {', then '.join(self.task.responses)}."
                )
            return None if over else then(yielded)
        except Exception as error:
            what = error if isinstance(error, Fault) else f"failed: {type(error).__name__}: {error}"
            trial = int(self.before + min(self.done // self.width, self.length - 1))
            raise located(f"{call.title} {what}", trial) from error

    def offered(self, yielded: Any) -> Any:
        """What was yielded for the next response: a distribution, or each option's probability."""
        position = self.done % self.width
        name, options = [*self.task.responses][position], self.task.options[position]
        if not options or self.task.timed[position]:
            if not hasattr(yielded, "logpdf"):
                raise Fault(f"must yield a distribution for {name!r}, with logpdf and rvs.")
            return yielded
        if yielded is None:
            raise Fault(f"yields nothing, where {name!r} needs probabilities.")
        p = np.array(yielded, float)
        if p.ndim == 0 and options == 2:
            p = np.array([1 - p, p])
        if p.shape != (options,):
            raise Fault(f"yields {yielded}, but {name!r} needs {options} probabilities.")
        if (p < -SLACK).any():
            raise Fault(f"yields {yielded}, but probabilities lie from 0 to 1.")
        if abs(p.sum() - 1) > SLACK:
            raise Fault(f"yields probabilities that sum to {p.sum():.7g}, not 1: {p}.")
        return p

    def answered(self) -> list[str]:
        """The responses that the next yield answers."""
        position = self.done % self.width
        return [*self.task.responses][position : position + 1 + self.task.timed[position]]


class _Guarded(NDArrayOperatorsMixin):
    """A response or an outcome, of which only the past can be read."""

    def __init__(self, block: Block, name: str, column: np.ndarray) -> None:
        self.block, self.name, self.column = block, name, column
        self.shape, self.size, self.dtype = column.shape, column.size, column.dtype

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: Any) -> Any:
        block, value = self.block, self.column[index]
        is_one = isinstance(index, int | np.integer)
        last = index % self.size if is_one else np.arange(self.size)[index].max(initial=-1)
        if last * block.width + block.stages[self.name] > block.done:
            raise Fault(
                f"reads {self.name}[{last}] before it is known. Yield first, and then read that "
                "trial's response and outcome by their index."
            )
        return value

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.array(self[:], dtype)

    def __getattr__(self, name: str) -> Any:
        return getattr(self[:], name)
