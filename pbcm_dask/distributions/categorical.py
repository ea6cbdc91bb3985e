"""A choice among options with given probabilities."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ..numerics.elementary import log
from ..numerics.kernels import inlined, kernel
from ..vocabulary.arrays import Floats
from .broadcasting import broadcast, in_strips
from .distribution import Distribution, Size, listed
from .validity import as_probability, is_one


class Categorical(Distribution):
    """A choice, counted from 0.

    Parameters
    ----------
    probabilities : sequence of array_like
        One entry for each option. They must add up to 1.

    Examples
    --------
    >>> choice = pb.distributions.Categorical([0.2, 0.5, 0.3]).rvs(100, random_state=1)
    """

    measures = ("choice",)

    def __init__(self, probabilities: Sequence[ArrayLike]) -> None:
        self.parameters = listed("probabilities", probabilities)
        self.options = len(self.parameters)

    def logpdf(self, choice: ArrayLike) -> Floats:
        """The log probability of a choice."""
        return broadcast(_table, choice, *self.parameters)

    def rvs(self, size: Size = None, random_state: Any = None) -> Floats:
        """Draw choices."""
        return self._draw(_draws, size, random_state)


@inlined
def categorical_logpdf(choice: float, probabilities: Floats) -> float:
    """`Categorical.logpdf` of one trial, for compiled code."""
    chosen = 0.0
    for k in range(len(probabilities)):
        chosen += probabilities[k] if choice == k else 0.0
    return log(chosen) if _is_valid(probabilities) & (choice == choice) else np.nan


@kernel
def categorical_rvs(rng: Generator, probabilities: Floats) -> float:
    """`Categorical.rvs` of one trial, for compiled code."""
    if not _is_valid(probabilities):
        return np.nan
    left, choice = rng.random(), 0
    for k in range(len(probabilities)):
        if left >= 0 and probabilities[k] > 0:
            left, choice = left - probabilities[k], k
    return float(choice)


@inlined
def _is_valid(probabilities: Floats) -> bool:
    total = 0.0
    for k in range(len(probabilities)):
        total += as_probability(probabilities[k])
    return is_one(total)


@kernel
def _draws(rng: Generator, x: Floats, out: Floats) -> None:
    for i in range(x.shape[1]):
        out[0, i] = categorical_rvs(rng, x[:, i])


@kernel
def _strip(x: Floats, out: Floats) -> None:
    for i in range(len(out)):
        out[i] = categorical_logpdf(x[0, i], x[1:, i])


@kernel
def _table(matrices: tuple[Floats, ...], out: Floats) -> None:
    in_strips(_strip, matrices, out)
