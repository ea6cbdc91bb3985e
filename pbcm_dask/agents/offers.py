"""What an agent yields, as Numba sees it: a probability, an array of them, or a diffusion."""

# mypy: allow-untyped-defs

from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import overload, register_jitable

from ..distributions.wiener import Parameters, Wiener, wiener_logpdf, wiener_rvs
from .agent import softmax
from .stepping import SLACK


class Diffusion(NamedTuple):
    parameters: Parameters


def _by_kind(number: Any, array: Any, diffusion: Any) -> Callable[..., Any]:
    """A function for compiled code alone, which does one of three things by its first argument."""

    def function(*_: Any) -> Any:
        raise NotImplementedError

    @overload(function, strict=False)
    def _choose(yielded, a=None, b=None):
        if isinstance(yielded, numba.types.Number | numba.types.Boolean):
            return number
        return diffusion if getattr(yielded, "instance_class", None) is Diffusion else array

    return function


@register_jitable
def drawn(probabilities: Any, uniform: float) -> float:
    """The option on which a uniform number falls, or NaN."""
    option, last = 0, len(probabilities) - 1
    while option < last and uniform >= probabilities[option]:
        uniform, option = uniform - probabilities[option], option + 1
    return option + 0 * uniform * probabilities[option]


def _are_probabilities(yielded, a=None, b=None):
    total, negative = 0.0, False
    for p in yielded:
        total, negative = total + p, negative | (p < -SLACK)
    return len(yielded) == a[b] and not (negative or abs(total - 1) > SLACK)


answers = _by_kind(
    lambda yielded, a=None, b=None: 1,
    lambda yielded, a=None, b=None: 1,
    lambda yielded, a=None, b=None: 2,
)
"""How many responses one yield answers."""
is_valid = _by_kind(
    lambda yielded, a=None, b=None: a[b] == 2 and not abs(yielded - 0.5) > 0.5 + SLACK,
    _are_probabilities,
    lambda yielded, a=None, b=None: a[b] == 2 and b + 1 < len(a) and a[b + 1] == 0,
)
"""Whether it suits the response in place `b` of those whose numbers of options are `a`."""
likelihood = _by_kind(
    lambda yielded, a=None, b=None: 1.0 * yielded if a[b] else 1.0 - yielded,
    lambda yielded, a=None, b=None: yielded[int(a[b])],
    lambda yielded, a=None, b=None: np.exp(wiener_logpdf(a[b], a[b + 1], yielded.parameters)),
)
"""Of the response in place `b` of all the responses `a`."""
draw = _by_kind(
    lambda yielded, a=None, b=None: (drawn((1.0 - yielded, 1.0 * yielded), a.random()), np.nan),
    lambda yielded, a=None, b=None: (drawn(yielded, a.random()), np.nan),
    lambda yielded, a=None, b=None: wiener_rvs(a, yielded.parameters),
)
"""A response and its time, if it has one, from the generator `a`."""


def _diffusion(
    drift, bound, nondecision, start=0.5, drift_sd=0, start_range=0, nondecision_range=0, lapse=0
):
    ranges = 1.0 * drift_sd, 1.0 * start_range, 1.0 * nondecision_range, 1.0 * lapse
    return Diffusion((1.0 * drift, 1.0 * bound, 1.0 * nondecision, 1.0 * start, *ranges))


@overload(Wiener)
def _wiener(
    drift, bound, nondecision, start=0.5, drift_sd=0, start_range=0, nondecision_range=0, lapse=0
):
    return _diffusion


@overload(softmax, jit_options={"error_model": "numpy"})
def _softmax(values):
    def loops(values):
        weights, top, total = np.empty(len(values)), -np.inf, 0.0
        for value in values:
            top = max(top, value)
        for i in range(len(values)):
            weights[i] = np.exp(values[i] - top)
            total += weights[i]
        for i in range(len(values)):
            weights[i] /= total
        return weights

    return loops
