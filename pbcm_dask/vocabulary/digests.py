"""Digests of values and code that are the same in every process."""

import dataclasses
import functools
import hashlib
import inspect
import pickle
from collections.abc import Iterator, Mapping
from importlib import import_module
from numbers import Integral, Real
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from .functions import ingredients, instructions, is_installed, is_library, scope_of

_NO_SETTINGS = ("_random_state", "_ctor_param", "__doc__")


def digest(*values: object) -> str:
    """A digest that ignores where a value lives, and whether a number is an int or a float."""
    return _digest(values, ())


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
        steps = [(step.opname, step.argval) for step in instructions(value)]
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
        if is_library(getattr(value, "__module__", None) or "builtins"):
            return [b"library", getattr(value, "__qualname__", type(value).__name__)]
        if isinstance(value, type | FunctionType) and is_installed(scope := scope_of(value)):
            held = [cell.cell_contents for cell in getattr(value, "__closure__", None) or ()]
            return [_sources(scope["__name__"].partition(".")[0]), value.__qualname__, held]
        if isinstance(value, FunctionType):
            return [ingredients(value)]
        if hasattr(value, "__wrapped__"):
            return [value.__wrapped__]
        own = (
            member
            for kind in getattr(value, "__mro__", ())
            if not is_library(kind.__module__)
            for member in sorted(vars(kind).items())
        )
        kept = ((k, v) for k, v in own if k[:2] != "__" or isinstance(v, FunctionType))
        return [(k, _unwrapped(v)) for k, v in kept]
    if dataclasses.is_dataclass(value):
        fields = [(f.name, getattr(value, f.name)) for f in dataclasses.fields(value)]
        ours = type(value).__module__.startswith("pbcm_dask.")
        return [type(value).__name__ if ours else type(value), *fields]
    if hasattr(value, "random_state") and _is_distribution(value):
        # Its generator's state is no setting, and its bound methods follow from its class.
        state = {k: v for k, v in vars(value).items() if k == "dist" or not callable(v)}
        return [type(value), {k: v for k, v in state.items() if k not in _NO_SETTINGS}]
    try:
        recipe = value.__reduce_ex__(4)
    except TypeError, pickle.PicklingError:  # a lock or an open file is no model setting
        return [type(value).__name__]
    if isinstance(recipe, str):
        return [recipe]
    return [list(part) if isinstance(part, Iterator) else part for part in recipe]


def _unwrapped(member: Any) -> Any:
    """The function inside a property, cached or not."""
    if isinstance(member, functools.cached_property):
        return member.func
    return getattr(member, "fget", member)


@functools.cache
def _sources(package: str) -> str:
    """An installed package is known by its files: following its calls could take for ever."""
    module = import_module(package)
    files = [
        file for folder in getattr(module, "__path__", ()) for file in Path(folder).rglob("*.py")
    ]
    hasher = hashlib.sha256()
    for file in sorted(files) or [Path(str(module.__file__))]:
        hasher.update(file.read_bytes())
    return hasher.hexdigest()


def _is_distribution(value: Any) -> bool:
    return any(kind.__module__.startswith("scipy.stats") for kind in type(value).__mro__)
