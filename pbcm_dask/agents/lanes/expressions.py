"""Translating expressions. What is known beforehand is computed at once, by Python."""

import ast
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from ..source import is_plain
from .library import attribute, library
from .memory import Memory, Stored, is_constant

_OPERATORS = {
    "Add": "add", "Sub": "sub", "Mult": "mul", "Div": "truediv", "FloorDiv": "floordiv",
    "Mod": "mod", "Pow": "pow", "MatMult": "matmul", "BitAnd": "and_", "BitOr": "or_",
    "BitXor": "xor", "USub": "neg", "UAdd": "pos", "Not": "not_", "Lt": "lt", "LtE": "le",
    "Gt": "gt", "GtE": "ge", "Eq": "eq", "NotEq": "ne", "Is": "is_", "IsNot": "is_not",
}  # fmt: skip
_ALWAYS = (zip, enumerate, np.zeros, np.ones, np.empty, np.full)
_PURE = ("numpy", "math", "scipy", "builtins", "_operator")


class Expressions:
    """The expressions of one call of one function."""

    def __init__(self, code: Memory, scope: dict[str, Any]) -> None:
        self.code, self.scope, self.library = code, scope, library(code)
        self.names: dict[str, Any] = {}
        self.own: set[str] = set()
        """The function's local variables, set or not."""
        self.flags = ""
        """The index of truth values that the statement in hand assigns to, if it does."""

    def inline(self, function: Any, *args: Any, **keywords: Any) -> Any:
        raise NotImplementedError

    def assign(self, target: ast.expr, value: Any) -> None:
        raise NotImplementedError

    def value(self, node: ast.expr | None) -> Any:
        code = self.code
        match node:
            case None:
                return None
            case ast.Constant(constant):
                return constant
            case ast.Name(name):
                if name in self.own and name not in self.names:
                    raise NameError(f"{name} is set only in a loop or under a condition")
                return self.names[name] if name in self.own else eval(name, self.scope)
            case ast.Tuple(parts):
                return tuple(map(self.value, parts))
            case ast.List(parts):
                return list(map(self.value, parts))
            case ast.Slice(lower, upper, step):
                return slice(*map(self.value, (lower, upper, step)))
            case ast.Subscript(whole, index) if self.flags and ast.dump(index) == self.flags:
                return self.value(whole)
            case ast.Subscript(whole, index):
                return code.item(self.value(whole), self.value(index))
            case ast.Attribute(whole, name):
                owner = self.value(whole)
                return getattr(owner, name) if is_constant(owner) else attribute(code, owner, name)
            case ast.UnaryOp(op, operand):
                return self.operate(op, self.value(operand))
            case ast.BinOp(left, op, right):
                return self.operate(op, self.value(left), self.value(right))
            case ast.Compare(left, ops, others):
                sides = [self.value(each) for each in (left, *others)]
                tests = map(self.operate, ops, sides[:-1], sides[1:], strict=True)
                return reduce(partial(self.call, operator.and_), tests)
            case ast.BoolOp(op, [left, *others]):
                first = self.value(left)
                rest = partial(self.value, ast.BoolOp(op, others) if others[1:] else others[0])
                sides = [rest, lambda: first]
                return self.either(first, *(sides if isinstance(op, ast.And) else sides[::-1]))
            case ast.IfExp(test, yes, no):
                return self.either(self.value(test), *(partial(self.value, n) for n in (yes, no)))
            case ast.Call(function, args, keywords):
                named = {str(each.arg): self.value(each.value) for each in keywords}
                return self.call(self.value(function), *map(self.value, args), **named)
            case ast.ListComp(item, [loop]) | ast.GeneratorExp(item, [loop]) if not loop.ifs:
                series, outer, items = code.series(self.value(loop.iter)), dict(self.names), []
                for each in map(series.at, range(series.length)):
                    self.assign(loop.target, each)
                    items.append(self.value(item))
                self.names = outer
                return items
        raise TypeError(f"it uses {ast.unparse(node)}")

    def operate(self, op: ast.AST, *values: Any) -> Any:
        if isinstance(op, ast.Invert) and self.code.are_flags(values[0]):
            return self.call(np.logical_not, *values)
        return self.call(getattr(operator, _OPERATORS[type(op).__name__]), *values)

    def call(self, function: Any, *args: Any, **keywords: Any) -> Any:
        if isinstance(function, partial):
            return self.call(function.func, *function.args, *args, **function.keywords | keywords)
        function = getattr(function, "py_func", function)  # see through Numba
        known = is_constant([*args, *keywords.values()])
        if function in self.library and (not known or function in _ALWAYS):
            return self.library[function](*args, **keywords)
        if is_plain(function) and function not in self.library:
            return self.inline(function, *args, **keywords)
        home = getattr(function, "__module__", None) or "numpy"
        if known and (
            function in self.library or (home.startswith(_PURE) and "random" not in home)
        ):
            return function(*args, **keywords)
        raise TypeError(f"it calls {getattr(function, '__name__', function)}")

    def either(self, test: Any, yes: Callable[[], Any], no: Callable[[], Any]) -> Any:
        if is_constant(test):
            return yes() if test else no()
        sides = self.both(test, yes, no)
        result = self.merged(test, *sides)
        # This is a copy. As a tuple, it refuses changes that would be lost.
        return tuple(result) if any(isinstance(side, Stored) for side in sides) else result

    def both(self, test: Any, *sides: Callable[[], Any]) -> list[Any]:
        """Run the two sides of a condition, each under its own mask."""
        code, outer, results = self.code, self.code.mask, []
        for mask, side in zip((test, code.negate(test)), sides, strict=True):
            code.mask = code.logical("and_", outer, mask)
            results.append(side())
        code.mask = outer
        return results

    def merged(self, test: Any, yes: Any, no: Any) -> Any:
        if self.code.cells(yes).shape != self.code.cells(no).shape:
            raise TypeError("a shape depends on a condition")
        return self.code.each(self.code.where, test, yes, no)
