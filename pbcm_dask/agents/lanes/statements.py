"""Translating assignments, conditions, loops and calls of helpers."""

import ast
import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numba.core.cgutils import for_range

from ..source import holds, scope_of, tree_of
from .arithmetic import WHOLE
from .expressions import Expressions
from .memory import Memory, Series, Stored, is_constant

MOST_UNROLLED = 8


class Statements(Expressions):
    """One call of one function. `respond` is given whatever it yields."""

    def __init__(self, code: Memory, function: Any, respond: Callable[[Any], None] | None) -> None:
        super().__init__(code, scope_of(function))
        self.respond = respond

    def run(self, tree: ast.FunctionDef, arguments: dict[str, Any]) -> Any:
        self.own = {*arguments, *_assigned(tree)}
        self.names = dict(arguments)
        self.lines(tree.body)
        return self.names.get("return")

    def inline(self, function: Any, *args: Any, **keywords: Any) -> Any:
        bound = inspect.signature(function).bind(*args, **keywords)
        bound.apply_defaults()
        given = {name: self._kept(value) for name, value in bound.arguments.items()}
        return Statements(self.code, function, None).run(tree_of(function), given)

    def lines(self, lines: list[ast.stmt]) -> None:
        for number, line in enumerate(lines, 1):
            try:
                if isinstance(line, ast.If) and holds(line, ast.Return, ast.Continue):
                    rest = lines[number:]  # it runs only on a side that has not left
                    return self._branch(line.test, line.body + rest, line.orelse + rest)
                if isinstance(line, ast.Return):
                    self.names["return"] = self.value(line.value)
                if isinstance(line, ast.Return | ast.Continue):
                    return None
                self._line(line)
            except Exception as error:
                vars(error).setdefault("line", line.lineno)
                raise

    def _line(self, line: ast.stmt) -> None:
        match line:
            case ast.Pass() | ast.Expr(ast.Constant()):
                pass
            case ast.Expr(ast.Yield(value)) if self.respond:
                self.respond(self.value(value))
            case ast.Expr(ast.Call() as call):
                self.value(call)
            case ast.Assign([part]) | ast.AugAssign(part) if self._is_flagged(part):
                self._where_flagged(line, part)
            case ast.Assign(targets, value):
                result = self._kept(self.value(value))
                for target in targets:
                    self.assign(target, result)
            case ast.AnnAssign(target, _, value):
                self.assign(target, self.value(value))
            case ast.AugAssign(target, op, value):
                old = self.value(target)
                new = self.operate(op, old, self.value(value))
                if isinstance(old, Stored):
                    self.code.store(old, new)
                elif isinstance(old, np.ndarray | list):
                    raise TypeError("it changes an array that is not its own")
                else:
                    self.assign(target, new)
            case ast.If(test, yes, no) if self.respond and _ends_in_yield(line):
                # Lanes may take different sides, but they respond together.
                respond, self.respond = self.respond, lambda p: self.names.update({"yield": p})
                self._branch(test, yes, no)
                self.respond = respond
                respond(self.names.pop("yield"))
            case ast.If(test, yes, no):
                self._branch(test, yes, no)
            case ast.For(orelse=[]) if not holds(line, ast.Return):
                self._loop(line, self.code.series(self.value(line.iter)))
            case _:
                raise TypeError(f"it uses {ast.unparse(line).splitlines()[0]}")

    def assign(self, target: ast.expr, value: Any) -> None:
        match target:
            case ast.Name(name):
                self.names[name] = self._kept(value)
            case ast.Tuple(parts) if (series := self.code.series(value)).length == len(parts):
                for part, each in zip(parts, [*map(series.at, range(len(parts)))], strict=True):
                    self.assign(part, each)
            case ast.Subscript(whole, index) if isinstance(array := self.value(whole), Stored):
                self.code.store(self.code.view(array, self.value(index)), value)
            case _:
                raise TypeError(f"it sets {ast.unparse(target)}")

    def _is_flagged(self, target: ast.expr) -> bool:
        return isinstance(target, ast.Subscript) and self.code.are_flags(self.value(target.slice))

    def _where_flagged(self, line: ast.Assign | ast.AugAssign, target: Any) -> None:
        """`value[flags] = ...`: compute every cell, and keep the flagged ones."""
        array, flags = self.value(target.value), self.value(target.slice)
        self.flags = ast.dump(target.slice)
        new, self.flags = self.value(line.value), ""
        if isinstance(line, ast.AugAssign):
            new = self.operate(line.op, array, new)
        self.code.store(array, self.code.each(self.code.where, flags, new, array))

    def _kept(self, value: Any) -> Any:
        """An array that gets a name gets memory, since it may be changed."""
        return self.code.allocate(value) if isinstance(value, list | np.ndarray) else value

    def _branch(self, condition: ast.expr, yes: list[ast.stmt], no: list[ast.stmt]) -> None:
        test, before = self.value(condition), self.names
        if is_constant(test):
            return self.lines(yes if test else no)

        def side(lines: list[ast.stmt]) -> dict[str, Any]:
            self.names = dict(before)
            self.lines(lines)
            return self.names

        a, b = self.both(test, partial(side, yes), partial(side, no))
        self.names = {name: value for name, value in a.items() if name in b}
        for name in self.names:
            if a[name] is not b[name]:
                if name not in ("yield", "return"):
                    _refuse_shared(a[name], name, a)
                    _refuse_shared(b[name], name, b)
                self.names[name] = self._kept(self.merged(test, a[name], b[name]))

    def _loop(self, loop: ast.For, series: Series) -> None:
        code = self.code
        if (
            is_constant(series.length)
            and series.length <= MOST_UNROLLED
            and not holds(loop, ast.Yield)
        ):
            for index in range(series.length):
                self.assign(loop.target, series.at(index))
                self.lines(loop.body)
            return
        updated = {n.target for n in ast.walk(loop) if isinstance(n, ast.AugAssign)}
        replaced, carried = _assigned(loop, but=updated), {}
        for name in sorted(_assigned(loop) & self.names.keys()):
            if name in replaced or not isinstance(self.names[name], Stored):
                _refuse_shared(self.names[name], name, self.names)
                carried[name] = code.allocate(self.names[name])

        def recalled() -> dict[str, Any]:
            return before | {n: s if s.offsets.ndim else code.load(s) for n, s in carried.items()}

        before, code.loops = self.names, code.loops + 1
        with for_range(code.builder, code.cast(series.length, WHOLE)) as step:
            self.names = recalled()
            self.assign(loop.target, series.at(step.index))
            self.lines(loop.body)
            for name, stored in carried.items():
                _refuse_shared(stored, name, self.names)
                _refuse_shared(self.names[name], name, self.names)
                if code.cells(self.names[name]).shape != stored.offsets.shape:
                    raise TypeError(f"{name} changes its shape")
                code.store(stored, self.names[name], masked=False)
        self.names, code.loops = recalled(), code.loops - 1


def _assigned(node: ast.AST, but: Any = ()) -> set[str]:
    names = (each for each in ast.walk(node) if isinstance(each, ast.Name) and each not in but)
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def _refuse_shared(value: Any, name: str, names: dict[str, Any]) -> None:
    """Copying an array would part it from its other names."""
    others = (v.number for n, v in names.items() if n != name and isinstance(v, Stored))
    if isinstance(value, Stored) and value.number in others:
        raise TypeError(f"{name} is set more than once, and shares its array with another name")


def _ends_in_yield(line: ast.stmt) -> bool:
    """Whether every path yields once, as its last act."""
    if not isinstance(line, ast.If):
        return isinstance(line, ast.Expr) and isinstance(line.value, ast.Yield)
    return all(
        side and _ends_in_yield(side[-1]) and not any(holds(n, ast.Yield) for n in side[:-1])
        for side in (line.body, line.orelse)
    )
