"""Each participant's design, responses and noise, checked against one another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..vocabulary.arrays import Floats, Integers
from ..vocabulary.design import MOST_POINTS, Design, as_design
from ..vocabulary.errors import InputError
from ..vocabulary.multinomial import Multinomial
from ..vocabulary.noise import Noise, Proportions, Runs
from ..vocabulary.poisson import Poisson
from .categories import group_numbers, totals
from .columns import Columns, Label, read_columns
from .pooling import dropped_in_pooling
from .responses import check_counts, on_model_scale
from .settings import check_setting, complete_predictor, setting_columns, settings_by_row
from .sources import from_columns


@dataclass(frozen=True, eq=False)
class Observation:
    """One participant's data set."""

    label: Label
    design: Design
    y: Floats
    """One finite value for each of the design's points, or a simulator's whole output."""
    noise: Noise
    """With columns looked up, and settings cut to the observed points."""
    dropped: int
    """How many trials have no response. Those with predictors stay in the design, unobserved."""
    more: tuple[Floats, ...] = ()
    """Further responses and outcomes, each as long as `y`, in the order of the models' layout."""
    rows: Sequence[int] = ()
    """Where the trials of a task stand in the source."""


def observe(
    data: Any,
    *,
    x: Any,
    y: Any = None,
    counts: Any = None,
    noise: Noise,
    by: Any = None,
    where: str | None = None,
    also: Sequence[str] = (),
) -> list[Observation]:
    """Split data into participants, in order of first appearance.

    `x`, `y` or `counts`, `by` and the noise's settings name columns of `data`. Where that is
    None, they are arrays. `where` keeps some rows. Each name in `also` that is not yet a
    predictor becomes one, after those of `x`.
    """
    _check_arguments(y, counts, noise)
    response, named = counts if y is None else y, setting_columns(noise)
    if data is not None:
        also = [name for name in also if not (isinstance(x, Mapping) and name in x)]
        columns = read_columns(
            data, x, response, by, settings=[name for _, name in named], also=also, where=where
        )
    else:
        columns = _from_arrays(x, "counts" if y is None else "y", response, by)
        also = [name for name in also if name not in columns.predictors]
        if needed := [*(name for _, name in named), *also, *filter(None, [where])]:
            raise InputError(f"{needed[0]!r} names a column, but there is no table of data.")
        if (design := as_design(x)).rows != columns.table.rows:
            return [_whole_output(columns, design, noise)]

    table = columns.table
    values = table.numbers(columns.response)
    settings = settings_by_row(columns, noise)
    if isinstance(noise, Multinomial):
        if noise.groups is not None or columns.width > 1:
            settings["groups"] = group_numbers(columns, noise, settings.get("groups"))
        if noise.trials is None:
            check_counts(columns, values, noise)
            groups = settings.get("groups", np.zeros(table.rows, int))
            settings["trials"] = totals(columns, np.round(values), groups)
    trials = settings.get("trials", getattr(noise, "trials", None))
    if y is None and isinstance(noise, Proportions):
        values[(values == 0) & (trials == 0)] = np.nan
    answered = ~np.isnan(values)
    if not answered.any():
        raise InputError(f"{table.source} has no values under {columns.response!r}.")
    columns.check_predictors(answered)
    for name, column in named:
        check_setting(table, noise, name, column, answered)
    predictors = columns.predictors | {
        name: complete_predictor(table, name, answered) for name in also
    }
    values = on_model_scale(columns, values, noise, trials, are_counts=y is None)

    def one(label: Label, rows: Integers) -> Observation:
        points = rows[answered[rows]]
        try:
            if not len(points):
                raise InputError(f"Every {columns.response!r} is missing. Leave these rows out.")
            if len(rows) > MOST_POINTS:
                raise InputError(
                    f"There are {len(rows):,} rows, but the limit is {MOST_POINTS:,}. "
                    "Pool single trials with pool_trials, or split participants with by=."
                )
            own = replace(noise, **{name: setting[points] for name, setting in settings.items()})
            own.check_points(len(points))
            own.check_data(values[points])
        except InputError as error:
            who = "" if label is None else f", {columns.by} {label!r}"
            raise InputError(f"{table.source}{who}: {error}") from None
        design = Design({k: v[rows] for k, v in predictors.items()}, answered[rows])
        earlier = dropped_in_pooling(data, label) if where is None else 0
        dropped = max(columns.dropped(label, answered[rows]), earlier)
        return Observation(label, design, values[points], own, dropped)

    return [one(label, rows) for label, rows in columns.participants(answered).items()]


def _check_arguments(y: Any, counts: Any, noise: Any) -> None:
    if not isinstance(noise, Noise):
        raise InputError(f"noise must be one such as Binomial(100) or Gaussian(), not {noise!r}.")
    if (y is None) == (counts is None):
        raise InputError("Give either y= (on the model's scale) or counts= (successes), not both.")
    if y is None and not isinstance(noise, Proportions | Poisson):
        raise InputError(
            "counts= needs Binomial, Multinomial or Poisson noise. "
            f"Under {type(noise).__name__}, pass the values as y=."
        )
    if y is not None and isinstance(noise, Multinomial) and noise.trials is None:
        raise InputError("Multinomial needs its trials, unless the data are given as counts=.")


def _from_arrays(x: Any, name: str, response: Any, by: Any) -> Columns:
    given = {name: response} | ({} if by is None else {"by": by})
    for argument, value in ({"x": x} | given).items():
        if isinstance(value, str):
            raise InputError(
                f"{argument}={value!r} names a column, but there is no table of data. "
                "Pass a file or a DataFrame as data, or give the values themselves."
            )
    return Columns(from_columns(given), as_design(x).columns, name, None if by is None else "by")


def _whole_output(columns: Columns, design: Design, noise: Noise) -> Observation:
    """A simulator may give several values for each condition, such as quantiles."""
    table = columns.table
    if not isinstance(noise, Runs) or columns.by is not None or not table.rows:
        raise InputError(
            f"x has {design.rows} values, but {columns.response} has {table.rows}. "
            "Give them one length."
        )
    y = table.numbers(columns.response)
    table.refuse(
        np.isnan(y),
        lambda _: "y is missing. To drop a value, give x one row for each value of y.",
    )
    return Observation(None, design, y, noise, 0)
