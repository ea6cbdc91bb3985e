"""Running plain callables on whichever Dask scheduler is current."""

import secrets
from collections.abc import Callable, Sequence
from typing import TypeVar

import dask.threaded
from dask.base import get_scheduler
from dask.task_spec import Task

Result = TypeVar("Result")


def compute_all[Result](tasks: Sequence[Callable[[], Result]]) -> list[Result]:
    token = secrets.token_hex(8)
    names = [f"pbcm-{token}-{place:06}" for place in range(len(tasks))]
    graph = {name: Task(name, task) for name, task in zip(names, tasks, strict=True)}
    return list((get_scheduler() or dask.threaded.get)(graph, names))


def gather[Result](tasks: Sequence[Callable[[], Result]]) -> list[Result]:
    """As `compute_all`, but a lone task is not worth a scheduler."""
    return [tasks[0]()] if len(tasks) == 1 else compute_all(tasks)
