"""Keeping a number of jobs alive while there is work.

Dask's `scale` never replaces a job, and its `adapt` loses track of one with several processes.
"""

import asyncio
import itertools
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..execution.stalls import NO_WORKERS_REASON

_POLL = 0.2
_GRACE = 60
"""Seconds in which a job may restart its workers or be released, and between two listings."""
_AT_ONCE = 16

logger = logging.getLogger(__name__)


class JobState(NamedTuple):
    ended: bool = False
    hold: str | None = None
    """Why the job will not start until somebody acts."""


@dataclass
class _Record:
    job: Any
    seen: float
    """When the job was submitted, or last had a worker."""
    connected: bool = False
    hold: str | None = None
    held_since: float = 0


@dataclass
class JobPool:
    """Its methods run in the scheduler's event loop."""

    scheduler: Any
    size: int
    submit: Callable[[str], Awaitable[Any]]
    """Starts a job of this name, which ends with `close`."""
    states: Callable[[list[Any]], Awaitable[list[JobState]]]
    """What has become of some jobs that have no workers."""
    advice: str
    _records: dict[str, _Record] = field(default_factory=dict, init=False)
    _maintenance: asyncio.Task[None] | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self._names = (f"pbcm{number}" for number in itertools.count())
        self._failed_starts, self._last_listing = 0, 0.0
        self._refusals, self._next_attempt = 0, 0.0
        self._stopping, self._lock = False, asyncio.Lock()

    async def start(self) -> None:
        """A refusal is raised only now, and only if no job at all is accepted."""
        # Ctrl-C cancels this call, but a submission under way must get its id, to be cancelled.
        if (error := await asyncio.shield(self._fill())) and not self._records:
            raise error
        self._maintenance = asyncio.create_task(self._maintain())

    async def stop(self) -> None:
        self._stopping = True
        async with self._lock:
            if self._maintenance:
                self._maintenance.cancel()
            await self._cancel(list(self._records))

    async def _maintain(self) -> None:
        while not self._stopping:
            lost = await self._lost()
            async with self._lock:
                await self._cancel(lost)
            self.scheduler.set_metadata([NO_WORKERS_REASON], self._why_no_workers())
            wanted = self.scheduler.tasks and not self._jobs_keep_failing()
            if wanted and time.monotonic() >= self._next_attempt and (error := await self._fill()):
                logger.warning("A job was refused, and will be tried again: %s", error)
            await asyncio.sleep(_POLL)

    def _jobs_keep_failing(self) -> bool:
        return self._failed_starts >= self.size + 2

    def _why_no_workers(self) -> str | None:
        """Held jobs are not replaced, since an administrator may have meant it."""
        records = list(self._records.values())
        if not records and self._jobs_keep_failing():
            count = self._failed_starts
            return f"{count} jobs in a row ended before a worker connected. {self.advice}"
        if records and all(r.hold and self._last_listing - r.held_since >= _GRACE for r in records):
            return (
                f"The queue holds back all our jobs: {records[0].hold}. "
                "Check the queue file against your site's limits."
            )
        return None

    async def _fill(self) -> BaseException | None:
        async def one(name: str) -> None:
            self._records[name] = _Record(await self.submit(name), time.monotonic())

        async with self._lock:
            while (lacking := self.size - len(self._records)) and not self._stopping:
                names = itertools.islice(self._names, min(lacking, _AT_ONCE))
                outcomes = await asyncio.gather(*map(one, names), return_exceptions=True)
                if error := next(filter(None, outcomes), None):
                    self._next_attempt = time.monotonic() + min(2**self._refusals, 10 * _GRACE)
                    self._refusals += 1
                    return error
                self._refusals = 0
        return None

    async def _lost(self) -> list[str]:
        now = time.monotonic()
        present = {str(worker.name).partition("-")[0] for worker in self.scheduler.workers.values()}
        for name in present & self._records.keys():
            record = self._records[name]
            if not record.connected:
                self._failed_starts = 0
            record.seen, record.connected, record.hold = now, True, None
        absent = {name: each for name, each in self._records.items() if name not in present}
        if not absent:
            return []
        # The longer that jobs have been waiting, the less often we trouble the queue.
        waited = now - max(record.seen for record in absent.values())
        if now - self._last_listing < min(max(1, waited / 4), _GRACE):
            return []
        self._last_listing, lost = now, []
        states = await self.states([record.job for record in absent.values()])
        for (name, record), state in zip(absent.items(), states, strict=True):
            if state.hold and not record.hold:
                record.held_since = now
            record.hold = state.hold
            if state.ended or (record.connected and now - record.seen > _GRACE):
                self._failed_starts = 0 if record.connected else self._failed_starts + 1
                lost.append(name)
        return lost

    async def _cancel(self, names: list[str]) -> None:
        async def one(name: str) -> None:
            with suppress(OSError):  # the others must still be cancelled
                await self._records.pop(name).job.close()

        for batch in itertools.batched(names, _AT_ONCE, strict=False):
            await asyncio.gather(*map(one, batch))
