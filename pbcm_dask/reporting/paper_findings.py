"""Our results for the paper's cognitive models, in words and tables, beside its own."""

from collections.abc import Iterator, Mapping

import xarray as xr

from ..paper import published
from ..paper.analysis import ALPHA, FAMILY, normalised, quartiles
from .blocks import Block, Heading, Paragraph, TextTable, number

_FACTORS = ("swaps", "ndp", "nl", "nbs")


def findings(results: Mapping[str, xr.Dataset]) -> str:
    """Takes what `with_papers_violations` gives, by the studies' names."""
    blocks = [block for name, result in results.items() for block in _classifiers(name, result)]
    return "\n\n".join(block.text() for block in [*blocks, *_hypotheses(results)])


def _classifiers(name: str, result: xr.Dataset) -> Iterator[Block]:
    ours = result.sel(boundaries="estimated")
    levels = "; ".join(f"{f} {', '.join(map(str, result[f].values))}" for f in _FACTORS)
    yield Heading(f"The {name} models (seed {result.attrs['seed']})")
    yield Paragraph(
        f"Pairs {', '.join(result.pair.values)}; {levels}. Percentages, as quartiles over pairs "
        "and situations. Accuracy counts decided cases; 'single' is its median with one boundary. "
        "'Recovered' is a mean that counts undecided cases as half right. Runtime is a median, "
        "relative to the slowest of the paper's twelve."
    )
    accuracy, undecided = (100 * quartiles(ours[v]).value for v in ("accuracy", "cannot_say"))
    single = 100 * quartiles(result.accuracy.sel(boundaries="single")).value.sel(quartile=2)
    runtime = quartiles(normalised(ours.runtime)).value.sel(quartile=2)
    rank = {rule: words for words, rules in published.RANKING[name].items() for rule in rules}
    ranked = accuracy.sortby(-accuracy.sel(quartile=2)).classifier.values
    yield TextTable(
        ["classifier", "accuracy", "single", "cannot say", "recovered", "runtime", "the paper"],
        [
            [
                rule,
                " ".join(number(each, "5.1f") for each in accuracy.loc[rule].values),
                number(single.loc[rule], ".1f"),
                " ".join(number(each, "4.1f") for each in undecided.loc[rule].values),
                number(100 * ours.recovered.sel(classifier=rule).mean(), ".1f"),
                number(runtime.loc[rule], ".2g"),
                rank.get(rule, "-"),
            ]
            for rule in ranked
        ],
    )
    share = ours.cannot_say.sel(classifier="k-NN")
    yield Paragraph(
        f"k-NN could not say in {float(share.mean()):.1%} of the cases: over half in "
        f"{int((share > 0.5).sum())} and over 70% in {int((share > 0.7).sum())} of {share.size} "
        f"situations. The paper: {published.UNDECIDED[name]}."
    )


def _hypotheses(results: Mapping[str, xr.Dataset]) -> Iterator[Block]:
    first = next(iter(results.values()))
    yield Heading("Hypotheses")
    yield Paragraph(
        f"Situations that violate each: ours, of {first.p_value.isel(pair=0, hypothesis=0).size}, "
        f"/ the paper's, of 27. As in the paper, alpha = {ALPHA} is divided by {FAMILY} for "
        f"hypotheses 1 to 3, and by the number of nested pairs ({first.attrs['nested_family']} in "
        "this run) for 4 and 5. The paper's tail test rejects too often, so the last column has "
        f"the exact one, at {ALPHA} / {FAMILY}."
    )
    yield TextTable(
        ["pair", "1", "2", "3", "4 or 5", "nested", "4 or 5, exact"],
        [_pair(each.sel(pair=pair)) for each in results.values() for pair in each.pair.values],
    )
    nested = (
        f"{name} {_situations(each.nested)} / {published.NESTED[name]}"
        for name, each in results.items()
    )
    yield Paragraph(f"Nested pairs, ours / the paper's: {', '.join(nested)}.")


def _pair(result: xr.Dataset) -> list[str]:
    pair, tails = result.pair.item(), [4, 5]
    ours = [_situations(result.paper_violated.sel(hypothesis=h)) for h in ([1], [2], [3], tails)]
    theirs = published.VIOLATIONS.get(pair, (0, 0, 0, 0))
    return [
        pair,
        *(f"{a} / {b}" for a, b in zip(ours, theirs, strict=True)),
        str(_situations(result.nested)),
        str(_situations(result.violated.sel(hypothesis=tails))),
    ]


def _situations(flags: xr.DataArray) -> int:
    return int(flags.any("hypothesis").sum())
