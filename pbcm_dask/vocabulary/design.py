"""The measurement points of an experiment."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Flags, Integers
from .digests import digest
from .errors import InputError, whole

MOST_POINTS = 100_000
BLOCK = "block number"
"""The column at whose every change an agent and its task restart."""


@dataclass(frozen=True, eq=False)
class Design:
    """Named predictors, each with one row for each point."""

    columns: dict[str, NDArray[Any]]
    observed: Flags
    """Which rows are data points. Models see all rows, since a trial that went unrecorded
    may still have taught something."""

    @property
    def rows(self) -> int:
        return len(self.observed)

    @cached_property
    def key(self) -> str:
        return digest(self)

    @cached_property
    def points(self) -> int:
        return int(self.observed.sum())

    def at_points(self) -> dict[str, NDArray[Any]]:
        return {name: column[self.observed] for name, column in self.columns.items()}

    def ranks(self) -> list[Integers]:
        """For each predictor, the rank of each point's value among its distinct values."""
        found: list[Integers] = []
        for _, column in sorted(self.at_points().items()):
            filled = np.nan_to_num(column, nan=-np.inf) if column.dtype.kind == "f" else column
            found.append(
                np.unique(filled, return_inverse=True, axis=0 if column.ndim > 1 else None)[1]
            )
        return found

    def conditions(self) -> tuple[Integers, Integers]:
        """Each distinct condition's first point, in sorted order, and each point's condition."""
        return distinct(self.ranks(), self.points)

    def with_few_levels(self) -> Design:
        """Only the predictors with at most 24 values, which recur about ten times or more."""
        ranks = dict(zip(sorted(self.columns), self.ranks(), strict=True))
        most = np.clip(self.points / 10, 2, 24)
        kept = {k: v for k, v in self.columns.items() if ranks[k].max() < most}
        return Design(kept, self.observed)

    def describe(self, point: int) -> str:
        return ", ".join(f"{k}={_short(v[point])}" for k, v in self.at_points().items())


def distinct(ranks: list[Integers], points: int) -> tuple[Integers, Integers]:
    """As `Design.conditions`, sorted by these ranks in turn."""
    first, place = np.zeros(1, int), np.zeros(points, int)
    for rank in ranks:
        _, first, place = np.unique(place * points + rank, return_index=True, return_inverse=True)
    return first, place


def as_design(x: Any) -> Design:
    """Read one array, a tuple of arrays, or a mapping (such as a DataFrame) of named ones."""
    if isinstance(x, Design):
        return x
    if x is None or isinstance(x, str):
        raise InputError(f"x must hold the predictor's values, not {x!r}.")
    if hasattr(x, "keys") and not hasattr(x, "dtype"):
        given = {str(name): x[name] for name in x}
    elif isinstance(x, tuple | list) and len(x) and _are_predictors(x):
        given = {f"x{i + 1}": column for i, column in enumerate(x)}
    else:
        given = {"x": x}
    columns = {name: _column(name, column) for name, column in given.items()}
    lengths = {name: len(column) for name, column in columns.items()}
    if len(set(lengths.values())) != 1:
        raise InputError(f"x needs predictors of one length, but their lengths are {lengths}.")
    rows = whole("The number of points in x", max(lengths.values()), 1, MOST_POINTS)
    return Design(columns, np.ones(rows, bool))


def without_predictors(trials: int) -> Design:
    return Design({}, np.ones(whole("The number of trials", trials, 1, MOST_POINTS), bool))


def _are_predictors(x: tuple[Any, ...] | list[Any]) -> bool:
    return all(hasattr(c, "__array__") or isinstance(x, tuple) for c in x) and np.ndim(x[0]) > 0


def _column(name: str, given: Any) -> NDArray[Any]:
    try:
        column = np.array(given)
    except ValueError:
        raise InputError(f"The rows of {name} differ in length. Pad them with NaN.") from None
    if column.ndim == 0:
        raise InputError(f"{name} needs one value for each point, not just {given!r}.")
    if column.dtype.kind in "mM":
        raise InputError(f"{name} holds dates or durations. Give plain numbers, in one unit.")
    if column.dtype.kind in "OUST" and any(isinstance(v, str) for v in column.flat):
        return column.astype(str)
    return column.astype(np.int64 if column.dtype.kind in "iu" else np.float64)


def _short(value: Any) -> str:
    return f"{value:g}" if isinstance(value, np.number) else str(value)
