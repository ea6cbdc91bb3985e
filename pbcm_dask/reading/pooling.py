"""Single trials, pooled into summary rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..vocabulary.binomial import Binomial
from ..vocabulary.errors import InputError, share
from .columns import Label, read_columns
from .responses import on_model_scale


def pool_trials(
    data: Any,
    *,
    x: Any,
    y: str,
    by: str | None = None,
    where: str | None = None,
    quantiles: Sequence[float] | None = None,
) -> pd.DataFrame:
    """Pool single trials into one row for each participant and condition.

    Conditions are sorted, so that participants who met them in different orders share one design.

    Parameters
    ----------
    data : path, DataFrame, xarray data or dict of columns
        A table with one row for each trial.
    x : str, list of str or dict
        The columns that make a condition. A dict's keys are their names in the result.
    y : str
        The column to summarise.
    by : str, optional
        The column of participants, each of whom is pooled apart.
    where : str, optional
        Which rows to keep, such as ``"phase == 'test' and rt > 0.2"``.
    quantiles : list of float, optional
        Give each condition a row for each of these quantiles of `y`, interpolated linearly and
        named in a ``quantile`` column, instead of one row with the mean.

    Returns
    -------
    pandas.DataFrame
        The columns `by`, `x` and `y`, and ``trials``: how many had a `y`. ``attrs["dropped"]``
        has each participant's number of other trials, which `compare` reports.

    Examples
    --------
    >>> import pbcm_dask as pb
    >>> synthetic = {"level": [1, 2, 1, 2], "correct": [0, 1, 1, 1]}
    >>> pb.pool_trials(synthetic, x="level", y="correct")
       level  correct  trials
    0      1      0.5       2
    1      2      1.0       2
    """
    if not isinstance(y, str):
        raise InputError("pool_trials takes one row for each trial, and one column's name as y.")
    levels = None if quantiles is None else _levels(quantiles)
    columns = read_columns(data, x, y, by, where=where)
    names = [*([] if by is None else [by]), *columns.predictors]
    added = ["trials"] if levels is None else ["quantile", "trials"]
    if clash := [name for name in [*names, y] if [*names, y, *added].count(name) > 1]:
        raise InputError(f"The pooled table would have two columns {clash[0]!r}. Rename one.")

    values = columns.table.numbers(y)
    columns.check_predictors(~np.isnan(values))
    participants = columns.participants(~np.isnan(values))
    rows = np.concatenate(list(participants.values()))
    who = np.repeat(np.arange(len(participants)), [len(each) for each in participants.values()])
    keys = [who, *(column[rows] for column in columns.predictors.values())]
    conditions = pd.Series(values[rows]).groupby(keys, dropna=False)

    trials = conditions.count()
    pooled = trials.index.to_frame(index=False).set_axis([by, *columns.predictors], axis=1)
    pooled[by] = np.array(list(participants))[pooled[by]]
    if levels is None:
        summaries = {y: conditions.mean().to_numpy(), "trials": trials.to_numpy()}
    else:
        pooled = pooled.loc[pooled.index.repeat(len(levels))].reset_index(drop=True)
        summaries = {
            "quantile": np.tile(levels, len(trials)),
            y: np.column_stack([conditions.quantile(level) for level in levels]).ravel(),
            "trials": trials.to_numpy().repeat(len(levels)),
        }
    pooled = pooled[names].assign(**summaries)
    dropped = {k: columns.dropped(k, ~np.isnan(values[own])) for k, own in participants.items()}
    pooled.attrs = {"dropped": dropped, "pooled_rows": len(pooled)}
    return pooled


def check_choices(data: Any, *, x: Any, y: str, by: str | None, where: str | None) -> None:
    """Refuse trials that are not 0 or 1, which their mean would hide."""
    columns = read_columns(data, x, y, by, where=where)
    on_model_scale(columns, columns.table.numbers(y), Binomial(1), 1, are_counts=False)


def dropped_in_pooling(data: Any, label: Label) -> int:
    """A participant's trials that `pool_trials` dropped, if `data` is all that it returned."""
    if not isinstance(data, pd.DataFrame) or data.attrs.get("pooled_rows") != len(data):
        return 0
    dropped = data.attrs["dropped"]
    return int(sum(dropped.values()) if label is None else dropped.get(label, 0))


def _levels(quantiles: Any) -> list[float]:
    if np.ndim(quantiles) != 1 or not 0 < len(set(quantiles)) == len(quantiles):
        raise InputError(
            f"quantiles must list different shares, such as [0.1, 0.5, 0.9], not {quantiles!r}."
        )
    return [share("Each of quantiles", level) for level in quantiles]
