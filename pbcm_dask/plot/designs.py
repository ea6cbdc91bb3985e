"""What a design search started from, and what it found."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from ..vocabulary.arrays import Floats
from .kinds import shown
from .selection import one_of
from .style import GREY, caption, literal, look, name_columns, name_rows, prepared


def design(result: xr.Dataset, ax: Axes | None = None, *, x: str | None = None) -> Axes:
    """Plot where each design measures and how often it recovers the true model; return the axes.

    A dot's area is its trials, and dots that coincide are stacked. A predictor with several values
    to a point, such as a schedule, has a line each.

    Parameters
    ----------
    result : xarray.Dataset
        From `best_design`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    x : str, optional
        The predictor to show. By default, the first.

    Examples
    --------
    >>> models, noise = [pb.models.power, pb.models.exponential], pb.Binomial(20)
    >>> found = pb.best_design(models, [1, 2, 3], noise, candidates=[1, 12], replicates=480)
    >>> ax = pb.plot.design(found)
    """
    result = shown(result, "design")
    known = predictors(result)
    x = next(iter(known)) if x is None else one_of("x", x, list(known))
    ax, places, trials = prepared(ax, 2.8), known[x].values, result.trials.values
    if places.dtype.kind not in "fiu":
        levels, codes = np.unique(places, return_inverse=True)
        places = codes.reshape(places.shape)
        name_columns(ax, range(len(levels)), [literal(level) for level in levels])
    for row, own in enumerate(places):
        colour = look(0)["color"] if row else GREY
        if own.ndim > 1:
            heights = row + np.linspace(-0.4, 0.4, len(own) + 2)[1:-1]
            own = own.reshape(len(own), -1).T
            ax.plot(own, np.broadcast_to(heights, own.shape), "o-", color=colour, ms=4, lw=0.6)
            continue
        ax.axhline(row, color=GREY, lw=0.5, zorder=0)
        areas = min(90, 900 / len(own)) * trials[row] / trials.max()
        heights = row + _stacked(own, np.nanmax(places) - np.nanmin(places))
        ax.scatter(own, heights, areas, colour, ec="white", lw=0.5)
    rates = zip(
        result.design.values, result.recovery.values, result.recovery_se.values, strict=True
    )
    name_rows(ax, [f"{name}\n{rate:.1%} ± {100 * se:.1f}" for name, rate, se in rates])
    ax.spines["left"].set_visible(False)
    ax.set(xlabel=literal(x), ylabel="recovery ± SE", xmargin=0.07)
    tried = result.candidate_recovery
    caption(
        ax, f"{tried.size:,} designs tried: {float(tried.min()):.0%} to {float(tried.max()):.0%}"
    )
    return ax


def _stacked(places: Floats, span: float) -> Floats:
    """Offsets that part the dots which would hide each other."""
    order, offsets = np.argsort(places), np.zeros(len(places))
    for pile in np.split(order, 1 + np.flatnonzero(np.diff(places[order]) > span / 40)):
        offsets[pile] = (np.arange(len(pile)) - (len(pile) - 1) / 2) * min(0.15, 0.8 / len(pile))
    return offsets


def predictors(result: xr.Dataset) -> dict[str, xr.DataArray]:
    return {
        values.attrs.get("long_name", name): values
        for name, values in result.data_vars.items()
        if str(name).partition("_")[0] == "x"
    }
