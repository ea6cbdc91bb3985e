"""Observed data beside what each model predicts."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from ..vocabulary.arrays import Floats
from .checks import check
from .histograms import densities
from .kinds import shown
from .selection import labels, one_of, scope, with_dims
from .style import GREY, INK, caption, legend, literal, look, name_columns, prepared

_MOST_BLOCKS = 12
_MOST_CONDITIONS = 30


class _Points(NamedTuple):
    """One entry for each point, on the last axis."""

    y: Floats
    prediction: Floats
    x: Floats
    block: np.ndarray
    """The other predictors, in words."""


def fits(result: xr.Dataset, ax: Axes | None = None, *, x: str | None = None) -> Axes:
    """Plot a comparison's data, with each model's best fit, and return the axes.

    Participants who met the same conditions are averaged. Where the conditions differ or are too
    many, the data are plotted against the predictions. Models that return a distribution get
    `densities`.

    Parameters
    ----------
    result : xarray.Dataset
        From `compare`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    x : str, optional
        The predictor that runs along the axis, once for each level of the others. By default, the
        numeric one with most levels.

    Examples
    --------
    >>> models, noise = [pb.models.power, pb.models.exponential], pb.Binomial(50)
    >>> result = pb.compare(models, x=[1, 4, 9], y=[0.8, 0.4, 0.2], noise=noise, replicates=60)
    >>> ax = pb.plot.fits(result)
    """
    result = shown(result, "fits")
    if "learning" in result and x is None:
        return check(result, ax=ax)
    if "replicated" in result:
        return densities(result, ax, x=x)
    predictors = labels(result, "predictor") if "x" in result else []
    if x is None:
        x = max(predictors, key=lambda p: len(np.unique(result.x.sel(predictor=p))), default=None)
    else:
        one_of("x", x, predictors)
    ax, response = prepared(ax), literal(result.attrs["response"])
    response += " (proportion)" * bool(result.trials.notnull().all())
    everyone = _participants(result, x)
    points = _average(everyone)
    blocks = 0 if points is None else len(set(points.block))
    title = scope(result) if len(everyone) == 1 else f"mean of {len(everyone)} participants"
    crowded = False
    if points is not None and x and blocks == 1 and not np.isnan(points.x).any():
        handles = _along_x(ax, points, result)
        ax.set(xlabel=literal(x), ylabel=response)
    elif points is not None and blocks <= (_MOST_BLOCKS if x else _MOST_CONDITIONS):
        handles, crowded = _in_blocks(ax, points, x), True
        ax.set(ylabel=response)
    else:
        handles = _against_predictions(ax, everyone)
        ax.set(xlabel=f"predicted {response}", ylabel=f"observed {response}")
        title = title.removeprefix("mean of ")
    legend(ax, handles, [*map(literal, labels(result, "model")), "data"][: len(handles)], crowded)
    caption(ax, title)
    return ax


def _participants(result: xr.Dataset, x: str | None) -> list[_Points]:
    along = result.x.sel(predictor=x) if x else xr.zeros_like(result.y)
    rows = (
        a.values.reshape(-1, result.sizes["point"]) for a in (result.y, along, result.condition)
    )
    predictions = with_dims(result.prediction, "model", "point").values
    everyone = []
    for y, at, conditions, prediction in zip(
        *rows, predictions.reshape(-1, *predictions.shape[-2:]), strict=True
    ):
        others = [
            f", {words}, ".replace(f", {x}={value:g}, ", ", ", 1)[2:-2]
            for words, value in zip(conditions.tolist(), at, strict=True)
        ]
        real = ~np.isnan(y)  # the rest pads a shorter design
        points = _Points(y[real], prediction[:, real], at[real], np.array(others)[real])
        everyone.append(_pool_repeats(points))
    return everyone


def _pool_repeats(points: _Points) -> _Points:
    """Single trials become each condition's mean, if no model tells them apart."""
    _, first, condition = np.unique(_keys(points), return_index=True, return_inverse=True)
    if not np.allclose(
        points.prediction[:, first][:, condition], points.prediction, equal_nan=True
    ):
        return points
    means, order = np.bincount(condition, points.y) / np.bincount(condition), np.argsort(first)
    return _Points(*(each[..., first[order]] for each in points))._replace(y=means[order])


