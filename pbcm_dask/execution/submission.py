"""Keeping a Dask cluster busy with a phase's tasks.

Few are submitted at a time, and each is let go as it finishes: a result that is held would die
with its worker's job, and be computed again. Short tasks go in bundles, to spare the scheduler.
"""

import itertools
import pickle
import queue
import time
import traceback
from collections import deque
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any, NamedTuple

from distributed import KilledWorker

from ..vocabulary.errors import PbcmError
from .job import Phase, Task
from .pickling import packed, send_whole
from .stalls import INTERVAL, WORK_IS_KEPT, StallDetector, StalledError

BUNDLES_A_SECOND = 40
"""Bundles last a second, or longer if so many workers would send more than this."""
_MOST_IN_A_BUNDLE = 256


class _BundleResult(NamedTuple):
    done: int
    seconds: float
    error: Exception | None = None


class _Bundle(NamedTuple):
    tasks: list[Task]
    suspect: bool = False
    """Whether it was there when several workers died."""


def run_on_cluster(
    client: Any, phase: Phase, advance: Callable[[int], object], patience: float
) -> None:
    """Return when all tasks are done. Raise at the first error, or when nothing moves."""
    send_whole()
    submitter = _Submitter(client, phase, StallDetector(client, patience))
    try:
        while submitter.submit_more():
            with suppress(queue.Empty):
                advance(submitter.collect(submitter.ended.get(timeout=INTERVAL)))
            submitter.detector.check()
    finally:
        for future in submitter.pending:
            future.release()


class _Submitter:
    def __init__(self, client: Any, phase: Phase, detector: StallDetector) -> None:
        self.client, self.tasks, self.detector = client, phase.tasks, detector
        self.remaining, self.rate = phase.size, 0.0
        self.pending: dict[Any, _Bundle] = {}
        self.suspects: deque[Task] = deque()
        self.unreached: deque[Task] = deque()
        self.ended: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def submit_more(self) -> bool:
        """Give each thread a bundle and a spare. Returns whether any work is out."""
        threads = self.detector.threads
        seconds = max(1.0, threads / BUNDLES_A_SECOND)
        while len(self.pending) < 2 * threads + 1:
            # Bundles shrink towards the end, so that all workers finish together.
            size = min(self.rate * seconds, self.remaining / (6 * threads), _MOST_IN_A_BUNDLE)
            if not (bundle := self._next(max(1, int(size)))).tasks:
                break
            future = self.client.submit(_run_bundle, packed(bundle.tasks), 2 * seconds, pure=False)
            self.pending[future] = bundle
            future.add_done_callback(self.ended.put)
        return bool(self.pending)

    def collect(self, future: Any) -> int:
        """Take a bundle's report, and return how many tasks it finished."""
        bundle = self.pending.pop(future)
        try:
            report = future.result(timeout=10)
        except TimeoutError, CancelledError:  # the report was lost with its worker
            self.unreached.extend(bundle.tasks)
            return 0
        except KilledWorker:
            if bundle.suspect:
                raise StalledError(
                    "One task kills every worker that tries it: a model crashes, or needs more "
                    f"memory than a worker has. {WORK_IS_KEPT}"
                ) from None
            self.suspects.extend(bundle.tasks)
            return 0
        finally:
            future.release()
        if report.error:
            raise report.error
        self.unreached.extend(bundle.tasks[report.done :])
        self.remaining -= report.done
        self.rate = report.done / max(report.seconds, 1e-6)
        self.detector.progressed()
        return int(report.done)

    def _next(self, size: int) -> _Bundle:
        if self.suspects:
            return _Bundle([self.suspects.popleft()], suspect=True)
        if self.unreached:
            return _Bundle(
                [self.unreached.popleft() for _ in range(min(size, len(self.unreached)))]
            )
        return _Bundle(list(itertools.islice(self.tasks, size)))


def _run_bundle(tasks: bytes, most_seconds: float) -> _BundleResult:
    """Tasks may be far longer than those before them, so what does not fit is handed back."""
    start, done = time.monotonic(), 0
    try:
        for task in pickle.loads(tasks):
            task()
            done += 1
            if time.monotonic() - start > most_seconds:
                break
    except (PbcmError, OSError) as error:  # if raised, every worker would log it at length
        error.add_note(f"On the worker:\n{traceback.format_exc()}")
        return _BundleResult(done, 0, error)
    return _BundleResult(done, time.monotonic() - start)
