"""How often the true model is found."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator, PercentFormatter

from ..vocabulary.model import CANNOT_SAY
from .kinds import shown
from .selection import labels, mean_over_rest, one_of, pooled
from .style import GREY, caption, legend, literal, look, name_columns, name_rows, prepared

_MOST_MODELS_WITH_NUMBERS = 12


def confusion(result: xr.Dataset, ax: Axes | None = None, *, classifier: str | None = None) -> Axes:
    """Plot how often each model is chosen for each model's data, and return the axes.

    A cross-fit has no rule yet, so it shows which model fits best.

    Parameters
    ----------
    result : xarray.Dataset
        From `compare`, `crossfit` or `recovery`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    classifier : str, optional
        Which of a recovery's rules to show, at its largest NBS. By default, the first.

    Examples
    --------
    >>> situation = pb.Situation([1, 2, 4, 8], pb.Binomial(50))
    >>> fits = pb.crossfit([pb.models.M1, pb.models.M2], situation, 50, seed=1)
    >>> ax = pb.plot.confusion(fits)
    """
    rates, chooser, may_abstain = shown(result, "confusion", classifier)
    shares = mean_over_rest(rates, "generator", "model").values
    columns = labels(rates, "model")
    if may_abstain and ((undecided := 1 - shares.sum(axis=1)) >= 0.005).any():
        shares, columns = np.column_stack([shares, undecided.clip(0)]), [*columns, CANNOT_SAY]

    ax = prepared(ax)
    rows_and_columns = (np.arange(size + 1) - 0.5 for size in shares.shape[::-1])
    mesh = ax.pcolormesh(*rows_and_columns, shares, cmap="Blues", vmin=0, vmax=1, ec="white")
    if len(shares) > _MOST_MODELS_WITH_NUMBERS:
        ax.figure.colorbar(mesh, ax=ax, format=PercentFormatter(1))
    else:
        for (row, column), share in np.ndenumerate(shares):
            words, colour = f"{share:.0%}".replace("nan%", "-"), "white" if share > 0.6 else "black"
            size = min(12, 84 / len(columns))
            ax.text(column, row, words, ha="center", va="center", color=colour, size=size)
    name_rows(ax, [literal(name) for name in labels(rates, "generator")])
    name_columns(ax, range(len(columns)), [literal(name) for name in columns], room=40)
    ax.set(xlabel=chooser, ylabel="data from", frame_on=False)
    ax.tick_params(length=0)
    caption(ax, pooled(result, rates, ("generator", "model"), "mean"))
    return ax


def accuracy(result: xr.Dataset, ax: Axes | None = None, *, across: str | None = None) -> Axes:
    """Plot how often each rule finds the true model, and return the axes.

    Undecided cases are guessed. A cross-fit shows how often each model fits its own data best.

    Parameters
    ----------
    result : xarray.Dataset
        From `compare`, `crossfit` or `recovery`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    across : str, optional
        A factor, `"nbs"` or `"pair"`. By default, the first with several levels. The others are
        averaged.

    Examples
    --------
    >>> situation = pb.Situation([1, 2, 4, 8], pb.Binomial(50))
    >>> fits = pb.crossfit([pb.models.M1, pb.models.M2], situation, 50, seed=1)
    >>> ax = pb.plot.accuracy(fits)
    """
    rates, series, measure, across_factors = shown(result, "accuracy")
    factors = [str(dim) for dim in rates.dims if dim != series]
    if across is not None:
        one_of("across", across, [*factors, series])
    elif across_factors:
        across = next((factor for factor in factors if rates.sizes[factor] > 1), None)

    ax, names = prepared(ax), [literal(name) for name in labels(rates, series)]
    if across in (None, series):
        _ranked(ax, mean_over_rest(rates, series).values, names)
        axis = ax.xaxis
    else:
        _lines(ax, mean_over_rest(rates, series, str(across)), names)
        axis = ax.yaxis  # type: ignore[assignment]
    axis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")
    axis.set_label_text(measure if len(names) > 1 else f"{names[0]}: {measure}")
    caption(ax, pooled(result, rates, (series, str(across)), "mean"))
    return ax


def _ranked(ax: Axes, rates: np.ndarray, names: list[str]) -> None:
    order = [row for row in np.argsort(-rates, kind="stable") if not np.isnan(rates[row])]
    bars = ax.barh(range(len(order)), rates[order], 0.7, color=look(0)["color"], alpha=0.85)
    ax.bar_label(bars, [f"{rate:.1%}" for rate in rates[order]], padding=3, size="small")
    name_rows(ax, [names[row] for row in order])
    ax.set(xlim=(0, 1.14), xticks=np.linspace(0, 1, 5))
    ax.spines["bottom"].set_bounds(0, 1)


def _lines(ax: Axes, rates: xr.DataArray, names: list[str]) -> None:
    across = str(rates.dims[1])
    levels = labels(rates, across)
    if isinstance(levels[0], str):
        # Unordered levels are not joined, so set the rules side by side.
        shifts, joined = (
            (np.arange(len(names)) - (len(names) - 1) / 2) * 0.5 / len(names),
            {"linestyle": ""},
        )
        places = np.arange(len(levels))
        name_columns(ax, places, [literal(level) for level in levels])
        ax.set_xlim(-0.5, len(levels) - 0.5)
    else:
        rates, shifts, joined = rates.sortby(across), np.zeros(len(names)), {}
        places = rates[across].values
        if places[0] > 0 and places[-1] / places[0] >= 20:
            ax.set_xscale("log")
            ax.xaxis.set_minor_locator(NullLocator())
        if len(places) <= 10:
            name_columns(ax, places, [f"{level:g}" for level in places])
    handles = [
        ax.plot(places + shift, rate, ms=5, **look(number, **joined))[0]
        for number, (rate, shift) in enumerate(zip(rates.values, shifts, strict=True))
    ]
    ax.grid(axis="y", color=GREY, alpha=0.25, lw=0.5)
    ax.set(xlabel=literal(across), ylim=(None, min(ax.get_ylim()[1], 1.01)))
    if len(names) > 1:
        legend(ax, handles, names, on_top=bool(joined))
