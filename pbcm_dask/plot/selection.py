"""Finding the part of a result that a plot shows."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np
import xarray as xr

from ..vocabulary.errors import InputError
lazy from .style import literal


def labels(values: xr.Dataset | xr.DataArray, dim: str) -> list[Any]:
    """Also of a dimension from which one label was selected."""
    return np.ravel(values[dim].values).tolist()


def with_dims(values: xr.DataArray, *dims: str) -> xr.DataArray:
    """These dimensions last, restored if one label was selected."""
    return values.expand_dims([dim for dim in dims if dim not in values.dims]).transpose(..., *dims)


def one_of(name: str, given: Any, known: list[Any]) -> Any:
    if given not in known:
        raise InputError(f"{name} must be one of {known}, not {given!r}.")
    return given


def scope(result: xr.Dataset) -> str:
    """The participant, or the levels of factors, that the user selected."""
    chosen = [(name, at.item()) for name, at in result.coords.items() if not at.dims]
    own = ("pair", "classifier", "nbs", "generator", "parameter")
    return ", ".join(f"{literal(k)} {literal(v)}" for k, v in chosen if k not in own)


def pooled(result: xr.Dataset, values: xr.DataArray, shown: Collection[str], verb: str) -> str:
    """What was selected, and what a plot merges because it is not among the `shown` dimensions."""
    merged = [dim for dim, size in values.sizes.items() if dim not in shown and size > 1]
    count = math.prod(values.sizes[dim] for dim in merged)
    if "by" in result.attrs:
        what = f"{count} {'designs' if 'design' in merged else 'participants'}"
    else:
        what = ", ".join(map(literal, merged))
    return ", ".join(filter(None, [scope(result), f"{verb} over {what}" * bool(merged)]))


def mean_over_rest(values: xr.DataArray, *dims: str) -> xr.DataArray:
    """NaN where nothing is known."""
    values = with_dims(values, *dims).compute()
    rest = values.dims[: -len(dims)]
    return values.sum(rest) / values.count(rest).where(lambda count: count > 0)
