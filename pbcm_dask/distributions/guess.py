"""Lapses: responses that owe nothing to the process being modelled."""

from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ..numerics.elementary import exp, log
from ..numerics.kernels import inlined, kernel
from ..vocabulary.arrays import Floats
from ..vocabulary.errors import whole
from .broadcasting import broadcast, in_strips
from .distribution import Distribution, Size
from .validity import is_share


class Guess(Distribution):
    """A random option at a random time: what `lapse=` mixes into a response-time distribution.

    The time, in seconds, has the density (1 + t / 3) ** -4, with a median of 0.8. Unlike a
    uniform density it needs no window, and so covers both a twitch and a minute's daydream.

    Parameters
    ----------
    options : int, optional
        The number of options. Without it, the response is a time alone.

    Examples
    --------
    >>> pb.distributions.Guess(2).logpdf(1, 0.05).round(3)
    np.float64(-0.759)
    """

    def __init__(self, options: int | None = None) -> None:
        self.options = None if options is None else whole("options", options)
        self.measures = ("time",) if options is None else ("choice", "time")
        self.parameters = (self.options or 1,)

    def logpdf(self, *responses: ArrayLike) -> Floats:
        """The log density of `(choice, rt)`, or of `rt` if there are no options."""
        choice, rt = responses if self.options else (0, *responses)
        return broadcast(_table, choice, rt, *self.parameters)

    def rvs(self, size: Size = None, random_state: Any = None) -> Any:
        """Draw `(choice, rt)`, or `rt` if there are no options."""
        return self._draw(_draws, size, random_state)


@inlined
def with_lapses(
    exponent: float, factor: float, choice: float, rt: float, options: float, lapse: float
) -> float:
    """The log of (1 - lapse) * factor * exp(exponent) + lapse * the density of a guess."""
    decay = (1 + rt * (1 / 3)) ** 2
    guess = lapse / (options * decay * decay) if rt > 0 else 0.0
    factor = (1 - lapse) * factor if factor > 0 else 0.0
    mixed = guess > 0
    value = log(factor * exp(exponent) + guess if mixed else factor)
    value += exponent if (factor > 0) & (not mixed) else 0.0
    possible = (choice >= 0) & (choice < options) & (choice == np.floor(choice))
    value = value if possible & (abs(rt) < np.inf) else -np.inf
    return value if is_share(lapse) & (choice == choice) & (rt == rt) else np.nan


@kernel
def guess_rvs(rng: Generator, options: float) -> tuple[float, float]:
    """One guess: an option and a time."""
    return np.floor(rng.random() * options), 3 * np.expm1(rng.standard_exponential() / 3)


@kernel
def _strip(x: Floats, out: Floats) -> None:
    for i in range(len(out)):
        out[i] = with_lapses(0.0, 0.0, x[0, i], x[1, i], x[2, i], 1.0)


@kernel
def _table(matrices: tuple[Floats, ...], out: Floats) -> None:
    in_strips(_strip, matrices, out)


@kernel
def _draws(rng: Generator, x: Floats, out: Floats) -> None:
    for i in range(x.shape[1]):
        # With no options there is one row, and the time is written last.
        out[0, i], out[-1, i] = guess_rvs(rng, x[0, i])
