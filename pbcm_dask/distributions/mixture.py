"""A mixture of distributions, ours or SciPy's."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..numerics.elementary import exp, log
from ..numerics.kernels import kernel
from ..vocabulary.arrays import Floats
from ..vocabulary.errors import InputError
from .broadcasting import broadcast, in_strips
from .categorical import Categorical
from .distribution import Distribution, Size, listed
from .foreign import draw, is_circular, log_density, onsets_of, shape_of, with_stray_times
from .guess import Guess
from .validity import as_probability, is_finite, is_one
from .von_mises import VonMises, mixture_table


class Mixture(Distribution):
    """Responses that come, on each trial, from one of several distributions.

    Parameters
    ----------
    components : sequence of distributions
        Ours, SciPy's or your own, all over the same responses.
    weights : sequence of array_like
        The probability of each component. They must add up to 1. Where a weight is 0, that
        component may have invalid parameters, such as the NaN of an absent item.

    Examples
    --------
    >>> seen, guessed = (pb.distributions.VonMises(0.0, kappa) for kappa in (8.0, 0.0))
    >>> recall = pb.distributions.Mixture([seen, guessed], [0.8, 0.2])
    >>> angle = recall.rvs(100, random_state=1)
    """

    def __init__(self, components: Sequence[Any], weights: Sequence[ArrayLike]) -> None:
        self.components = listed("components", components)
        self.weights = listed("weights", weights)
        if len(self.weights) != len(self.components):
            raise InputError(
                f"Mixture has {len(self.components)} components but {len(self.weights)} weights. "
                "Give one weight for each."
            )
        known = [each for each in self.components if getattr(each, "measures", None)]
        kinds = {(each.measures, getattr(each, "options", None)) for each in known}
        if len(kinds) > 1:
            raise InputError(
                "The components of a Mixture must be over the same responses, but these are over "
                f"{' and over '.join(sorted(_in_words(*kind) for kind in kinds))}."
            )
        self.measures, self.options = kinds.pop() if kinds else (None, None)
        if not self.measures and any(map(is_circular, self.components)):
            self.measures = ("angle",)

    @property
    def _all_von_mises(self) -> bool:
        return all(type(each) is VonMises for each in self.components)

    @property
    def shape(self) -> tuple[int, ...]:
        return np.broadcast_shapes(*map(np.shape, self.weights), *map(shape_of, self.components))

    @property
    def onsets(self) -> tuple[Any, ...]:  # type: ignore[override]
        return tuple(onset for each in self.components for onset in onsets_of(each))

    def with_stray_times(self) -> Self:
        if "time" not in (self.measures or ()) or Guess in map(type, self.components):
            return self
        return type(self)([with_stray_times(each) for each in self.components], self.weights)

    def logpdf(self, *responses: ArrayLike) -> Floats:
        """The log density of the responses, which are given as to the components."""
        if self._all_von_mises:
            means, concentrations = zip(*(each.parameters for each in self.components), strict=True)
            quick = broadcast(mixture_table, *responses, *self.weights, *means, *concentrations)
            if not np.any(quick < -250):  # where it underflows
                return quick
        logs = [log_density(each, *responses) for each in self.components]
        return broadcast(_table, *self.weights, *logs)

    def rvs(self, size: Size = None, random_state: Any = None) -> Any:
        """Draw responses, in the form that the components give them."""
        rng, size = np.random.default_rng(random_state), self.shape if size is None else size
        source, mixed = Categorical(self.weights).rvs(size, rng), np.array(np.nan)
        if self._all_von_mises:
            mean = concentration = mixed
            for k, component in enumerate(self.components):
                mean = np.where(source == k, component.parameters[0], mean)
                concentration = np.where(source == k, component.parameters[1], concentration)
            return VonMises(mean, concentration).rvs(size, rng)
        for k, component in enumerate(self.components):
            drawn = draw(component, size, rng)
            mixed = np.where(source == k, drawn, mixed)
        return tuple(mixed) if isinstance(drawn, tuple) else mixed[()]


def _in_words(measures: tuple[str, ...], options: int | None) -> str:
    return " with ".join(f"{m} among {options}" if m == "choice" else m for m in measures)


@kernel
def _strip(x: Floats, out: Floats) -> None:
    count = len(x) // 2
    largest, total, weight = np.full(len(out), -np.inf), np.zeros(len(out)), np.zeros(len(out))
    for k in range(count):
        weights, logs = x[k], x[count + k]
        for i in range(len(out)):
            used = weights[i] > 0
            largest[i] = logs[i] if used & (logs[i] > largest[i]) else largest[i]
            weight[i] += np.nan if used & (logs[i] != logs[i]) else as_probability(weights[i])
    for k in range(count):
        weights, logs = x[k], x[count + k]
        for i in range(len(out)):
            total[i] += weights[i] * exp(logs[i] - largest[i]) if weights[i] > 0 else 0.0
    for i in range(len(out)):
        value = largest[i] + log(total[i]) if is_finite(largest[i]) else largest[i]
        out[i] = value if is_one(weight[i]) else np.nan


@kernel
def _table(matrices: tuple[Floats, ...], out: Floats) -> None:
    in_strips(_strip, matrices, out)
