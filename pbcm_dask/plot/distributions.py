"""The PBCM's two difference distributions."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, NullLocator

from ..crossfitting.derived import pairs_of
from ..vocabulary.arrays import Floats
from ..vocabulary.errors import InputError
from .kinds import shown
from .selection import labels, one_of, pooled, with_dims
from .style import GREY, INK, caption, legend, literal, look, prepared

_BINS = 40


def differences(result: xr.Dataset, ax: Axes | None = None, *, pair: str | None = None) -> Axes:
    """Plot how much better one model fits than another, on data from each; return the axes.

    The axis is linear near 0 and logarithmic in the tails. Ties stand apart, and black marks any
    observed data.

    Parameters
    ----------
    result : xarray.Dataset
        From `compare` or `crossfit`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    pair : str, optional
        A label such as `"M1-M2"`. By default, a comparison's two most probable models, or a
        cross-fit's first two.

    Examples
    --------
    >>> situation = pb.Situation([1, 2, 4, 8], pb.Binomial(50))
    >>> fits = pb.crossfit([pb.models.M1, pb.models.M2], situation, 50, seed=1)
    >>> ax = pb.plot.differences(fits, pair="M1-M2")
    """
    names, deltas, chances, on_data = shown(result, "differences")
    pairs, held = pairs_of(names), labels(deltas, "pair")
    if pair is None:
        pair = max(held, key=lambda each: chances[list(pairs[each])].sum())
    deltas = with_dims(deltas, "pair").sel(pair=one_of("pair", pair, held)).transpose("source", ...)
    samples = [each[np.isfinite(each)] for each in deltas.values.reshape(2, -1)]
    if not all(each.size for each in samples):
        raise InputError(f"{pair} has no differences to plot: the fits failed or are missing.")
    observed = np.empty(0)
    if on_data is not None:
        observed = with_dims(on_data, "pair").sel(pair=pair).values.ravel()
        observed = observed[np.isfinite(observed)]

    ax, (a, b) = prepared(ax), (literal(names[each]) for each in pairs[pair])
    edges = _scale_and_bins(ax, np.concatenate(samples), observed)
    handles: list[Any] = []
    words, peak, tallest_tie = [], 0.0, 0.0
    for sample, number, name in zip(samples, pairs[pair], (a, b), strict=True):
        shares, ties = (
            np.histogram(sample[sample != 0], edges)[0] / len(sample),
            np.mean(sample == 0),
        )
        style = look(number)
        line = {"edgecolor": style["color"], "linestyle": style["linestyle"], "linewidth": 1.3}
        handles.append(
            ax.stairs(shares, edges, fill=True, facecolor=(style["color"], 0.25), **line)
        )
        words.append(f"data from {name}")
        if ties >= 0.005:
            handles += ax.plot(0, ties, ms=7, mew=1.5, mfc="none", **look(number, linestyle=""))
            words.append(f"{ties:.0%} of them tied")
            ax.vlines(0, 0, ties, color=style["color"], lw=1)
        peak, tallest_tie = max(peak, shares.max()), max(tallest_tie, float(ties))
    ax.axvline(0, ymax=0.7, color=GREY, lw=0.6, zorder=0)
    if observed.size:
        handles.append(_mark(ax, observed))
        words.append("observed")
    if tallest_tie > 3 * peak:
        ax.set_yscale("function", functions=(lambda y: np.sqrt(np.maximum(y, 0)), np.square))
    ax.set_ylim(0, 1.45 * max(peak, tallest_tie))
    ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    loss = result.attrs.get("loss", "loss")
    ax.set_xlabel(f"{loss} of {b} less that of {a}\nabove 0, {a} fits better")
    ax.set_ylabel("share of data sets")
    legend(ax, handles, words)
    caption(ax, pooled(result, deltas, ("source", "replicate"), "pooled"))
    return ax


def _scale_and_bins(ax: Axes, simulated: Floats, observed: Floats) -> Floats:
    """Bins of one width on the page, with an edge at 0."""
    sizes = np.abs(simulated[simulated != 0])
    unit = float(np.quantile(sizes, 0.25)) if sizes.size else 1.0
    everything = np.concatenate([simulated, observed, [-unit, unit]])
    low, high = np.arcsinh(np.array([everything.min(), everything.max()]) / unit)
    step = (high - low) / _BINS
    edges = unit * np.sinh(step * np.arange(np.floor(low / step) - 1, np.ceil(high / step) + 2))

    # Round numbers, from 0 outwards, wherever the last one leaves room.
    ticks, reach = [0.0], max(-edges[0], edges[-1])
    decades = 10.0 ** np.arange(np.floor(np.log10(unit)) - 1, np.ceil(np.log10(reach)))
    for tick in np.outer(decades, [1] if high - low > 16 else [1, 2, 5]).ravel():
        room = np.arcsinh(tick / unit) - np.arcsinh(ticks[-1] / unit)
        if room > step * max(4, len(f"{-tick:g}"), len(f"{-ticks[-1]:g}")):
            ticks.append(tick)
    ax.set_xscale("asinh", linear_width=unit)
    ax.xaxis.set_major_locator(FixedLocator(sorted({*ticks, *(-tick for tick in ticks[1:])})))
    ax.xaxis.set_minor_locator(NullLocator())
    ax.xaxis.set_major_formatter(lambda tick, _: f"{tick:g}".replace("-", "\N{MINUS SIGN}"))
    ax.set_xlim(edges[0], edges[-1])
    return edges


def _mark(ax: Axes, observed: Floats) -> Any:
    if observed.size == 1:
        return ax.axvline(observed[0], ymax=0.7, color=INK, lw=1.8)
    foot, alpha = np.full(observed.size, 0.04), 1 if observed.size < 30 else 0.4
    transform = ax.get_xaxis_transform()
    return ax.plot(observed, foot, "|", color=INK, ms=14, alpha=alpha, transform=transform)[0]
