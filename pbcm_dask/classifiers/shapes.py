"""A few numbers that describe a data set of any length, without any model's help."""

from typing import NamedTuple, Self

import numpy as np
lazy from sklearn.utils.extmath import randomized_svd

from ..vocabulary.arrays import Flags, Floats

_COMPONENTS = 6


class Shapes(NamedTuple):
    """Level, spread and extremes, and the principal components of what remains."""

    present: Flags
    """Which points are data, and not a grid's padding."""
    axes: Floats

    @classmethod
    def of(cls, y: Floats) -> Self:
        """Find the main ways in which these data sets, one to a row, differ in shape."""
        present = np.asarray(np.isfinite(y).all(axis=0))
        scores = _standardised(y[:: 1 + len(y) // 4096, present])
        return cls(present, randomized_svd(scores - scores.mean(0), _COMPONENTS, random_state=0)[2])

    def features(self, y: Floats) -> Floats:
        y = y[:, self.present]
        mean, sd = y.mean(axis=1), y.std(axis=1)
        relative = sd / np.maximum(np.abs(mean), 1e-300)
        # Equal data must get equal features, whatever their place in a matrix product.
        components = np.round(_standardised(y) @ self.axes.T, 8)
        return np.column_stack([mean, sd, relative, y.min(axis=1), y.max(axis=1), components])


def _standardised(y: Floats) -> Floats:
    flat = np.ptp(y, axis=1, keepdims=True) == 0
    return (y - y.mean(axis=1, keepdims=True)) / np.where(flat, np.inf, y.std(1, keepdims=True))
