"""What our distributions share."""

import copy
from collections.abc import Callable
from typing import Any, Literal, Self

import numpy as np

from ..vocabulary.errors import InputError

Measure = Literal["choice", "time", "angle"]
Size = int | tuple[int, ...] | None

STRAY = 1e-4
"""The share of guesses in a model's response times, unless the model gives its own."""


class Distribution:
    """The distribution of one trial's responses, with parameters that broadcast as in NumPy.

    `logpdf` is -inf outside the support. Where a parameter is invalid, `logpdf` and `rvs` give
    NaN, so choices are drawn as floats.
    """

    measures: tuple[Measure, ...] | None = None
    """What each response is: an option counted from 0, a time, or an angle in radians."""
    options: int | None = None
    """How many options there are, if one of the responses is a choice."""
    parameters: tuple[Any, ...] = ()
    """In the order in which the kernels take them."""
    onsets: tuple[Any, ...] = ()
    """The times at which responses other than guesses begin."""
    _open_lapse: int | None = None
    """The place of `lapse` among the parameters, if it was not given."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape to which the parameters broadcast."""
        return np.broadcast_shapes(*map(np.shape, self.parameters))

    def with_stray_times(self) -> Self:
        """As a model's distribution is used: no single time may cost without limit."""
        if (place := self._open_lapse) is None:
            return self
        made = copy.copy(self)
        made.parameters = (*self.parameters[:place], STRAY, *self.parameters[place + 1 :])
        return made

    def _add_lapse(self, lapse: Any) -> None:
        self._open_lapse = len(self.parameters) if lapse is None else None
        self.parameters += (0.0 if lapse is None else lapse,)

    def _draw(self, sampler: Callable[..., None], size: Size, random_state: Any) -> Any:
        """Call a kernel `sampler(rng, x, out)`, where x[k, i] is parameter k of out[:, i]."""
        shape = self.shape if size is None else np.broadcast_shapes(size)
        x = np.empty((len(self.parameters), *shape))
        for k, parameter in enumerate(self.parameters):
            x[k] = parameter
        x = x.reshape(len(x), x[0].size)
        out = np.empty((len(self.measures or ()), x.shape[1]))
        sampler(np.random.default_rng(random_state), x, out)
        responses = tuple(row.reshape(shape)[()] for row in out)
        return responses if len(responses) > 1 else responses[0]


def listed(name: str, given: Any) -> tuple[Any, ...]:
    """The entries of an argument that has one for each option or component."""
    if not np.iterable(given) or len(entries := tuple(given)) == 0:
        raise InputError(f"{name} must be a list, such as [first, second], not {given!r}.")
    return entries
