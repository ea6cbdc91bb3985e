"""Single trials, pooled into summary rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..vocabulary.errors import InputError, share
from .columns import read_columns


def pool_trials(
    data: Any, *, x: Any, y: str, by: str | None = None, quantiles: Sequence[float] | None = None
) -> pd.DataFrame:
    """One row for each participant and condition, with the mean of `y` and a `trials` column.

    With `quantiles`, such as `[0.1, 0.5, 0.9]`, each condition has one row for each, named in a
    `quantile` column and interpolated linearly. Trials without a `y` are not counted. Conditions
    are sorted, so that participants who met them in different orders share one design.
    """
    levels = None if quantiles is None else _levels(quantiles)
    columns = read_columns(data, x, y, by)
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
        return pooled[names].assign(**{y: conditions.mean().to_numpy()}, trials=trials.to_numpy())
    summaries = {
        "quantile": np.tile(levels, len(trials)),
        y: np.column_stack([conditions.quantile(level) for level in levels]).ravel(),
        "trials": trials.to_numpy().repeat(len(levels)),
    }
    return (
        pooled.loc[pooled.index.repeat(len(levels)), names]
        .assign(**summaries)
        .reset_index(drop=True)
    )


def _levels(quantiles: Any) -> list[float]:
    if np.ndim(quantiles) != 1 or not 0 < len(set(quantiles)) == len(quantiles):
        raise InputError(
            f"quantiles must list different shares, such as [0.1, 0.5, 0.9], not {quantiles!r}."
        )
    return [share("Each of quantiles", level) for level in quantiles]
