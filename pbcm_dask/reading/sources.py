"""Files, DataFrames, xarray data and dicts of columns, each as the same kind of table."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ..vocabulary.errors import InputError
from .cells import find_column
from .data_rows import data_rows
from .files import read_file
from .sheet import Sheet


def read_table(data: Any, names: Sequence[str]) -> Sheet:
    """The named columns of `data`, without empty rows. The first name is that of the response."""
    return data_rows(read_every_row(data, names), names, None, None)[0]


def read_every_row(data: Any, names: Sequence[str]) -> Sheet:
    names = list(dict.fromkeys(names))
    if isinstance(data, str | os.PathLike):
        table = read_file(Path(data).expanduser(), names)
    elif isinstance(data, pd.DataFrame):
        table = _from_frame(data, names)
    elif isinstance(data, xr.DataArray):
        table = _from_dataset(data.to_dataset(name=data.name or names[0]), names)
    elif isinstance(data, xr.Dataset):
        table = _from_dataset(data, names)
    elif isinstance(data, Mapping):
        keys = list(data)
        table = from_columns({name: data[keys[find_column(name, keys, "data")]] for name in names})
    else:
        raise InputError(
            "data must be a file's path, a DataFrame, xarray data or a dict of columns, not "
            f"{type(data).__name__}. Pass arrays as x= and y=, without data."
        )
    return table


def from_columns(columns: Mapping[str, Any]) -> Sheet:
    cells = {name: _series(name, column) for name, column in columns.items()}
    lengths = {name: len(column) for name, column in cells.items()}
    if len(set(lengths.values())) > 1:
        raise InputError(f"The columns must have one length, but their lengths are {lengths}.")
    return Sheet(cells, "data", lambda index: f"index {index}")


def _series(name: str, column: Any) -> pd.Series:
    if not isinstance(column, pd.Series | np.ndarray):
        column = np.array(column, None if hasattr(column, "dtype") else object)
    if column.ndim != 1:
        raise InputError(
            f"{name!r} needs one value in each row, but its shape is {column.shape}. "
            "For several participants, join their rows and label them with by=."
        )
    return pd.Series(column, name=name).reset_index(drop=True).infer_objects()


def _from_frame(frame: pd.DataFrame, names: Sequence[str]) -> Sheet:
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    header = [*frame.columns, *levels]
    found = {name: header[find_column(name, header, "data")] for name in names}
    cells = {
        name: frame.index.get_level_values(key) if key in levels else frame[key]
        for name, key in found.items()
    }
    return Sheet(from_columns(cells).cells, "data", lambda row: f"index {frame.index[row]}", frame)


def _from_dataset(dataset: xr.Dataset, names: Sequence[str]) -> Sheet:
    header = list(dict.fromkeys([*dataset.variables, *dataset.dims]))
    arrays = {name: dataset[header[find_column(name, header, "data")]] for name in names}
    response = arrays[names[0]]
    for name, array in arrays.items():
        if extra := [dim for dim in array.dims if dim not in response.dims]:
            raise InputError(
                f"{name!r} varies along {extra[0]!r}, but {names[0]!r} does not. "
                "Select one value of it with .sel()."
            )
    cells = {
        name: array.variable.set_dims(response.sizes).values.ravel()
        for name, array in arrays.items()
    }

    def place(row: int) -> str:
        at = zip(response.dims, np.unravel_index(row, response.shape), strict=True)
        return "at " + ", ".join(f"{dim}={response[dim].values[i]}" for dim, i in at)

    return Sheet(from_columns(cells).cells, "data", place)
