"""Computing a whole result, with a progress bar."""

import itertools
import time
from collections.abc import Callable, Iterable
from typing import Any

import dask
import xarray as xr
from dask.callbacks import Callback
from dask.utils import parse_timedelta
from tqdm.auto import tqdm
lazy from distributed import futures_of
lazy from tqdm.dask import TqdmCallback

from ..vocabulary.errors import InputError
from .job import Job, Phase
from .stalls import StallDetector
from .tasks import compute_all
lazy from .submission import run_on_cluster

PATIENCE = "12h"
_WINDOW = 512
"""How many tasks are in one local graph, so that a huge grid starts at once."""


def run(result: xr.Dataset, progress: bool = True, patience: float | str = PATIENCE) -> xr.Dataset:
    """Compute a lazy result, or a selection of one, on threads or on the current Dask client.

    With a store, cells go straight into it, memory stays flat, and the result stays lazy.
    Without one, the result comes back in memory. On a cluster, a run stops with a `TimeoutError`
    if no task finishes within `patience`: seconds, or a text such as "30m" or "2d".
    """
    if not isinstance(result, xr.Dataset | xr.DataArray):
        raise InputError("run takes the result of crossfit, recovery or hypotheses.")
    job, seconds = Job.of(result), as_seconds(patience)
    if not dask.is_dask_collection(result):
        return result
    if job:
        finish(job.phases(result), progress, seconds)
    return result if job and job.store else _in_memory(result, progress, seconds)


def finish(phases: Iterable[Phase], progress: bool, patience: float) -> None:
    for phase in phases:
        with tqdm(desc=phase.name, total=phase.size, unit="task", disable=not progress) as bar:
            _execute(phase, bar.update, patience)


def as_seconds(patience: float | str) -> float:
    try:
        if (seconds := float(parse_timedelta(patience))) > 0:
            return seconds
    except KeyError, IndexError, TypeError, ValueError:
        pass
    raise InputError(f"patience must be a time such as 90s, 30m, 12h or 2d, not {patience!r}.")


def _client() -> Any:
    return getattr(dask.base.get_scheduler(), "__self__", None)


def _execute(phase: Phase, advance: Callable[[int], object], patience: float) -> None:
    if client := _client():
        run_on_cluster(client, phase, advance, patience)
        return
    while window := list(itertools.islice(phase.tasks, _WINDOW)):
        with Callback(posttask=lambda *_: advance(1)):
            compute_all(window)


def _in_memory(result: xr.Dataset, progress: bool, patience: float) -> xr.Dataset:
    if not (client := _client()):
        with TqdmCallback(unit="task", disable=not progress):
            return result.compute()
    result = result.persist()
    futures = futures_of(result)
    try:
        _wait(futures, StallDetector(client, patience), progress)
    except BaseException:
        client.cancel(futures)  # a notebook keeps the traceback, and with it the futures
        raise
    return result.compute()


def _wait(futures: list[Any], detector: StallDetector, progress: bool) -> None:
    most = 0
    with tqdm(total=len(futures), unit="task", disable=not progress) as bar:
        while most < len(futures):
            time.sleep(0.05)
            done = [future for future in futures if future.done()]
            for future in done:
                if future.status == "error":
                    future.result()
            if len(done) > most:
                bar.update(len(done) - most)
                most = len(done)
                detector.progressed()
            detector.check()
