"""An agent's source, and the one change to it that a parameter which varies by trial needs."""

import ast
import inspect
from collections.abc import Mapping
from contextlib import suppress
from types import FunctionType
from typing import Any

from ..vocabulary.functions import is_library, outer_values


def keep_source(function: Any) -> None:
    """Attach their text to a function and its helpers: a worker cannot read a notebook's cells."""
    if not is_plain(function) or "_source" in vars(function):
        return
    with suppress(OSError, ValueError):  # no source, or a helper that is defined later
        lines, first = inspect.getsourcelines(function.__code__)
        function._source = (first, "".join(lines))
        for value in outer_values(function).values():
            keep_source(value)


def is_plain(value: Any) -> bool:
    """Whether this is a Python function that is not a library's."""
    return isinstance(value, FunctionType) and not is_library(value.__module__)


def tree_of(function: Any) -> ast.FunctionDef:
    """A fresh syntax tree, with the file's line numbers."""
    keep_source(function)
    if function.__name__ == "<lambda>" or "_source" not in vars(function):
        raise OSError(f"the source of {function.__name__} is not available")
    first, text = function._source
    module = ast.parse("if 1:\n" + text if text[0].isspace() else text)
    tree = next(node for node in ast.walk(module) if isinstance(node, ast.FunctionDef))
    return ast.increment_lineno(tree, first - 1 - text[0].isspace())


def scope_of(function: Any) -> dict[str, Any]:
    """The outer variables that a function sees."""
    cells = (cell.cell_contents for cell in function.__closure__ or ())
    return function.__globals__ | dict(zip(function.__code__.co_freevars, cells, strict=True))


def holds(node: ast.AST, *kinds: type) -> bool:
    return any(isinstance(each, kinds) for each in ast.walk(node))


def by_trial(
    function: Any, levels: Mapping[str, int], yields: int
) -> tuple[FunctionType, ast.FunctionDef]:
    """A copy that sets these parameters at the top of each trial, which has so many `yields`.

    For `rate` it takes `_rate_0`, `_rate_1` and so on, and the column `_rate_level`.
    """
    tree = tree_of(function)
    loops = [
        n for n in ast.walk(tree) if isinstance(n, ast.For | ast.While) and holds(n, ast.Yield)
    ]
    inside = {node for loop in loops for line in loop.body for node in ast.walk(line)}
    names = [a.arg for a in (*tree.args.args, *tree.args.kwonlyargs) if a.arg not in levels]
    for node in ast.walk(tree):
        is_varied = isinstance(node, ast.Name) and node.id in levels
        if is_varied and not (node in inside and isinstance(node.ctx, ast.Load)):  # type: ignore[attr-defined]
            raise ValueError(f"line {node.lineno} sets it, or reads it outside the loop of trials")  # type: ignore[attr-defined]
    for name, count in levels.items():
        values, column = [f"_{name}_{level}" for level in range(count)], f"_{name}_level"
        names += [*values, column]
        trial = f"min(_yields // {yields}, len({column}) - 1)"
        for loop in loops:
            loop.body.insert(0, _line(f"{name} = ({', '.join(values)},)[{column}[{trial}]]", loop))
    _Counting().visit(tree)
    tree.body.insert(0, _line("_yields = 0", tree))
    tree.args = ast.arguments(args=[ast.arg(name) for name in names])
    tree.decorator_list, tree.returns = [], None
    module, made = ast.fix_missing_locations(ast.Module([tree])), dict[str, Any]()
    exec(compile(module, function.__code__.co_filename, "exec"), scope_of(function), made)
    return made[tree.name], tree


class _Counting(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> Any:
        return [_line("_yields += 1", node), node] if holds(node, ast.Yield) else node


def _line(text: str, beside: ast.AST) -> ast.stmt:
    line = ast.parse(text).body[0]
    for node in ast.walk(line):
        ast.copy_location(node, beside)
    return line
