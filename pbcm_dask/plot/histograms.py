"""Whole distributions of responses: histograms, and quantiles against choice probability."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from scipy.ndimage import gaussian_filter1d

from ..vocabulary.arrays import Floats
from ..vocabulary.errors import InputError
from .selection import labels
from .style import GREY, INK, caption, legend, literal, look, prepared
from .trials import Trials, trials_of

_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
_FEWEST_TRIALS = 10
_FINER = 4
"""How many steps of a model's curve make one bin of the data."""

type Values = Callable[[Floats], Floats]
"""From all responses, along the first axis, to those that a row shows. The rest are infinite."""


def densities(result: xr.Dataset, ax: Axes | None = None, *, x: str | None = None) -> Axes:
    """Plot each model's density over a histogram of the responses, in a row for each condition.

    With two options, the times of option 0 run to the left. An angle is shown as its error.

    Parameters
    ----------
    result : xarray.Dataset
        From `compare`, of models that return a distribution. Participants are pooled.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    x : str, optional
        The predictor whose levels are the conditions. By default, all that have few levels.

    Examples
    --------
    >>> models = [pb.models.ex_gaussian, pb.models.shifted_lognormal]
    >>> rt = pb.simulate(models[0], 40, seed=1).y
    >>> ax = pb.plot.densities(pb.compare(models, y=rt, replicates=30, seed=1))
    """
    trials = trials_of(result, "densities", x)
    rows, name = list(_rows(trials)), literal(trials.names[-1])
    discrete = trials.measures[-1] in ("choice", "count")
    everything = np.concatenate([values(own.recorded) for _, own, values in rows])
    edges = _edges(everything[np.isfinite(everything)], trials.measures[-1], len(rows))
    steps = edges if discrete else np.linspace(edges[0], edges[-1], (len(edges) - 1) * _FINER + 1)
    bars = np.array([_density(values(own.recorded), edges) for _, own, values in rows])
    curves = np.array(
        [[_density(values(each), steps) for each in own.replicated] for _, own, values in rows]
    )
    if not discrete:
        curves = gaussian_filter1d(curves, _FINER / 3, mode="nearest")
    ax, scale = prepared(ax, min(2.4 + 0.5 * len(rows), 9)), 0.92 / max(bars.max(), curves.max())
    for place, (heights, own) in enumerate(zip(bars[::-1], curves[::-1], strict=True)):
        data = ax.stairs(place + scale * heights, edges, baseline=place, fill=True, color="#cccccc")
        marker: Any = {"mfc": "none"} if discrete else {"marker": ""}
        lines = [
            ax.plot((steps[1:] + steps[:-1]) / 2, place + scale * curve, **look(number, **marker))[
                0
            ]
            for number, curve in enumerate(own)
        ]
    ax.set_yticks(np.arange(len(rows)) + 0.3, [literal(label) for label, _, _ in rows[::-1]])
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    if _is_mirrored(trials):
        ax.axvline(0, ymax=0.88, color=GREY, lw=0.6)
        ax.xaxis.set_major_formatter(lambda value, _: f"{abs(value):g}")
        name += f" ({literal(trials.names[0])} 0 to the left, 1 to the right)"
    if discrete:
        ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    ax.set(xlabel=name, xlim=edges[[0, -1]], ylim=(0, len(rows)))
    ax.set(ylabel="" if rows[0][0] else "probability" if discrete else "density")
    legend(ax, [*lines, data], [*map(literal, labels(result, "model")), "data"], on_top=True)
    caption(ax, trials.title)
    return ax


