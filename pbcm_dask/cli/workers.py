"""The options that say where a command computes."""

import argparse
import signal
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

lazy from ..clusters.cluster import cluster


def configure(parser: argparse.ArgumentParser, default: str = "one process for each core") -> None:
    add = parser.add_argument_group(f"where to compute (default: {default})")
    add.add_argument(
        "--workers",
        type=int,
        metavar="N",
        help="processes on this machine or, with --cluster, in the queue",
    )
    place = add.add_mutually_exclusive_group().add_argument
    place("--cluster", metavar="FILE", help="a job queue, described in dask-jobqueue's YAML")
    place("--scheduler", metavar="ADDRESS", help="a running Dask scheduler, as tls://host:8786")


def add_run_options(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument
    option("--reuse", metavar="DIR", help="a smaller study's store, whose cells are copied")
    option("--chunk", type=int, metavar="N", help="replicates in a task; changes no number")
    option("--patience", metavar="TIME", help="stop after so long without progress (default: 12h)")


def if_asked(options: argparse.Namespace) -> AbstractContextManager[Any]:
    """As `started`, but a small job is better off on this process's threads."""
    asked = options.workers is not None or options.cluster or options.scheduler
    return started(options) if asked else nullcontext()


@contextmanager
def started(options: argparse.Namespace) -> Iterator[Any]:
    """Make the workers that the options ask for current, and yield their Dask client."""
    with (
        _termination_as_interrupt(),
        cluster(options.cluster, workers=options.workers, scheduler=options.scheduler) as client,
    ):
        yield client


@contextmanager
def _termination_as_interrupt() -> Iterator[None]:
    """Treat the driver's own walltime, or a closed terminal, like Ctrl-C. `nohup` still works."""
    endings = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
    fatal = [each for each in endings if signal.getsignal(each) == signal.SIG_DFL]
    for each in fatal:
        signal.signal(each, signal.default_int_handler)
    try:
        yield
    finally:
        for each in fatal:
            signal.signal(each, signal.SIG_DFL)
