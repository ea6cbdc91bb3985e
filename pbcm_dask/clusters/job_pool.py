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
from typing import Any

from ..execution.stalls import GIVEN_UP

_TICK = 0.2
_GRACE = 60
"""Seconds in which a job may restart its workers, and the longest wait between two questions."""

logger = logging.getLogger(__name__)


@dataclass
class _Member:
    job: Any
    seen: float = field(default_factory=time.monotonic)
    worked: bool = False


@dataclass
class Crew:
    """Its methods run in the scheduler's event loop."""

    scheduler: Any
    size: int
    make: Callable[[str], Any]
    """A job of this name, which starts when awaited and ends with `close`."""
    ended: Callable[[list[Any]], Awaitable[list[bool]]]
    """Whether each of some jobs without workers is known to be over."""
    advice: str

    def __post_init__(self) -> None:
        self._members: dict[str, _Member] = {}
        self._names = (f"pbcm{number}" for number in itertools.count())
        self._stillborn, self._asked = 0, 0.0
        self._refusals, self._retry = 0, 0.0
        self._stopping, self._lock = asyncio.Event(), asyncio.Lock()

    async def start(self) -> None:
        """A refusal is raised only now, and only if no job at all is accepted."""
        if (error := await self._hire()) and not self._members:
            raise error
        self._keeper = asyncio.create_task(self._keep())

    async def stop(self) -> None:
        self._stopping.set()
        async with self._lock:  # a submission under way must first get its id
            while self._members:
                await self._dismiss(list(self._members)[:16])

    async def _keep(self) -> None:
        while not self._stopping.is_set():
            async with self._lock:
                await self._dismiss(await self._lost())
                if self._stillborn >= self.size + 2:
                    reason = f"{self._stillborn} jobs in a row ended before a worker connected."
                    if not self._members:
                        self.scheduler.set_metadata([GIVEN_UP], f"{reason} {self.advice}")
                elif self._may_hire() and (error := await self._hire()):
                    logger.warning("A job was refused, and will be tried again: %s", error)
            await asyncio.sleep(_TICK)

    def _may_hire(self) -> bool:
        return bool(self.scheduler.tasks) and time.monotonic() >= self._retry

    async def _hire(self) -> BaseException | None:
        async def one(name: str) -> None:
            self._members[name] = _Member(await self.make(name))

        while (lacking := self.size - len(self._members)) and not self._stopping.is_set():
            names = itertools.islice(self._names, min(lacking, 16))
            outcomes = await asyncio.gather(*map(one, names), return_exceptions=True)
            if error := next(filter(None, outcomes), None):
                self._retry = time.monotonic() + min(2**self._refusals, 10 * _GRACE)
                self._refusals += 1
                return error
            self._refusals = 0
        return None

    async def _lost(self) -> list[str]:
        now = time.monotonic()
        present = {str(worker.name).partition("-")[0] for worker in self.scheduler.workers.values()}
        for name in present & self._members.keys():
            member = self._members[name]
            if not member.worked:
                self._stillborn = 0
            member.seen, member.worked = now, True
        absent = {name: each for name, each in self._members.items() if name not in present}
        if not absent:
            return []
        # The longer that jobs have been waiting, the less often we trouble the queue.
        waited = now - max(member.seen for member in absent.values())
        if now - self._asked < min(max(1, waited / 4), _GRACE):
            return []
        self._asked, lost = now, []
        ended = await self.ended([member.job for member in absent.values()])
        for (name, member), over in zip(absent.items(), ended, strict=True):
            if over or (member.worked and now - member.seen > _GRACE):
                self._stillborn = 0 if member.worked else self._stillborn + 1
                lost.append(name)
        return lost

    async def _dismiss(self, names: list[str]) -> None:
        async def one(name: str) -> None:
            with suppress(OSError):  # the others must still be cancelled
                await self._members.pop(name).job.close()

        await asyncio.gather(*map(one, names))