def _keys(points: _Points) -> list[str]:
    return [f"{block} {x}" for block, x in zip(points.block, points.x, strict=True)]


def _average(everyone: list[_Points]) -> _Points | None:
    """None unless everyone met the same conditions, and each of them once."""
    keys = [_keys(each) for each in everyone]
    if any(sorted(own) != sorted(set(keys[0])) for own in keys):
        return None
    back = np.argsort(np.argsort(keys[0]))
    values = [
        np.vstack([each.y, each.prediction])[:, np.argsort(own)[back]]
        for each, own in zip(everyone, keys, strict=True)
    ]
    mean = np.mean(values, axis=0)
    return everyone[0]._replace(y=mean[0], prediction=mean[1:])


def _along_x(ax: Axes, points: _Points, result: xr.Dataset) -> list[Any]:
    steps, curves = result.curve_x.values, with_dims(result.curve, "model", "step").values
    steps, curves = steps.reshape(-1, steps.shape[-1]), curves.reshape(-1, *curves.shape[-2:])
    order, handles = np.argsort(points.x), []
    for number, curve in enumerate(curves.mean(axis=0)):
        if np.isfinite(curve).any() and (steps == steps[0]).all():
            line = steps[0], curve
        else:
            line = points.x[order], points.prediction[number, order]
        handles += ax.plot(*line, lw=2, **look(number, marker=""))
    return [*handles, _data(ax, points.x, points.y)]


def _in_blocks(ax: Axes, points: _Points, x: str | None) -> list[Any]:
    """The levels of `x` evenly spaced, side by side for each level of the other predictors."""
    blocks = sorted(dict.fromkeys(points.block.tolist()), key=_level)
    levels, rank = np.unique(points.x, return_inverse=True)
    block = np.array([blocks.index(each) for each in points.block])
    width = len(levels) + 1
    place, handles = block * width + rank, []
    for number, prediction in enumerate(points.prediction):
        style = partial(look, number, ms=4 if x else 8, mfc="none")
        line = np.full(len(blocks) * width, np.nan)
        line[place] = prediction
        # A predictor that is absent comes last, and continues no line.
        absent = np.isnan(points.x)
        ax.plot(place[absent], prediction[absent], **style(linestyle=""))
        line[place[absent]] = np.nan
        handles += ax.plot(line, **style(lw=1.5) if x else style(linestyle=""))
    for gap in range(1, len(blocks) * bool(x)):
        ax.axvline(gap * width - 1, ymax=0.88, color=GREY, lw=0.5, alpha=0.5)

    name = blocks[0].partition("=")[0] if all(each.count("=") == 1 for each in blocks) else ""
    names = [each.removeprefix(f"{name}=") if name else each for each in blocks]
    names = [literal("none" if each == "nan" else each) for each in names]
    name_columns(ax, np.arange(len(blocks)) * width + (len(levels) - 1) / 2, names)
    steps = [f"{level:g}".replace("nan", "none") for level in levels]
    steps = steps if len(steps) <= 7 else [*steps[:3], "…", *steps[-2:]]
    within = f"within each, {literal(x)} {', '.join(steps)}" if x else ""
    ax.set(xlabel="\n".join(filter(None, [literal(name), within])), xlim=(-1, len(line) - 1))
    return [*handles, _data(ax, place, points.y)]


def _level(block: str) -> float:
    """Text, and a predictor that is absent, follow the numbers in the order of the data."""
    try:
        return float(np.nan_to_num(float(block.partition("=")[2]), nan=np.inf))
    except ValueError:
        return np.inf


def _against_predictions(ax: Axes, everyone: list[_Points]) -> list[Any]:
    y = np.concatenate([each.y for each in everyone])
    predictions = np.hstack([each.prediction for each in everyone])
    ax.axline((y.mean(), y.mean()), slope=1, color=GREY, lw=1)
    size = 5 if len(y) < 200 else 2.5
    return [
        ax.plot(prediction, y, ms=size, mfc="none", **look(number, linestyle=""))[0]
        for number, prediction in enumerate(predictions)
    ]


def _data(ax: Axes, x: Floats, y: Floats) -> Any:
    size = 7 if len(y) <= 20 else 5 if len(y) <= 200 else 2
    return ax.plot(x, y, "o", color=INK, ms=size, mec="white", mew=size / 8, zorder=3)[0]
