"""A group's shares, populations and contrasts, and a person's intervals, in words and tables."""

import json
from collections.abc import Iterator

import numpy as np
import xarray as xr

from ..comparison.contrast import level_pairs, own_parameters, with_a_population
from ..comparison.group import is_hierarchical, unexplained
from ..population.results import contrast
from .blocks import Block, Heading, Paragraph, TextTable, number, probability


def share_interval(model: xr.Dataset) -> str:
    return f"{float(model.share_low):.0%} to {float(model.share_high):.0%}"


def shares(result: xr.Dataset) -> Iterator[Block]:
    winners, misfitted = result.winner.values.tolist(), int(unexplained(result).sum())
    yield TextTable(
        ["model", "share", "95% interval", "P(most common)", "verdicts won"],
        [
            [
                name,
                f"{float(each.share):.0%}",
                share_interval(each),
                probability(each.most_common),
                f"{winners.count(name)} of {len(winners)}",
            ]
            for name, each in ((name, result.sel(model=name)) for name in result.model.values)
        ],
    )
    method = (
        "The shares come from a hierarchical model, which learns each model's population and so "
        "finds small effects that people share. Each person's verdict rests on their data alone, "
        "and may differ."
        if is_hierarchical(result)
        else "No population was learned from just these people, so their separate likelihood "
        "ratios are pooled by a Dirichlet mixture. It favours the simpler of two nested models."
    )
    yield Paragraph(
        f"Share: the part of the population that follows a model. {method}"
        + f" For {misfitted} of them even the best model does not fit: the shares "
        "say only which of these models comes closest." * bool(misfitted)
    )


def parameters(result: xr.Dataset) -> Iterator[Block]:
    """The populations of a group, or the intervals of one person."""
    if found := [*populations(result), *contrasts(result), *intervals(result)]:
        yield Heading("What are the parameters?")
        yield from found


def populations(result: xr.Dataset) -> Iterator[Block]:
    if "population_mean" not in result:
        return
    shown = with_a_population(result)
    if rows := [
        [model, name, *_rounded(own.population_mean, *_ends(own, "population_mean")), sd]
        for model in shown
        for name in own_parameters(result, model)
        for own in [result.sel(model=model, parameter=name)]
        for sd in [number(own.population_sd, ".2g")]
    ]:
        yield TextTable(["model", "parameter", "population mean", "95% interval", "sd"], rows)
    if is_hierarchical(result):
        few = " or ".join(m for m in shown if result.population_of_everyone.sel(model=m))
        words = "A population is that of the people who follow the model."
        words += f" Too few follow {few}, so there everyone is taken to." * bool(few)
    else:
        words = "Each population takes everyone to follow that model."
    yield Paragraph(f"{words} sd: how much their true values differ.")


def contrasts(result: xr.Dataset) -> Iterator[Block]:
    rows = []
    for model in with_a_population(result):
        draws = result.population_mean_draws.sel(model=model)
        orders = json.loads(result.attrs["models"])[model].get("parameter order", "").split("; ")
        for first, second in level_pairs(own_parameters(result, model)):
            found = contrast(*draws.sel(parameter=[first, second]).values.T)
            cells = *_rounded(*found[:3]), probability(found.probability)
            if f"{first.partition('[')[0]} by level" in orders:  # the model allows nothing else
                cells = *cells[:-1], "assumed"
            rows.append([model, f"{first} - {second}", *cells])
    if rows:
        yield TextTable(["model", "contrast", "mean", "95% interval", "P(above 0)"], rows)
        yield Paragraph("Contrast: the difference between two population means.")


def intervals(result: xr.Dataset) -> Iterator[Block]:
    if "estimate_low" not in result or result.estimate_low.ndim > 2:
        return
    if rows := [
        [model, name, *_rounded(own.estimate, *_ends(own, "estimate"))]
        for model in result.model.values
        for name in result.parameter.values
        if (own := result.sel(model=model, parameter=name)).estimate_low.notnull()
    ]:
        yield TextTable(["model", "parameter", "estimate", "95% interval"], rows)
        yield Paragraph("Each interval holds if its model is true, with the ranges as priors.")


