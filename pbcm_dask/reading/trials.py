"""Single trials, for models that say themselves how the responses are distributed."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ..vocabulary.arrays import Floats, Integers
from ..vocabulary.design import MOST_POINTS, Design, as_design, without_predictors
from ..vocabulary.errors import InputError
from ..vocabulary.noise import OwnNoise
from ..vocabulary.responses import Response
from .coding import checked_responses
from .columns import Columns, Label, by_predictor
from .data_rows import data_rows
from .observations import Observation
from .row_filter import RowFilter
from .settings import complete_predictor
from .sources import from_columns, read_every_row


def observe_trials(
    data: Any,
    x: Any,
    y: Any,
    by: Any,
    where: str | None,
    also: Sequence[str],
    expected: Callable[[Design], Sequence[Response]],
) -> list[Observation]:
    """As `observe`. `y` has one column for each response that is `expected` on a design."""
    columns, names = (
        _from_table(data, x, y, by, where, also)
        if data is not None
        else _from_arrays(x, y, by, where)
    )
    table = columns.table
    answered = ~np.any([table.missing([name]) for name in names], axis=0)
    if not answered.any():
        raise InputError(f"{table.source} has no row with a value under each of {names}.")
    if columns.predictors:
        columns.check_predictors(answered)
    lacking = [name for name in also if name not in columns.predictors]
    if lacking and data is None:
        raise InputError(f"{lacking[0]!r} names a column, but there is no table of data.")
    predictors = columns.predictors | {k: complete_predictor(table, k, answered) for k in lacking}

    def design(label: Label, rows: Integers) -> Design:
        who = table.source + ("" if label is None else f", {columns.by} {label!r}")
        if not answered[rows].any():
            raise InputError(f"{who}: Every response is missing. Leave these rows out.")
        if len(rows) > MOST_POINTS:
            raise InputError(
                f"{who}: There are {len(rows):,} rows, but the limit is {MOST_POINTS:,}. "
                "Split participants with by=."
            )
        return Design({k: v[rows] for k, v in predictors.items()}, answered[rows])

    everyone = columns.participants(answered)
    designs = {label: design(label, rows) for label, rows in everyone.items()}
    responses = expected(next(iter(designs.values())))
    if len(responses) != len(names):
        raise InputError(
            f"The models describe {_in_words(responses)}, but y has "
            f"{len(names)} column{'s' * (len(names) > 1)}. Give it one for each, in that order."
        )
    points = {label: rows[answered[rows]] for label, rows in everyone.items()}
    values = [
        checked_responses(table, name, response, answered, list(points.values()))
        for name, response in zip(names, responses, strict=True)
    ]

    def one(label: Label) -> Observation:
        first, *more = (each[points[label]] for each in values)
        dropped = columns.dropped(label, designs[label].observed)
        return Observation(label, designs[label], first, OwnNoise(), dropped, tuple(more))

    return [one(label) for label in everyone]


def trials_in(y: Any) -> int:
    """The length of the innermost arrays."""
    try:
        return np.shape(y)[-1]
    except IndexError, ValueError:
        raise InputError("y must hold arrays of numbers, all of one shape.") from None


def stack_of_trials(y: Any, responses: Sequence[Response], points: int) -> tuple[Floats, bool]:
    """Arrays as (response, point, data set), with NaN for a trial that lacks any response.

    Also says whether they were a stack, with one data set to a row.
    """
    try:
        given = np.array([y] if len(responses) == 1 else y, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"y must hold arrays of numbers, all of one shape: {error}.") from None
    fits = given.ndim in (2, 3) and len(given) == len(responses) and given.size
    if not fits or given.shape[-1] != points:
        raise InputError(
            f"y has shape {np.shape(y)}, but the models describe {_in_words(responses)} on each "
            "trial of x. Give an array for each response, with a value for each trial."
        )
    flat = given.reshape(len(given), -1)
    table = from_columns({f"y[{i}]" if len(flat) > 1 else "y": v for i, v in enumerate(flat)})
    answered = ~np.isnan(flat).any(axis=0)
    for name, response in zip(table.cells, responses, strict=True):
        checked_responses(
            table, name, response, answered, [np.flatnonzero(answered)] * bool(answered.any())
        )
    stack = np.where(answered, flat, np.nan).reshape(len(given), -1, given.shape[-1])
    return np.ascontiguousarray(stack.swapaxes(1, 2)), given.ndim == 3


def _in_words(responses: Sequence[Response]) -> str:
    return " and ".join(each.in_words for each in responses)


def _from_table(
    data: Any, x: Any, y: Any, by: Any, where: str | None, also: Sequence[str]
) -> tuple[Columns, list[str]]:
    names, predictors = (
        list(y) if isinstance(y, list | tuple) else [y],
        by_predictor([] if x is None else x),
    )
    measured, participant = [*names, *predictors.values()], [] if by is None else [by]
    if not names or not all(isinstance(name, str) for name in measured + participant):
        raise InputError(
            "With data, x, y and by name its columns, as in x='coherence', y=['correct', 'rt']. "
            "To pass arrays instead, leave data out."
        )
    rows, levels = (
        None if where is None else RowFilter(where),
        [k for k in also if k not in predictors],
    )
    table = read_every_row(
        data, [*measured, *participant, *levels, *(rows.columns if rows else ())]
    )
    table, blank = data_rows(table, measured, by, rows)
    found = {key: table.predictor(name) for key, name in predictors.items()}
    return Columns(table, found, names[0], by, blank_trials=blank), names


def _from_arrays(x: Any, y: Any, by: Any, where: str | None) -> tuple[Columns, list[str]]:
    several = isinstance(y, list | tuple) and len(y) and (np.ndim(y[0]) or isinstance(y[0], str))
    given: Mapping[str, Any] = (
        {f"y[{i}]": each for i, each in enumerate(y)} if several else {"y": y}
    )
    if named := [each for each in (x, by, where, *given.values()) if isinstance(each, str)]:
        raise InputError(
            f"{named[0]!r} names a column, but there is no table of data. "
            "Pass a file or a DataFrame as data, or give the values themselves."
        )
    table = from_columns({**given} | ({} if by is None else {"by": by}))
    design = without_predictors(table.rows) if x is None else as_design(x)
    if design.rows != table.rows:
        raise InputError(
            f"x has {design.rows} values, but y has {table.rows}. Give them one length."
        )
    return Columns(table, design.columns, next(iter(given)), None if by is None else "by"), [*given]
