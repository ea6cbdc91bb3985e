"""A function's source, without what cannot change its result: layout, comments and docstrings."""

import ast
import functools
import inspect
import linecache
from numbers import Real
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from .digests import digest
from .functions import attributes, is_users, outer_values, resolved, scope_of

_DEFINITIONS = (ast.FunctionDef, ast.Lambda)


def normalised_source(function: Any) -> dict[str, str]:
    """The function as "code", and by name the user's helpers and plain constants that it reads.

    Code without a file, such as a prompt's, is left out. So is all of an installed package.
    """
    found: dict[str, str] = {}
    _collect("code", function, frozenset(), found, set())
    return found


def _collect(
    name: str, value: Any, used: frozenset[str], found: dict[str, str], seen: set[int]
) -> None:
    """`used` names the attributes that the reading function may take from this value."""
    value = resolved(value)
    if _is_plain(value):
        shown = isinstance(value, str | int | float) and len(str(value)) < 60
        found.setdefault(name, str(value).removesuffix(".0") if shown else digest(value)[:8])
        return
    if id(value) in seen:
        return
    seen.add(id(value))
    members: dict[str, Any] = {}
    if isinstance(value, FunctionType) and is_users(value.__globals__):
        if text := _text(value.__code__):
            found.setdefault(name, text)
        members, used = outer_values(value), attributes(value.__code__)
    elif isinstance(value, ModuleType):
        if is_users(vars(value)):
            members = {f"{name}.{k}": vars(value)[k] for k in sorted(used & vars(value).keys())}
    elif inner := next(filter(None, (_own(value, a) for a in _WRAPPED)), None):
        members = {name: inner}
    elif is_users(scope_of(kind := value if isinstance(value, type) else type(value))):
        members = {f"{name}.{k}": v for k, v in vars(kind).items() if inspect.isfunction(v)}
    for member, each in members.items():
        _collect(member, each, used, found, seen)


_WRAPPED = ("py_func", "function", "func", "__wrapped__", "__func__")
"""Where Numba, a model, a partial, a cache and a method keep their function."""


def _own(value: Any, attribute: str) -> Any:
    return inner if callable(value) and callable(inner := getattr(value, attribute, None)) else None


def _is_plain(value: Any) -> bool:
    """Lists and dicts are not, since a model may keep its earlier results in them."""
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return isinstance(value, Real | str) or (type(value) is np.ndarray and value.dtype != object)


@functools.lru_cache(maxsize=1024)
def _text(code: CodeType) -> str | None:
    linecache.checkcache(code.co_filename)
    source = "".join(linecache.getlines(code.co_filename))
    return _definitions(source).get((code.co_name, code.co_firstlineno))


@functools.lru_cache(maxsize=16)
def _definitions(source: str) -> dict[tuple[str, int], str]:
    """Each function of a file, by its name and first line."""
    try:
        tree = ast.parse(source)
    except SyntaxError:  # the file was edited after it ran
        return {}
    nodes = [node for node in ast.walk(tree) if isinstance(node, _DEFINITIONS)]
    lines = [min(n.lineno for n in [node, *getattr(node, "decorator_list", ())]) for node in nodes]
    for node in nodes:
        for argument in (each for each in ast.walk(node.args) if isinstance(each, ast.arg)):
            argument.annotation = None
        if isinstance(node, ast.FunctionDef):
            node.returns, node.body = None, node.body[ast.get_docstring(node) is not None :]
    found = {}
    for node, line in zip(nodes, lines, strict=True):
        body = node.body if isinstance(node.body, list) else [node.body]
        text = "\n".join([f"({ast.unparse(node.args)})", *map(ast.unparse, body)])
        found[getattr(node, "name", "<lambda>"), line] = text
    return found
