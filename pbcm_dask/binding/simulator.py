"""A model that can only be run."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..vocabulary.arrays import Floats, Integers, Keys
from ..vocabulary.binomial import Binomial
from ..vocabulary.data import Data
from ..vocabulary.model import Model, Simulator
from ..vocabulary.noise import OwnNoise, column
from ..vocabulary.situation import Situation
from ..vocabulary.streams import drawn_keys, keys, seed_for
from .bound import Diagnosis, Fits, Layout
from .means import BoundMeans
from .runner import Runner
from .simulator_table import coarseness
from .table import Table

_REPEATS = 20


class BoundSimulator(BoundMeans):
    """Its prediction is one simulated data set. Its table is costly, and so is given to it."""

    path = "simulated"
    block = 1

    def __init__(self, model: Model, situation: Situation, table: Table | None = None) -> None:
        super().__init__(model, situation)
        self.run, self._table = Runner(model, situation.design, situation.noise), table
        if table:
            self.unit, self.points = table.unit, np.array([len(table.means)])

    @classmethod
    def suits(cls, model: Model, situation: Situation) -> bool:
        return isinstance(model, Simulator) and not isinstance(situation.noise, OwnNoise)

    @classmethod
    def check(cls, model: Model, situation: Situation) -> Layout:
        return Layout(Runner(model, situation.design, situation.noise).check())

    @classmethod
    def probe(cls, model: Model, situation: Situation, values: Floats) -> Floats:
        run = Runner(model, situation.design, situation.noise)
        return run(values, keys(seed_for("probe"), range(values.shape[1])))

    def predict(self, values: Floats, data: Data, keys: Keys | None = None) -> Floats:
        assert keys is not None
        return self.run(values, keys)

    def simulate(self, values: Floats, design: Integers, rng: np.random.Generator) -> Data:
        return Data.of(self.run(values, drawn_keys(rng, values.shape[1])))

    def table(self, design: int = 0) -> Table:
        assert self._table is not None
        return self._table

    def total_of_rows(self, rows: Integers, data: Data) -> Floats:
        return self.loss.total(self.table().means.take(rows, axis=1), data)

    def expect(self, values: Floats, data: Data) -> Floats:
        """The mean of several fresh data sets. A table's best row is partly just a lucky one."""
        fresh = keys(seed_for("expectation"), range(_REPEATS))
        means = [self.run(np.tile(each, (_REPEATS, 1)).T, fresh).mean(axis=1) for each in values.T]
        return np.stack(means, axis=1)

    def final_total(self, fits: Fits, data: Data) -> Floats:
        total, known = fits.total.copy(), np.flatnonzero(np.isfinite(fits.total))
        if known.size:
            some = data.take(known)
            total[known] = self.loss.total(self.expect(fits.values[:, known], some), some)
        return total

    def validation(self) -> Self:
        if isinstance(self.loss, Binomial):
            return self.under(lambda each: _HalfCounted(each.noise.trials))
        return self

    def prior_sample(self) -> Floats:
        if self._table is None or self.space.drawn_from is not None:
            return super().prior_sample()
        return self._table.means.T[self._table.valid]

    def near(self, values: Floats, rng: np.random.Generator) -> Floats:
        """An estimate is a row of the table, but no real truth is: move off it."""
        if self._table is None or not len(values):
            return values
        spacing = self._table.rows ** (-1 / len(values))
        unit = self.space.unit(values) + spacing * rng.uniform(-0.5, 0.5, values.shape)
        return self.space.at(1 - np.abs(1 - np.abs(unit)))

    def diagnose(self) -> Diagnosis:
        if (table := self._table) is None:
            return Diagnosis(self.path)
        return Diagnosis(self.path, 0.0, 1 - table.valid.mean(), coarseness(table))


@dataclass(frozen=True, eq=False)
class _HalfCounted(Binomial):
    """A simulated share of 0 or 1 is no certainty, so each outcome gets half a run more."""

    def terms(self, mean: Floats, y: Floats) -> Floats:
        return super().terms((column(self.trials) * mean + 0.5) / (column(self.trials) + 1), y)
