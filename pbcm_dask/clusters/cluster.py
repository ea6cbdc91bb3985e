"""Dask clusters that are safe by default, and stay alive."""

import asyncio
import logging
import multiprocessing
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import dask
from dask.system import CPU_COUNT
from distributed import Client, Nanny, Scheduler, Security, SpecCluster, Status
from distributed.system import MEMORY_LIMIT

from ..vocabulary.errors import InputError, whole
from . import batch_jobs, tls
from .interrupts import reliable_interrupts, uncatchable_interrupts
from .job_pool import JobPool, JobState
from .queue_settings import PRIVATE_HTTP, Queue

MOST_WORKERS = 10_000
_LOOPBACK = "127.0.0.1"
_LEAVE_CTRL_C_TO_THE_DRIVER = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"
_SETTINGS = {
    # A compiled model may hold the GIL for long. A dead node still shows as a broken connection.
    "distributed.scheduler.worker-ttl": "1h",
    "distributed.worker.profile.enabled": False,
}


@contextmanager
def cluster(
    queue: str | os.PathLike[str] | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Iterator[Client]:
    """Compute on several processes or machines within a `with` block.

    Workers that die are replaced. All are stopped, and their jobs cancelled, when the block is
    left. Connections use mutual TLS, with keys made for this block.

    Parameters
    ----------
    queue : str or path, optional
        A YAML file of dask-jobqueue that describes a SLURM, PBS, Grid Engine, LSF or HTCondor
        queue. Without it, the workers are processes on this machine.
    workers : int, optional
        The number of worker processes. The default is one for each core of this machine, or
        one job's worth on a queue, where the number is rounded up to whole jobs.
    scheduler : str, optional
        The address of a Dask scheduler that is running already, and is left running. It has its
        own workers, so it cannot be given with `queue` or `workers`.

    Yields
    ------
    distributed.Client
        The current client within the block.

    Raises
    ------
    InputError
        If the queue file is faulty, no worker can be started, or the scheduler does not answer.

    Examples
    --------
    Local workers import a script again, so it needs a main guard:

    >>> if __name__ == "__main__":  # doctest: +SKIP
    ...     with pb.cluster(workers=4):
    ...         pb.run(pb.crossfit(models, grid, 1000, seed=1, store="run.zarr"))
    """
    if getattr(multiprocessing.current_process(), "_inheriting", False):
        sys.exit(1)  # a worker is importing a script without a guard, which the driver reports
    if workers is not None:
        whole("workers", workers, 1, MOST_WORKERS)
    if scheduler is not None and (queue is not None or workers is not None):
        raise InputError("A running scheduler has its own workers. Leave out workers and queue.")
    if not isinstance(queue, str | os.PathLike | None):
        raise InputError(f"queue must name a YAML file. Did you mean workers={queue!r}?")
    tls.isolate_connection_errors()
    with reliable_interrupts(), ExitStack() as stack:
        with uncatchable_interrupts():
            if scheduler is not None:
                client = stack.enter_context(_joined(scheduler))
            elif queue is None:
                client = _local(stack, workers or CPU_COUNT)
            else:
                client = _queued(stack, Queue.read(queue), workers or 1)
        yield client


def _joined(address: str) -> Client:
    try:
        return Client(address)
    except (OSError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(
            f"Cannot join a Dask scheduler at {address}: {error}. Check the address, and for "
            "tls:// the keys under distributed.comm.tls in your Dask configuration."
        ) from error


def _local(stack: ExitStack, workers: int) -> Client:
    whole("The number of workers on this machine", workers, 1, max(16, 4 * CPU_COUNT))
    security = _keys(stack, None)
    spec = _scheduler(stack, security, {"host": _LOOPBACK})

    def start(name: str) -> Nanny:
        return Nanny(
            spec.scheduler_address,
            name=name,
            nthreads=1,
            memory_limit=MEMORY_LIMIT // workers,
            host=_LOOPBACK,
            dashboard_address=PRIVATE_HTTP,
            security=security,
            preload=[_LEAVE_CTRL_C_TO_THE_DRIVER, tls.__name__],
            silence_logs=logging.CRITICAL,
        )

    async def states(nannies: list[Nanny]) -> list[JobState]:
        return [JobState(nanny.status in (Status.closed, Status.failed)) for nanny in nannies]

    advice = (
        "Workers import a script again, so it must start its cluster under "
        "`if __name__ == '__main__':`."
    )
    return _started(stack, spec, JobPool(spec.scheduler, workers, start, states, advice), advice)


def _queued(stack: ExitStack, queue: Queue, workers: int) -> Client:
    security = _keys(stack, queue.shared_folder)
    spec = _scheduler(stack, security, queue.scheduler_options)
    address = spec.scheduler.contact_address or spec.scheduler_address
    files = security.get_tls_config_for_role("worker")
    keys = {f"--tls-{part}": files[part.replace("-", "_")] for part in ("ca-file", "cert", "key")}

    pool = JobPool(
        spec.scheduler,
        -(-workers // queue.settings["processes"]),
        lambda name: batch_jobs.submit(queue, queue.script(address, name, keys)),
        partial(batch_jobs.states, queue),
        f"Read their logs in {queue.settings['log_directory']}. The nodes must find this Python, "
        f"see {queue.shared_folder}, and reach {address} (set interface if they cannot).",
    )
    return _started(stack, spec, pool, f"Check the {queue.kind} settings.")


def _keys(stack: ExitStack, parent: Path | None) -> Security:
    folder = tempfile.TemporaryDirectory(prefix=".pbcm-keys-", dir=parent)
    return tls.write_keys(Path(stack.enter_context(folder)))


def _scheduler(stack: ExitStack, security: Security, given: dict[str, Any]) -> SpecCluster:
    """The scheduler, in a thread of this process."""
    stack.enter_context(dask.config.set(_SETTINGS))
    options = {"port": 0, "dashboard": True, "dashboard_address": PRIVATE_HTTP} | given
    if (page := str(options["dashboard_address"] or 0).removeprefix(":")).isdigit():
        options["dashboard_address"] = f"{_LOOPBACK}:{page}"  # to Dask, that is every network
    options |= {"protocol": "tls", "security": security}
    try:
        spec = SpecCluster(
            scheduler={"cls": Scheduler, "options": options},
            security=security,
            silence_logs=logging.CRITICAL,
            shutdown_on_close=False,
        )
    except RuntimeError as error:
        raise InputError(f"{error} Check interface and scheduler-options.") from error
    return stack.enter_context(spec)


def _stop(spec: Any, pool: JobPool) -> None:
    """A second Ctrl-C waits for this, or it would leave jobs in the queue."""
    stopping = asyncio.run_coroutine_threadsafe(pool.stop(), spec.loop.asyncio_loop)
    try:
        stopping.result()
    except KeyboardInterrupt:
        stopping.result()
        raise


def _started(stack: ExitStack, spec: SpecCluster, pool: JobPool, advice: str) -> Client:
    stack.callback(_stop, spec, pool)
    try:
        spec.sync(pool.start)
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(f"No worker could be started. {advice}\n{str(error).strip()}") from None
    return stack.enter_context(Client(spec))
