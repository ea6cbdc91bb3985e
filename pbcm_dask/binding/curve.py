"""A formula on one design, called by the fastest way that gives the plain call's result."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..numerics.sobol import sobol
from ..vocabulary.arrays import Floats
from ..vocabulary.design import Design
from ..vocabulary.errors import ModelError
from ..vocabulary.model import Model
from ..vocabulary.predictors import predictors
from ..vocabulary.space import Places
from .broadcasting import (
    PROBES,
    Batched,
    Watched,
    along_columns,
    along_rows,
    spot_checked,
    stays_watched,
)
from .compiling import compiled

type Way = Callable[[Model, Mapping[str, NDArray[Any]], int, Places], Batched]

_WAYS: dict[Way, str] = {along_columns: "batched", along_rows: "batched", compiled: "compiled"}
_WIDER_PROBES = 128


class PlainCurve:
    """One Python call for each parameter set: the reference for every faster way."""

    def __init__(self, model: Model, design: Design, places: Places | None = None) -> None:
        self.model, self.design = model, design
        self.places = model.space.places(design) if places is None else places
        self.predictors = self._usable(predictors(model, design))

    def __call__(self, values: Floats) -> Floats:
        """Predictions at the design's points, by parameter set."""
        means = self.at_rows(values)
        return means if self.design.points == len(means) else means[self.design.observed]

    def at_rows(self, values: Floats) -> Floats:
        means = np.empty((self.design.rows, values.shape[1]))
        for column, each in enumerate(values.T):
            mean = self._one_set(each)
            if mean.shape not in ((), (len(means),)):
                raise ModelError(
                    f"Model {self.model.name!r} returned shape {mean.shape} at "
                    f"{self.model.space.describe(each)}. It must return one number for each of "
                    f"the {len(means)} points."
                )
            means[:, column] = mean
        return means

    def probes(self, count: int) -> Floats:
        return self.model.space.at(sobol(len(self.model.space), count))

    def _one_set(self, values: Floats) -> Any:
        return self.model.evaluate(self.predictors, values, self.places)

    def _usable(self, given: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        """Whole numbers become floats, unless the function needs them as indices."""
        floats = {k: v.astype(float) if v.dtype.kind == "i" else v for k, v in given.items()}
        try:
            self.model.evaluate(floats, self.probes(1)[:, 0], self.places)
        except ModelError as error:
            if isinstance(error.__cause__, IndexError | TypeError):
                return given
        return floats


class Curve(PlainCurve):
    """`like` is the same model on another design, whose way then needs only a short trial."""

    def __init__(
        self, model: Model, design: Design, like: Curve | None = None, places: Places | None = None
    ) -> None:
        super().__init__(model, design, places)
        self._way: Way | None = None
        self._call: Batched = super().at_rows
        if not (like and like._way and self._adopts(like._way, self.probes(3), watched=False)):
            self._choose()
        self.path = _WAYS[self._way] if self._way else "looped" if model.priors else "batched"

    def at_rows(self, values: Floats) -> Floats:
        try:
            return self._call(values)
        except Exception:
            return super().at_rows(values)  # its error names the values at fault

    def _choose(self) -> None:
        first, again = (self._call(self.probes(2)) for _ in range(2))
        if not np.array_equal(first, again, equal_nan=True):
            raise ModelError(
                f"Model {self.model.name!r} gives another result each time. Leave the noise to "
                "the situation, or make it a @simulator."
            )
        if self.model.priors:
            any(self._adopts(way, self.probes(PROBES), watched=True) for way in _WAYS)
        else:
            self._call = lambda values: np.repeat(first[:, :1], values.shape[1], axis=1)

    def _adopts(self, way: Way, probes: Floats, watched: bool) -> bool:
        expected, batched = super().at_rows(probes), _WAYS[way] == "batched"
        size = np.where(np.isfinite(expected), np.abs(expected), 0).max(axis=0)
        with suppress(Exception):
            call = way(self.model, self.predictors, self.design.rows, self.places)
            batch = call(probes.view(Watched) if batched and watched else probes)
            if batched and not stays_watched(self.model.function):
                call = spot_checked(call, self._one_set)
                if watched:
                    call(self.probes(_WIDER_PROBES))
            if np.isclose(batch, expected, rtol=1e-10, atol=1e-13 * size, equal_nan=True).all():
                self._way, self._call = way, call
        return self._way is not None
