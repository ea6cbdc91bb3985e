"""A comparison in words and tables."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from ..criteria.catalogue import CRITERIA
from ..vocabulary.model import CANNOT_SAY
from .blocks import Block, Heading, Paragraph, Table, number
from .cautions import on_bound


def headline(result: xr.Dataset) -> str:
    """The verdict in one sentence."""
    if result.winner.dims:
        top = result.isel(model=int(result.share.argmax("model")))
        return (
            f"{result.winner.size} participants. The most common model is probably "
            f"{top.model.item()} "
            f"(probability {probability(top.most_common)}), followed by {float(top.share):.0%} of "
            f"people (95% interval {float(top.share_low):.0%} to {float(top.share_high):.0%})."
        )
    if (winner := result.winner.item()) == CANNOT_SAY:
        return f"Verdict: cannot say, because {result.reason.item()}."
    return (
        f"Verdict: {winner}, with probability {probability(result.probability.sel(model=winner))}."
    )


def of_comparison(result: xr.Dataset) -> Iterator[Block]:
    yield Paragraph(headline(result))
    yield from _group(result) if result.winner.dims else _ranking(result)
    yield from _rules(result)
    yield Heading("Could this design tell? How often Learned chose each model")
    confusion = _averaged(result.confusion)
    yield Table(
        ["data from", *result.model.values],
        [[row.generator.item(), *(f"{share:.0%}" for share in row.values)] for row in confusion],
    )


def estimates(fitted: xr.Dataset) -> str:
    """One model's fit to one data set. An estimate on a bound is shown as that bound."""
    nearest = fitted.low.where(fitted.estimate < (fitted.low + fitted.high) / 2, fitted.high)
    values = fitted.estimate.where(~on_bound(fitted), nearest).values
    named = zip(fitted.parameter.values, values, fitted.low.notnull().values, strict=True)
    return ", ".join(f"{name}={number(value)}" for name, value, own in named if own)


def probability(value: object) -> str:
    """No simulation shows certainty."""
    shown = number(value, ".3f")
    return {"1.000": ">0.999", "0.000": "<0.001"}.get(shown, shown)


def _ranking(result: xr.Dataset) -> Iterator[Block]:
    ranked = [result.isel(model=i) for i in np.argsort(-result.probability.values, kind="stable")]
    yield Table(
        ["model", "probability", "adequacy", "misfit", result.attrs["loss"], "estimate"],
        [
            [
                each.model.item(),
                probability(each.probability),
                "untested" if each.against_constant.notnull() else number(each.adequacy, ".2g"),
                number(each.misfit, ".1f"),
                number(each.loss, ".5g"),
                estimates(each),
            ]
            for each in ranked
        ],
    )
    if result.adequacy.notnull().any():
        yield Paragraph(
            "Misfit is the observed error over that of data simulated at the model's own "
            f"estimate. Adequacy is its p-value: below {result.attrs['min_adequacy']:g}, a model "
            "cannot win."
        )


def _group(result: xr.Dataset) -> Iterator[Block]:
    (by,), names = result.winner.dims, result.model.values.tolist()
    yield Table(
        ["model", "share", "95% interval", "most common", "verdicts"],
        [
            [
                name,
                f"{float(each.share):.0%}",
                f"{float(each.share_low):.0%} to {float(each.share_high):.0%}",
                probability(each.most_common),
                str(int((result.winner == name).sum())),
            ]
            for name, each in ((name, result.sel(model=name)) for name in names)
        ],
    )
    yield Paragraph(
        "Each participant is judged against a cross-fit of their own design. Shares are pooled by "
        "a Dirichlet mixture over the participants' likelihood ratios, so people may differ."
    )
    best = result.isel(model=result.probability.fillna(0).argmax("model"))
    if inadequate := int(
        (best.adequacy < result.attrs["min_adequacy"]).sum() + (best.against_constant > 0.05).sum()
    ):
        yield Paragraph(
            f"For {inadequate} of them even the best model does not fit. The shares say only which "
            "of these models comes closest."
        )
    columns = result[by], result.winner, result.probability, best.adequacy, best.misfit
    yield Table(
        [str(by), "verdict", *(f"P({name})" for name in names), "adequacy of best", "misfit"],
        [
            [
                str(label),
                winner,
                *map(probability, chances),
                number(p, ".2g"),
                number(misfit, ".1f"),
            ]
            for label, winner, chances, p, misfit in zip(*(c.values for c in columns), strict=True)
        ],
    )


def _rules(result: xr.Dataset) -> Iterator[Block]:
    alone, rows = not result.winner.dims, []
    for rule in result.rule.values.tolist():
        choices, counts = np.unique(result.choice.sel(rule=rule).values, return_counts=True)
        chosen = choices[0] if alone else ", ".join(map("{} {}".format, choices, counts))
        recovery = _averaged(result.recovery.sel(rule=rule))
        direction, scores = "", [""] * result.model.size
        if rule in CRITERIA:
            direction = "higher" if CRITERIA[rule].larger_is_better else "lower"
            scores = [
                number(score, ".5g") for score in _averaged(result.score.sel(criterion=rule)).values
            ]
            chosen = (
                "no vote"
                if (result.withheld.sel(criterion=rule) != "").any()
                and set(choices) == {CANNOT_SAY}
                else chosen
            )
        rows.append([rule, chosen, number(recovery, ".1%"), direction, *scores])
    yield Heading("Which rule can I trust here?")
    yield Table(["rule", "chooses", "recovers", "better is", *result.model.values], rows)
    best_possible = " Evidence, the marginal likelihood, is the best that any rule can do."
    has_bound = "evidence" in result.rule and result.recovery.sel(rule="evidence").notnull().all()
    yield Paragraph(
        f"Recovers: how often the rule found the true model in {result.attrs['nts']:,} data sets "
        "from each model that it had not seen, with ties guessed. Learned decides the verdict, "
        "and k-NN is the PBCM paper's rule."
        + best_possible * bool(has_bound and not result.attrs["informed"])
        + " Scores and rates are means over participants." * (not alone)
    )


def withheld(result: xr.Dataset) -> Iterator[str]:
    """Why criteria cast no vote, with those that share a reason in one sentence."""
    reasons: dict[str, dict[str, None]] = {}
    for criterion in result.criterion.values.tolist():
        of_models = result.withheld.sel(criterion=criterion).transpose("model", ...)
        for model in of_models:
            for reason in set(np.ravel(model.values)) - {""}:
                everyone = (
                    (of_models == reason).any([d for d in of_models.dims if d != "model"]).all()
                )
                key = reason if everyone else f"for {model.model.item()}, {reason}"
                reasons.setdefault(key, {})[criterion] = None
    return (f"No vote from {', '.join(criteria)}: {why}." for why, criteria in reasons.items())


def _averaged(values: xr.DataArray) -> xr.DataArray:
    people = [dim for dim in values.dims if dim not in ("generator", "model")]
    return values.sum(people) / values.count(people).where(lambda count: count > 0)
