"""Ctrl-C that always arrives."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def reliable_interrupts() -> Iterator[None]:
    """Python drops what is raised in a finaliser, or in Dask's garbage collection callback.

    A `KeyboardInterrupt` that is dropped within the block is raised again a moment later.
    """
    usual = sys.unraisablehook
    pending: list[threading.Timer] = []

    def interrupt() -> None:
        pending.clear()
        _interrupt_main_thread()

    def hook(dropped: Any) -> None:
        if not issubclass(dropped.exc_type, KeyboardInterrupt):
            usual(dropped)
        elif not pending:
            pending.append(timer := threading.Timer(0.05, interrupt))
            timer.start()

    sys.unraisablehook = hook
    try:
        yield
    finally:
        sys.unraisablehook = usual
        for timer in pending:
            timer.cancel()
            raise KeyboardInterrupt


@contextmanager
def uncatchable_interrupts() -> Iterator[None]:
    """Raise an interrupt again if the block swallowed it, as `uuid.getnode` does in a `Client`."""
    interrupted = False

    def handler(number: int, frame: Any) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    numbers = _interrupting() if threading.current_thread() is threading.main_thread() else []
    try:
        for number in numbers:
            signal.signal(number, handler)
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.default_int_handler)
    if interrupted:
        raise KeyboardInterrupt


def _interrupting() -> list[signal.Signals]:
    """A command in the background ignores SIGINT, and is interrupted by SIGTERM."""
    return [each for each in signal.Signals if signal.getsignal(each) is signal.default_int_handler]


def _interrupt_main_thread() -> None:
    number = next(iter(_interrupting()), signal.SIGINT)
    if sys.platform == "win32":
        signal.raise_signal(number)
    else:  # only this wakes a thread that is waiting
        signal.pthread_kill(threading.main_thread().ident or 0, number)
