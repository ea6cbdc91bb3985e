"""Looking inside a user's function."""

import dis
import functools
import sys
from collections.abc import Callable, Iterator
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any


def ingredients(function: Any) -> dict[str, Any]:
    """Everything that a function's result can depend on, besides its arguments, by name."""
    function = getattr(function, "py_func", function)  # see through Numba
    if not isinstance(function, FunctionType):
        return {"code": function}
    found: dict[str, Any] = {"code": function.__code__}
    names = set(_names(function.__code__, ("LOAD_GLOBAL", "LOAD_NAME")))
    attributes = set(_names(function.__code__, ("LOAD_ATTR", "LOAD_METHOD")))
    found |= {name: function.__globals__[name] for name in names & function.__globals__.keys()}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        found[name] = cell.cell_contents
    for name, module in list(found.items()):
        if isinstance(module, ModuleType) and not is_library(module.__name__):
            used = attributes & vars(module).keys()
            found |= {f"{name}.{attribute}": vars(module)[attribute] for attribute in used}
    if function.__defaults__ or function.__kwdefaults__:
        found["default arguments"] = (function.__defaults__, function.__kwdefaults__)
    return dict(sorted(found.items()))


def _names(code: CodeType, operations: tuple[str, ...]) -> Iterator[str]:
    for instruction in instructions(code):
        if instruction.opname in operations:
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _names(instruction.argval, operations)


@functools.lru_cache(maxsize=1024)
def instructions(code: CodeType) -> list[dis.Instruction]:
    return [step for step in dis.get_instructions(code) if step.opname != "NOP"]


def is_library(module: str | None) -> bool:
    """Whether a module's code is taken as given, and known by its name alone."""
    top = (module or "").partition(".")[0]
    return top in {"numba", "numpy", "pandas", "scipy", "sklearn", *sys.stdlib_module_names}


def rebuilt(function: FunctionType, convert: Callable[[Any], Any]) -> FunctionType:
    """A copy of a function that sees `convert(value)` for each outer variable that it reads."""
    code, used = function.__code__, ingredients(function)
    scope = {k: convert(v) if k in used else v for k, v in function.__globals__.items()}
    cells = tuple(CellType(convert(cell.cell_contents)) for cell in function.__closure__ or ())
    copy = FunctionType(code, scope, function.__name__, function.__defaults__, cells)
    copy.__kwdefaults__, copy.__module__ = function.__kwdefaults__, function.__module__
    vars(copy).update(vars(function))
    return copy


def snapshot(function: Any, callers: tuple[Any, ...] = ()) -> Any:
    """Cut a function, and those beside it that it calls, loose from later assignments."""
    if not isinstance(function, FunctionType) or function in callers:
        return function
    code = function.__code__
    assigns = any(_names(code, ("STORE_GLOBAL",))) or set(code.co_freevars).intersection(
        _names(code, ("STORE_DEREF",))
    )
    if assigns or (callers and function.__globals__ is not callers[0].__globals__):
        return function
    return rebuilt(function, lambda value: snapshot(value, (*callers, function)))
