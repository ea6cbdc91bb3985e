"""A model's predictions at evenly spread parameter values, shared by all data sets."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ..numerics.sobol import sobol
from ..vocabulary.arrays import Flags, Floats, Integers
from ..vocabulary.design import Design
from ..vocabulary.errors import ModelError
from ..vocabulary.model import Model

MOST_NUMBERS = 2**26
"""Rows times points. It keeps a table, with what is derived from it, near 2 GB."""


@dataclass(frozen=True)
class Table:
    """One row of the table is one column of each array."""

    unit: Floats
    """Places in the unit cube of the prior."""
    means: Floats
    twins: Floats | None = None
    """For a simulator: pairs of data sets, each pair from one parameter set that is no row."""

    @property
    def rows(self) -> int:
        return self.unit.shape[1]

    @cached_property
    def valid(self) -> Flags:
        return np.asarray(np.isfinite(self.means).all(axis=0))


def table_places(dimensions: int, rows: int, points: int) -> Floats:
    """Places in the unit cube, with neighbours side by side."""
    rows = min(rows, 2 ** (MOST_NUMBERS // points).bit_length() // 2) if dimensions else 1
    return sobol(dimensions, rows)[:, _by_region(dimensions, rows)]


def undefined(model: Model, design: Design, means: Floats) -> ModelError:
    """The error for a model that is finite for none, or hardly any, of these predictions."""
    never = np.flatnonzero(~np.isfinite(means).any(axis=1))
    if never.size and len(means) == design.points:
        return ModelError(
            f"Model {model.name!r} is infinite or undefined at {design.describe(never[0])} for "
            "every parameter value. Check that value: a delay of 0 needs its real length."
        )
    return ModelError(
        f"Model {model.name!r} is infinite or undefined over nearly all of its ranges. Narrow them."
    )


@lru_cache(maxsize=64)
def _by_region(dimensions: int, rows: int) -> Integers:
    """Halve the cube again and again, so that any run of 2**n rows fills a box."""
    unit, order = sobol(dimensions, rows), np.arange(rows)
    for depth in range(rows.bit_length() - 1):
        boxes = order.reshape(2**depth, -1)
        order = np.take_along_axis(boxes, unit[depth % dimensions][boxes].argsort(), 1).ravel()
    return order
