"""Columns that every response needs: the noise's settings, and what a parameter varies by."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..vocabulary.arrays import Flags
from ..vocabulary.errors import InputError
from ..vocabulary.multinomial import Multinomial
from ..vocabulary.noise import MOST_TRIALS, Noise, Proportions, Runs
from .columns import Columns
from .sheet import Sheet


def setting_columns(noise: Noise) -> list[tuple[str, str]]:
    """Each column that the noise names, after the setting that names it."""
    given = [(name, getattr(noise, name)) for name in noise.by_point if name != "groups"]
    if isinstance(noise, Multinomial):
        given += [("groups", column) for column in noise.group_columns]
    return [(name, column) for name, column in given if isinstance(column, str)]


def settings_by_row(columns: Columns, noise: Noise) -> dict[str, NDArray[Any]]:
    """The settings of the noise that have a number in each row."""
    table, settings = columns.table, {}
    for name in noise.by_point:
        value = getattr(noise, name)
        if isinstance(value, str) and name != "groups":
            settings[name] = table.numbers(value)
        elif not isinstance(value, np.ndarray):
            continue
        elif len(value) == (columns.width if columns.width > 1 else table.rows):
            settings[name] = np.resize(value, table.rows)
        elif not isinstance(noise, Runs):
            points = f"{columns.width} columns" if columns.width > 1 else f"{table.rows} rows"
            raise InputError(f"{name} has {len(value)} values, but there are {points}.")
    return settings


def check_setting(table: Sheet, noise: Noise, name: str, column: str, answered: Flags) -> None:
    """The noise would refuse the same values, but could not say where they stand."""
    if name == "groups":
        valid, kind = table.labels(column) != "", "a label"
    elif isinstance(noise, Proportions | Runs):
        values = table.numbers(column)
        valid = (values >= 1) & (values <= MOST_TRIALS) & (values == np.round(values))
        kind = f"a whole number from 1 to {MOST_TRIALS:,}"
    else:
        valid, kind = table.numbers(column) > 0, "a positive number"
    _require(table, column, answered & ~valid, kind)


def complete_predictor(table: Sheet, column: str, answered: Flags) -> NDArray[Any]:
    values = table.predictor(column)
    blank = values == "" if values.dtype.kind == "U" else np.isnan(values)
    _require(table, column, answered & blank, "a value")
    return values


def _require(table: Sheet, column: str, lacking: Flags, kind: str) -> None:
    table.refuse(
        lacking,
        lambda row: f"{table.quote(column, row)}, but a row with a response needs {kind} there.",
    )
