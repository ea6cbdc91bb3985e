"""Cutting a user's function loose from what later happens to the variables that it reads."""

import copy
import dataclasses
from contextlib import suppress
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

from .functions import attributes, is_users, names, rebuilt, scope_of

_DATA = ("numpy", "pandas", "xarray")


def snapshot(function: Any) -> Any:
    """A lazy result may be computed long after a notebook has moved on."""
    copier = _Copier(getattr(function, "__globals__", None))
    return copier.copied(function, frozenset())


class _Copier:
    """Copies data, and the user's own functions, modules and objects. Installed code is shared."""

    def __init__(self, home: dict[str, Any] | None) -> None:
        self.home = home
        self.memo: dict[int, Any] = {}

    def copied(self, value: Any, used: frozenset[str]) -> Any:
        """`used` names the attributes that the reading function may take from a module."""
        if id(value) in self.memo:
            return self.memo[id(value)]
        self.memo[id(value)] = value  # a cycle leads back to the original
        made = self.memo[id(value)] = self._copy(value, used)
        if isinstance(value, ModuleType):  # another function may use other parts of it
            del self.memo[id(value)]
        return made

    def _copy(self, value: Any, used: frozenset[str]) -> Any:
        kind = type(value)
        if kind is FunctionType:
            return self._function(value)
        if kind is ModuleType and is_users(vars(value)):
            module, taken = ModuleType(value.__name__), used & vars(value).keys()
            vars(module).update(
                vars(value), **{k: self.copied(getattr(value, k), used) for k in taken}
            )
            return module
        if kind in (list, tuple):
            return kind(self.copied(each, used) for each in value)
        if kind is dict:
            return {key: self.copied(each, used) for key, each in value.items()}
        if kind.__module__.startswith("pbcm_dask.") and hasattr(value, "frozen"):
            return dataclasses.replace(value, function=self.copied(value.function, used))
        is_data = isinstance(value, dict | set | SimpleNamespace) or (
            kind.__module__.partition(".")[0] in _DATA and not callable(value)
        )
        if is_data or is_users(scope_of(kind)):
            with suppress(TypeError, copy.Error):  # one that holds a lock or a file is shared
                return copy.deepcopy(value)
        return value

    def _function(self, function: FunctionType) -> FunctionType:
        code, scope = function.__code__, function.__globals__
        assigns = names(code, "STORE_GLOBAL") or names(code, "STORE_DEREF") & {*code.co_freevars}
        if assigns or not (scope is self.home or is_users(scope)):
            return function
        used = attributes(code)
        return rebuilt(function, lambda value: self.copied(value, used))
