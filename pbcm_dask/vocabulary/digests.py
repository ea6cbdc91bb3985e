"""Digests of plain values that are the same in every process."""

import dataclasses
import hashlib
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np


def digest(*values: object) -> str:
    """A digest that ignores where a value lives, and whether a number is an int or a float."""
    return _digest(values)


def _digest(value: Any) -> str:
    hasher = hashlib.sha256()
    for part in _parts(value):
        hasher.update(part if isinstance(part, bytes) else _digest(part).encode())
    return hasher.hexdigest()[:32]


def _parts(value: Any) -> list[Any]:
    """Break a value into bytes, or into simpler values."""
    if value is None or isinstance(value, str | bytes):
        return [repr(str(value) if isinstance(value, str) else value).encode()]
    if isinstance(value, Real | np.bool_):
        number = int(value) if isinstance(value, Integral) else float(value) + 0.0
        return [repr(number).removesuffix(".0").encode()]
    if isinstance(value, np.ndarray):
        if value.dtype.kind not in "biuf":
            return [b"array", value.tolist()]
        numbers = np.where(np.isnan(value), np.nan, value.astype("<f8") + 0.0)  # one NaN, one zero
        return [repr(value.shape).encode(), numbers.tobytes()]
    if isinstance(value, list | tuple):
        return [b"sequence", *value]
    if isinstance(value, Mapping):
        return [b"mapping", *value.items()]
    fields = [(field.name, getattr(value, field.name)) for field in dataclasses.fields(value)]
    return [type(value).__name__, *fields]