def quantiles(result: xr.Dataset, ax: Axes | None = None, *, x: str | None = None) -> Axes:
    """Plot five quantiles of the time of each choice, against its probability in each condition.

    A choice that was made fewer than 10 times in a condition is left out.

    Parameters
    ----------
    result : xarray.Dataset
        From `compare`, of models of a choice and its time. Participants are pooled.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    x : str, optional
        The predictor whose levels are the conditions. By default, all that have few levels.

    Examples
    --------
    >>> models = [pb.models.diffusion, pb.models.ballistic]
    >>> table = pb.simulate(models[0], 40, seed=1)
    >>> ax = pb.plot.quantiles(pb.compare(models, table, y=["choice", "rt"], replicates=30))
    """
    trials = trials_of(result, "quantiles", x)
    if not has_choices_and_times(trials.measures):
        raise InputError("plot.quantiles needs models of a choice and its time.")
    found = [
        [_summary(each, option) for each in (own.recorded, *own.replicated)]
        for own in trials.by_condition().values()
        for option, count in zip(*np.unique(own.recorded[0], return_counts=True), strict=True)
        if count >= _FEWEST_TRIALS
    ]
    data, *models = np.reshape(found, (-1, 1 + len(trials.replicated), 6)).transpose(1, 2, 0)
    ax, lines = prepared(ax), []
    for number, model in enumerate(models):
        share, *times = model[:, model[0].argsort()]
        lines += ax.plot(share, np.transpose(times), lw=1, ms=5, mfc="none", **look(number))[:1]
    lines += ax.plot(data[0], data[1:].T, "o", color=INK, ms=4, zorder=3)[:1]
    choice, time = map(literal, trials.names)
    ax.set(xlim=(-0.02, 1.02), xlabel=f"probability of each {choice} in each condition")
    ax.set(ylabel=f"{time}: quantiles 0.1 to 0.9")
    legend(ax, lines, [*map(literal, labels(result, "model")), "data"], on_top=True)
    caption(ax, trials.title)
    return ax


def has_choices_and_times(measures: list[str]) -> bool:
    return [each in ("choice", "count") for each in measures] == [True, False]


def _summary(responses: Floats, option: float) -> list[float]:
    times = responses[1][responses[0] == option]
    found = np.quantile(times, _QUANTILES) if times.size else np.full(len(_QUANTILES), np.nan)
    return [times.size / responses[1].size, *found]


def _is_mirrored(trials: Trials) -> bool:
    paired = has_choices_and_times(trials.measures)
    return paired and {*trials.recorded[0]} <= {0, 1} and bool(trials.recorded[1].min() > 0)


def _rows(trials: Trials) -> Iterator[tuple[str, Trials, Values]]:
    def of(option: float) -> Values:
        return lambda y: np.where(y[0] == option, y[1], np.inf)

    for condition, own in trials.by_condition().items():
        if _is_mirrored(trials):
            yield condition, own, lambda y: np.where(y[0] == 0, -y[1], y[1])
        elif has_choices_and_times(trials.measures):
            for option in np.unique(trials.recorded[0]):
                label = f"{condition}, {trials.names[0]}={option:g}".removeprefix(", ")
                yield label, own, of(option)
        else:
            yield condition, own, lambda y: y[-1]


def _edges(values: Floats, measure: str, rows: int) -> Floats:
    """Rare extremes lie outside. No bin straddles 0, where a mirrored histogram turns."""
    bins = int(np.clip(2 * np.sqrt(len(values) / rows), 12, 60))
    if measure == "angle":
        return np.linspace(-np.pi, np.pi, bins + 1)
    low, high = np.quantile(values, [0.005, 0.995])
    if measure in ("choice", "count"):
        low, high = (values.min(), values.max()) if np.ptp(values) < bins else (low, high)
        return np.arange(
            np.floor(low) - 0.5, high + 1 + np.ptp(values) // 60, 1 + np.ptp(values) // 60
        )
    width = (high - low) / bins or 1.0
    return width * np.arange(np.floor(low / width) - 1, np.ceil(high / width) + 2)


def _density(values: Floats, edges: Floats) -> Floats:
    return np.histogram(values, edges)[0] / values.size / np.diff(edges)
