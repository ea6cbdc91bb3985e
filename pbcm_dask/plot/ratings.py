"""Receiver operating characteristics: hits against false alarms, observed and predicted."""

import re
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from scipy.special import ndtri

from ..models.detection import are_old, as_ratings
from ..vocabulary.arrays import Floats
from ..vocabulary.errors import InputError
from .kinds import shown
from .selection import labels, one_of, scope, with_dims
from .style import GREY, INK, caption, legend, literal, look, prepared

_PAIR = re.compile(r"(?:^|, )([^=,]+)=(.*?)(?=, [^=,]+=|$)")


def roc(
    result: xr.Dataset,
    ax: Axes | None = None,
    *,
    z: bool = False,
    item: str = "item",
    response: str = "response",
) -> Axes:
    """Plot the ROC of a comparison's counts, with each model's best fit, and return the axes.

    Each rating but the lowest gives a point, in each condition. Participants are averaged.

    Parameters
    ----------
    result : xarray.Dataset
        From `compare`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    z : bool
        Show both rates as z scores, on which signal detection is a straight line.
    item, response : str
        The predictors that hold old or new, and the rating.

    Examples
    --------
    >>> models = [pb.models.unequal_variance(4), pb.models.dual_process(4)]
    >>> synthetic = [10, 15, 20, 55, 45, 30, 15, 10]
    >>> result = pb.compare(models, x=models[0].categories, counts=synthetic, replicates=60)
    >>> ax = pb.plot.roc(result)
    """
    result, ax = shown(result, "fits"), prepared(ax, height=5)
    rates = _rates(result, item, response)
    scale = ndtri if z else np.asarray
    handles: list[Any] = []
    for number, (false_alarms, hits) in enumerate(rates.T[1:]):
        line = scale([false_alarms, hits])[:, np.lexsort([hits, false_alarms])]
        handles += ax.plot(*line, **look(number, fillstyle="none", markersize=8))
    handles += ax.plot(*scale(rates.T[0]), "o", color=INK, markersize=4, zorder=3)
    ax.axline((0, 0), slope=1, color=GREY, linewidth=0.8, zorder=0)
    names = ("z(false alarms)", "z(hits)") if z else ("false alarm rate", "hit rate")
    ax.set(xlabel=names[0], ylabel=names[1], aspect="equal")
    if not z:
        ax.set(xlim=(0, 1), ylim=(0, 1))
    legend(ax, handles, [*map(literal, labels(result, "model")), "data"])
    people = result.y.size // result.sizes["point"]
    caption(ax, scope(result) if people == 1 else f"mean of {people} participants")
    return ax


def _rates(result: xr.Dataset, item: str, response: str) -> Floats:
    """By (ROC point, false alarms or hits, the data and then each model)."""
    y = with_dims(result.y, "point").values.ravel()
    real, people = ~np.isnan(y), np.arange(y.size) // result.sizes["point"]
    predicted = with_dims(result.prediction, "point", "model").values.reshape(len(y), -1)
    words = with_dims(result.condition, "point").values.ravel()[real]
    design = pd.DataFrame([dict(_PAIR.findall(each)) for each in words])
    spelled = {name.casefold(): name for name in design}
    item, response = (
        one_of(argument, spelled.get(name.casefold(), name), list(design))
        for argument, name in (("item", item), ("response", response))
    )
    index = {
        "person": people[real],
        "condition": design.drop(columns=[item, response]).add(",").sum(axis=1),
        "old": are_old(design[item].tolist()),
        "rating": as_ratings(design[response].tolist()),
    }
    shares = pd.DataFrame(np.column_stack([y, predicted])[real]).assign(**index)
    shares = shares.set_index(list(index)).sort_index(ascending=False)
    above = shares.groupby(["person", "condition", "old"]).cumsum()
    above = above[above.index.get_level_values("rating") > min(index["rating"])]
    means = above.groupby(["condition", "rating", "old"]).mean().unstack("old")
    if not len(means) or means.shape[1] != 2 * shares.shape[1] or means[0].isna().any(axis=None):
        raise InputError("An ROC needs old and new items in each condition, and two responses.")
    return np.asarray(means.to_numpy().reshape(len(means), -1, 2).transpose(0, 2, 1))
