"""A comparison for other programs."""

import json
from typing import Any

import numpy as np
import xarray as xr

_KEYS = (
    *("winner", "reason", "probability", "adequacy", "misfit", "loss", "estimate", "score"),
    *("choice", "recovery", "confusion", "dropped", "share", "share_low", "share_high"),
)


def as_json(result: xr.Dataset) -> str:
    """Each variable as nested objects keyed by its labels, with null for what is absent."""
    found = {
        key: _nested(result[key].values, [result[d].values for d in result[key].dims])
        for key in _KEYS
        if key in result
    }
    settings = {key: value for key, value in result.attrs.items() if key not in found}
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
