"""A formula model on one design, called by the fastest way that gives the plain call's result."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..numerics.sobol import sobol
from ..vocabulary.arrays import Floats, Keys
from ..vocabulary.design import Design
from ..vocabulary.errors import InputError, ModelError
from ..vocabulary.model import Model
from ..vocabulary.noise import Likelihood, Noise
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

_WAYS = (("batched", along_columns), ("batched", along_rows), ("compiled", compiled))
_WIDER_PROBES = 128


class Curve:
    """Predictions and synthetic data for many parameter sets, one to a column."""

    block = 256
    """How many replicates share one random stream."""

    def __init__(self, model: Model, design: Design, noise: Noise) -> None:
        self.model, self.design, self.noise = model, design, self.check(model, noise)
        self.points = design.points
        self._predictors = self._usable(model.predictors(design))
        self.path, self._call = self._fastest()

    @staticmethod
    def check(model: Model, noise: Noise) -> Likelihood:
        if not isinstance(noise, Likelihood):
            raise InputError(
                f"Runs is a simulator's noise, and {model.name!r} is a formula. "
                "Binomial(trials) serves both kinds."
            )
        return noise

    def predict(self, values: Floats, keys: Keys | None = None) -> Floats:
        """Means before any clipping. NaN and infinity pass through."""
        try:
            raw = self._call(values)
        except Exception:
            raw = self._one_by_one(values)  # its error names the values at fault
        if self.points < len(raw):
            raw = raw[self.design.observed]
        return self.noise.normalise(raw)

    def expect(self, values: Floats) -> Floats:
        """Means as data are drawn from them: clipped, and NaN where the model is not finite."""
        mean = self.predict(values)
        return np.where(np.isfinite(mean), np.clip(mean, *self.noise.limits), np.nan)

    def sample(self, values: Floats, rng: np.random.Generator) -> Floats:
        """One data set for each parameter set, or NaN where it has no prediction."""
        mean = self.expect(values)
        valid = ~np.isnan(mean).any(axis=0)
        if not valid.any():
            return mean
        mean[:, ~valid] = mean[:, valid][:, :1]
        return np.where(valid, self.noise.sample(mean, rng), np.nan)

    def _usable(self, given: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        """Whole numbers become floats, unless the function needs them as indices."""
        floats = {k: v.astype(float) if v.dtype.kind == "i" else v for k, v in given.items()}
        try:
            self.model.evaluate(floats, self.model.at(sobol(len(self.model.priors), 1))[:, 0])
        except ModelError as error:
            if isinstance(error.__cause__, IndexError | TypeError):
                return given
        return floats

    def _fastest(self) -> tuple[str, Batched]:
        probes = self.model.at(sobol(len(self.model.priors), PROBES))
        expected = self._one_by_one(probes)
        if not np.array_equal(expected[:, :2], self._one_by_one(probes[:, :2]), equal_nan=True):
            raise ModelError(
                f"Model {self.model.name!r} gives another result each time. Leave the noise to "
                "the situation, or make it a @simulator."
            )
        if not self.model.priors:
            return "batched", lambda values: np.repeat(expected[:, :1], values.shape[1], axis=1)
        size = np.where(np.isfinite(expected), np.abs(expected), 0).max(axis=0)
        for path, way in _WAYS:
            try:
                call = way(self.model, self._predictors, self.design.rows)
                batch = call(probes.view(Watched) if path == "batched" else probes)
                if path == "batched" and not stays_watched(self.model.function):
                    call = spot_checked(call, partial(self.model.evaluate, self._predictors))
                    call(self.model.at(sobol(len(self.model.priors), _WIDER_PROBES)))
            except Exception:
                continue
            if np.isclose(batch, expected, rtol=1e-10, atol=1e-13 * size, equal_nan=True).all():
                return path, call
        return "looped", self._one_by_one

    def _one_by_one(self, values: Floats) -> Floats:
        means = np.empty((self.design.rows, values.shape[1]))
        for column, each in enumerate(values.T):
            mean = self.model.evaluate(self._predictors, each)
            if mean.shape not in ((), (len(means),)):
                raise ModelError(
                    f"Model {self.model.name!r} returned shape {mean.shape} at "
                    f"{self.model.describe(each)}. It must return one number for each of the "
                    f"{len(means)} points."
                )
            means[:, column] = mean
        return means
