"""Columns of a user's data, read as numbers or labels, with the place of each row."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..vocabulary.arrays import Flags, Floats, Integers
from ..vocabulary.errors import InputError
from .cells import NUMBER, as_labels, as_number, as_text, distinct, has_unit, is_missing

_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True, eq=False)
class Sheet:
    """The wanted columns, under the names by which they were asked for.

    Their index is each row's position in the source, which outlasts taking some of the rows.
    """

    cells: dict[str, pd.Series]
    source: str
    place: Callable[[int], str]
    """Words for a position, such as "line 7"."""
    whole: pd.DataFrame | None = None
    """Every row and column of a file or DataFrame, which shows the rows that hold no data."""
    separator: str = ""
    short_rows: Mapping[int, str] = field(default_factory=dict)
    """The complaint about each position that lacks cells, should its row be needed."""
    stacked: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The columns of a wide table whose cells take turns in one column here."""

    @property
    def positions(self) -> Integers:
        return next(iter(self.cells.values())).index.to_numpy()

    @property
    def rows(self) -> int:
        return len(self.positions)

    def take(self, rows: Flags) -> Self:
        return replace(self, cells={name: column[rows] for name, column in self.cells.items()})

    def where(self, row: int) -> str:
        return f"{self.source}, {self.place(self.positions[row])}"

    def refuse(self, wrong: Flags, why: Callable[[int], str]) -> None:
        """Raise for the first wrong row, if there is one."""
        if wrong.any():
            row = int(wrong.argmax())
            raise InputError(f"{self.where(row)}: {why(row)}")

    def quote(self, name: str, row: int) -> str:
        text = as_text(self.cells[name].iloc[row])
        headings = self.stacked.get(name, [name])
        name = headings[self.positions[row] % len(headings)]
        return f"{name!r} is {text if NUMBER.fullmatch(text) else repr(text) if text else 'empty'}"

    def missing(self, names: Iterable[str]) -> Flags:
        """The rows that have a value in none of these columns."""
        rows = np.ones(self.rows, bool)
        for name in names:
            texts, codes = distinct(self.cells[name][rows])
            rows[rows] = np.array([is_missing(text) for text in texts], bool)[codes]
        return rows

    def labels(self, name: str) -> NDArray[np.str_]:
        """A column as it was written, with "" for a missing value."""
        return as_labels(self.cells[name])

    def parse(self, name: str) -> tuple[Floats, Flags, Flags]:
        """A column's numbers, which rows hold text instead, and which can be read in two ways."""
        column = self.cells[name]
        if column.dtype.kind in "biuf":
            none = np.zeros(self.rows, bool)
            return column.to_numpy(float, na_value=np.nan, copy=True), none, none
        texts, codes = distinct(column)
        read = [as_number(text) for text in texts]
        has_whole = any(text.isdecimal() for text in texts)
        return (
            np.array(read, float)[codes],
            np.array([value is None for value in read], bool)[codes],
            np.array([self._is_ambiguous(text, has_whole) for text in texts], bool)[codes],
        )

    def numbers(self, name: str) -> Floats:
        """A column of finite numbers, with NaN for a missing value."""
        values, is_text, is_ambiguous = self.parse(name)
        self.refuse(
            is_text,
            lambda row: (
                f"{self.quote(name, row)}, not a number. "
                + _advice(as_text(self.cells[name].iloc[row]), bool(np.isnan(values).all()))
            ),
        )
        self.refuse(
            is_ambiguous,
            lambda row: (
                f"{self.quote(name, row)}, which is ambiguous: it may have a decimal mark or a "
                "thousands separator. Write thousands with nothing, and decimals with a point "
                "and other than three places."
            ),
        )
        self.refuse(np.isinf(values), lambda row: f"{self.quote(name, row)}. {_advice('')}")
        return values

    def predictor(self, name: str) -> NDArray[Any]:
        """Text where most of the filled cells are text, and otherwise numbers."""
        column = self.cells[name]
        if column.dtype.kind == "f":
            return self.numbers(name)
        if column.dtype.kind in "mM":
            raise InputError(f"{name!r} holds dates or durations. Give plain numbers, in one unit.")
        if column.dtype.kind not in "biu":
            texts, codes = distinct(column)
            read = [0.0 if has_unit(text) else as_number(text) for text in texts]
            votes = np.array([-1 if value is None else np.isfinite(value) for value in read], int)
            if votes[codes].sum() < 0:
                return self.labels(name)
        values = self.numbers(name)
        are_whole = ((values == np.round(values)) & (np.abs(values) < 2**53)).all()
        return values.astype(np.int64) if are_whole else values

    def _is_ambiguous(self, text: str, beside_whole_numbers: bool) -> bool:
        if not _THOUSANDS.fullmatch(text):
            return False
        if "," in text:
            return self._decimal_marks != {","}
        if self._decimal_marks:
            return "," in self._decimal_marks
        # Semicolons come with decimal commas. And what writes 2 as "2" does not write "1.000".
        padded = beside_whole_numbers and text.endswith("0") and self.separator != ","
        return self.separator == ";" or padded

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """The marks in numbers such as 0,5, where they cannot separate thousands."""
        written = [column for column in self.cells.values() if column.dtype.kind not in "biuf"]
        texts = [text for column in written for text in distinct(column)[0]]
        certain = "".join(t for t in texts if NUMBER.fullmatch(t) and not _THOUSANDS.fullmatch(t))
        return {mark for mark in ".," if mark in certain}


def _advice(text: str, no_numbers: bool = False) -> str:
    if text.endswith("%"):
        return "Write percentages as proportions, such as 0.94 for 94%."
    if has_unit(text):
        return (
            "Write plain numbers, all in one unit, and put the unit in the header. "
            "If it is a label, begin it with a letter."
        )
    if no_numbers and not any(map(str.isdigit, text)):
        return "Code choices as 1 for the one whose probability the models give, and 0 otherwise."
    return (
        "Write a finite number with no unit or thousands separator, leave the cell empty, "
        "or leave out rows that hold no data with where=."
    )
