"""An agent: the loop that modellers write, with `yield` where it responds."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from ..vocabulary.arrays import Floats
from ..vocabulary.errors import InputError
from ..vocabulary.model import Model
from .source import keep_source


class Agent(Model):
    """A model that responds trial by trial. Make one with `@agent`."""

    @property
    def inputs(self) -> dict[str, bool]:
        """No predictors are matched to it: it takes whole columns, by their exact names."""
        return {}


def agent(**settings: Any) -> Callable[[Callable[..., Any]], Agent]:
    """Turn a generator function into a model that is both simulated and fitted.

    For each response it yields the probability of option 1, or an array with the probability of
    each option. From then on it may read that response and its outcomes.

    Parameters
    ----------
    **settings
        A range or prior for each parameter and a value for each constant, as for `model`. The
        function's other arguments are whole columns, by name.

    Examples
    --------
    >>> @pb.agent(rate=(0, 1), beta=(0, 10))
    ... def delta_rule(choice, reward, rate, beta):
    ...     value = np.full(2, 0.5)
    ...     for t in range(len(choice)):
    ...         yield pb.softmax(beta * value)
    ...         value[choice[t]] += rate * (reward[t] - value[choice[t]])
    """

    def decorate(function: Callable[..., Any]) -> Agent:
        if not inspect.isgeneratorfunction(function):
            raise InputError("An agent must `yield` its probabilities, once for each response.")
        keep_source(function)
        return Agent(function.__name__, function, {}, {}).using(**settings)

    return decorate


def softmax(values: Floats) -> Floats:
    """Probabilities in proportion to `exp(values)`, which do not overflow.

    Parameters
    ----------
    values
        One number for each option.

    Examples
    --------
    >>> pb.softmax(np.log([1, 3]))
    array([0.25, 0.75])
    """
    weights = np.exp(np.subtract(values, max(values)))
    return weights / weights.sum()
