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


def _interrupt_main_thread() -> None:
    # A command in the background ignores SIGINT, and is interrupted by SIGTERM.
    handled = (s for s in signal.Signals if signal.getsignal(s) is signal.default_int_handler)
    number = next(handled, signal.SIGINT)
    if sys.platform == "win32":
        signal.raise_signal(number)
    else:  # only this wakes a thread that is waiting
        signal.pthread_kill(threading.main_thread().ident or 0, number)
