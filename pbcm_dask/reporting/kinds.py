"""How each kind of result is told. A result names its kind in `attrs["result"]`."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple

import xarray as xr

from ..comparison.cautions import of_crossfit
from ..comparison.conclusions import concluded
from ..comparison.group import GROUP_VARIABLES
from ..vocabulary.errors import InputError
from . import groups, overviews, verdicts
from . import report_methods as methods
from . import report_sections as sections
from .blocks import Block


def _stored_cautions(result: xr.Dataset) -> list[str]:
    return result.cautions.item().splitlines() if "cautions" in result else []


def _of_fit(result: xr.Dataset) -> list[Block]:
    return [*overviews.of_fit(result), *groups.parameters(result)]


class Kind(NamedTuple):
    title: str
    findings: Callable[[xr.Dataset], Iterable[Block]]
    methods: Callable[[xr.Dataset], Iterable[str]]
    page: Callable[[xr.Dataset, list[Block], list[Block]], sections.Page] = sections.of_findings
    """From the result, its findings and its cautions."""
    rows: str | None = None
    """The variable whose dimensions are the rows of its table, if it has one."""
    exported: Sequence[str] = ()
    """The variables of its table and JSON, if not all that fit."""
    spread: Callable[[xr.Dataset], Iterable[Any]] = lambda _: ("parameter", "criterion")
    """The dimensions whose labels become columns of its table."""
    cautions: Callable[[xr.Dataset], list[str]] = _stored_cautions
    closing: Callable[[xr.Dataset], Iterable[Block]] = lambda _: ()
    fits_in_memory: bool = True


KINDS = {
    "compare": Kind(
        "Model comparison",
        verdicts.of_comparison,
        methods.of_comparison,
        sections.of_comparison,
        rows="probability",
        exported=(
            *("winner", "reason", "probability", "adequacy", "misfit", "loss", "estimate"),
            *("probability_if_noisier", "estimate_low", "estimate_high"),
            *("score", "choice", "recovery", "confusion", "dropped", "deviance", "df"),
            *(*GROUP_VARIABLES, "cautions"),
        ),
        closing=verdicts.settings,
    ),
    "fit": Kind("Fits", _of_fit, methods.of_fit, sections.of_fit, rows="loss"),
    "crossfit": Kind(
        "Cross-fit",
        overviews.of_crossfit,
        methods.of_crossfit,
        sections.of_crossfit,
        rows="loss",
        cautions=of_crossfit,
        fits_in_memory=False,
    ),
    "recovery": Kind(
        "Model recovery",
        overviews.of_recovery,
        methods.of_recovery,
        sections.of_recovery,
        rows="accuracy",
    ),
    "hypotheses": Kind(
        "Difference distributions", overviews.of_hypotheses, methods.of_hypotheses, rows="p_value"
    ),
    "best_design": Kind(
        "Design search",
        overviews.of_best_design,
        methods.of_best_design,
        sections.of_best_design,
        rows="trials",
        spread=lambda result: {*result.dims} - {"candidate"},
    ),
    "trials_needed": Kind(
        "Trials needed",
        overviews.of_trials_needed,
        methods.of_trials_needed,
        rows="trials",
        spread=lambda _: ["generator"],
    ),
    "participants_needed": Kind(
        "Participants needed",
        groups.of_participants_needed,
        groups.methods_of_participants_needed,
        rows="right",
    ),
    "prediction": Kind("Study", overviews.of_prediction, methods.of_study),
}


def told(result: Any, verb: str, among: Collection[str] = KINDS) -> tuple[Kind, xr.Dataset]:
    """A result's kind, and the result with its conclusions, in memory if it is sure to fit."""
    if not isinstance(result, xr.Dataset) or result.attrs.get("result") not in among:
        raise InputError(
            f"{verb} takes the whole Dataset that one of these returns: {', '.join(among)}."
        )
    kind = KINDS[result.attrs["result"]]
    return kind, concluded(result.compute() if kind.fits_in_memory else result)