def outcomes(result: xr.Dataset) -> Iterator[Block]:
    """How well the design tells the models apart in people like these."""
    if "population_right" not in result:
        return
    yield Paragraph(
        "That holds across the whole ranges. In people like these, one person's data give a "
        f"model a probability of {result.attrs['min_probability']:g} this often:"
    )
    rates = result[["population_right", "population_wrong", "population_cannot_say"]].to_dataarray()
    yield TextTable(
        ["people who follow", "the right model", "a wrong model", "none"],
        [
            [name, *(f"{rate:.0%}" for rate in rates.sel(model=name).values)]
            for name in result.model.values
        ],
    )


def methods(result: xr.Dataset) -> Iterator[str]:
    if "estimate_low" in result:
        simulated = "simulated" in np.ravel(result.path)
        yield (
            "Intervals are central 95% posterior intervals, by importance sampling"
            + " or, for simulators, from their fits to their own data" * simulated
            + "."
        )
    if "population_mean" in result or is_hierarchical(result):
        who = (
            "Each participant was taken to follow one model, with shares under a uniform "
            "Dirichlet prior (as in Piray et al., 2019)"
            if is_hierarchical(result)
            else "For each model, all participants were taken to follow it"
        )
        yield (
            f"{who}. A model's parameters had a normal population on the probit scale of their "
            "priors, whose means and standard deviations were integrated over."
        )
    elif "share" in result:
        yield (
            "Each model's share of the population was estimated from the participants' likelihood "
            "ratios, under a uniform Dirichlet prior (Stephan et al., 2009)."
        )


def _ends(own: xr.Dataset, name: str) -> tuple[xr.DataArray, xr.DataArray]:
    return own[f"{name}_low"], own[f"{name}_high"]


def _rounded(*numbers: xr.DataArray | float) -> tuple[str, str]:
    """A value and its interval, to two figures of the interval's width."""
    value, low, high = map(float, numbers)
    places = int(np.clip(1 - np.floor(np.log10(max(high - low, 1e-300))), 0, 12))
    return f"{value:z.{places}f}", f"{low:z.{places}f} to {high:z.{places}f}"


def of_participants_needed(result: xr.Dataset) -> Iterator[Block]:
    people, power = int(result.participants), f"{100 * result.attrs['power']:g}%"
    rows = [result.isel(generator=i) for i in range(result.sizes["generator"])]
    worst = min(rows, key=lambda each: float(each.right))
    yield Paragraph(
        f"For {power} power, plan {people:,} participants."
        if result.reached
        else f"Even {people:,} participants do not give {power} power: if all follow "
        f"{worst.generator.item()}, it is named {float(worst.right):.0%} of the time. In this "
        "population its data may be too like a rival's. Try another design or population."
    )
    yield TextTable(
        ["if all follow", "right verdict", "wrong verdict", "cannot say"],
        [
            [
                each.generator.item(),
                f"{float(each.right):.0%} ± {100 * float(each.right_se):.0f}",
                *(f"{float(each[name]):.0%}" for name in ("wrong", "cannot_say")),
            ]
            for each in rows
        ],
    )
    yield Paragraph("These are the chances of the group's verdict. ±: one standard error.")


def methods_of_participants_needed(result: xr.Dataset) -> Iterator[str]:
    yield (
        f"To plan the sample, we simulated groups from a {result.attrs['population']} population "
        f"for each of {', '.join(np.ravel(result.generator))}. A model was named if its "
        "probability of being the most common was at least "
        f"{result.attrs['min_probability']:g}. Power was estimated by local logistic regression "
        "on the logarithm of the groups' size."
    )
