"""One self-contained HTML page about a result."""

import os
from collections.abc import Iterator
from functools import partial
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import Any

import xarray as xr

from .. import plot
from ..classifiers import KNN
from ..comparison.conclusions import concluded
from ..crossfitting.recovery import recovery
from ..plot.rates import found_rate
from ..plot.selection import mean_over_rest
from ..storage.store import Location, Store
from ..vocabulary.errors import InputError, StoreError
from . import report_figures as figures
from . import report_methods as methods
from . import verdicts
from .blocks import Block, Heading, Notes, Paragraph
from .report_figures import Panels
from .report_files import PAGE_OPENING, destination, drafted, load
from .summary import summary

Section = tuple[str, list[Block | Panels]]

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_MOST_NBS = 1000
_NEIGHBOURS = 10
_APART = "Can the models be told apart?"
_CHOICES = "How often each model was chosen for each model's data."


def report(result: xr.Dataset | Location, path: Location) -> Path:
    """Write a page with the verdict, plots, tables and a methods paragraph, and return its path.

    `result` is what a verb returned, or the path of a store or of a saved result. The page needs
    no network and runs no script. Of existing files, only an earlier report is replaced.
    """
    target, situations = destination(path, "report"), []
    if isinstance(result, str | os.PathLike):
        result, situations = load(result), _situations(result)
    kind = result.attrs.get("result") if isinstance(result, xr.Dataset) else None
    if not isinstance(result, xr.Dataset) or kind is None:
        raise InputError(
            "report takes the whole Dataset that a verb such as compare returns, or the path of a "
            "store or saved result."
        )
    if kind != "crossfit":  # which may not fit in memory
        result = concluded(result.compute())
    blocks = list(summary(result).blocks)
    notes: list[Any] = [block for block in blocks if isinstance(block, Notes)]
    if kind == "compare":
        lead, sections = verdicts.headline(result), _comparison(result, notes)
    else:
        findings = [block for block in blocks if block not in (*notes, Heading("Notes"))]
        lead, plots = _study(result)
        sections = iter([("Results", findings), ("Notes", notes), *plots])
    paragraph = methods.paragraph(result, situations)
    ending: list[Section] = [
        ("Methods", [Paragraph(paragraph)]),
        ("References", [Notes(methods.references(paragraph))]),
    ]
    page = _page(_title(result), lead, [*sections, *ending])
    with drafted(target) as draft:
        draft.write_text(page, encoding="utf-8")
    return target


def _situations(location: Location) -> list[dict[str, str]]:
    """Only a cross-fit's store records its noises and fitters."""
    try:
        return list(Store.at(location)[1].study.get("situations", []))
    except StoreError:
        return []


def _title(result: xr.Dataset) -> str:
    names = list(methods.models_of(result))
    listed = methods.listed(names, "or") if len(names) <= 4 else f"{len(names)} models"
    if result.attrs["result"] == "compare":
        return f"Which model: {listed}?" if len(names) <= 4 else f"Which of {listed}?"
    return f"{_TITLES.get(result.attrs['result'], 'Study')}: {listed.replace(' or ', ' and ')}"


_TITLES = {
    "fit": "Fits",
    "crossfit": "Cross-fit",
    "recovery": "Model recovery",
    "hypotheses": "Difference distributions",
    "best_design": "Design search",
    "trials_needed": "Trials needed",
}


def _comparison(result: xr.Dataset, notes: list[Any]) -> Iterator[Section]:
    yield "", [*verdicts.standings(result)]
    yield "Before you rely on this", notes
    yield "Data and best fits", [*figures.fits(result)]
    side = min(2.2 + 0.3 * result.sizes["model"], 6)
    choices = Panels([partial(plot.confusion, result)], _CHOICES, (side + 1.3, side - 0.4))
    yield (
        "Can this design tell the models apart?",
        [Paragraph(verdicts.power(result)), figures.differences(result), choices],
    )
    yield "What do other rules say, and how often are they right?", [*verdicts.rules(result)]
    yield _measured(result)


def _study(result: xr.Dataset) -> tuple[str, list[Section]]:
    """A sentence for the top of the page, and the plots."""
    kind = result.attrs["result"]
    if kind == "recovery":
        return _best_rule(result), [(_APART, _apart(result)), _measured(result)]
    if kind == "best_design":
        return "", [("The designs", [figures.design(result)])]
    if kind != "crossfit":
        return "", []
    fits = result.isel(replicate=slice(_MOST_NBS * 3 // 2), missing_dims="ignore")
    fits = fits[["loss", "estimate", "truth"]].compute()
    measured = _measured(fits)
    replicates = fits.sizes.get("replicate", 1)
    nbs = min(_MOST_NBS, replicates - replicates // 3)
    nts = replicates - nbs
    if min(fits.sizes.get(dim, 1) for dim in ("generator", "fitter")) < 2 or nts < _NEIGHBOURS:
        return "", [measured]
    scores = recovery(fits, {"k-NN": KNN(_NEIGHBOURS)}, nbs, nts).compute()
    apart = _apart(scores)
    tested = Paragraph(
        f"k-NN (k = {_NEIGHBOURS}) was trained on {nbs:,} data sets from each model, and tested "
        f"on {nts:,} others."
    )
    return _best_rule(scores), [
        (_APART, [tested, *apart, figures.differences(fits)] if apart else []),
        measured,
    ]


def _measured(result: xr.Dataset) -> Section:
    return "Can the parameters be measured?", [*figures.parameters(result)]


def _apart(scores: xr.Dataset) -> list[Block | Panels]:
    if _rates(scores).isnull().all():
        return []
    across = [str(dim) for dim in scores.accuracy.dims if scores.sizes[dim] > 1]
    rates = Panels(
        [partial(plot.accuracy, scores, across=dim) for dim in across or ["classifier"]],
        "How often the true model of a pair was found, with undecided cases guessed.",
    )
    choices = Panels(
        [partial(plot.confusion, scores, classifier=_rates(scores).idxmax("classifier").item())],
        _CHOICES,
    )
    return [rates, choices]


def _rates(scores: xr.Dataset) -> xr.DataArray:
    return mean_over_rest(found_rate(scores), "classifier")


def _best_rule(scores: xr.Dataset) -> str:
    rates = _rates(scores)
    if rates.isnull().all():
        return "Too many fits failed or are missing to test any rule."
    name = rates.idxmax("classifier").item()
    who = name if rates.size == 1 else f"The best of {rates.size} rules, {name},"
    return (
        f"{who} finds the true model of a pair {float(rates.max()):.0%} of the time, on average "
        "over this study. Guessing gives 50%."
    )


def _page(title: str, lead: str, sections: list[Section]) -> str:
    style = files(__package__).joinpath("report.css").read_text(encoding="utf-8")
    body = "\n".join(
        f"<section>{f'<h2>{escape(heading)}</h2>' * bool(heading)}\n"
        + "\n".join(part.html() for part in parts)
        + "</section>"
        for heading, parts in sections
        if parts
    )
    return f"""{PAGE_OPENING}<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{escape(title)}</title>
<style>{style}</style>
</head>
<body>
<header><h1>{escape(title)}</h1>{Paragraph(lead).html() * bool(lead)}</header>
<main>{body}</main>
</body>
</html>
"""
