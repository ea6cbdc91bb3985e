"""The designs of a situation, laid end to end and cut into blocks."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..vocabulary.design import BLOCK, Design
from ..vocabulary.errors import InputError

Columns = dict[str, NDArray[Any]]


class Sessions:
    """Trials are numbered through all the designs, and so are blocks."""

    def __init__(self, designs: Sequence[Design]) -> None:
        self.designs = designs
        self.starts = np.cumsum([0, *(design.points for design in designs)])
        """Design d runs from `starts[d]` to `starts[d + 1]`."""
        self.height = int(np.diff(self.starts).max())
        self.edges = self.starts
        """Block b runs from `edges[b]` to `edges[b + 1]`."""
        if BLOCK in designs[0].columns:
            self.edges = np.union1d(self.starts, np.flatnonzero(np.diff(self.column(BLOCK))) + 1)
        self.first = np.searchsorted(self.edges, self.starts)
        """Design d has the blocks from `first[d]` to `first[d + 1]`."""

    def span(self, design: int) -> slice:
        return slice(self.starts[design], self.starts[design + 1])

    def blocks(self, design: int) -> Iterator[tuple[int, slice]]:
        for block in range(self.first[design], self.first[design + 1]):
            yield block, slice(self.edges[block], self.edges[block + 1])

    def column(self, name: str) -> NDArray[Any]:
        column = np.concatenate([each.columns[name][each.observed] for each in self.designs])
        if column.dtype.kind == "U":
            raise InputError(
                f"{name!r} holds text, such as {str(column[0])!r}, and agents and tasks take "
                "numbers. Code it as 0, 1, 2 and so on."
            )
        return column
