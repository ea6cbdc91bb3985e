"""A task: the experiment's script, with `yield` where it waits for a response."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from ..vocabulary.design import Design
from ..vocabulary.digests import digest
from ..vocabulary.errors import InputError, whole
from ..vocabulary.snapshots import snapshot
from ..vocabulary.sources import normalised_source
from .rehearsal import rehearse


@dataclass(frozen=True, eq=False, repr=False)
class Task:
    """What an agent does, and what follows. Make one with `@task`."""

    name: str
    function: Callable[..., Any]
    responses: Mapping[str, tuple[Any, ...]]
    """Each response's options as the data spell them. A continuous response has none."""
    outcomes: Mapping[str, type]
    constants: Mapping[str, Any] = field(default_factory=dict)
    code: str = ""
    """A digest of the source, once the task is frozen. A worker may be unable to read it."""

    def __repr__(self) -> str:
        return f"<Task {self.name}: {', '.join(self.written)}>"

    def using(self, name: str | None = None, **settings: Any) -> Self:
        """A copy with another name, or with other settings."""
        known = [a for a in self.arguments if a not in (*self.written, "rng")]
        if unknown := settings.keys() - known:
            raise InputError(
                f"Task {self.name!r} has no setting {min(unknown)!r}. "
                f"It takes {', '.join(known) or 'none'}."
            )
        return replace(self, name=name or self.name, constants={**self.constants, **settings})

    def with_options(self, **responses: Any) -> Self:
        """A copy for data that spell the options differently, as in `choice=["left", "right"]`."""
        spelled = {name: _options(name, given) for name, given in responses.items()}
        for name, options in spelled.items():
            if name not in self.responses or len(options) != len(self.responses[name]):
                counts = dict(zip(self.responses, self.options, strict=True))
                raise InputError(f"Task {self.name!r} has these numbers of options: {counts}.")
        return replace(self, responses={**self.responses, **spelled})

    def spelled(self, name: str, column: np.ndarray) -> np.ndarray:
        """A response or an outcome as a table has it."""
        column = column.astype(self.written[name])
        return np.array(options)[column] if (options := self.responses.get(name)) else column

    def frozen(self) -> Self:
        """A copy that keeps today's values of the variables that the function reads."""
        if self.code:
            return self
        code = digest(normalised_source(self.function))[:8]
        return replace(self, function=snapshot(self.function), code=code)

    def record(self, design: Design) -> str:
        """Words that differ whenever what the task does on this design differs."""
        given = [(k, v) for k, v in self.settings.items() if k not in design.columns]
        settings = ", ".join(f"{name}={str(value).removesuffix('.0')}" for name, value in given)
        # Single precision, since processors differ in the last digits.
        played = {k: v.astype(np.float32) for k, v in rehearse(self, design).columns.items()}
        behaviour = digest(self.responses, played)[:8]
        return f"{self.function.__name__}({settings}) with code {self.code}, outcomes {behaviour}"

    @property
    def settings(self) -> dict[str, Any]:
        defaults = {k: a.default for k, a in self.arguments.items() if a.default is not a.empty}
        return {k: v for k, v in sorted({**defaults, **self.constants}.items()) if k != "rng"}

    @cached_property
    def arguments(self) -> dict[str, inspect.Parameter]:
        return dict(inspect.signature(self.function).parameters)

    @property
    def written(self) -> dict[str, type]:
        """The type of each column that a session fills in."""
        return {n: int if each else float for n, each in self.responses.items()} | {**self.outcomes}

    @cached_property
    def options(self) -> tuple[int, ...]:
        """How many options each response has."""
        return tuple(map(len, self.responses.values()))

    @cached_property
    def timed(self) -> tuple[bool, ...]:
        """Whether each response is a choice whose time comes next. One yield answers both."""
        return (*(bool(this and not after) for this, after in pairwise(self.options)), False)


def task(
    responses: Mapping[str, Any], outcomes: Sequence[str] | Mapping[str, type] = ()
) -> Callable[[Callable[..., Any]], Task]:
    """Turn a generator function into a task, which yields once for each response.

    Its arguments are whole columns, settings with defaults, and a NumPy generator `rng`.

    Parameters
    ----------
    responses
        For each response in a trial, in order: its options as the data spell them, their number,
        or `float`. Code sees options as integers from 0.
    outcomes
        The columns that the task writes, which start as zeros. They are floats, unless given as
        in `{"state": int}`.

    Examples
    --------
    >>> @pb.task(responses={"choice": ["left", "right"]}, outcomes=["reward"])
    ... def bandit(choice, reward, rng, left=0.2, right=0.8):
    ...     for t in range(len(choice)):
    ...         yield
    ...         reward[t] = rng.random() < (right if choice[t] else left)
    """
    if not isinstance(responses, Mapping) or not responses:
        raise InputError("responses must map each column to its options, as in {'choice': 2}.")
    options = {name: _options(name, given) for name, given in responses.items()}
    listed = [outcomes] if isinstance(outcomes, str) else outcomes
    kinds = dict(listed) if isinstance(listed, Mapping) else dict.fromkeys(listed, float)
    for name, kind in kinds.items():
        if kind not in (int, float) or name in options:
            raise InputError(f"The outcome {name!r} must be int or float, and not a response too.")

    def decorate(function: Callable[..., Any]) -> Task:
        if not inspect.isgeneratorfunction(function):
            raise InputError("A task must `yield` where it waits for a response.")
        made = Task(function.__name__, function, options, kinds)
        if lacking := [name for name in kinds if name not in made.arguments]:
            raise InputError(f"Task {made.name!r} must take its outcome {lacking[0]!r}.")
        return made

    return decorate


def _options(name: str, given: Any) -> tuple[Any, ...]:
    if given is float:
        return ()
    if not isinstance(given, list | tuple | range):
        return tuple(range(whole(f"The number of options of {name!r}", given, 2)))
    if len(set(given)) < max(len(given), 2):
        raise InputError(f"{name!r} needs two or more options, each listed once, not {given!r}.")
    return tuple(given)
