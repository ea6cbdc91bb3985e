"""What a fitter is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..numerics.tiles import tiles
from ..vocabulary.arrays import Floats, Keys
from ..vocabulary.losses import Data, Loss
from ..vocabulary.model import Model
from .formula import Curve
from .simulator import Simulation
from .table import Table

_INSET = 1e-13
"""Fits stay this far inside a range, whose ends are where `log(a)` and `1 / b` fail."""


class Fits(NamedTuple):
    """One fit to a column. A failed one is NaN throughout."""

    total: Floats
    values: Floats


@dataclass(frozen=True)
class Problem:
    """One model on one design, under one loss."""

    source: Curve | Simulation
    loss: Loss
    table: Table | None

    @property
    def model(self) -> Model:
        return self.source.model

    def report(self, fits: Fits, data: Data) -> Floats:
        """The loss as users see it. What rounding leaves of a perfect fit counts as none."""
        perfect = np.abs(fits.total) < 1e-22 * data.total(self.loss.offset(data.y))
        return self.loss.report(np.where(perfect, 0.0, fits.total), data)

    def judged(self, fits: Fits, data: Data) -> Floats:
        """The loss to report for observed data: a simulator's is measured again, on fresh runs."""
        known = np.flatnonzero(np.isfinite(fits.total))
        if isinstance(self.source, Simulation) and known.size:
            fits = fits._replace(total=fits.total.copy())
            means = self.source.expect(fits.values[:, known])
            fits.total[known] = self.loss.total(means, data.take(known))
        return self.report(fits, data)

    @cached_property
    def box(self) -> Floats:
        """Rows of lower limits, upper limits and widths."""
        low, high, width = np.reshape(
            [(p.low, p.high, p.width) for p in self.model.priors.values()], (-1, 3)
        ).T
        inset = np.maximum(_INSET * width, np.spacing(np.maximum(abs(low), abs(high))))
        return np.array([low + inset, high - inset, width])

    @cached_property
    def against_table(self) -> Callable[[Data], Floats]:
        """The total of each row of the table (down) on each data set (across). May be NaN."""
        assert self.table is not None
        return self.loss.against(np.where(self.table.valid, self.table.means, np.nan))

    def total_at(self, values: Floats, data: Data, keys: Keys | None = None) -> Floats:
        """The total at one parameter set for each data set. A simulator runs with these keys."""
        total = np.full(data.size, np.nan)
        known = np.flatnonzero(~np.isnan(values).any(axis=0))
        for tile in tiles(len(known), len(data.y)):
            some = known[tile]
            means = self.source.predict(values[:, some], None if keys is None else keys[some])
            total[some] = self.loss.total(means, data.take(some))
        return total
