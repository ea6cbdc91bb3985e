"""How array work is cut up, and the conditions under which it runs."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

CACHE = 2**16
"""How many numbers make an array that, with a few temporaries, stays in a core's cache."""

_controller = cache(ThreadpoolController)
_lock = threading.Lock()
_limit = ExitStack()
_users = 0


def tiles(count: int, numbers_each: int, budget: int = CACHE) -> Iterator[slice]:
    """Cut `count` items into runs of about `budget` numbers."""
    size = max(1, budget // max(1, numbers_each))
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def joined(parts: Iterable[tuple[NDArray[Any], ...]]) -> list[NDArray[Any]]:
    """Put the results of several tiles side by side again."""
    return [np.concatenate(each, axis=-1) for each in zip(*parts, strict=True)]


@contextmanager
def quietly_on_one_core() -> Iterator[None]:
    """Silence floating-point warnings, and keep BLAS from fighting Dask for the cores.

    A search meets overflow and NaN all the time, and deals with them. The BLAS limit holds for
    the whole process, so the last thread to leave lifts it.
    """
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        with np.errstate(all="ignore"):
            yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()
