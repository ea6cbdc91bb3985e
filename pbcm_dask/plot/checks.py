"""A statistic of the data, beside that of data simulated at the estimates."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from ..comparison.free_runs import as_table, estimates_of, free_runs, learning_curves
from ..comparison.inputs import read_participants
from ..reading.observations import Observation
from ..vocabulary.arrays import Floats
from ..vocabulary.errors import InputError, whole
from ..vocabulary.model import Model, as_models, in_study
from .selection import labels, with_dims
from .style import INK, caption, legend, literal, look, name_columns, prepared

_READING = ("x", "y", "counts", "noise", "task", "by", "block", "where")


def check(
    result: xr.Dataset,
    models: Model | Sequence[Model] | None = None,
    data: Any = None,
    statistic: Callable[[pd.DataFrame], Any] | None = None,
    *,
    ax: Axes | None = None,
    simulations: int = 200,
    **reading: Any,
) -> Axes:
    """Plot a statistic of the data, with each model's central 95% of it, and return the axes.

    Models run freely at each participant's estimates, so agents learn from their own choices.

    Parameters
    ----------
    result : xarray.Dataset
        From `fit` or `compare`. A comparison of agents needs no more for its learning curve.
    models, data : optional
        As they were given to make the result.
    statistic : function, optional
        Takes a table of everyone, with `participant`, `trial` and the columns as `simulate` names
        them, and returns a number or a pandas Series. By default, an agent's learning curve, and
        for other models the mean response at each level of the first predictor.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    simulations : int
    **reading
        `x`, `y`, `counts`, `noise`, `task`, `by`, `block` and `where`, as they were given.

    Examples
    --------
    >>> agent, task = pb.models.rescorla_wagner, pb.models.bandit
    >>> table = pb.simulate(agent, 50, task=task, seed=1)
    >>> fits = pb.fit(agent, data=table, task=task)
    >>> ax = pb.plot.check(fits, agent, table, lambda table: table.choice.mean(), task=task)
    """
    if unknown := reading.keys() - {*_READING}:
        raise InputError(f"plot.check has no argument {min(unknown)!r}.")
    if models is None:
        if statistic or "learning" not in result:
            raise InputError("plot.check needs the models and the data that made this result.")
        return _learning(result, prepared(ax))
    count, task = whole("simulations", simulations, 20, 10**4), reading.get("task")
    everyone = read_participants(as_models(models), data, *map(reading.get, _READING))
    rivals = in_study(as_models(models), [each.design for each in everyone])
    if statistic is None and task is not None:
        return _learning(learning_curves(result, rivals, everyone, task, count), prepared(ax))
    found = [_statistics(result, model, everyone, task, statistic, count) for model in rivals]
    observed = found[0][0]
    bands = np.array([each.quantile([0.025, 0.5, 0.975], axis=1) for _, each in found])
    ax = _draw(prepared(ax), observed, bands, [model.name for model in rivals], len(everyone))
    named = getattr(statistic, "__name__", "").removesuffix("<lambda>") or observed.name or ""
    ax.set(
        xlabel=literal(", ".join(map(str, filter(None, observed.index.names)))),
        ylabel=literal(named),
    )
    return ax


def _statistics(
    result: xr.Dataset,
    model: Model,
    everyone: list[Observation],
    task: Any,
    statistic: Any,
    count: int,
) -> tuple[pd.Series, pd.DataFrame]:
    """That of the data, and a column for each simulation of everyone."""
    values, design = estimates_of(result, model, everyone), as_table(everyone)
    runs = list(free_runs(model, values, everyone, task, count, result.attrs["seed"]))
    simulated = {name: np.concatenate([run[name] for run in runs]) for name in runs[0]}

    def of(columns: Any) -> pd.Series:
        named = zip(simulated, columns, strict=True)
        table = design.assign(**{k: task.spelled(k, v) if task else v for k, v in named})
        if statistic is None:
            return table.groupby(design.columns[min(2, design.shape[1] - 1)])[
                next(iter(simulated))
            ].mean()
        found = statistic(table)
        if not isinstance(found, pd.Series | dict) and np.ndim(found) > 1:
            raise InputError("The statistic must return a number or a Series. Select one column.")
        return pd.Series(found, dtype=float)

    observed = of(np.hstack([[own.y, *own.more] for own in everyone]))
    each = (of([column[:, i] for column in simulated.values()]) for i in range(count))
    return observed, pd.concat([own.reindex(observed.index) for own in each], axis=1)


def _learning(curves: xr.Dataset, ax: Axes) -> Axes:
    """Participants are simulated apart, so the variances of their curves add."""
    steps = curves.sizes["stretch"]
    observed = curves.learning.values.reshape(-1, steps)
    mean, sd = (
        with_dims(curves[f"learning_{n}"], "model", "stretch").values for n in ("mean", "sd")
    )
    people = np.where((count := np.isfinite(observed).sum(axis=0)) > 0, count, np.nan)
    centre = np.nansum(mean.reshape(len(observed), -1, steps), axis=0) / people
    error = np.sqrt(np.nansum(sd.reshape(len(observed), -1, steps) ** 2, axis=0)) / people
    bands = centre[:, None] + np.array([-1.96, 0, 1.96])[:, None] * error[:, None]
    data = pd.Series(np.nansum(observed, axis=0) / people, curves.stretch.values)
    _draw(ax, data, bands, labels(curves, "model"), len(observed))
    ax.set(xlabel="trial", ylabel=f"mean {literal(curves.learning.long_name)}")
    return ax


def _draw(ax: Axes, observed: pd.Series, bands: Floats, names: list[str], people: int) -> Axes:
    """`bands` are by (model, low or middle or high, level)."""
    is_curve = observed.index.dtype.kind in "iuf" and len(observed) > 3
    x, handles = observed.index.to_numpy() if is_curve else np.arange(len(observed)), []
    for number, (low, middle, high) in enumerate(bands):
        colour = look(number)["color"]
        if is_curve:
            ax.fill_between(x, low, high, color=colour, alpha=0.14, lw=0)
            handles += ax.plot(x, middle, lw=1.8, **look(number, marker=""))
        else:
            beside = x + 0.4 * (number + 1) / len(bands) - 0.2
            ax.vlines(beside, low, high, color=colour, lw=1.8)
            handles += ax.plot(beside, middle, ms=3, **look(number, linestyle=""))
    handles += ax.plot(
        x - 0.2 * (not is_curve), observed, "o", color=INK, ms=5, mec="white", mew=0.6
    )
    if not is_curve:
        levels = (level if isinstance(level, tuple) else [level] for level in observed.index)
        words = [
            literal(", ".join(str(each).removesuffix(".0") for each in level)) for level in levels
        ]
        name_columns(ax, x, words if len(words) > 1 or observed.index.name else [""])
        ax.set_xlim(-0.6, len(x) - 0.4)
    legend(ax, handles, [*map(literal, names), "data"], on_top=True)
    caption(ax, f"{people} participants" * (people > 1))
    return ax
