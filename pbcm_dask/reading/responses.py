"""Responses as they were recorded, checked and put on the models' scale."""

from typing import Any

import numpy as np

from ..vocabulary.arrays import Flags, Floats
from ..vocabulary.noise import Noise, Proportions
from ..vocabulary.poisson import Poisson
from .columns import Columns

_CODING = (
    "Code choices as 1 for the one whose probability the models give, and 0 otherwise. "
    "If a row holds several trials, give the noise their number."
)


def check_counts(columns: Columns, values: Floats, noise: Noise) -> None:
    advice = " Pass proportions as y= instead." if isinstance(noise, Proportions) else ""
    wrong = (values < 0) | (np.abs(values - np.round(values)) > 1e-6)
    _refuse(columns, wrong, f"but a count is 0, 1, 2, ...{advice}")


def on_model_scale(
    columns: Columns, values: Floats, noise: Noise, trials: Any, *, are_counts: bool
) -> Floats:
    """`trials` is one number or each row's, where the noise has any."""
    if isinstance(noise, Proportions):
        is_code = (values == np.round(values)) & ((values < 0) | (values > 1))
        _refuse(columns, (trials == 1) & is_code, f"but a trial gives 0 or 1. {_CODING}")
    if are_counts or isinstance(noise, Poisson):
        check_counts(columns, values, noise)
        values = np.round(values)
    if not isinstance(noise, Proportions):
        return values

    table, trials = columns.table, np.broadcast_to(trials, values.shape)
    if are_counts:
        total = noise.trials if isinstance(noise.trials, str) else "trials"
        table.refuse(
            values > trials,
            lambda row: f"{table.quote(columns.response, row)} but {total!r} is {trials[row]:.0f}.",
        )
        return values / trials
    outside = (values < 0) | (values > 1)
    if np.nanmin(values) >= 1 and np.nanmax(values) <= 2:
        _refuse(columns, outside, f"as if choices were coded 1 and 2. {_CODING}")
    _refuse(
        columns,
        outside,
        "but y takes proportions from 0 to 1. Divide percentages by 100, and pass counts as "
        "counts= instead of y=.",
    )
    _refuse(
        columns,
        (trials == 1) & (values > 0) & (values < 1),
        "but a single trial gives 0 or 1. Give the noise the number of trials behind each "
        "proportion, or use Gaussian() if that is unknown.",
    )
    return values


def _refuse(columns: Columns, wrong: Flags, why: str) -> None:
    table = columns.table
    table.refuse(wrong, lambda row: f"{table.quote(columns.response, row)}, {why}")
