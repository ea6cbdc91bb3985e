"""Keeping a Dask cluster busy with a phase's tasks."""

import itertools
from collections.abc import Callable
from typing import Any

from distributed import as_completed

from .job import Phase


def feed(client: Any, phase: Phase, advance: Callable[[], object]) -> None:
    """Submit a bounded number of tasks at a time, and let go of each as it finishes."""
    pending = as_completed()

    def top_up() -> None:
        room = 16 + 4 * sum(client.nthreads().values()) - pending.count()
        for task in itertools.islice(phase.tasks, max(room, 0)):
            pending.add(client.submit(task, pure=False))

    top_up()
    for future in pending:
        future.result()
        future.release()
        advance()
        top_up()
