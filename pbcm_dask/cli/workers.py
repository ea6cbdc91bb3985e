"""The options that say where a command computes."""

import argparse
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Timer
from typing import Any

lazy from ..clusters.cluster import cluster


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("where to compute (default: one process for each core)")
    add.add_argument(
        "--workers",
        type=int,
        metavar="N",
        help="processes on this machine or, with --cluster, in the queue",
    )
    place = add.add_mutually_exclusive_group().add_argument
    place("--cluster", metavar="FILE", help="a job queue, described in dask-jobqueue's YAML")
    place("--scheduler", metavar="ADDRESS", help="a running Dask scheduler, as tls://host:8786")


@contextmanager
def started(options: argparse.Namespace) -> Iterator[Any]:
    """Make the workers that the options ask for current, and yield their Dask client."""
    with (
        _tidy_when_ended(),
        cluster(options.cluster, workers=options.workers, scheduler=options.scheduler) as client,
    ):
        yield client


@contextmanager
def _tidy_when_ended() -> Iterator[None]:
    """Treat the driver's own walltime, or a closed terminal, like Ctrl-C. `nohup` still works."""
    endings = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
    fatal = [each for each in endings if signal.getsignal(each) == signal.SIG_DFL]
    for each in fatal:
        signal.signal(each, signal.default_int_handler)
    usual = sys.unraisablehook

    def interrupt_again(lost: Any) -> None:
        """Python drops what is raised in a finaliser, or in Dask's garbage collection callback."""
        if lost.exc_type is KeyboardInterrupt:
            Timer(0.05, signal.raise_signal, fatal[:1] or [signal.SIGINT]).start()
        else:
            usual(lost)

    sys.unraisablehook = interrupt_again
    try:
        yield
    finally:
        sys.unraisablehook = usual
        for each in fatal:
            signal.signal(each, signal.SIG_DFL)
