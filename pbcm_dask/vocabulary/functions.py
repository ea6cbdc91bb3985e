"""Looking inside a user's function."""

import dis
import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

_LIBRARIES = {"numba", "numpy", "pandas", "scipy", "sklearn", *sys.stdlib_module_names}


def ingredients(function: Any) -> dict[str, Any]:
    """Everything that a function's result can depend on, besides its arguments, by name."""
    function = getattr(function, "py_func", function)  # see through Numba
    if not isinstance(function, FunctionType):
        return {"code": function}
    code = function.__code__
    found: dict[str, Any] = {"code": code} | dict(_imports(function))
    found |= _globals_read(function)
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        found[name] = cell.cell_contents
    used = attributes(code)
    for name, value in list(found.items()):
        found |= _members(name, value, used)
    if function.__defaults__ or function.__kwdefaults__:
        found["default arguments"] = (function.__defaults__, function.__kwdefaults__)
    return dict(sorted(found.items()))


def _globals_read(function: FunctionType) -> dict[str, Any]:
    read = names(function.__code__, "LOAD_GLOBAL", "LOAD_NAME")
    return {name: function.__globals__[name] for name in read & function.__globals__.keys()}


def _imports(function: FunctionType) -> Iterator[tuple[str, ModuleType]]:
    """The modules that a function imports in its own body, by absolute or relative name."""
    for name in names(function.__code__, "IMPORT_NAME"):
        for spelling in () if is_library(name) else (name, f".{name}"):
            with suppress(ImportError, TypeError, ValueError):
                yield spelling, import_module(spelling, function.__globals__.get("__package__"))


def _members(
    name: str, module: Any, used: set[str], above: tuple[ModuleType, ...] = ()
) -> Iterator[tuple[str, Any]]:
    """What a function may take from a module and from those within it, by dotted name."""
    if not isinstance(module, ModuleType) or is_library(module.__name__) or module in above:
        return
    # Of our own names, which load on first use, only the models can shape a prediction.
    for attribute in used & ({"models"} if module.__name__ == "pbcm_dask" else {*dir(module)}):
        member = getattr(module, attribute, None)
        yield f"{name}.{attribute}", member
        yield from _members(f"{name}.{attribute}", member, used, (*above, module))


def attributes(code: CodeType) -> set[str]:
    return names(code, "LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM")


def names(code: CodeType, *operations: str) -> set[str]:
    """The names that these operations are applied to, in nested functions too."""
    found = set()
    for instruction in instructions(code):
        if instruction.opname in operations:
            found.add(instruction.argval)
        elif isinstance(instruction.argval, CodeType):
            found |= names(instruction.argval, *operations)
    return found


@functools.lru_cache(maxsize=1024)
def instructions(code: CodeType) -> list[dis.Instruction]:
    return [step for step in dis.get_instructions(code) if step.opname != "NOP"]


def is_library(module: str | None) -> bool:
    """Whether a module's code is taken as given, and known by its name alone."""
    return (module or "").partition(".")[0] in _LIBRARIES


def is_installed(scope: dict[str, Any]) -> bool:
    """Whether these are the globals of somebody's installed package, other than ours."""
    folders = {*Path(scope.get("__file__") or "").parts}
    return not _is_ours(scope) and not folders.isdisjoint({"site-packages", "dist-packages"})


def is_users(scope: dict[str, Any]) -> bool:
    """Whether these are the globals of a script, a notebook or a file that its user may edit."""
    return not (is_installed(scope) or _is_ours(scope) or is_library(scope.get("__name__")))


def _is_ours(scope: dict[str, Any]) -> bool:
    return str(scope.get("__name__")).partition(".")[0] == "pbcm_dask"


def scope_of(definition: Any) -> dict[str, Any]:
    """The globals of the module in which a function or a class was defined."""
    module = sys.modules.get(name := definition.__module__)
    return getattr(definition, "__globals__", vars(module) if module else {"__name__": name})


def rebuilt(function: FunctionType, convert: Callable[[Any], Any]) -> FunctionType:
    """A copy of a function that sees `convert(value)` for each outer variable that it reads."""
    code, read = function.__code__, _globals_read(function)
    scope = function.__globals__ | {name: convert(value) for name, value in read.items()}
    cells = tuple(CellType(convert(cell.cell_contents)) for cell in function.__closure__ or ())
    copy = FunctionType(code, scope, function.__name__, convert(function.__defaults__), cells)
    copy.__kwdefaults__, copy.__module__ = convert(function.__kwdefaults__), function.__module__
    vars(copy).update(vars(function))
    return copy
