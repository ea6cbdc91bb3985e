"""Choosing the fastest way to run a function that gives Python's numbers."""

import re
import warnings
from collections.abc import Callable, Mapping
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numba.core.errors import NumbaWarning

from ..vocabulary.arrays import Floats

ORDER = ("lanes", "numba", "python")
RUN_ERRORS = (ArithmeticError, AssertionError, LookupError, StopIteration, ValueError)
"""What compiled code may raise. Python then runs that session, and says what went wrong."""


class Path(NamedTuple):
    name: str = "python"
    program: Any = None
    obstacle: str = ""
    """What ruled out the next faster path, with its line."""
    strict: bool = False
    """Whether Python must not step in where compiled code gives up, as when it is probed."""


_known: dict[object, list[Path]] = {}
_lock = Lock()


def fastest(
    key: object,
    limit: str,
    makers: Mapping[str, Callable[[], Any]],
    probe: Callable[[Path], Floats],
) -> Path:
    """The first path from `limit` on that compiles, and whose `probe` agrees with Python's.

    Compiling freezes what a function reads, so code with the same `key` is probed again.
    """
    allowed = {name: makers[name] for name in ORDER[ORDER.index(limit) :] if name in makers}
    if not allowed:
        return Path()
    expected = probe(Path())

    def agrees(path: Path) -> bool:
        return np.allclose(probe(path), expected, rtol=1e-9, atol=1e-14, equal_nan=True)

    with _lock:
        known = _known.setdefault((key, limit), [])  # failing is slow, so that is kept too
        if not (path := next((p for p in known if not p.program or agrees(p)), None)):
            known.append(path := _first(allowed, agrees))
        return path


def _first(makers: Mapping[str, Callable[[], Any]], agrees: Callable[[Path], bool]) -> Path:
    why = ""
    for name, make in makers.items():
        try:
            with warnings.catch_warnings(action="ignore", category=NumbaWarning):
                if agrees(path := Path(name, make(), why)):
                    return path
            why = "compiled, it gave other numbers than in Python"
        except Exception as error:
            why = _obstacle(error)
    return Path(obstacle=why)


def _obstacle(error: Exception) -> str:
    """The line and the cause, from our translation's error or from Numba's long one."""
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    said = (line for line in text.splitlines() if line.strip() and not line.startswith("Failed in"))
    cause = next(said, type(error).__name__).strip()
    places = re.findall(r'File "([^"]+)", line (\d+)', text)
    lines = (line for file, line in places if file != "<string>" and "/numba/" not in file)
    line = vars(error).get("line") or next(lines, None)
    return f"line {line}: {cause}" if line else cause
