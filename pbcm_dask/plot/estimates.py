"""How well a model's parameters are recovered from its own data."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from ..vocabulary.arrays import Floats
from ..vocabulary.errors import InputError
from .kinds import shown
from .selection import labels, one_of, pooled, with_dims
from .style import GREY, INK, caption, literal, look, name_rows, prepared

_MOST_DOTS = 1000


def parameters(
    result: xr.Dataset,
    ax: Axes | None = None,
    *,
    model: str | None = None,
    parameter: str | None = None,
) -> Axes:
    """Plot how well parameters are recovered, and return the axes.

    One parameter gets its fitted against its true values. Several get a row each, with the errors
    of their estimates. A recovery holds only correlations, and shows one for each situation.

    Parameters
    ----------
    result : xarray.Dataset
        From `compare`, `crossfit` or `recovery`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    model, parameter : str, optional
        Show only this one.

    Examples
    --------
    >>> situation = pb.Situation([1, 2, 4, 8], pb.Binomial(50))
    >>> fits = pb.crossfit([pb.models.M1, pb.models.M2], situation, 50, seed=1)
    >>> ax = pb.plot.parameters(fits, model="M2", parameter="b")
    """
    arrays = shown(result, "parameters")
    stack = xr.concat([with_dims(each, "generator", "parameter") for each in arrays], "side")
    models, names = labels(stack, "generator"), labels(stack, "parameter")
    for argument, given, known in ("model", model, models), ("parameter", parameter, names):
        if given is not None:
            one_of(argument, given, known)
    values = stack.values.reshape(len(arrays), -1, len(models), len(names))
    rows = {
        (m, p): values[:, finite, m, p]
        for m, p in np.ndindex(len(models), len(names))
        if model in (None, models[m]) and parameter in (None, names[p])
        if (finite := np.isfinite(values[:, :, m, p]).all(axis=0)).any()
    }
    if not rows:
        raise InputError(f"{model or 'The result'} has no estimates of {parameter or 'anything'}.")

    ax = prepared(ax, max(3.8, 1.4 + 0.22 * len(rows)))
    words = [f"{literal(models[m])}: {literal(names[p])}" for m, p in rows]
    colours = [look(m)["color"] for m, _ in rows]
    title = pooled(
        result, stack, ("side", "generator", "parameter", "sample", "replicate"), "pooled"
    )
    if len(arrays) == 1:
        for row, ((correlations,), colour) in enumerate(zip(rows.values(), colours, strict=True)):
            ax.plot(correlations, np.full(len(correlations), row), "o", color=colour, alpha=0.5)
        name_rows(ax, words)
        ax.set(
            xlabel="correlation of fitted and true values", xlim=(min(ax.get_xlim()[0], 0), 1.03)
        )
    elif len(rows) == 1:
        ((truth, estimate),) = rows.values()
        _scatter(ax, truth, estimate, colours[0])
        title = f"{words[0]}\n{title}".strip()
    else:
        _errors(ax, list(rows.values()), words, colours)
    caption(ax, title)
    return ax


def _scatter(ax: Axes, truth: Floats, estimate: Floats, colour: str) -> None:
    """Estimates far outside the true values, as an unbounded prior allows, sit on the frame."""
    low, high = np.quantile(truth, [0.02, 0.98])
    margin = (high - low) / 2
    some = slice(None, None, -(-len(truth) // _MOST_DOTS))
    dots = np.clip([truth[some], estimate[some]], low - margin, high + margin)
    ax.plot(*dots, ".", color=colour, ms=5, mew=0, alpha=0.45)
    ax.axline((low, low), slope=1, color=INK, lw=0.8)
    ax.set(xlabel=f"true (r = {_correlation(truth, estimate)})", ylabel="fitted")


def _errors(ax: Axes, rows: list[Floats], words: list[str], colours: list[str]) -> None:
    for row, ((truth, estimate), colour) in enumerate(zip(rows, colours, strict=True)):
        span = np.ptp(np.quantile(truth, [0.01, 0.99])) or 1.0
        errors = np.quantile((estimate - truth) / span, [0.05, 0.25, 0.5, 0.75, 0.95])
        ax.plot(errors[[0, 4]], [row] * 2, color=colour, lw=1.2)
        ax.plot(errors[[1, 3]], [row] * 2, color=colour, lw=6, solid_capstyle="butt")
        ax.plot(errors[2], row, "|", color=INK, ms=9)
        place = ax.get_yaxis_transform()
        ax.text(1.02, row, f"r = {_correlation(truth, estimate)}", transform=place, va="center")
    ax.axvline(0, color=GREY, lw=0.6, zorder=0)
    name_rows(ax, words)
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")
    ax.locator_params(axis="x", nbins=5)
    ax.set_xlabel("fitted less true, as a share of the range\nmedian, middle 50% and 90%")


def _correlation(truth: Floats, estimate: Floats) -> str:
    varied = np.ptp(truth) and np.ptp(estimate)
    return f"{np.corrcoef(truth, estimate)[0, 1]:.2f}" if varied else "-"
