"""Columns of a user's data, read as numbers or labels, with the place of each row."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..vocabulary.arrays import Flags, Floats
from ..vocabulary.errors import InputError

_NO_LABEL = ("", "NA", "#N/A")
_WORDS = {"true": 1.0, "false": 0.0} | dict.fromkeys(["", ".", "na", "n/a", "#n/a", "nan"], np.nan)
_NUMBER = re.compile(r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|inf|infinity)")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True, eq=False)
class Sheet:
    """The wanted columns, under the names by which they were asked for."""

    cells: dict[str, pd.Series]
    source: str
    place: Callable[[Any], str]
    """Words for an entry of the columns' index, such as "line 7"."""

    @property
    def rows(self) -> int:
        return len(next(iter(self.cells.values())))

    def where(self, row: int) -> str:
        return f"{self.source}, {self.place(next(iter(self.cells.values())).index[row])}"

    def refuse(self, wrong: Flags, why: Callable[[int], str]) -> None:
        """Raise for the first wrong row, if there is one."""
        if wrong.any():
            row = int(wrong.argmax())
            raise InputError(f"{self.where(row)}: {why(row)}")

    def quote(self, name: str, row: int) -> str:
        text = as_text(self.cells[name].iloc[row])
        return f"{name!r} is {text if _NUMBER.fullmatch(text) else repr(text) if text else 'empty'}"

    def without_empty_rows(self) -> Sheet:
        empty = np.ones(self.rows, bool)
        for column in self.cells.values():
            empty[empty] = _labels(column[empty]) == ""
        if empty.all():
            raise InputError(f"{self.source} has no data under {listed(self.cells)}.")
        return Sheet({k: v[~empty] for k, v in self.cells.items()}, self.source, self.place)

    def labels(self, name: str) -> NDArray[np.str_]:
        """A column as it was written, with "" for a missing value."""
        return _labels(self.cells[name])

    def numbers(self, name: str) -> Floats:
        """A column of finite numbers, with NaN for a missing value."""
        column = self.cells[name]
        if column.dtype.kind in "biuf":
            values = column.to_numpy(float, na_value=np.nan, copy=True)
        else:
            texts, codes = _distinct(column)
            read = [_number(text) for text in texts]
            self.refuse(
                np.array([value is None for value in read])[codes],
                lambda row: f"{self.quote(name, row)}, not a number. {_advice(texts[codes[row]])}",
            )
            self.refuse(
                np.array([self._is_ambiguous(text) for text in texts])[codes],
                lambda row: (
                    f"{self.quote(name, row)}, which may have a decimal mark or a thousands "
                    "separator. Write decimals with a point throughout, and thousands with nothing."
                ),
            )
            values = np.array(read, float)[codes]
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
            texts, codes = _distinct(column)
            read = [_number(text) for text in texts]
            votes = np.array([-1 if value is None else np.isfinite(value) for value in read], int)
            if votes[codes].sum() < 0:
                return self.labels(name)
        values = self.numbers(name)
        are_whole = ((values == np.round(values)) & (np.abs(values) < 2**53)).all()
        return values.astype(np.int64) if are_whole else values

    def _is_ambiguous(self, text: str) -> bool:
        if not _THOUSANDS.fullmatch(text):
            return False
        return self._decimal_marks != {","} if "," in text else "," in self._decimal_marks

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """The marks in numbers such as 0,5, where they cannot separate thousands."""
        written = [column for column in self.cells.values() if column.dtype.kind not in "biuf"]
        texts = [text for column in written for text in _distinct(column)[0]]
        certain = "".join(t for t in texts if _NUMBER.fullmatch(t) and not _THOUSANDS.fullmatch(t))
        return {mark for mark in ".," if mark in certain}


def as_text(cell: Any) -> str:
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell.strip())
    if pd.isna(cell) is True:
        return ""
    return str(cell).removesuffix(".0")


def folded(name: object) -> str:
    """A name without what people vary in typing it."""
    return " ".join(as_text(name).casefold().replace("_", " ").split())


def find_column(name: str, header: Sequence[Any], where: str) -> int:
    """The position of the one column that has this name, spelled exactly or nearly so."""
    found = [i for i, cell in enumerate(header) if as_text(cell) == as_text(name)]
    found = found or [i for i, cell in enumerate(header) if folded(cell) == folded(name)]
    if not found:
        raise InputError(f"{where}: no column is called {name!r}. There are {listed(header)}.")
    if len(found) > 1:
        raise InputError(f"{where}: {len(found)} columns are called {name!r}. Rename all but one.")
    return found[0]


def listed(names: Iterable[Any]) -> str:
    shown = [repr(text[:60]) for name in names if (text := as_text(name))]
    return ", ".join(shown[:30] + ["..."] * (len(shown) > 30)) or "none"


def _distinct(column: pd.Series) -> tuple[list[str], NDArray[np.intp]]:
    """Each different cell as text, so that it is read once, and which of them each row holds."""
    try:
        codes, cells = pd.factorize(column, use_na_sentinel=False)
    except TypeError:
        raise InputError(f"{column.name!r} needs one number or label in each row.") from None
    return [as_text(cell) for cell in cells], codes


def _labels(column: pd.Series) -> NDArray[np.str_]:
    texts, codes = _distinct(column)
    return np.array(["" if text in _NO_LABEL else text for text in texts], str)[codes]


def _number(text: str) -> float | None:
    text = text.lower().replace("\N{MINUS SIGN}", "-")
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else _WORDS.get(text)


def _advice(text: str) -> str:
    if text.endswith("%"):
        return "Write percentages as proportions, such as 0.94 for 94%."
    return (
        "Write a finite number with no unit or thousands separator, leave the cell empty, "
        "or delete a row that holds no data."
    )
