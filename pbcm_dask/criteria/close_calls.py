"""Which marginal likelihoods deserve more work, because their errors could change a decision."""

import numpy as np
from scipy.special import logit, logsumexp

from ..vocabulary.arrays import Flags, Floats

_STANDARD_ERRORS = 4


def too_close_to_call(value: Floats, error: Floats, threshold: float) -> Flags:
    """Which errors could carry some model's probability across the threshold.

    Arrays run by (data set, model), and `value` includes the log of any prior weight.
    """
    close = np.zeros(value.shape, bool)
    for model in range(value.shape[1]):
        others = np.where(np.arange(value.shape[1]) == model, -np.inf, value)
        against = logsumexp(others, axis=1, keepdims=True)
        # What each error does to the log odds. A rival counts for the most that it could weigh.
        effect = error * np.exp(np.minimum(others + _STANDARD_ERRORS * error - against, 0))
        effect[:, model] = error[:, model]
        whole = np.linalg.norm(effect, axis=1, keepdims=True)
        gap = np.abs(value[:, [model]] - against - logit(threshold))
        close |= (gap < _STANDARD_ERRORS * whole) & (effect > 0.1 * whole)
    return close
