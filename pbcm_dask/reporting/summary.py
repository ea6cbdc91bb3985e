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
    """Describe the result of any verb: what was found, and what to be careful about.

    A lazy result is computed as far as that needs.
    """
    kind, result = told(result, "summary")
    cautions = kind.cautions(result)
    notes: list[Block] = [Heading("Notes"), Notes(cautions)] if cautions else []
    return Summary.of([*kind.findings(result), *notes, *kind.closing(result)])
