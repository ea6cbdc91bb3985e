"""Results for other programs, and for later."""

import csv
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ..comparison.conclusions import concluded
from ..comparison.group import GROUP_VARIABLES
from ..storage.store import Location
from ..vocabulary.errors import InputError
from .report_files import destination, drafted

_KEYS = (
    *("winner", "reason", "probability", "adequacy", "misfit", "loss", "estimate", "score"),
    *("choice", "recovery", "confusion", "dropped"),
    *GROUP_VARIABLES,
    "cautions",
)
_ROWS_LIKE = {
    "compare": "probability",
    "fit": "loss",
    "crossfit": "loss",
    "recovery": "accuracy",
    "hypotheses": "p_value",
    "best_design": "trials",
    "trials_needed": "trials",
}
_SPREAD = ("parameter", "criterion")
"""Dimensions whose labels become columns, as do those of a design's schedules."""


def as_json(result: xr.Dataset) -> str:
    """Each variable as nested objects keyed by its labels, with null for what is absent."""
    result = concluded(result)
    found = {
        key: _nested(result[key].values, [result[d].values for d in result[key].dims])
        for key in _KEYS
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

    Text that a spreadsheet would run as a formula gets a leading apostrophe. Of existing files,
    only an earlier table of ours is replaced.
    """
    if not isinstance(result, xr.Dataset) or result.attrs.get("result") not in _ROWS_LIKE:
        raise InputError(
            f"to_csv takes the Dataset that one of these returns: {', '.join(_ROWS_LIKE)}."
        )
    target, table = destination(path, "table"), _table(concluded(result))
    for name in table.select_dtypes(exclude=["number", "bool"]):
        table[name] = table[name].map(_inert)
    with drafted(target) as draft:
        table.rename(columns=_inert).to_csv(draft, index=False, quoting=csv.QUOTE_NONNUMERIC)
    return target


def _table(result: xr.Dataset) -> pd.DataFrame:
    kind = result.attrs["result"]
    rows = result[_ROWS_LIKE[kind]].dims
    names = [str(name) for name in result.data_vars] if kind != "compare" else _KEYS
    spread = {*_SPREAD, *(dim for dim in result.dims if kind == "best_design")} - {
        *rows,
        "candidate",
    }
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
    for name in ("seed", "pbcm_dask"):
        table.insert(table.shape[1], name, result.attrs[name], allow_duplicates=True)
    return table


def _inert(cell: Any) -> Any:
    runs = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if runs else cell
