"""Computing a whole result, with a progress bar."""

import itertools
from collections.abc import Callable

import dask
import xarray as xr
from dask.callbacks import Callback
from tqdm.auto import tqdm

from ..vocabulary.errors import InputError
from .job import Job, Phase
from .tasks import compute_all

_WINDOW = 512
"""How many tasks are in one local graph, so that a huge grid starts at once."""


def run(result: xr.Dataset, progress: bool = True) -> xr.Dataset:
    """Compute a lazy result, or a selection of one, on threads or on the current Dask client.

    With a store, cells go straight into it, memory stays flat, and the result stays lazy.
    Without one, the result comes back in memory.
    """
    if not isinstance(result, xr.Dataset | xr.DataArray):
        raise InputError("run takes the result of crossfit, recovery or hypotheses.")
    job = Job.of(result)
    if not dask.is_dask_collection(result):
        return result
    for phase in job.phases(result) if job else ():
        with tqdm(desc=phase.name, total=phase.size, unit="task", disable=not progress) as bar:
            _execute(phase, bar.update)
    if job and job.store:
        return result
    return _in_memory(result, progress)


def _client() -> object:
    return getattr(dask.base.get_scheduler(), "__self__", None)


def _execute(phase: Phase, advance: Callable[[], object]) -> None:
    if client := _client():
        from .feeding import feed  # distributed is slow to import

        feed(client, phase, advance)
        return
    while window := list(itertools.islice(phase.tasks, _WINDOW)):
        with Callback(posttask=lambda *_: advance()):
            compute_all(window)


def _in_memory(result: xr.Dataset, progress: bool) -> xr.Dataset:
    if _client():
        from distributed import as_completed, futures_of

        result = result.persist()
        futures = futures_of(result)
        for _ in tqdm(as_completed(futures), total=len(futures), unit="task", disable=not progress):
            pass
        return result.compute()
    from tqdm.dask import TqdmCallback

    with TqdmCallback(unit="task", disable=not progress):
        return result.compute()
