"""The opening sentence and the sections of each kind of report."""

from collections.abc import Sequence
from functools import partial

import xarray as xr

from ..plot.selection import mean_over_rest
from . import groups, overviews, verdicts
from .blocks import Block, Paragraph
lazy from .. import plot
lazy from ..classifiers import KNN
lazy from ..crossfitting.recovery import recovery
lazy from ..plot.kinds import found_rate
lazy from . import report_figures as figures
lazy from .report_figures import Panels

type Section = tuple[str, Sequence[Block | Panels]]
type Page = tuple[str, list[Section]]

_MOST_NBS = 1000
_NEIGHBOURS = 10
_APART = "Can the models be told apart?"
_CHOICES = "How often each model was chosen for each model's data."


def of_comparison(result: xr.Dataset, findings: list[Block], notes: list[Block]) -> Page:
    side = min(2.2 + 0.3 * result.sizes["model"], 6)
    choices = Panels([partial(plot.confusion, result)], _CHOICES, (side + 1.3, side - 0.4))
    apart = Paragraph(verdicts.power(result)), figures.differences(result), choices
    return verdicts.headline(result), [
        ("", [*verdicts.standings(result)]),
        ("Before you rely on this", notes),
        ("Data and best fits", [*figures.fits(result)]),
        _parameters(result),
        ("Can this design tell the models apart?", [*apart, *groups.outcomes(result)]),
        ("What do other rules say, and how often are they right?", [*verdicts.rules(result)]),
        _measured(result),
    ]


def of_fit(result: xr.Dataset, findings: list[Block], notes: list[Block]) -> Page:
    return "", [*_opening([*overviews.of_fit(result)], notes), _parameters(result)]


def _parameters(result: xr.Dataset) -> Section:
    return "What are the parameters?", [
        *groups.populations(result),
        *figures.populations(result),
        *groups.contrasts(result),
        *figures.contrasts(result),
        *groups.intervals(result),
        *figures.intervals(result),
    ]


def of_findings(result: xr.Dataset, findings: list[Block], notes: list[Block]) -> Page:
    return "", _opening(findings, notes)


def of_best_design(result: xr.Dataset, findings: list[Block], notes: list[Block]) -> Page:
    return "", [*_opening(findings, notes), ("The designs", [figures.design(result)])]


def of_recovery(scores: xr.Dataset, findings: list[Block], notes: list[Block]) -> Page:
    plots = (_APART, _apart(scores)), _measured(scores)
    return _best_rule(scores), [*_opening(findings, notes), *plots]


def of_crossfit(result: xr.Dataset, findings: list[Block], notes: list[Block]) -> Page:
    fits = result.isel(replicate=slice(_MOST_NBS * 3 // 2), missing_dims="ignore")
    fits = fits[["loss", "estimate", "truth"]].compute()
    replicates = fits.sizes.get("replicate", 1)
    nbs = min(_MOST_NBS, replicates - replicates // 3)
    nts = replicates - nbs
    if min(fits.sizes.get(dim, 1) for dim in ("generator", "fitter")) < 2 or nts < _NEIGHBOURS:
        return "", [*_opening(findings, notes), _measured(fits)]
    scores = recovery(fits, {"k-NN": KNN(_NEIGHBOURS)}, nbs, nts).compute()
    tested = Paragraph(
        f"k-NN (k = {_NEIGHBOURS}) was trained on {nbs:,} data sets from each model, and tested "
        f"on {nts:,} others."
    )
    if apart := _apart(scores):
        apart = [tested, *apart, figures.differences(fits)]
    return _best_rule(scores), [*_opening(findings, notes), (_APART, apart), _measured(fits)]


def _opening(findings: list[Block], notes: list[Block]) -> list[Section]:
    return [("Results", findings), ("Notes", notes)]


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
