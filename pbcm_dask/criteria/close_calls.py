"""Working harder on the marginal likelihoods whose errors could change a decision."""

from collections.abc import Callable

import numpy as np
from scipy.special import logit, logsumexp

from ..vocabulary.arrays import Flags, Floats, Integers

_STANDARD_ERRORS = 4

type Refine = Callable[[int, Integers], tuple[Floats, Floats]]
"""One model's value and error on some data sets, as `log_evidence` gives them at `THOROUGH`."""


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


def settled(
    value: Floats, error: Floats, prior: Floats, threshold: float, refine: Refine
) -> tuple[Floats, Floats]:
    """Log marginal likelihoods and errors by (data set, model), with the close calls refined."""
    close = too_close_to_call(value + np.log(prior), error, threshold)
    value, error = value.copy(), error.copy()
    for model in np.flatnonzero(close.any(axis=0)):
        which = np.flatnonzero(close[:, model])
        value[which, model], error[which, model] = refine(int(model), which)
    return value, error
