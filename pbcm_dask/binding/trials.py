"""A model that returns a distribution, called once for each parameter set.

This is the reference for the faster ways in `trial_batches.py`.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ..distributions.foreign import draw, is_distribution, log_density, with_stray_times
from ..numerics.sobol import sobol
from ..vocabulary.arrays import Floats, Integers
from ..vocabulary.design import Design
from ..vocabulary.errors import InputError, ModelError
from ..vocabulary.model import Model
from ..vocabulary.noise import NEEDS_NOISE
from ..vocabulary.predictors import predictors
from ..vocabulary.space import Places

type Shape = tuple[int, ...]
type Use = Callable[[Any, Shape, Sequence[Floats]], Any]
"""From a distribution, a shape and responses, to a stack of arrays of that shape."""


class Trials:
    """Arrays have a row for each row of the longest design. What pads the others means nothing.

    Parameter set `j` meets the design and the responses in column `j % len(design)`.
    """

    def __init__(self, model: Model, designs: Sequence[Design]) -> None:
        self.model, self.designs = model, designs
        self.rows = max(design.rows for design in designs)
        self._known: dict[int, tuple[dict[str, Any], Places]] = {}
        self._as_indices = False
        try:
            self.apply(lambda *_: None, self.probes(1)[:, 0], 0)
        except ModelError as error:
            self._known, self._as_indices = {}, isinstance(error.__cause__, IndexError | TypeError)

    def probes(self, count: int) -> Floats:
        return self.model.space.at(sobol(len(self.model.space), count))

    def inputs(self, design: int) -> tuple[dict[str, Any], Places]:
        """Whole numbers become floats, unless the function needs them as indices."""
        if design not in self._known:
            given = {
                name: x.astype(float) if x.dtype.kind == "i" and not self._as_indices else x
                for name, x in predictors(self.model, self.designs[design]).items()
            }
            self._known[design] = given, self.model.space.places(self.designs[design])
        return self._known[design]

    def call(self, arguments: Mapping[str, Any]) -> Any:
        return with_stray_times(self.model(**arguments))

    def apply(self, use: Use, values: Floats, design: int, y: Sequence[Floats] = ()) -> Any:
        """Use the distribution at one parameter set."""
        rows, (given, places) = self.designs[design].rows, self.inputs(design)
        arguments = {name: x.copy() for name, x in given.items()}
        try:
            returned = self.call(arguments | {name: values[at] for name, at in places.items()})
            if is_distribution(returned):
                return use(returned, (rows,), [each[:rows] for each in y])
        except Exception as error:
            raise ModelError(
                f"Model {self.model.name!r} failed at {self.model.space.describe(values)}: "
                f"{type(error).__name__}: {error}"
            ) from error
        raise InputError(f"Model {self.model.name!r} returns no distribution, so it {NEEDS_NOISE}")

    def singly(self, use: Use, values: Floats, design: Integers, y: Sequence[Floats]) -> Floats:
        parts = [
            self.apply(use, values[:, j], design[own], [each[:, own] for each in y])
            for j, own in enumerate(np.arange(values.shape[1]) % len(design))
        ]
        found = np.zeros((len(parts[0]), self.rows, len(parts)))
        for j, part in enumerate(parts):
            found[:, : part.shape[1], j] = part
        return found


def densities(distribution: Any, shape: Shape, y: Sequence[Floats]) -> Floats:
    logs = np.asarray(log_density(distribution, *y), float)
    if logs.ndim != len(shape):
        raise ValueError(f"its log density has the shape {logs.shape}, not one for each trial")
    return (logs if logs.shape == shape else np.broadcast_to(logs, shape).copy())[None]


def sampler(rng: np.random.Generator, repeats: Shape = ()) -> Use:
    def draws(distribution: Any, shape: Shape, _: Sequence[Floats]) -> Floats:
        drawn = draw(distribution, size := (*repeats, *shape), rng)
        found = np.array(drawn if isinstance(drawn, tuple) else [drawn], float)
        if found.shape[1:] != size:
            raise ValueError(
                f"rvs(size={size}, random_state) gave the shape {np.shape(drawn)}. It must give "
                "one number for each trial, or a tuple of such arrays for several responses"
            )
        return found

    return draws
