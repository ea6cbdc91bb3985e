"""Any result in plain words."""

from collections.abc import Sequence
from typing import Self

import xarray as xr

from .blocks import Block, Heading, Notes
from .kinds import told


class Summary(str):
    """Text that a notebook shows as formatted tables."""

    blocks: Sequence[Block] = ()

    @classmethod
    def of(cls, blocks: Sequence[Block]) -> Self:
        made = cls("\n\n".join(block.text() for block in blocks))
        made.blocks = blocks
        return made

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return "\n".join(block.html() for block in self.blocks)


def summary(result: xr.Dataset) -> Summary:
    """Describe a result: what was found, and what to be careful about.

    Parameters
    ----------
    result : xarray.Dataset
        What `compare`, `fit`, `crossfit` or another verb returned, or a selection of it. A lazy
        result is computed as far as needed.

    Returns
    -------
    str
        Text to print. A notebook shows it as tables.

    Examples
    --------
    >>> result = pb.fit(pb.models.power, [1, 4, 16], [0.8, 0.4, 0.2], seed=1)
    >>> "w1=0.8, w2=0.5" in pb.summary(result)
    True
    """
    kind, result = told(result, "summary")
    cautions = kind.cautions(result)
    notes: list[Block] = [Heading("Notes"), Notes(cautions)] if cautions else []
    return Summary.of([*kind.findings(result), *notes, *kind.closing(result)])
