"""Which columns hold the predictors, the response and the participants."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..vocabulary.arrays import Flags, Integers
from ..vocabulary.errors import InputError
from .cells import listed, skeleton
from .data_rows import data_rows
from .row_filter import RowFilter
from .sheet import Sheet
from .sources import read_every_row
from .wide import stack, values_by_column

Label = int | str | None
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_NOBODY = ("", "NULL", "null", "None", "NaN", "nan")


@dataclass(frozen=True, eq=False)
class Columns:
    """A table, and the part that its columns play."""

    table: Sheet
    predictors: dict[str, NDArray[Any]]
    response: str
    by: str | None
    width: int = 1
    """How many successive rows come from each row of a wide table."""
    blank_trials: Counter[str] = field(default_factory=Counter)
    """Each participant's number of trials with neither predictors nor a response."""

    def dropped(self, label: Label, answered: Flags) -> int:
        """How many of one participant's trials have no response, given their rows' flags."""
        return int((~answered).sum()) + self.blank_trials["" if label is None else str(label)]

    def participants(self, answered: Flags) -> dict[Label, Integers]:
        """Each one's rows, in order of first appearance."""
        if self.by is None:
            return {None: np.arange(self.table.rows)}
        by, labels = self.by, self.table.labels(self.by)
        labels = np.where(np.isin(labels, _NOBODY), "", labels)
        self.table.refuse(
            answered & (labels == ""),
            lambda row: f"{self.table.quote(by, row)}. Give every row its participant's label.",
        )
        codes, names = pd.factorize(labels)
        spelling: dict[str, str] = {}
        usual = [spelling.setdefault(skeleton(name), name) for name in map(str, names)]
        self.table.refuse(
            (names != np.array(usual))[codes],
            lambda row: (
                f"{self.table.quote(by, row)}, and earlier {usual[codes[row]]!r}. Spell one "
                "participant in one way, and let two differ by more than case, spaces or "
                "punctuation."
            ),
        )
        rows = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
        found = {name: each for name, each in zip(usual, rows, strict=True) if name}
        if absent := [name for name in self.blank_trials if name not in (*found, *_NOBODY)]:
            raise InputError(
                f"{self.table.source}, {by} {absent[0]!r}: Every {self.response!r} is missing. "
                "Remove these rows, or leave them out with where=."
            )
        are_integers = all(_PLAIN_INTEGER.fullmatch(name) for name in found)
        return {int(name) if are_integers else name: each for name, each in found.items()}

    def check_predictors(self, answered: Flags) -> None:
        """Some predictors may be empty, as when a stimulus lacks one modality, but not all."""
        empty = answered.copy()
        for column in self.predictors.values():
            blank = column == "" if column.dtype.kind == "U" else np.isnan(column)
            empty &= blank.reshape(len(empty), -1).all(axis=1)
        self.table.refuse(
            empty,
            lambda row: (
                f"{self.table.quote(self.response, row)}, but there is no value for "
                f"{listed(self.predictors)}. Fill one in, or delete the row."
            ),
        )


def read_columns(
    data: Any,
    x: Any,
    response: Any,
    by: Any,
    *,
    settings: Sequence[str] = (),
    also: Sequence[str] = (),
    where: str | None = None,
) -> Columns:
    """Look up `x` (a name, a list of them, or a dict from predictor to name) and the others.

    A list of columns as the `response` makes the table wide, and `x` may then hold their values.
    """
    is_wide = isinstance(response, list | tuple | pd.Index | np.ndarray)
    responses = list(response) if is_wide else [response]
    predictors = by_predictor(x)
    named = [name for name in predictors.values() if isinstance(name, str) or not is_wide]
    participant = [] if by is None else [by]
    if not (predictors and responses) or not all(
        isinstance(name, str) and name.strip() for name in [*responses, *named, *participant]
    ):
        raise InputError(
            "With data, y, counts and by each name one of its columns, and x one or several, "
            "as in x='delay', y='recall'. To pass arrays instead, leave data out."
        )
    values = values_by_column(predictors, responses) if is_wide else {}
    measured = [*responses, *named, *(name for name in settings if name not in values)]
    others = [*participant, *(name for name in also if name not in values)]
    if is_wide and (
        both := [name for name in measured[len(responses) :] + others if name in responses]
    ):
        raise InputError(f"{both[0]!r} holds responses, so it can play no other part.")

    rows = None if where is None else RowFilter(where)
    table = read_every_row(data, [*measured, *others, *(rows.columns if rows else ())])
    table, blank_trials = data_rows(table, measured, by, rows)
    if is_wide:
        response = f"{responses[0]} ... {responses[-1]}"
        table = stack(table, responses, response, values)
        blank_trials = Counter({who: n * len(responses) for who, n in blank_trials.items()})
    found = {
        key: table.predictor(key if key in values else name) for key, name in predictors.items()
    }
    return Columns(table, found, response, by, len(responses), blank_trials)


def by_predictor(x: Any) -> dict[str, Any]:
    if isinstance(x, Mapping):
        return dict(x)
    names = x if type(x) in (list, tuple) else [x]
    return {name: name for name in names} if all(isinstance(n, str) for n in names) else {"x": x}
