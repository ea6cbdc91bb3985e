"""A table with a column for each point, stacked into one with a row for each."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..vocabulary.design import as_design
from ..vocabulary.errors import InputError
from .sheet import Sheet


def values_by_column(x: Mapping[str, Any], responses: Sequence[str]) -> dict[str, Any]:
    """The predictors that are given as one value for each response column."""
    if len(set(responses)) < len(responses):
        twice = next(name for name in responses if responses.count(name) > 1)
        raise InputError(f"The column {twice!r} is listed twice. List each once.")
    found = {}
    for key, given in x.items():
        if not isinstance(given, str):
            found[key] = as_design({key: given}).columns[key]
            if found[key].shape != (len(responses),):
                raise InputError(
                    f"{key!r} has {found[key].size} values, but {len(responses)} columns hold the "
                    "responses. Give one value for each, in their order."
                )
    return found


def stack(table: Sheet, responses: Sequence[str], name: str, values: Mapping[str, Any]) -> Sheet:
    """Row by row, the cells of `responses` as the column `name`, beside their `values`."""
    width = len(responses)
    cells = {
        key: column.repeat(width).reset_index(drop=True)
        for key, column in table.cells.items()
        if key not in responses
    }
    if clash := [key for key in values if key in cells]:
        raise InputError(f"{clash[0]!r} names both a column and values in x. Rename one of them.")
    cells |= {key: pd.Series(np.tile(each, table.rows)) for key, each in values.items()}
    stacked = np.column_stack([table.cells[key].to_numpy(object) for key in responses])
    cells[name] = pd.Series(stacked.ravel(), name=name).infer_objects()

    def place(at: int) -> str:
        return table.place(table.positions[at // width])

    return Sheet(cells, table.source, place, separator=table.separator, stacked={name: responses})
