"""Results for other programs, and for later."""

import csv
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ..storage.store import Location
from .kinds import KINDS, Kind, told
from .report_files import UNSIGNED, destination, drafted, signed


def as_json(result: xr.Dataset) -> str:
    """Each variable as nested objects keyed by its labels, with null for what is absent."""
    kind, result = told(result, "as_json", ["compare", "fit"])
    found = {
        key: _nested(result[key].values, [result[d].values for d in result[key].dims])
        for key in kind.exported or result.data_vars
        if key in result
    }
    settings = {key: _nested(value, []) for key, value in result.attrs.items() if key not in found}
    settings |= {
        "models": json.loads(result.attrs["models"]),
        "loss_function": result.attrs["loss"],
    }
    return json.dumps(found | settings, indent=2, allow_nan=False)


def _nested(values: Any, labels: list[np.ndarray]) -> Any:
    if labels:
        return {str(k): _nested(v, labels[1:]) for k, v in zip(labels[0], values, strict=True)}
    value = np.asarray(values).item()
    return None if isinstance(value, float) and not np.isfinite(value) else value


def to_csv(result: xr.Dataset, path: Location) -> Path:
    """Write a result as a table: a comparison has a row for each participant and model.

    Text that a spreadsheet would run as a formula gets a leading apostrophe.

    Parameters
    ----------
    result : xarray.Dataset
        What a verb returned, or a selection of it.
    path : path
        The file to write. Of existing files, only an unedited table of ours is replaced.

    Returns
    -------
    pathlib.Path
        Where the table is.

    Examples
    --------
    >>> result = pb.fit(pb.models.power, [1, 4, 16], [0.8, 0.4, 0.2], seed=1)
    >>> pb.to_csv(result, "fits.csv").name
    'fits.csv'
    """
    kind, result = told(result, "to_csv", [name for name, kind in KINDS.items() if kind.rows])
    target, table = destination(path, "table"), _table(kind, result)
    for name in table.select_dtypes(exclude=["number", "bool"]):
        table[name] = table[name].map(_inert)
    text = table.rename(columns=_inert).to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC)
    with drafted(target) as draft:
        draft.write_bytes(signed(text.encode()))
    return target


def _table(kind: Kind, result: xr.Dataset) -> pd.DataFrame:
    rows, names = result[kind.rows].dims, kind.exported or list(map(str, result.data_vars))
    spread = {*kind.spread(result)} - {*rows}
    fitting = [n for n in names if n in result and {*result[n].dims} <= {*rows, *spread}]
    result, columns = result[fitting].compute(), {}
    for name, values in result.data_vars.items():
        if dim := next((dim for dim in values.dims if dim in spread), None):
            for label in values[dim].values.tolist():
                columns[f"{name}_{label}"] = values.sel({dim: label}, drop=True)
        else:
            columns[str(name)] = values
    # Without a dimension, as for one model of a fit, there is still one row.
    wide = xr.Dataset(columns) if rows else xr.Dataset(columns).expand_dims("row")
    table = wide.to_dataframe(rows or None).reset_index(drop=not rows)
    last = {"checksum": UNSIGNED} | {name: result.attrs[name] for name in ("seed", "pbcm_dask")}
    for name, value in last.items():
        table.insert(table.shape[1], name, value, allow_duplicates=True)
    return table


def _inert(cell: Any) -> Any:
    runs = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if runs else cell
