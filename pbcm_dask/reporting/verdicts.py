"""A comparison in words and tables."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import xarray as xr

from ..comparison.cautions import on_bound
from ..comparison.group import of_best, unexplained
from ..criteria.catalogue import CRITERIA
from ..plot.selection import mean_over_rest
from ..vocabulary.model import CANNOT_SAY
from . import groups
from .blocks import Block, Heading, Paragraph, TextTable, number, probability


def of_comparison(result: xr.Dataset) -> Iterator[Block]:
    yield Paragraph(headline(result))
    yield from standings(result)
    yield from groups.parameters(result)
    yield Heading("Can this design tell the models apart?")
    yield Paragraph(power(result))
    confusion = _averaged(result.confusion).transpose("generator", "model")
    yield TextTable(
        ["data from", *(f"chose {name}" for name in result.model.values)],
        [
            [name, *(f"{share:.0%}" for share in row)]
            for name, row in zip(confusion.generator.values, confusion.values, strict=True)
        ],
    )
    yield from groups.outcomes(result)
    yield Heading("What do other rules say, and how often are they right?")
    yield from rules(result)


def headline(result: xr.Dataset) -> str:
    """The verdict in a sentence or two."""
    if not result.winner.dims:
        opening, winner, reason = "Verdict", result.winner.item(), result.reason.item()
    else:
        opening = f"Verdict for the group of {result.winner.size}"
        winner, reason = result.group_winner.item(), result.group_reason.item()
    if winner == CANNOT_SAY:
        return f"{opening}: cannot say, because {reason}."
    top = result.sel(model=winner)
    if not result.winner.dims:
        lowest = np.fmin(top.probability, result.get("probability_if_noisier", np.nan))
        return f"{opening}: {winner}, with probability {probability(lowest)}."
    return (
        f"{opening}: {winner} is the most common model, with probability "
        f"{probability(top.most_common)}. An estimated {float(top.share):.0%} of the population "
        f"follow it (95% interval {groups.share_interval(top)})."
    )


def standings(result: xr.Dataset) -> Iterator[Block]:
    yield from _group(result) if result.winner.dims else _ranking(result)


def power(result: xr.Dataset) -> str:
    rate, models = float(result.recovery.sel(rule="Learned").mean()), result.sizes["model"]
    return (
        f"In {result.attrs['nts']:,} test data sets simulated from each model, the true model was "
        f"the most probable {rate:.1%} of the time. Guessing gives {1 / models:.0%}."
    )


def rules(result: xr.Dataset) -> Iterator[Block]:
    names, rows = result.model.values.tolist(), []
    criteria = result.criterion.values.tolist() if "score" in result else []
    rates = _averaged(result.recovery).values
    choices = result.choice.transpose("rule", ...).values.reshape(len(rates), -1).tolist()
    for rule, chosen, rate in zip(result.rule.values.tolist(), choices, rates, strict=True):
        counts = [(name, chosen.count(name)) for name in (*names, CANNOT_SAY) if name in chosen]
        words = ", ".join(f"{name} ({n})" if len(chosen) > 1 else name for name, n in counts)
        scores = [""] * (1 + len(names)) * bool(criteria)
        if rule in criteria:
            means = _averaged(result.score.sel(criterion=rule)).values
            direction = "higher" if CRITERIA[rule].larger_is_better else "lower"
            scores = [direction, *(number(score, ".5g") for score in means)]
            if set(chosen) == {CANNOT_SAY} and (result.withheld.sel(criterion=rule) != "").any():
                words = "no vote"
        rows.append([rule, words, number(rate, ".1%"), *scores])
    yield TextTable(["rule", "chooses", "recovers", *["better is", *names] * bool(criteria)], rows)
    bound = "evidence" in criteria and result.recovery.sel(rule="evidence").notnull().all()
    yield Paragraph(
        "Recovers: how often the rule found the true model in those test data, with ties guessed. "
        "Learned gives the verdict's probabilities: by Bayes's rule where every model has a "
        "likelihood, and otherwise by a classifier trained on other simulated data. "
        "k-NN is the classic PBCM, on differences in fit alone."
        + " No rule can beat evidence, the marginal likelihood, except by luck."
        * bool(bound and not result.attrs["informed"])
        + " Scores and rates are means over participants." * bool(result.winner.dims)
    )


def settings(result: xr.Dataset) -> Iterator[Block]:
    """What it takes to get this result again."""
    attrs = result.attrs
    yield Paragraph(
        f"Method: {'data-informed ' * bool(attrs['informed'])}parametric bootstrap cross-fitting "
        f"(PBCM), with {noise_of(result)}. NBS {attrs['nbs']:,} "
        f"(training data sets from each model), fitter {attrs['fit']}, seed {attrs['seed']}."
    )


def noise_of(result: xr.Dataset) -> str:
    if words := result.attrs.get("noise_in_words"):
        return str(words)
    return noise_in_words(np.ravel(result.noise).tolist())  # a variable, or a plan's attribute


def noise_in_words(described: Iterable[str]) -> str:
    """For stores and earlier results, which hold only records such as
    `Binomial(trials=[20 to 40, 0123456789abcdef])`."""
    records = list(dict.fromkeys(re.sub(r", [0-9a-f]{16}\b", "", each) for each in described))
    kinds = dict.fromkeys(each.partition("(")[0] for each in records)
    kind = " or ".join(_NOISES.get(each, f"{each} noise") for each in kinds)
    own = [each.partition("(")[2].removesuffix(")") for each in records]
    own = [re.sub(r"sd=\((.*), (.*)\)", r"sd unknown, log-uniform from \1 to \2", e) for e in own]
    own = [re.sub(r"[\[\]<>]", "", each) for each in own if each]
    own = [re.sub(r"trials=([^,]+)", r"\1 trials", each).replace("=", " = ") for each in own]
    shown = "; ".join(own) if len(own) <= 4 else f"{len(own)} settings, such as {own[0]}"
    return f"{kind} ({shown})" if shown else kind


_NOISES = {
    "Binomial": "binomial noise",
    "Multinomial": "multinomial noise",
    "OwnNoise": "each model's own distribution of responses",
    "Runs": "the noise of a limited number of runs",
}


def estimates(fitted: xr.Dataset) -> str:
    """One model's fit to one data set. An estimate on a bound is shown as that bound."""
    if "estimate" not in fitted:
        return ""
    value, low, high = (fitted[name].values for name in ("estimate", "low", "high"))
    value = np.where(on_bound(fitted), np.where(value < (low + high) / 2, low, high), value)
    named = zip(fitted.parameter.values, value, ~np.isnan(low), strict=True)
    return ", ".join(f"{name}={number(each)}" for name, each, own in named if own)


