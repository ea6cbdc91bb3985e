"""The normal density that the parametric and the kernel method are built from."""

from typing import NamedTuple, Self

import numpy as np

from ..vocabulary.arrays import Floats

ROUNDING = 1e-13
"""Log densities that agree to this share of their size are equal."""


class Normal(NamedTuple):
    """A normal distribution, which is a point mass when `sd` is 0."""

    mean: float
    sd: float

    @classmethod
    def of(cls, sample: Floats) -> Self:
        """The mean and the standard deviation (divisor n - 1) of a sorted sample."""
        spread = sample[-1] - sample[0]
        if spread == 0:
            return cls(sample[0], 0.0)
        # In units of the spread, no square overflows or vanishes.
        return cls(sample.mean(), spread * np.std((sample - sample[0]) / spread, ddof=1))

    def log_density(self, x: Floats) -> Floats:
        """The log density, up to a constant that all normals share."""
        if self.sd == 0:
            return np.where(x == self.mean, np.inf, -np.inf)
        with np.errstate(over="ignore"):
            return -0.5 * ((x - self.mean) / self.sd) ** 2 - np.log(self.sd)


def log_ratio(log_a: Floats, log_b: Floats) -> Floats:
    """Subtract log densities, giving 0 where only rounding tells them apart."""
    differ = ~np.isclose(log_a, log_b, rtol=ROUNDING, atol=ROUNDING)
    return np.subtract(log_a, log_b, out=np.zeros_like(log_a), where=differ)
