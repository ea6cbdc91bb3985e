"""Parameters that take another value at each level of a column."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arrays import Integers
from .design import Design
from .errors import InputError


@dataclass(frozen=True)
class By:
    """Let a parameter take another value in each condition, or in each group of people.

    There is then one parameter for each level, such as ``slope[placebo]`` and ``slope[drug]``.
    Someone who never met a level has no estimate for it.

    Parameters
    ----------
    column : str
        The column that holds the levels. It need not be listed in `x`.
    range : (low, high), distribution or Prior, optional
        Of every level. By default, the one that the parameter has.
    levels : list, optional
        All the levels, in their order. By default, those in the data, sorted.

    Examples
    --------
    >>> by_list = pb.models.M3.using("by list", b=pb.By("list"))
    >>> x = {"t": [1, 4, 1, 4], "list": ["long", "long", "short", "short"]}
    >>> pb.fit(by_list, x, [0.9, 0.4, 0.9, 0.7]).parameter.values.tolist()
    ['a', 'b[long]', 'b[short]']
    """

    column: str
    range: Any = None
    _: KW_ONLY
    levels: Sequence[Any] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.column, str) or not self.column.strip():
            raise InputError(f"By takes one column's name, as in By('drug'), not {self.column!r}.")
        if self.levels is not None:
            levels = tuple(map(label, np.atleast_1d(self.levels)))
            if isinstance(self.levels, str) or not 0 < len(levels) == len({*levels}):
                raise InputError(f"levels must list each level once, not {self.levels!r}.")
            object.__setattr__(self, "levels", levels)


class Levels(NamedTuple):
    """The parameters that one argument takes its value from."""

    column: str
    labels: tuple[str, ...]
    rows: range
    """Where they stand in a parameter set."""

    def rows_in(self, design: Design) -> Integers:
        """The row that holds at each of a design's rows."""
        found, which = np.unique(column_of(design, self.column), return_inverse=True)
        known = dict(zip(self.labels, self.rows, strict=True))
        rows = np.array([known.get(label(each), -1) for each in found])[which]
        if (unknown := np.flatnonzero(design.observed & (rows < 0))).size:
            raise InputError(
                f"{self.column} is {label(found[which[unknown[0]]])!r} at some point, but its "
                f"levels are {', '.join(self.labels)}. Give every point one of them."
            )
        # A trial without a response may lack its level too.
        return np.where(rows < 0, rows[design.observed][0], rows)


def levels_in(designs: Sequence[Design], column: str) -> tuple[Any, ...]:
    """The values that a column has at the points of any of these designs, sorted."""
    each = [np.unique(column_of(design, column)[design.observed]) for design in designs]
    found = np.unique(np.concatenate(each)).tolist()
    return tuple(level for level in found if level == level and level != "")


def column_of(design: Design, column: str) -> NDArray[Any]:
    if column not in design.columns or design.columns[column].ndim != 1:
        raise InputError(
            f"A parameter varies by {column!r}, but x holds {', '.join(design.columns)}. "
            f"Give it one level for each point, as in x={{..., {column!r}: [...]}}."
        )
    return design.columns[column]


def label(level: Any) -> str:
    return str(level) if isinstance(level, str) else f"{float(level) + 0:.15g}"
