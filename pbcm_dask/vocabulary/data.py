"""A batch of data sets, as named columns.

Arrays have one row for each point and one column for each data set, so that NumPy's inner loops
run along the batch however few the points are.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from .arrays import Floats, Integers


class Data(NamedTuple):
    columns: Mapping[str, Floats]
    """What was recorded: `y` for a formula, and otherwise each response and outcome."""
    design: Integers
    """Which of a situation's designs each data set has."""
    weight: Floats | None = None
    """How often each point counts: 0 if it is held out or only pads, 2 if resampled twice."""

    @classmethod
    def of(cls, y: Floats, weight: Floats | None = None) -> Self:
        """Data sets with one response, all on the first design."""
        return cls({"y": y}, np.zeros(y.shape[1], int), weight)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Batches side by side, with the shorter ones padded."""
        rows = max(part.rows for part in parts)

        def stacked(arrays: list[Floats]) -> Floats:
            return np.hstack([padded(array, rows) for array in arrays])

        columns = {name: stacked([p.columns[name] for p in parts]) for name in parts[0].columns}
        design = np.concatenate([part.design for part in parts])
        if all(part.weight is None and part.rows == rows for part in parts):
            return cls(columns, design)
        return cls(columns, design, stacked([part.counted for part in parts]))

    @property
    def y(self) -> Floats:
        """The first response."""
        return next(iter(self.columns.values()))

    @property
    def size(self) -> int:
        return len(self.design)

    @property
    def rows(self) -> int:
        return len(self.y)

    @property
    def points(self) -> Floats | int:
        return self.rows if self.weight is None else self.total(np.ones_like(self.weight))

    @property
    def counted(self) -> Floats:
        """The weights, spelled out."""
        return np.ones(self.y.shape) if self.weight is None else self.weight

    def take(self, which: slice | np.ndarray) -> Self:
        def part(of: Floats) -> Floats:
            return of[:, which] if isinstance(which, slice) else of.take(which, axis=1)

        columns = {name: part(column) for name, column in self.columns.items()}
        weight = None if self.weight is None else part(self.weight)
        return type(self)(columns, self.design[which], weight)

    def head(self, rows: int) -> Self:
        """Without the padding below these rows."""
        weight = None if self.weight is None else self.weight[:rows]
        return type(self)({k: v[:rows] for k, v in self.columns.items()}, self.design, weight)

    def contiguous(self) -> Self:
        return self._replace(columns={k: np.ascontiguousarray(v) for k, v in self.columns.items()})

    def weighted(self, weight: np.ndarray) -> Self:
        return self._replace(weight=self.counted * weight)

    def total(self, terms: Floats) -> Floats:
        return summed(terms if self.weight is None else terms * self.weight)


def summed(terms: Floats) -> Floats:
    """Sum over points, always in the same order: a fit must not depend on its batch."""
    if terms.shape[1] == 1 or not terms.flags.c_contiguous:
        return np.cumsum(terms, axis=0)[-1]
    return np.add.reduce(terms, axis=0)


def padded(array: Floats, rows: int) -> Floats:
    if len(array) == rows:
        return array
    return np.concatenate([array, np.zeros((rows - len(array), *array.shape[1:]))])


def grouped(labels: Integers) -> Iterator[tuple[int, Integers]]:
    """Each label that occurs, and where."""
    order = np.argsort(labels, kind="stable")
    for where in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if order.size else ():
        yield int(labels[where[0]]), where
