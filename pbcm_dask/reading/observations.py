"""Each participant's design, responses and noise, checked against one another."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..vocabulary.arrays import Flags, Floats, Integers
from ..vocabulary.design import MOST_POINTS, Design, as_design
from ..vocabulary.errors import InputError
from ..vocabulary.noise import MOST_TRIALS, Noise, Proportions, Runs
from ..vocabulary.poisson import Poisson
from .columns import Columns, Label, read_columns
from .sheet import Sheet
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
    """How many rows have no response. They stay in the design, as unobserved."""


def observe(
    data: Any,
    *,
    x: Any,
    y: Any = None,
    counts: Any = None,
    noise: Noise,
    by: Any = None,
    where: str | None = None,
) -> list[Observation]:
    """Split data into participants, in order of first appearance.

    `x`, `y` or `counts`, `by` and the noise's settings name columns of `data`. Where that is
    None, they are arrays.
    """
    _check_arguments(y, counts, noise)
    if where is not None:
        raise InputError("Rows cannot be filtered yet. Leave where= out.")
    response = counts if y is None else y
    if data is not None:
        named = [value for name in noise.by_point if isinstance(value := getattr(noise, name), str)]
        columns = read_columns(data, x, response, by, named)
    else:
        noise.check_points(None)
        columns = _from_arrays(x, "counts" if y is None else "y", response, by)
        if (design := as_design(x)).rows != columns.table.rows:
            return [_whole_output(columns, design, noise)]

    table = columns.table
    settings = _settings_by_row(table, noise)
    values = table.numbers(columns.response)
    if y is None and isinstance(noise, Proportions):
        values[(values == 0) & (settings.get("trials", noise.trials) == 0)] = np.nan
    answered = ~np.isnan(values)
    if not answered.any():
        raise InputError(f"{table.source} has no values under {columns.response!r}.")
    columns.check_predictors(answered)
    for name, setting in settings.items():
        _check_setting(table, noise, name, setting, answered)
    values = _on_model_scale(columns, values, noise, settings, are_counts=y is None)

    def one(label: Label, rows: Integers) -> Observation:
        points = rows[answered[rows]]
        try:
            if not len(points):
                raise InputError(f"Every {columns.response!r} is missing. Remove these rows.")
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
        design = Design({k: v[rows] for k, v in columns.predictors.items()}, answered[rows])
        return Observation(label, design, values[points], own, len(rows) - len(points))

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


def _settings_by_row(table: Sheet, noise: Noise) -> dict[str, NDArray[Any]]:
    """The settings of the noise that have a value in each row."""
    settings = {}
    for name in noise.by_point:
        value = getattr(noise, name)
        if isinstance(value, str):
            settings[name] = table.labels(value) if name == "groups" else table.numbers(value)
        elif isinstance(value, np.ndarray) and len(value) == table.rows:
            settings[name] = value
        elif isinstance(value, np.ndarray) and not isinstance(noise, Runs):
            raise InputError(f"{name} has {len(value)} values, but there are {table.rows} rows.")
    return settings


def _check_setting(table: Sheet, noise: Noise, name: str, values: Any, answered: Flags) -> None:
    """The noise would refuse the same values, but could not say where they stand."""
    column = getattr(noise, name)
    if not isinstance(column, str):
        return
    if name == "groups":
        valid, kind = values != "", "a label"
    elif isinstance(noise, Proportions | Runs):
        valid = (values >= 1) & (values <= MOST_TRIALS) & (values == np.round(values))
        kind = f"a whole number from 1 to {MOST_TRIALS:,}"
    else:
        valid, kind = values > 0, "a positive number"
    table.refuse(
        answered & ~valid,
        lambda row: f"{table.quote(column, row)}, but a row with a response needs {kind} there.",
    )


def _on_model_scale(
    columns: Columns, values: Floats, noise: Noise, settings: dict[str, Any], *, are_counts: bool
) -> Floats:
    table, name = columns.table, columns.response

    def refuse(wrong: Flags, why: str) -> None:
        table.refuse(wrong, lambda row: f"{table.quote(name, row)}, {why}")

    if are_counts or isinstance(noise, Poisson):
        advice = " Pass proportions as y= instead." if isinstance(noise, Proportions) else ""
        refuse(
            (values < 0) | (np.abs(values - np.round(values)) > 1e-6),
            f"but a count is 0, 1, 2, ...{advice}",
        )
        values = np.round(values)
    if not isinstance(noise, Proportions):
        return values

    trials = np.broadcast_to(settings.get("trials", noise.trials), values.shape)
    if are_counts:
        total = noise.trials if isinstance(noise.trials, str) else "trials"
        table.refuse(
            values > trials,
            lambda row: f"{table.quote(name, row)} but {total!r} is {int(trials[row])}.",
        )
        return values / trials
    refuse(
        (values < 0) | (values > 1),
        "but y takes proportions from 0 to 1. Divide percentages by 100, and pass counts as "
        "counts= instead of y=.",
    )
    refuse(
        (trials == 1) & (values > 0) & (values < 1),
        "but a single trial gives 0 or 1. Give the noise the number of trials behind each "
        "proportion, or use Gaussian() if that is unknown.",
    )
    return values
