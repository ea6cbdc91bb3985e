"""Populations, each person's interval, and contrasts."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from ..comparison import contrast as contrasts
from ..comparison.conclusions import concluded
from ..vocabulary.errors import InputError
from .selection import labels, one_of, with_dims
from .style import GREY, INK, caption, legend, literal, look, name_columns, prepared

_MOST_NAMED = 30
_MOST_JOINED = 100


def population(
    result: xr.Dataset,
    ax: Axes | None = None,
    *,
    model: str | None = None,
    parameter: str | None = None,
) -> Axes:
    """Plot a population's mean with its 95% interval, beside each person's pooled estimate.

    Parameters
    ----------
    result : xarray.Dataset
        From ``compare(by=...)`` or ``fit(by=..., intervals=True)``.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    model, parameter : str, optional
        By default, the leading model and its first parameter. ``"slope"`` shows all its levels.

    Examples
    --------
    >>> table = pb.simulate(pb.models.M1, {"t": [1, 3]}, pb.Binomial(50), participants=9)
    >>> fits = pb.fit(
    ...     pb.models.M1, "t", "y", pb.Binomial(50), data=table, by="participant", intervals=True
    ... )
    >>> ax = pb.plot.population(fits)
    """
    model, colour = _model(result := contrasts.with_population(result), model)
    names = contrasts.mean_draws(result, model).parameter.values.tolist()
    known = {name: [name] for name in names} | contrasts.families(names)
    family = one_of("parameter", parameter or names[0].partition("[")[0], list(known))
    own, places = result.sel(model=model, parameter=known[family]), np.arange(len(known[family]))
    people = own.pooled_estimate.transpose(..., "parameter").values
    if not own.get("population_of_everyone", True):
        people = people[own.pooled_probability.values > 0.5]

    ax = prepared(ax)
    across = places - 0.12 + 0.1 * (np.arange(len(people))[:, None] * 0.618 % 1 - 0.5)
    if len(people) <= _MOST_JOINED:
        ax.plot(across.T, people.T, color=colour, lw=0.5, alpha=0.3)
    (dots,) = ax.plot(across.ravel(), people.ravel(), "o", color=colour, ms=4, mew=0, alpha=0.6)
    ax.vlines(places + 0.1, own.population_mean_low, own.population_mean_high, INK, lw=2)
    (means,) = ax.plot(places + 0.1, own.population_mean, "D", color=INK, ms=5)
    levels = [name.removeprefix(family).strip("[]") for name in known[family]]
    name_columns(ax, places, [literal(level) for level in levels], 35)
    ax.set(xlim=(-0.5, len(places) - 0.5), ylabel=literal(family))
    ax.tick_params(axis="x", length=0)
    legend(ax, [dots, means], ["a person, pooled", "population mean, 95%"], on_top=True)
    caption(ax, literal(model))
    return ax


def intervals(
    result: xr.Dataset,
    ax: Axes | None = None,
    *,
    model: str | None = None,
    parameter: str | None = None,
) -> Axes:
    """Plot each person's own estimate and 95% interval, in order of size.

    Parameters
    ----------
    result : xarray.Dataset
        From `compare` or ``fit(intervals=True)``.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    model, parameter : str, optional
        By default, the leading model and its first parameter.

    Examples
    --------
    >>> recall = [[0.8, 0.4], [0.7, 0.5], [0.9, 0.3]]
    >>> fits = pb.fit(pb.models.power, [1, 4], recall, pb.Binomial(50), intervals=True)
    >>> ax = pb.plot.intervals(fits, parameter="w2")
    """
    if not isinstance(result, xr.Dataset) or "estimate_low" not in result:
        raise InputError("plot.intervals takes what compare or fit(intervals=True) returns.")
    model, colour = _model(result := concluded(result), model)
    shown = ["estimate", "estimate_low", "estimate_high", *{"pooled_estimate"} & result.keys()]
    stack = with_dims(result[shown].to_dataarray(), "model", "parameter").sel(model=model)
    if not (names := labels(stack.dropna("parameter", how="all"), "parameter")):
        raise InputError(f"{model} has no estimates to plot.")
    stack = stack.sel(parameter=one_of("parameter", parameter or names[0], names))
    by, values = "".join(map(str, stack.dims[1:])), stack.values.reshape(len(shown), -1)
    order = np.argsort(values[0], kind="stable")[: np.isfinite(values[0]).sum()]
    (estimate, low, high, *pooled), places = values[:, order], np.arange(len(order))

    ax, size = prepared(ax), 4 if len(order) < 60 else 2
    ax.vlines(places, low, high, colour, lw=size / 3, alpha=0.6)
    handles = ax.plot(places, estimate, "o", color=colour, ms=size)
    for each in pooled:
        handles += ax.plot(places, each, "_", color=INK, ms=2 * size)
    named = by and len(order) <= _MOST_NAMED
    ax.set_xticks([])
    if named:
        name_columns(ax, places, [literal(each) for each in stack[by].values[order]], 60)
    ax.set(xlabel=literal(by), ylabel=literal(stack.parameter.item()))
    legend(ax, handles, ["own estimate, 95%", "pooled"][: len(handles)], on_top=True)
    caption(ax, literal(model))
    return ax


def contrast(
    result: xr.Dataset, model: str, first: str, second: str | float = 0, ax: Axes | None = None
) -> Axes:
    """Plot the posterior of the difference between two population means.

    Parameters
    ----------
    result, model, first, second
        As for `pb.contrast`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Examples
    --------
    >>> table = pb.simulate(pb.models.M1, {"t": [1, 3]}, pb.Binomial(50), participants=9)
    >>> fits = pb.fit(
    ...     pb.models.M1, "t", "y", pb.Binomial(50), data=table, by="participant", intervals=True
    ... )
    >>> ax = pb.plot.contrast(fits, "M1", "a", 0.5)
    """
    found = contrasts.contrast(result, model, first, second)
    model, colour = _model(result, getattr(model, "name", model))
    ax = prepared(ax)
    heights, *_ = ax.hist(
        contrasts.differences(result, model, first, second), 25, color=colour, alpha=0.5
    )
    below = -0.04 * np.max(heights)
    ax.plot([found.low, found.high], [below] * 2, color=INK, lw=2)
    ax.plot(found.mean, below, "D", color=INK, ms=5)
    ax.axvline(0, color=GREY, lw=0.8)
    ax.set(xlabel=f"{literal(first)} - {literal(second)}", ylabel="posterior density", yticks=[])
    chance = f"= {found.probability:.3f}"
    chance = {"= 1.000": "> 0.999", "= 0.000": "< 0.001"}.get(chance, chance)
    caption(ax, f"{literal(model)}: P(above 0) {chance}")
    return ax


def _model(result: xr.Dataset, given: str | None) -> tuple[str, str]:
    """A model's name and its colour."""
    names = labels(result, "model")
    name = one_of("model", given or contrasts.leading(result), names)
    return name, look(names.index(name))["color"]
