"""What every classifier of differences shares: its call, and the checks on its arguments."""

from abc import ABC, abstractmethod
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from ..vocabulary.arrays import Decisions, Floats
from ..vocabulary.errors import InputError

LARGEST = 1e300
"""The limit on a difference's size, which leaves room to add differences up."""


class Rule(ABC):
    """A classifier that sees nothing but differences of loss."""

    def __call__(self, a: ArrayLike, b: ArrayLike, delta: ArrayLike) -> Decisions:
        """Answer +1 (model A), -1 (model B) or 0 (cannot say) for each difference in `delta`.

        `a` and `b` are the differences on data that A and B generated.
        """
        samples = sorted_sample("a", a), sorted_sample("b", b)
        delta = finite("delta", delta)
        distinct, position = np.unique(delta.ravel(), return_inverse=True)
        support = self.support(*samples, distinct)
        return np.sign(support).astype(int)[position].reshape(delta.shape)

    @abstractmethod
    def support(self, a: Floats, b: Floats, delta: Floats) -> Floats:
        """Positive for A, negative for B and zero for neither. The arguments are sorted."""


def finite(name: str, values: ArrayLike) -> Floats:
    """Return `values` as floats, or refuse them by name."""
    try:
        floats = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from error
    unusable = floats[~(np.abs(floats) <= LARGEST)]
    if unusable.size:
        raise InputError(
            f"{name} holds {unusable[0]}, but every value must be finite and within "
            f"±{LARGEST:g}. Leave out the data sets whose fit failed."
        )
    return floats


def sorted_sample(name: str, values: ArrayLike) -> Floats:
    """Return a sorted copy of a sample, or refuse it by name."""
    sample = np.atleast_1d(finite(name, values))
    if sample.size == 0:
        raise InputError(f"{name} is empty. Give it at least one value.")
    if sample.ndim != 1:
        raise InputError(f"{name} must be one-dimensional, not of shape {sample.shape}.")
    return np.sort(sample)


def require_positive(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise InputError(f"{name} must be a finite number above 0, not {value!r}.")


def joint_range(a: Floats, b: Floats) -> tuple[float, float]:
    """The lowest and the highest value of two sorted samples."""
    return float(min(a[0], b[0])), float(max(a[-1], b[-1]))
