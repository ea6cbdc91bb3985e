"""Dask clusters that are safe by default, and stay alive."""

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import dask
from dask.system import CPU_COUNT
from distributed import Client, Nanny, Scheduler, Security, SpecCluster, Status
from distributed.system import MEMORY_LIMIT

from ..vocabulary.errors import InputError, whole
from . import tls
from .job_pool import Crew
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
    """Compute on several processes or machines within a `with` block, which gets the `Client`.

    By default these are `workers` processes on this machine, one for each core. `queue` names a
    dask-jobqueue YAML file: then enough jobs for `workers` processes (default: one job) are
    submitted, replaced as they end, and cancelled when the block is left. `scheduler` is the
    address of a cluster that is running already, and is left running.
    """
    if workers is not None:
        whole("workers", workers, 1, MOST_WORKERS)
    if scheduler is not None and (queue is not None or workers is not None):
        raise InputError("A running scheduler has its own workers. Leave out workers and queue.")
    if not isinstance(queue, str | os.PathLike | None):
        raise InputError(f"queue must name a YAML file. Did you mean workers={queue!r}?")
    tls.isolate_connection_errors()
    with ExitStack() as stack:
        if scheduler is not None:
            yield stack.enter_context(_joined(scheduler))
            return
        stack.enter_context(dask.config.set(_SETTINGS))
        if queue is None:
            yield _local(stack, workers or CPU_COUNT)
        else:
            yield _queued(stack, Queue.read(queue), workers or 1)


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
    head = _head(stack, security, {"host": _LOOPBACK})

    def make(name: str) -> Nanny:
        return Nanny(
            head.scheduler_address,
            name=name,
            nthreads=1,
            memory_limit=MEMORY_LIMIT // workers,
            host=_LOOPBACK,
            dashboard_address=PRIVATE_HTTP,
            security=security,
            preload=[_LEAVE_CTRL_C_TO_THE_DRIVER, tls.__name__],
            silence_logs=logging.CRITICAL,
        )

    async def ended(nannies: list[Nanny]) -> list[bool]:
        return [nanny.status in (Status.closed, Status.failed) for nanny in nannies]

    advice = "A script must start a cluster under `if __name__ == '__main__':`."
    return _staffed(stack, head, Crew(head.scheduler, workers, make, ended, advice), advice)


def _queued(stack: ExitStack, queue: Queue, workers: int) -> Client:
    security = _keys(stack, queue.shared_folder)
    head = _head(stack, security, queue.scheduler_options)
    address = head.scheduler.contact_address or head.scheduler_address
    files = security.get_tls_config_for_role("worker")
    keys = {f"--tls-{part}": files[part.replace("-", "_")] for part in ("ca-file", "cert", "key")}

    async def ended(jobs: list[Any]) -> list[bool]:
        listed = await queue.listed()
        return [listed is not None and job.job_id.partition(".")[0] not in listed for job in jobs]

    crew = Crew(
        head.scheduler,
        -(-workers // queue.settings["processes"]),
        lambda name: queue.job(address, name, keys),
        ended,
        f"Read their logs in {queue.settings['log_directory']}. The nodes must find this Python, "
        f"see {queue.shared_folder}, and reach {address} (set interface if they cannot).",
    )
    return _staffed(stack, head, crew, f"Check the {queue.kind} settings.")


def _keys(stack: ExitStack, parent: Path | None) -> Security:
    folder = tempfile.TemporaryDirectory(prefix=".pbcm-keys-", dir=parent)
    return tls.write_keys(Path(stack.enter_context(folder)))


def _head(stack: ExitStack, security: Security, given: dict[str, Any]) -> SpecCluster:
    """The scheduler, in a thread of this process."""
    options = {"port": 0, "dashboard": True, "dashboard_address": PRIVATE_HTTP} | given
    if (page := str(options["dashboard_address"] or 0).removeprefix(":")).isdigit():
        options["dashboard_address"] = f"{_LOOPBACK}:{page}"  # to Dask, that is every network
    options |= {"protocol": "tls", "security": security}
    try:
        head = SpecCluster(
            scheduler={"cls": Scheduler, "options": options},
            security=security,
            silence_logs=logging.CRITICAL,
            shutdown_on_close=False,
        )
    except RuntimeError as error:
        raise InputError(f"{error} Check interface and scheduler-options.") from error
    return stack.enter_context(head)


def _staffed(stack: ExitStack, head: SpecCluster, crew: Crew, advice: str) -> Client:
    stack.callback(head.sync, crew.stop)
    try:
        head.sync(crew.start)
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(f"No worker could be started. {advice}\n{str(error).strip()}") from error
    return stack.enter_context(Client(head))
