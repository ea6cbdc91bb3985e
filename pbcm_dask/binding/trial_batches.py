"""A model that returns a distribution, called on many parameter sets and designs at once."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from ..numerics.kernels import kernel
from ..vocabulary.arrays import Floats, Integers
from ..vocabulary.data import grouped, padded
from ..vocabulary.design import Design
from ..vocabulary.model import Model
from ..vocabulary.streams import stream
from .broadcasting import PROBES, Watched, stays_watched, unmixed
from .trials import Trials, Use, densities, sampler

_FAMILIES = ("pbcm_dask.distributions", "pbcm_dask", "scipy.stats")

type Way = Callable[[TrialBatches, Use, Floats, Integers, Sequence[Floats]], Floats]


class TrialBatches(Trials):
    """By the fastest way that gives the plain call's result."""

    def __init__(self, model: Model, designs: Sequence[Design]) -> None:
        super().__init__(model, designs)
        # Once glibc has freed so large an array, it stops handing each batch back to the system.
        np.empty(2**21)
        by_length = np.argsort([design.rows for design in designs])
        design = by_length[np.linspace(0, len(designs) - 1, PROBES).round().astype(int)]
        y = list(self.singly(sampler(stream(0)), self.probes(PROBES), design, ()))
        self._way = self._fastest(self.probes(PROBES), design, y)
        self._elementwise = stays_watched(
            model.function, [sys.modules[name] for name in _FAMILIES if name in sys.modules]
        )
        self.path = "batched" if self._way else "looped"

    def log_density(self, values: Floats, design: Integers, y: Sequence[Floats]) -> Floats:
        if self._way:
            with suppress(Exception):  # a plain call's error names the values at fault
                return self._spot_checked(self._way, values, design, y)
        return self.singly(densities, values, design, y)[0]

    def draw(self, values: Floats, design: Integers, rng: np.random.Generator) -> Floats:
        """By (response, row, parameter set)."""
        if self._way:
            with suppress(Exception):
                drawn = self._way(self, sampler(rng), values, design, ())
                if not self._elementwise:
                    self._spot_checked(self._way, values, design, list(drawn))
                return drawn
        return self.singly(sampler(rng), values, design, ())

    def _spot_checked(
        self, way: Way, values: Floats, design: Integers, y: Sequence[Floats]
    ) -> Floats:
        (batch,) = way(self, densities, values, design, y)

        def plain(column: int) -> Floats:
            own = column % len(design)
            (logs,) = self.apply(densities, values[:, column], design[own], [r[:, own] for r in y])
            batch[len(logs) :, column] = 0
            return padded(logs, self.rows)

        return batch if self._elementwise else unmixed(batch, plain)

    def _together(self, use: Use, values: Floats, design: Integers, y: Sequence[Floats]) -> Floats:
        """Trials run down and parameter sets across, each with the predictors of its own design."""
        sets, (given, places) = values.shape[1], self._stacked
        own = design[:1] if (design == design[0]).all() else np.resize(design, sets)
        arguments = {name: x.take(own, axis=-1).view(type(values)) for name, x in given.items()}
        for name, at in places.items():
            if isinstance(at, int):
                arguments[name] = values[at].copy()
            elif len(own) == 1:
                arguments[name] = values[at[:, own[0]]]
            else:
                arguments[name] = _at_levels(np.array(values, order="C"), at, own).view(
                    type(values)
                )
        if 1 < len(design) < sets:
            y = [np.tile(each, sets // len(design)) for each in y]
        return use(self.call(arguments), (self.rows, sets), y)

    def _by_design(self, use: Use, values: Floats, design: Integers, y: Sequence[Floats]) -> Floats:
        """Predictors stay as they are, for functions that index them or reduce over them."""
        sets, found = values.shape[1], np.empty(0)
        for number, which in grouped(np.resize(design, sets)):
            rows, (given, places) = self.designs[number].rows, self.inputs(number)
            arguments = {name: x.copy() for name, x in given.items()}
            arguments |= {k: values.T[which][:, np.atleast_1d(at)] for k, at in places.items()}
            own = [each.T[which % len(design), :rows] for each in y]
            part = use(self.call(arguments), (len(which), rows), own)
            found = found if found.size else np.zeros((len(part), self.rows, sets))
            found[:, :rows, which] = part.swapaxes(1, 2)
        return found

    @cached_property
    def _stacked(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """`inputs`, with the designs along a last axis. A short one repeats its last row."""

        def stacked(each: list[Any]) -> Any:
            if isinstance(each[0], int):
                return each[0]
            return np.stack([x.take(np.arange(self.rows), 0, mode="clip") for x in each], axis=-1)

        given, places = zip(*map(self.inputs, range(len(self.designs))), strict=True)
        return (
            {name: stacked([own[name] for own in given]) for name in given[0]},
            {name: stacked([own[name] for own in places]) for name in places[0]},
        )

    def _fastest(self, values: Floats, design: Integers, y: Sequence[Floats]) -> Way | None:
        (expected,) = self.singly(densities, values, design, y)
        real = np.arange(self.rows)[:, None] < [self.designs[each].rows for each in design]
        for way in TrialBatches._together, TrialBatches._by_design:
            with suppress(Exception):
                # Also on one design, where no way splits the batch that is watched.
                way(self, densities, values.view(Watched), design[:1], [r[:, :1] for r in y])
                (batch,) = way(self, densities, values.view(Watched), design, y)
                if np.isclose(batch, expected, 1e-10, 1e-12, equal_nan=True)[real].all():
                    return way
        return None


@kernel
def _at_levels(values: Floats, places: Integers, design: Integers) -> Floats:
    found = np.empty((len(places), len(design)))
    for row in range(len(places)):
        for j in range(len(design)):
            found[row, j] = values[places[row, design[j]], j]
    return found
