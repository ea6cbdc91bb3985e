"""Any result in plain words."""

from collections.abc import Sequence
from typing import Any, Self

import xarray as xr

from ..comparison.cautions import of_crossfit
from ..comparison.conclusions import concluded
from ..vocabulary.errors import InputError
from . import overviews, verdicts
from .blocks import Block, Heading, Notes, Paragraph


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
    kind: Any = result.attrs.get("result") if isinstance(result, xr.Dataset) else None
    if kind not in _FINDINGS:
        raise InputError(
            f"summary takes the whole Dataset that one of these returns: {', '.join(_FINDINGS)}."
        )
    result = concluded(result)
    blocks = list(_FINDINGS[kind](result))
    if notes := _notes(kind, result):
        blocks += [Heading("Notes"), Notes(notes)]
    if kind == "compare":
        blocks.append(Paragraph(verdicts.settings(result)))
    return Summary.of(blocks)


_FINDINGS = {
    "compare": verdicts.of_comparison,
    "fit": overviews.of_fit,
    "crossfit": overviews.of_crossfit,
    "recovery": overviews.of_recovery,
    "hypotheses": overviews.of_hypotheses,
    "best_design": overviews.of_best_design,
    "trials_needed": overviews.of_trials_needed,
    "prediction": overviews.of_prediction,
}


def _notes(kind: str, result: xr.Dataset) -> list[str]:
    if kind == "crossfit":
        return of_crossfit(result)
    return result.cautions.item().splitlines() if "cautions" in result else []
