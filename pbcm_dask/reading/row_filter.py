"""The `where=` condition. Python's parser reads it, and nothing in it is ever run."""

import ast
import difflib
import itertools
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..vocabulary.arrays import Flags
from ..vocabulary.errors import InputError
from .cells import as_text, skeleton
from .sheet import Sheet

MOST_CHARACTERS = 10_000
_ORDERS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_MIRRORED: dict[type, type] = {ast.Lt: ast.Gt, ast.LtE: ast.GtE, ast.Gt: ast.Lt, ast.GtE: ast.LtE}
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|`([^`]+)`""")
_UNKNOWN = 0.5
"""Between false and true, so that `and` is the least, `or` the greatest and `not` the rest."""


@dataclass(frozen=True)
class _Comparison:
    column: str
    relation: type
    values: tuple[str | float, ...]


type _Condition = _Comparison | tuple[type, list[_Condition]]


class RowFilter:
    """Comparisons of columns with values, joined by `and`, `or` and `not`."""

    def __init__(self, text: Any) -> None:
        if not isinstance(text, str) or len(text) > MOST_CHARACTERS:
            raise InputError(
                f"where must be text of at most {MOST_CHARACTERS:,} characters, such as "
                "\"phase == 'test' and rt > 0.2\"."
            )
        self._comparisons: list[_Comparison] = []
        self._backticked: dict[str, str] = {}
        try:
            source = _QUOTED.sub(self._without_backticks, text).strip()
            self._condition = self._read(ast.parse(f"({source}\n)", mode="eval").body)
        except SyntaxError, ValueError, TypeError, OverflowError, RecursionError, MemoryError:
            raise InputError(
                f"Cannot read where={text[:200]!r}. Compare a column with a value by ==, !=, <, "
                "<=, >, >=, in or not in, and join comparisons by and, or and not. Put text in "
                "quotes and unusual column names in backticks: phase == 'test' and `rt (s)` > 0.2"
            ) from None
        self.columns = [each.column for each in self._comparisons]
        self.texts = {v for each in self._comparisons for v in each.values if isinstance(v, str)}

    def keeps(self, table: Sheet) -> Flags:
        """A row is refused only if a cell that cannot be compared would decide its fate."""
        truths = {each: self._compare(each, table) for each in self._comparisons}
        truth = _combine(self._condition, truths)
        for each, own in truths.items():
            advice = (
                "which where= cannot compare as a number. Mend it, or leave out such rows too."
                if each.relation in _ORDERS or not self.texts & {*each.values}
                else "nearly as in where=. Spell it in one way, or name both spellings there."
            )
            if (undecided := np.flatnonzero((truth == _UNKNOWN) & (own == _UNKNOWN))).size:
                row = undecided[0]
                raise InputError(f"{table.where(row)}: {table.quote(each.column, row)}, {advice}")
        return np.asarray(truth == 1)

    def _without_backticks(self, match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        self._backticked[name := f"_backticked_{len(self._backticked)}"] = match[1]
        return f" {name} "

    def _read(self, node: ast.expr) -> _Condition:
        match node:
            case ast.BoolOp(join, parts):
                return type(join), [self._read(part) for part in parts]
            case ast.UnaryOp(ast.Not(), part):
                return ast.Not, [self._read(part)]
            case ast.Compare(first, relations, rest):
                pairs = zip(relations, itertools.pairwise([first, *rest]), strict=True)
                return ast.And, [self._comparison(type(each), *sides) for each, sides in pairs]
        raise ValueError

    def _comparison(self, relation: type, left: ast.expr, right: ast.expr) -> _Condition:
        is_list = relation in (ast.In, ast.NotIn)
        if not is_list and not isinstance(left, ast.Name | ast.Attribute):
            left, right, relation = right, left, _MIRRORED.get(relation, relation)
        given = right.elts if is_list and isinstance(right, ast.List | ast.Tuple | ast.Set) else []
        values = tuple(_value(each) for each in given or [right])
        if relation in (ast.Is, ast.IsNot) or (relation in _ORDERS and isinstance(values[0], str)):
            raise ValueError
        self._comparisons.append(found := _Comparison(self._column(left), relation, values))
        return (ast.Not, [found]) if relation in (ast.NotEq, ast.NotIn) else found

    def _column(self, node: ast.expr) -> str:
        match node:
            case ast.Name(name):
                return self._backticked.get(name, name)
            case ast.Attribute(owner, name):  # PsychoPy's key_resp.corr
                return f"{self._column(owner)}.{name}"
        raise ValueError

    def _compare(self, comparison: _Comparison, table: Sheet) -> Any:
        name, relation = comparison.column, comparison.relation
        truths = []
        for value in comparison.values:
            if isinstance(value, str):
                truths.append(self._equals_text(table, name, value))
                continue
            numbers, is_text, is_ambiguous = table.parse(name)
            if table.cells[name].dtype == np.float32:
                value = float(np.float32(value))
            unknown = is_ambiguous | (is_text & (relation in _ORDERS))
            holds = _ORDERS.get(relation, operator.eq)(numbers, value)
            truths.append(np.where(unknown, _UNKNOWN, holds))
        return np.max(truths, axis=0)

    def _equals_text(self, table: Sheet, name: str, value: str) -> Any:
        if not value:
            return table.missing([name]).astype(float)
        found, codes = np.unique(table.labels(name), return_inverse=True)
        labels = found.tolist()
        others = [label for label in labels if label not in self.texts]
        # A misspelling after != would keep the very rows that were to go.
        if value not in labels and (close := difflib.get_close_matches(value, others, 1, 0.8)):
            raise InputError(
                f"{table.source}: {name!r} is never {value!r}, but it is {close[0]!r}. "
                "Correct that value in where=, or remove it."
            )
        near = {label for label in others if skeleton(label) == skeleton(value)}
        return np.array([_UNKNOWN if each in near else each == value for each in labels])[codes] * 1


def _value(node: ast.expr) -> str | float:
    match node:
        case ast.Constant(str(text)):
            return as_text(text)
        case ast.Constant(int(number) | float(number)):
            return float(number)
        case ast.UnaryOp(ast.USub(), ast.Constant(int(number) | float(number))):
            return -float(number)
    raise ValueError


def _combine(condition: _Condition, truths: dict[_Comparison, Any]) -> Any:
    if isinstance(condition, _Comparison):
        return truths[condition]
    join, parts = condition
    each = np.array([_combine(part, truths) for part in parts], float)
    return 1 - each[0] if join is ast.Not else each.min(0) if join is ast.And else each.max(0)
