"""The one definition of a difference in goodness of fit."""

import numpy as np

from ..vocabulary.arrays import Floats

RESOLUTION = 1e-7
"""Two fits that reach one optimum agree to this share of their loss."""


def difference(loss_a: Floats, loss_b: Floats) -> Floats:
    """Positive favours A. What the fitter cannot resolve is exactly 0, not a vote by rounding."""
    delta = loss_b - loss_a
    return delta * (np.abs(delta) > RESOLUTION * np.maximum(np.abs(loss_a), np.abs(loss_b))) + 0.0
