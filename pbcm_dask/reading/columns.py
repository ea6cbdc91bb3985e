"""Which columns hold the predictors, the response and the participants."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..vocabulary.arrays import Flags, Integers
from ..vocabulary.errors import InputError
from .sheet import Sheet, listed
from .sources import read_table

Label = int | str | None
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


@dataclass(frozen=True, eq=False)
class Columns:
    """A table, and the part that its columns play."""

    table: Sheet
    predictors: dict[str, NDArray[Any]]
    response: str
    by: str | None

    def participants(self, answered: Flags) -> dict[Label, Integers]:
        """Each one's rows, in order of first appearance."""
        if self.by is None:
            return {None: np.arange(self.table.rows)}
        by, labels = self.by, self.table.labels(self.by)
        self.table.refuse(
            answered & (labels == ""),
            lambda row: f"{self.table.quote(by, row)}. Give every row its participant's label.",
        )
        codes, names = pd.factorize(labels)
        spelling: dict[str, str] = {}
        usual = [spelling.setdefault(name.casefold(), name) for name in map(str, names)]
        self.table.refuse(
            (names != np.array(usual))[codes],
            lambda row: (
                f"{self.table.quote(by, row)}, and earlier {usual[codes[row]]!r}. Spell one "
                "participant in one way, and let two differ by more than letter case."
            ),
        )
        rows = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
        found = {name: each for name, each in zip(usual, rows, strict=True) if name}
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


def read_columns(data: Any, x: Any, response: Any, by: Any, more: Sequence[str] = ()) -> Columns:
    """Look up `x` (a name, a list of them, or a dict from predictor to name) and the others."""
    given = list(x.values() if isinstance(x, Mapping) else x if type(x) in (list, tuple) else [x])
    names = [response, *given, *([] if by is None else [by]), *more]
    if not given or not all(isinstance(name, str) and name.strip() for name in names):
        raise InputError(
            "With data, y, counts and by each name one of its columns, and x one or several, "
            "as in x='delay', y='recall'. To pass arrays instead, leave data out."
        )
    table = read_table(data, names)
    predictors = zip(x if isinstance(x, Mapping) else given, given, strict=True)
    return Columns(table, {key: table.predictor(name) for key, name in predictors}, response, by)
