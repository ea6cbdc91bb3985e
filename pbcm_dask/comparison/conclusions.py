"""What a result amounts to, decided once and kept in it, so that every export says the same."""

import hashlib

import numpy as np
import xarray as xr

from . import cautions
from .group import GROUP_VARIABLES, with_group_verdict, without_other_groups

_CAUTIONS = {"compare": cautions.of_comparison, "fit": cautions.of_fit}
_GROUNDS = ("loss", "estimate", "probability", "adequacy")
"""Variables that differ between any two participants, and so between any two selections."""


def concluded(result: xr.Dataset) -> xr.Dataset:
    """A comparison or fit with its `cautions`, one to a line, and any group's verdict and shares.

    What it already holds stands, unless that was decided for other participants or models, as in
    a selection. Other kinds of result, and a few variables cut from one, come back as they are.
    """
    if result.attrs.get("result") not in _CAUTIONS or not {"loss", "path"} <= result.keys():
        return result
    if not all(isinstance(each.data, np.ndarray) for each in result.data_vars.variables.values()):
        result = result.compute()
    basis = _basis(result)
    if "cautions" in result.data_vars and result.cautions.attrs.get("basis") == basis:
        return result
    if (by := result.attrs.get("by")) in ("cautions", *GROUP_VARIABLES):
        result = result.rename({by: "participant"}).assign_attrs(by="participant")
    if "model" not in result.dims:  # one model's row holds too little to decide anything again
        return result.drop_vars("cautions", errors="ignore")
    result = without_other_groups(result)
    if "winner" in result:
        result = with_group_verdict(result)
    lines = (" ".join(each.split()) for each in _CAUTIONS[result.attrs["result"]](result))
    return result.assign(cautions=((), "\n".join(lines), {"basis": basis}))


def _basis(result: xr.Dataset) -> str:
    """The same after saving and loading, on any machine."""
    hasher = hashlib.sha256(repr(result.variables["model"].values.tolist()).encode())
    for values in (result.variables[name].values for name in _GROUNDS if name in result):
        hasher.update(repr(values.shape).encode() + np.nan_to_num(values).astype("<f8").tobytes())
    return hasher.hexdigest()[:16]