def _ranking(result: xr.Dataset) -> Iterator[Block]:
    ranked = [result.isel(model=i) for i in np.argsort(-result.probability.values, kind="stable")]
    yield TextTable(
        ["model", "probability", "adequacy", "misfit", result.attrs["loss"], "estimate"],
        [
            [
                each.model.item(),
                probability(each.probability),
                "untested" if _untested(each) else number(each.adequacy, ".2g"),
                number(each.misfit, ".1f"),
                number(each.loss, ".5g"),
                estimates(each),
            ]
            for each in ranked
        ],
    )
    loss = "negative log-likelihood" if result.attrs["loss"] == "nll" else "mean squared error"
    yield Paragraph(
        "Probability: that this model produced the data, if one of these did. "
        f"{_explain_noisier(result)}{_explain_adequacy(result)}"
        f"{result.attrs['loss']}: the {loss} of the best fit."
    )


def _untested(model: xr.Dataset) -> bool:
    return bool(model.adequacy.isnull() & model.against_constant.notnull())


def _explain_noisier(result: xr.Dataset) -> str:
    if np.isnan(noisier := float(result.get("probability_if_noisier", np.nan))):
        return ""
    return (
        "That takes the noise as stated. With lapses, overdispersion and an outlier allowed for "
        f"where they apply, the best model has {probability(noisier)}. The verdict goes by the "
        "lower of the two. "
    )


def _explain_adequacy(result: xr.Dataset) -> str:
    misfit = (
        "Misfit: the model's error on these data over its usual error on its own, so about 1 if "
        "it is true. "
    )
    adequacy = (
        "Adequacy: the p-value of the misfit, with any pattern in the residuals; below "
        f"{result.attrs['min_adequacy']:g}, a model cannot win. "
    )
    return misfit * bool(result.misfit.count()) + adequacy * bool(result.adequacy.count())


def _group(result: xr.Dataset) -> Iterator[Block]:
    (by,), names, winners = (
        result.winner.dims,
        result.model.values.tolist(),
        result.winner.values.tolist(),
    )
    yield from groups.shares(result)
    misfitted, best = unexplained(result, alone=True), of_best(result)
    probable = result.probability.max("model") >= result.attrs["min_probability"]
    verdicts = [
        f"{winner} ({'none fits' if misfits else 'not robust' if clear else 'too close'})"
        if winner == CANNOT_SAY
        else winner
        for winner, misfits, clear in zip(winners, misfitted.values, probable.values, strict=True)
    ]
    header = [str(by), "verdict", *(f"P({name})" for name in names)]
    cells = [list(map(str, result[by].values)), verdicts]
    cells += [
        list(map(probability, each)) for each in result.probability.transpose("model", by).values
    ]
    if tested := _explain_adequacy(result):
        header += ["adequacy", "misfit"]
        cells.append([number(p, ".2g") for p in best.adequacy.values])
        cells.append([number(ratio, ".1f") for ratio in best.misfit.values])
    yield TextTable(header, list(zip(*cells, strict=True)))
    yield Paragraph(
        "P: the probability that this model produced the data, if one of these did. A verdict "
        f"needs {result.attrs['min_probability']:g}. {tested}"
        + "Both are those of the most probable model."
        * bool(tested)
    )


def _averaged(values: xr.DataArray) -> xr.DataArray:
    return mean_over_rest(values, *(d for d in ("generator", "model", "rule") if d in values.dims))
