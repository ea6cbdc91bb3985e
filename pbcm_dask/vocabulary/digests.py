"""Digests of values and code that are the same in every process."""

import dataclasses
import functools
import hashlib
import inspect
import pickle
from collections.abc import Iterator, Mapping
from numbers import Integral, Real
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from .functions import ingredients, instructions, is_library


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
            return [b"library", value.__qualname__]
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
