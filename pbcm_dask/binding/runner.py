"""Running a simulator on one design, with our seeds as its only source of chance."""

import pickle
import random
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ..numerics.kernels import kernel
from ..numerics.sobol import sobol
from ..vocabulary.arrays import Floats, Keys
from ..vocabulary.design import Design
from ..vocabulary.digests import digest
from ..vocabulary.errors import InputError, ModelError
from ..vocabulary.model import Model
from ..vocabulary.noise import Noise
from ..vocabulary.predictors import predictors
from ..vocabulary.sources import normalised_source
from ..vocabulary.space import Places
from .by_level import Call, by_condition, levelled

_PROBES = 64
_ENOUGH = 4
"""Coarse data can agree by chance, so one probe that depends on the seed is not enough."""
_need_numbers: set[object] = set()
"""Functions that failed on arrays of parameters, as compiled ones do slowly."""


class _Probe(NamedTuple):
    result: Floats
    drew: bool
    """Whether the simulator drew from our generator."""
    global_state: bytes


class Runner:
    """One simulated data set for each of many parameter sets, one to a column."""

    def __init__(self, model: Model, design: Design, noise: Noise) -> None:
        if noise.runs is None:
            raise InputError(
                f"Simulator {model.name!r} makes its own noise, and needs a number of runs. "
                "Use Runs(n), or Binomial(trials) if it returns proportions."
            )
        self.model, self.design, self.runs = model, design, noise.runs
        if isinstance(self.runs, np.ndarray) and len(self.runs) == design.points < design.rows:
            self.runs = np.full(design.rows, noise.runs.max())
            self.runs[design.observed] = noise.runs
        if np.ndim(self.runs) and not np.ptp(self.runs):  # as from a column of equal counts
            self.runs = int(self.runs[0])
        self._limits = noise.limits
        self._predictors, self._places = predictors(model, design), model.space.places(design)
        self._apart = self._conditions() if model.space.levels else []

    def __call__(self, values: Floats, keys: Keys) -> Floats:
        """Run with one seed for each parameter set."""
        results = [
            self._run(each, key, np.random.default_rng(key))
            for each, key in zip(values.T, keys.tolist(), strict=True)
        ]
        if len(shapes := {result.shape for result in results}) > 1:
            raise ModelError(
                f"Simulator {self.model.name!r} returned the shapes {sorted(shapes)}. "
                "Every data set must have the same length."
            )
        return np.stack(results, axis=1)

    def check(self) -> int:
        """Make sure that our seed, and it alone, decides the result. Returns the data's length."""
        name, varied, draws = self.model.name, 0, False
        for each in self.model.space.at(sobol(len(self.model.priors), _PROBES)).T:
            first, other, again = (self._probe(each, key) for key in (1, 2, 1))
            if not np.array_equal(first.result, again.result, equal_nan=True):
                raise ModelError(
                    f"Simulator {name!r} has randomness that we cannot seed, so workers could "
                    "repeat each other's replicates. Draw from its rng argument alone."
                )
            if first.global_state == again.global_state != other.global_state:
                raise ModelError(
                    f"Simulator {name!r} seeds a global generator, which all threads share, so "
                    "they could repeat each other's replicates. Draw from its rng argument alone."
                )
            self._check_scale(first.result, each)
            draws |= first.drew
            varied += not np.array_equal(first.result, other.result, equal_nan=True)
            if varied == _ENOUGH:
                break
        if not (varied or draws):
            raise ModelError(
                f"Simulator {name!r} gives the same data whatever the seed. Draw from its rng "
                "argument, or make it a @model if it has no randomness."
            )
        return len(first.result)

    def _check_scale(self, result: Floats, values: Floats) -> None:
        (low, high), finite = self._limits, result[np.isfinite(result)]
        if (outside := finite[(finite < low - 1e-9) | (finite > high + 1e-9)]).size:
            raise ModelError(
                f"Simulator {self.model.name!r} returned {outside[0]:g} at "
                f"{self.model.space.describe(values)}, but this noise takes shares from 0 to 1. "
                "Divide its counts by runs."
            )

    def _probe(self, values: Floats, key: int) -> _Probe:
        rng = np.random.default_rng(key)
        before = rng.bit_generator.state
        result = self._run(values, key, rng)
        state = pickle.dumps((np.random.get_state(), random.getstate()))  # noqa: NPY002
        return _Probe(result, rng.bit_generator.state != before, state)

    def _run(self, values: Floats, key: int, rng: np.random.Generator) -> Floats:
        _seed_numba(key % 2**32)
        try:
            result = self._joined(values, rng) if self._apart else self._whole(values, rng)
        except ModelError as error:
            if np.ndim(self.runs) and isinstance(error.__cause__, TypeError):
                raise ModelError(f"{error}. Here runs is an array: the counts differ.") from error
            raise
        if result.ndim != 1 or not result.size:
            raise ModelError(
                f"Simulator {self.model.name!r} returned shape {result.shape} at "
                f"{self.model.space.describe(values)}. It must return one data set as a 1-D array."
            )
        return result[self.design.observed] if len(result) == self.design.rows else result

    def _whole(self, values: Floats, rng: np.random.Generator, places: Places | None = None) -> Any:
        places = self._places if places is None else places
        return self.model.evaluate(self._predictors, values, places, runs=self.runs, rng=rng)

    def _conditions(self) -> list[Call]:
        """None if it takes an array with the value at each row, and then draws just as before."""
        apart, space = by_condition(self.design, self._places), self.model.space
        values = levelled(space.at(sobol(len(space), 1, 1))[:, 0], self._places, apart[0].places)

        def tried(places: Places) -> Any:
            _seed_numba(1)
            with suppress(ModelError):
                return self._whole(values, np.random.default_rng(1), places)

        with_numbers, key = (
            tried(apart[0].places),
            (digest(normalised_source(self.model)), *space.levels),
        )
        if with_numbers is None:  # it indexes its parameter, or has a fault that numbers show best
            return apart if tried(self._places) is None else []
        if len(apart) > 1 and key not in _need_numbers:
            with_arrays = tried(self._places)
            if with_arrays is not None and np.array_equal(with_numbers, with_arrays, True):
                return []
            _need_numbers.update([key] * (with_arrays is None))
        return apart

    def _joined(self, values: Floats, rng: np.random.Generator) -> Any:
        """Each condition is run by itself."""
        if len(self._apart) == 1:
            return self._whole(values, rng, self._apart[0].places)
        result = np.empty(self.design.rows)
        for _, places, rows, _ in self._apart:
            own = {name: column[rows] for name, column in self._predictors.items()}
            runs = self.runs[rows] if np.shape(self.runs) == result.shape else self.runs
            part = self.model.evaluate(own, values, places, runs=runs, rng=rng)
            if part.shape != result[rows].shape:
                raise ModelError(
                    f"Simulator {self.model.name!r} is run on each condition by itself, so it must "
                    f"return one number for each of its {len(result[rows])} rows, not {part.size}."
                )
            result[rows] = part
        return result


@kernel
def _seed_numba(seed: int) -> None:
    """In compiled code, `np.random` and `random` are generators of each thread's own."""
    np.random.seed(seed)  # noqa: NPY002
    random.seed(~seed % 2**32)
