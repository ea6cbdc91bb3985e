"""A model's parameter space: the one place that turns ranges into coordinates."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import Floats
from .priors import Prior

_INSET = 1e-13
"""Fits stay this far inside a range, whose ends are where `log(a)` and `1 / b` fail."""


@dataclass(frozen=True, eq=False)
class ParameterSpace:
    """Parameter sets stand one to a column. In the unit cube, the prior is uniform."""

    priors: Mapping[str, Prior]

    def __len__(self) -> int:
        return len(self.priors)

    def at(self, unit: Floats) -> Floats:
        """Map points of the unit cube to parameter values."""
        values = [prior.at(row) for prior, row in zip(self.priors.values(), unit, strict=True)]
        return np.array(values).reshape(unit.shape)

    def unit(self, values: Floats) -> Floats:
        """The inverse of `at`."""
        shares = [p.share_below(row) for p, row in zip(self.priors.values(), values, strict=True)]
        return np.array(shares).reshape(values.shape)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        return self.at(rng.uniform(1e-16, 1, (len(self), count)))

    @property
    def limits(self) -> Floats:
        """Rows of lower and upper limits."""
        return np.reshape([(p.low, p.high) for p in self.priors.values()], (-1, 2)).T

    @cached_property
    def box(self) -> Floats:
        """Where a fit may go, as rows of lower limits, upper limits and widths."""
        (low, high), width = self.limits, np.array([p.width for p in self.priors.values()])
        inset = np.maximum(_INSET * width, np.spacing(np.maximum(abs(low), abs(high))))
        return np.array([low + inset, high - inset, width])

    def describe(self, values: Floats) -> str:
        return ", ".join(f"{n}={v:.6g}" for n, v in zip(self.priors, values, strict=True))
