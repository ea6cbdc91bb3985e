"""Digests of values and code that are the same in every process."""

import dataclasses
import dis
import functools
import hashlib
import inspect
import pickle
import sys
from collections.abc import Iterator, Mapping
from numbers import Integral, Real
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np


def digest(*values: object) -> str:
    """A digest that ignores where a value lives, and whether a number is an int or a float."""
    return _digest(values, ())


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
        if isinstance(module, ModuleType) and not _is_library(module.__name__):
            used = attributes & vars(module).keys()
            found |= {f"{name}.{attribute}": vars(module)[attribute] for attribute in used}
    if function.__defaults__ or function.__kwdefaults__:
        found["default arguments"] = (function.__defaults__, function.__kwdefaults__)
    return dict(sorted(found.items()))


def _names(code: CodeType, operations: tuple[str, ...]) -> Iterator[str]:
    for instruction in _instructions(code):
        if instruction.opname in operations:
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _names(instruction.argval, operations)


@functools.lru_cache(maxsize=1024)
def _instructions(code: CodeType) -> list[dis.Instruction]:
    return [step for step in dis.get_instructions(code) if step.opname != "NOP"]


def _is_library(module: str | None) -> bool:
    """Whether a module's code is taken as given, and known by its name alone."""
    top = (module or "").partition(".")[0]
    return top in {"numba", "numpy", "pandas", "scipy", "sklearn", *sys.stdlib_module_names}


def _digest(value: Any, enclosing: tuple[int, ...]) -> str:
    if id(value) in enclosing:
        return "recursion"
    hasher = hashlib.sha256()
    for part in _parts(value):
        hasher.update(
            part if isinstance(part, bytes) else _digest(part, (*enclosing, id(value))).encode()
        )
    return hasher.hexdigest()[:32]


def _parts(value: Any) -> list[Any]:
    """Break a value into bytes, or into simpler values."""
    value = getattr(value, "py_func", value) if callable(value) else value
    if value is None or isinstance(value, str | bytes):
        return [repr(str(value) if isinstance(value, str) else value).encode()]
    if isinstance(value, Real | np.bool_):
        return [
            repr(int(value) if isinstance(value, Integral) else float(value) + 0.0)
            .removesuffix(".0")
            .encode()
        ]
    if isinstance(value, np.ndarray):
        if value.dtype.kind not in "biuf":
            return [b"array", value.tolist()]
        numbers = np.where(np.isnan(value), np.nan, value.astype("<f8") + 0.0)  # one NaN, one zero
        return [repr(value.shape).encode(), numbers.tobytes()]
    if isinstance(value, list | tuple):
        return [b"sequence", *value]
    if isinstance(value, set | frozenset):
        return [b"set", *sorted(map(digest, value))]
    if isinstance(value, Mapping):
        return [b"mapping", *value.items()]
    if isinstance(value, ModuleType):
        return [b"module", value.__name__]
    if isinstance(value, CodeType):
        steps = [(step.opname, step.argval) for step in _instructions(value)]
        return [value.co_varnames[: value.co_argcount], *map(_step, steps)]
    return _parts_of_object(value)


def _step(step: tuple[str, Any]) -> Any:
    if isinstance(step[1], CodeType | frozenset):
        return step
    return repr(step).encode()


def _parts_of_object(value: Any) -> list[Any]:
    if inspect.ismethod(value):
        return [value.__func__, value.__self__]
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, type) or inspect.isroutine(value):
        if _is_library(getattr(value, "__module__", None) or "builtins"):
            return [b"library", value.__qualname__]
        if isinstance(value, FunctionType):
            return [ingredients(value)]
        if hasattr(value, "__wrapped__"):
            return [value.__wrapped__]
        own = (
            member
            for kind in getattr(value, "__mro__", ())
            if not _is_library(kind.__module__)
            for member in sorted(vars(kind).items())
        )
        return [(k, getattr(v, "fget", v)) for k, v in own if k == "__call__" or k[:2] != "__"]
    if dataclasses.is_dataclass(value):
        fields = [(f.name, getattr(value, f.name)) for f in dataclasses.fields(value)]
        ours = type(value).__module__.startswith("pbcm_dask.")
        return [type(value).__name__ if ours else type(value), *fields]
    if hasattr(value, "dist") and hasattr(value, "kwds"):  # it carries a generator's state too
        return [value.dist.name, value.args, value.kwds]
    if type(value).__module__.startswith("scipy.stats") and hasattr(value, "random_state"):
        return [type(value).__name__]
    try:
        recipe = value.__reduce_ex__(4)
    except (TypeError, pickle.PicklingError):  # a lock or an open file is no model setting
        return [type(value).__name__]
    if isinstance(recipe, str):
        return [recipe]
    return [list(part) if isinstance(part, Iterator) else part for part in recipe]
