"""Looking inside a user's function."""

import dis
import functools
import sys
from collections.abc import Callable
from pathlib import Path
from types import CellType, CodeType, FunctionType, LazyImportType
from typing import Any


def outer_values(function: FunctionType) -> dict[str, Any]:
    """The global and enclosing variables that a function reads."""
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return _globals_read(function) | {name: cell.cell_contents for name, cell in cells}


def _globals_read(function: FunctionType) -> dict[str, Any]:
    read = names(function.__code__, "LOAD_GLOBAL", "LOAD_NAME") & function.__globals__.keys()
    return {name: resolved(function.__globals__[name]) for name in sorted(read)}


def resolved(value: Any) -> Any:
    """What a `lazy import` stands for."""
    return value.resolve() if type(value) is LazyImportType else value


def attributes(code: CodeType) -> frozenset[str]:
    return names(code, "LOAD_ATTR", "IMPORT_FROM")


@functools.lru_cache(maxsize=1024)
def names(code: CodeType, *operations: str) -> frozenset[str]:
    """The names that these operations are applied to, in nested functions too."""
    found = {step.argval for step in dis.get_instructions(code) if step.opname in operations}
    nested = (names(each, *operations) for each in code.co_consts if isinstance(each, CodeType))
    return frozenset(found.union(*nested))


def is_library(module: str | None) -> bool:
    """Whether a module is Python's own, or one whose functions Numba knows by name."""
    top = (module or "").partition(".")[0]
    return top in ("numba", "numpy", "scipy") or top in sys.stdlib_module_names


def is_users(scope: dict[str, Any]) -> bool:
    """Whether these are the globals of a script, a notebook or a file that its user may edit."""
    name, folders = str(scope.get("__name__")), {*Path(scope.get("__file__") or "").parts}
    installed = not folders.isdisjoint({"site-packages", "dist-packages"})
    return not (installed or name.partition(".")[0] == "pbcm_dask" or is_library(name))


def scope_of(kind: type) -> dict[str, Any]:
    """The globals of the module in which a class was defined."""
    module = sys.modules.get(kind.__module__)
    return vars(module) if module else {"__name__": kind.__module__}


def rebuilt(function: FunctionType, convert: Callable[[Any], Any]) -> FunctionType:
    """A copy of a function that sees `convert(value)` for each outer variable that it reads."""
    code, read = function.__code__, _globals_read(function)
    scope = function.__globals__ | {name: convert(value) for name, value in read.items()}
    cells = tuple(CellType(convert(cell.cell_contents)) for cell in function.__closure__ or ())
    copy = FunctionType(code, scope, function.__name__, convert(function.__defaults__), cells)
    copy.__kwdefaults__, copy.__module__ = convert(function.__kwdefaults__), function.__module__
    vars(copy).update(vars(function))
    return copy
