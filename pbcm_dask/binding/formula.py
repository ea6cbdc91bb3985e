"""A formula with a noise around it."""

from functools import cached_property
from typing import Self

import numpy as np

from ..numerics.sobol import sobol
from ..vocabulary.arrays import Floats, Integers, Keys
from ..vocabulary.categories import CategoryModel
from ..vocabulary.data import Data, grouped, padded
from ..vocabulary.design import Design
from ..vocabulary.errors import InputError, PbcmError
from ..vocabulary.losses import SquaredError
from ..vocabulary.model import Formula, Model
from ..vocabulary.multinomial import Multinomial
from ..vocabulary.noise import Likelihood, OwnNoise
from ..vocabulary.predictors import predictors
from ..vocabulary.situation import Situation, describe
from .bound import Diagnosis, Layout
from .by_level import fast_curves, plain_curves
from .means import BoundMeans, squared_error
from .table import MOST_NUMBERS, Table, undefined

_PROBES = 8


class BoundFormula(BoundMeans):
    def __init__(self, model: Model, situation: Situation) -> None:
        self.check(model, situation)
        super().__init__(model, situation)
        self.noises: list[Likelihood] = [each.noise for each in situation.each]
        self.noise_parameters = situation.noise.free_parameters
        first = fast_curves(model, situation.design)
        self.path, self._curves = first.parts[0].path, {0: first}
        # Designs that differ only in their trials share a curve: that of the first of them.
        known: dict[tuple[str, str], int] = {}
        self._curve_of = np.array(
            [
                known.setdefault((s.design.key, describe(getattr(s.noise, "groups", None))), number)
                for number, s in enumerate(situation.each)
            ]
        )
        self._tables: dict[int, Table] = {}

    @classmethod
    def suits(cls, model: Model, situation: Situation) -> bool:
        return isinstance(model, Formula) and not isinstance(situation.noise, OwnNoise)

    @classmethod
    def check(cls, model: Model, situation: Situation) -> Layout:
        if not isinstance(situation.noise, Likelihood):
            raise InputError(
                f"Runs is a simulator's noise, and {model.name!r} is a formula. "
                "Binomial(trials) serves both kinds."
            )
        design, noise = situation.design, situation.noise
        if isinstance(model, CategoryModel) and isinstance(noise, Multinomial):
            noise.check_points(design.points)
            model.check_groups(predictors(model, design), design, noise.members(design.points))
        return Layout(design.points)

    @classmethod
    def probe(cls, model: Model, situation: Situation, values: Floats) -> Floats:
        return plain_curves(model, situation.design)(values)

    def predict(self, values: Floats, data: Data, keys: Keys | None = None) -> Floats:
        """Means before any clipping. NaN and infinity pass through."""
        if not self._curve_of.any():
            return self._means(0, values)
        means = np.empty((self.points.max(), values.shape[1]))
        for design, which in grouped(np.resize(self._curve_of[data.design], values.shape[1])):
            own = self._means(design, values[:, which])
            means[: len(own), which], means[len(own) :, which] = own, own[0]
        return means

    def _means(self, design: int, values: Floats) -> Floats:
        if (number := self._curve_of[design]) not in self._curves:
            own = self.situation.each[number].design
            self._curves[number] = fast_curves(self.model, own, like=self._curves[0].parts[0])
        return self.noises[design].normalise(self._curves[number](values))

    def expect(self, values: Floats, data: Data) -> Floats:
        return self._clipped(self.predict(values, data))

    def _clipped(self, mean: Floats) -> Floats:
        return np.where(np.isfinite(mean), np.clip(mean, *self.noises[0].limits), np.nan)

    def simulate(self, values: Floats, design: Integers, rng: np.random.Generator) -> Data:
        y = np.full((self.points.max(), len(design)), np.nan)
        means = self.expect(values, Data({}, design))
        for number, which in grouped(design):
            mean = means[: self.points[number]].take(which, axis=1)
            if (valid := ~np.isnan(mean).any(axis=0)).any():
                mean[:, ~valid] = mean[:, valid][:, :1]
                y[: len(mean), which] = np.where(
                    valid, self.noises[number].sample(mean, rng), np.nan
                )
        return self.data({"y": y}, design)

    def with_table(self, unit: Floats) -> Self:
        made = super().with_table(unit)
        made._tables, made._scorers = {}, {}
        return made

    def table(self, design: int = 0) -> Table:
        if not (table := self._tables.get(number := self._curve_of[design])):
            table = Table(self.table_unit, self._means(number, self.space.at(self.table_unit)))
            if not table.valid.any():
                raise undefined(self.model, self.situation.each[number].design, table.means)
            if len(self._tables) * table.means.size < MOST_NUMBERS // 16:
                self._tables[number] = table
        return table

    def passes_limits(self) -> tuple[bool, bool]:
        low, high = self.loss.limits
        if low == -np.inf:
            return False, False
        return self._lowest_and_highest[0] < low, self._lowest_and_highest[1] > high

    @cached_property
    def _lowest_and_highest(self) -> tuple[float, float]:
        means = [self.table(number).means for number in np.unique(self._curve_of)[:8]]
        return min(map(np.nanmin, means)), max(map(np.nanmax, means))

    def noiseless(self, values: Floats) -> tuple[Self, Data]:
        means = self._means(0, values)
        y = padded(means[:, np.isfinite(means).all(axis=0)], self.points.max())
        data = self.data({"y": np.ascontiguousarray(y)}, np.zeros(y.shape[1], int))
        return self.under(lambda _: SquaredError()), data

    def likelihood(self) -> Self:
        return self if self.situation.loss == "nll" else self.under(lambda each: each.noise)

    def validation(self) -> Self:
        """An sd fitted to a few points is often near 0, and would punish the best model."""
        return self.under(squared_error) if self.noise_parameters else self

    def variance(self, mean: Floats, data: Data) -> Floats:
        if self.noise_parameters:
            return super().variance(mean, data)
        return self.noises[0].stacked(self.noises, data.rows).of(data).variance(mean)

    def observations(self, data: Data) -> Floats:
        each = zip(self.noises, self.points, strict=True)
        return np.array([noise.observations(points) for noise, points in each])[data.design]

    def information(self, values: Floats, design: int) -> Floats:
        """The expected curvature needs no data."""
        blank = np.zeros((self.points.max(), values.shape[1]))
        data = self.data({"y": blank}, np.full(values.shape[1], design))
        total, _, matrix = self.quadratic(values, data)
        return np.where(np.isfinite(total), matrix, np.nan)

    def defined(self, design: int) -> float:
        if self.table(design).valid.all():
            return 1.0
        points, rows = self.table(design).means.shape
        finer = sobol(len(self.space), min(32 * rows, max(rows, MOST_NUMBERS // 8 // points)))
        return float(self.with_table(finer).table(design).valid.mean())

    def diagnose(self) -> Diagnosis:
        tabled = self.with_table(sobol(len(self.space), 256)) if self.unit is None else self
        table, (low, high) = tabled.table(), self.noises[0].limits
        clipped = table.valid & ((table.means < low) | (table.means > high)).any(axis=0)
        return Diagnosis(self.path, clipped.mean(), 1 - table.valid.mean())

    @classmethod
    def learns(cls, model: Model, design: Design) -> bool:
        order = np.random.default_rng(0).permutation(design.rows)
        order = order[::-1] if (np.diff(order) > 0).all() else order
        shuffled = Design(
            {k: v[order] for k, v in design.columns.items()}, np.ones_like(order, bool)
        )
        return not cls.treats_alike(model, design, shuffled, order.argsort()[design.observed])

    @classmethod
    def treats_alike(cls, model: Model, design: Design, pooled: Design, place: Integers) -> bool:
        values = model.space.at(sobol(len(model.space), _PROBES))
        own = plain_curves(model, design)(values)
        try:
            other = plain_curves(model, pooled)(values)
        except PbcmError:  # it counts on its own number of points
            return False
        return np.allclose(own, other[place], rtol=1e-10, atol=0, equal_nan=True)

    def between(self, values: Floats, design: int, steps: Floats) -> Floats:
        """Only where a point's prediction does not depend on the others."""
        absent = super().between(values, design, steps)
        if self.path != "batched" or np.isnan(steps).any() or not self.independent_points:
            return absent
        ((name, x),) = self.situation.each[design].design.at_points().items()
        finer = Design({name: np.hstack([steps, x])}, np.ones(len(steps) + len(x), bool))
        try:
            means = plain_curves(self.model, finer)(values)
        except PbcmError:
            return absent
        unchanged = np.isclose(means[len(steps) :], self._means(design, values)).all(axis=0)
        return np.where(unchanged, self._clipped(means[: len(steps)]), np.nan)
