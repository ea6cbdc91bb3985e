"""Telling a slow cluster from one that will never finish."""

import time
from typing import Any

from dask.utils import format_time

NO_WORKERS_REASON = "pbcm-no-workers-reason"
"""The scheduler's metadata in which whoever supplies the workers says why none will come."""
INTERVAL = 0.5
WORK_IS_KEPT = "Finished work is kept in the store, if there is one."


class StalledError(TimeoutError):
    """A run stopped because it was getting nowhere."""


class StallDetector:
    """Call `progressed` whenever work is finished, and `check` all the time."""

    def __init__(self, client: Any, patience: float) -> None:
        self.client, self.patience = client, patience
        self.workers: dict[str, int] = client.nthreads()
        self._checked = time.monotonic()
        self.progressed()

    @property
    def threads(self) -> int:
        return max(1, sum(self.workers.values()))

    def progressed(self) -> None:
        self._since, self._left, self._most = time.monotonic(), 0, len(self.workers)

    def check(self) -> None:
        if time.monotonic() - self._checked < INTERVAL:
            return
        self._checked = time.monotonic()
        if reason := self._stall_reason():
            raise StalledError(f"The run makes no progress. {reason} {WORK_IS_KEPT}")

    def _stall_reason(self) -> str | None:
        if self.client.status != "running":
            return "The connection to the scheduler is lost."
        before, self.workers = self.workers, self.client.nthreads()
        self._left += len(before.keys() - self.workers.keys())
        self._most = max(self._most, len(self.workers))
        if self._left >= 3 * self._most + 2:
            return (
                f"{self._left} workers have come and gone since a task last finished, so a task "
                "outlasts a job, or crashes it. Ask for more walltime or memory, or start a new "
                "store with a smaller chunk and reuse this one."
            )
        if not self.workers and (reason := self.client.get_metadata(NO_WORKERS_REASON, None)):
            return str(reason)
        if (waited := time.monotonic() - self._since) < self.patience:
            return None
        cause = (
            "though there are workers. A model may be stuck; if it is only slow"
            if self.workers
            else "and there is no worker. If jobs are only waiting in the queue"
        )
        return f"No task has finished for {format_time(waited)}, {cause}, raise patience."
