"""A model bound to the designs of a situation: all that the layers above know of any model.

A new kind of model implements the abstract methods, and is listed in `kinds.py`.
The defaults suit a model that predicts the log-likelihood of each response.

Parameter sets stand one to a column. Where there are more of them than data sets, they come in
whole blocks: column `j` belongs to data set `j % data.size`.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ..numerics.tiles import tiles
from ..vocabulary.arrays import Flags, Floats, Integers, Keys
from ..vocabulary.data import Data
from ..vocabulary.design import Design
from ..vocabulary.losses import LogLikelihood, Loss, Objective
from ..vocabulary.model import Model
from ..vocabulary.responses import Response
from ..vocabulary.situation import Situation
from ..vocabulary.streams import seed_for, stream
from .finite_differences import derivatives, probes


class Fits(NamedTuple):
    """One fit to a column. A failed one is NaN throughout."""

    total: Floats
    values: Floats


class Layout(NamedTuple):
    """The shape of one data set."""

    points: int
    columns: tuple[str, ...] = ("y",)


class Diagnosis(NamedTuple):
    """What a user should know about a model in a situation, whatever the data."""

    path: str
    clipped: float = 0.0
    undefined: float = np.nan
    coarseness: float = np.nan


class BoundModel(ABC):
    path: str
    """How the model is called."""
    block = 256
    """How many replicates share one random stream."""
    loss: Loss = LogLikelihood()
    unit: Floats | None = None
    """The table: places in the prior's unit cube, against which every data set is scored."""
    independent_points = True
    """Whether some points can be held out."""
    costly = False
    """Whether no table is shared between data sets, and each row takes a pass over all trials."""
    responses: tuple[Response, ...] = ()
    """What each recorded column is, where the model gives its whole distribution."""
    many_optima = False
    """Whether one start is known to be too few, so that the fitter need not try it out."""
    noise_parameters = 0
    """How many unknowns the noise adds, as an unknown sd does."""

    def __init__(self, model: Model, situation: Situation) -> None:
        self.model, self.situation, self.space = model, situation, model.space
        self.points = np.array([each.design.points for each in situation.each])

    # What each kind supplies

    @classmethod
    @abstractmethod
    def suits(cls, model: Model, situation: Situation) -> bool:
        """Whether a model is of this kind."""

    @classmethod
    @abstractmethod
    def check(cls, model: Model, situation: Situation) -> Layout:
        """Refuse a model that does not suit a situation's first design. It must be cheap."""

    @classmethod
    @abstractmethod
    def probe(cls, model: Model, situation: Situation, values: Floats) -> Floats:
        """Outputs on the first design that show what the model does, the same at every call."""

    @abstractmethod
    def predict(self, values: Floats, data: Data, keys: Keys | None = None) -> Floats:
        """What `loss` scores at each point. Any chance in it comes from `keys`."""

    @abstractmethod
    def simulate(self, values: Floats, design: Integers, rng: np.random.Generator) -> Data:
        """One data set for each parameter set, on these designs. NaN where it is undefined."""

    @classmethod  # noqa: B027
    def check_rivals(cls, models: Sequence[Model], situation: Situation) -> None:
        """Refuse models whose likelihoods cannot be compared."""

    # Fitting

    def total(self, values: Floats, data: Data, keys: Keys | None = None) -> Floats:
        """The sum of the loss at one parameter set for each data set."""
        total = np.full(data.size, np.nan)
        known = np.flatnonzero(~np.isnan(values).any(axis=0))
        for tile in tiles(len(known), data.rows):
            which = tile if len(known) == data.size else known[tile]
            some = data.take(which)
            means = self.predict(values[:, which], some, None if keys is None else keys[which])
            total[which] = self.loss.of(some).total(means, some)
        return total

    def quadratic(
        self, values: Floats, data: Data, objective: Objective | None = None
    ) -> tuple[Floats, Floats, Floats]:
        """The total, its gradient and its expected curvature, in the space's box coordinates."""
        objective = (objective or self.loss).of(data)
        moved = probes(np.ascontiguousarray(self.space.to_box(values)), self.space.box)
        means = self.at_probes(moved, data)
        centre = np.ascontiguousarray(means[:, : data.size])
        slope, weight = objective.derivatives(centre, data.y)
        if data.weight is not None:
            slope, weight = slope * data.weight, weight * data.weight
        shape = derivatives(moved, *map(np.ascontiguousarray, (means, slope, weight)))
        return objective.total(centre, data), *shape

    def at_probes(self, moved: Floats, data: Data) -> Floats:
        return self.predict(self.space.from_box(moved), data)

    @cached_property
    def onsets(self) -> Integers:
        """The parameters that move the lowest possible response, as a non-decision time does."""
        return np.empty(0, int)

    @property
    def table_unit(self) -> Floats:
        assert self.unit is not None
        return self.unit

    def with_table(self, unit: Floats) -> Self:
        made = copy.copy(self)
        made.unit = unit
        return made

    def scan(self, data: Data) -> Floats:
        """The total of each row of the table (down) on each data set (across). May be NaN."""
        values = self.space.at(self.table_unit)
        totals = np.empty((values.shape[1], data.size))
        for each in range(data.size):
            for tile in tiles(len(totals), data.rows):
                one = data.take(slice(each, each + 1))
                totals[tile, each] = self.loss.total(self.predict(values[:, tile], one), one)
        return totals

    def total_of_rows(self, rows: Integers, data: Data) -> Floats:
        """The total at one row of the table for each data set."""
        return self.total(self.space.at(self.table_unit[:, rows]), data)

    def floor(self, data: Data) -> Floats:
        """The total of a perfect fit."""
        return self.loss.floor(data)

    def report(self, total: Floats, data: Data) -> Floats:
        """A total as the loss that users see."""
        return self.loss.report(total, data)

    def passes_limits(self) -> tuple[bool, bool]:
        """Whether some predictions fall below what the noise allows, and whether some above."""
        return False, False

    def noiseless(self, values: Floats) -> tuple[Self, Data] | None:
        """Data that these values fit perfectly, with a binding to fit them by, if there are any."""
        return None

    # Judging a fit

    def likelihood(self) -> Self:
        """The binding whose loss is the negative log-likelihood."""
        return self

    def validation(self) -> Self:
        """The binding whose loss scores points that were held out."""
        return self

    def expect(self, values: Floats, data: Data) -> Floats:
        """The mean of the first response at each point, or NaN where that has no meaning."""
        return np.full(data.y.shape, np.nan)

    def squared_error(self, values: Floats, data: Data, keys: Keys) -> Floats:
        return data.total((self.expect(values, data) - data.y) ** 2)

    def variance(self, mean: Floats, data: Data) -> Floats:
        """Of the first response around these means, or NaN where it is unknown."""
        return np.full(mean.shape, np.nan)

    def residuals(self, values: Floats, data: Data) -> Floats:
        """By (kind, point, data set), with mean 0 and variance about 1 if the model is true.

        A model of several responses may give a kind for each. NaN where there is none.
        """
        mean = self.expect(values, data)
        errors, variance = data.y - mean, self.variance(mean, data)
        if self.noise_parameters:  # what the fitter leaves of a perfect fit is no pattern
            variance = data.total(errors**2 + 1e-14 * data.y**2) / data.points
        return (errors / np.sqrt(np.maximum(variance, 1e-300)))[None]

    def draws(self, values: Floats, design: int, count: int, seed: int = 0) -> Floats:
        """Data sets from one parameter set, by (column, data set, point)."""
        repeated = values[:, None].repeat(count, axis=1)
        data = self.simulate(repeated, np.full(count, design), stream(seed))
        return np.array([each[: self.points[design]].T for each in data.columns.values()])

    def conditions(self, design: Design) -> Integers:
        """Each point's condition, for pooling residuals."""
        return design.conditions()[1]

    def noisier(self) -> dict[str, list[BoundModel]]:
        """For each of `noisier.ASSUMPTIONS` that applies, equally weighted bindings under it.

        They are integrated over like this one, and never simulated. Their `report`
        must be a negative log-likelihood with the same constants as that of `likelihood()`.
        """
        return {}

    def final_total(self, fits: Fits, data: Data) -> Floats:
        """The total to report for observed data."""
        return fits.total

    def observations(self, data: Data) -> Floats:
        """The number of independent observations: BIC's n."""
        return np.broadcast_to(data.points, data.size).astype(float)

    def information(self, values: Floats, design: int) -> Floats:
        """The Fisher information of one data set by (parameter, parameter, set), or NaN."""
        data = self.simulate(values, np.full(values.shape[1], design), stream(0))
        total, _, matrix = self.quadratic(values, data)
        return np.where(np.isfinite(total), matrix, np.nan)

    def prior_sample(self) -> Floats:
        """Data sets from the prior that are at hand already, one to a row."""
        return np.empty((0, self.points.max()))

    def near(self, values: Floats, rng: np.random.Generator) -> Floats:
        """Truths that these estimates could stand for."""
        return values

    def defined(self, design: int) -> float:
        """The share of the table that has a prediction, and so of the prior that generates data."""
        return 1.0

    def diagnose(self) -> Diagnosis:
        return Diagnosis(self.path)

    def obstacle(self, simulated: bool) -> str:
        """The line that stopped it from compiling, for fits or also for simulations, if known."""
        return ""

    # The design

    @cached_property
    def present(self) -> Flags:
        """By (parameter, design). It is False for a level that the design lacks."""
        return np.array([self.space.present(each) for each in self.situation.designs]).T

    def shown(self, values: Floats, design: Integers) -> Floats:
        """Values to store or report, with NaN for the levels that their designs lack."""
        return np.where(self.present[:, design], values, np.nan)

    def restored(self, values: Floats, design: Integers) -> Floats:
        """Values from `shown`, fit to compute with."""
        return np.where(self.present[:, design], values, self.space.filled(values))

    @classmethod
    def learns(cls, model: Model, design: Design) -> bool:
        """Whether a point's prediction depends on the points before it."""
        return False

    @classmethod
    def treats_alike(cls, model: Model, design: Design, pooled: Design, place: Integers) -> bool:
        """Whether each point of `design` is predicted as the point of `pooled` in `place` is."""
        return False

    def between(self, values: Floats, design: int, steps: Floats) -> Floats:
        """The fitted curve at other values of a lone predictor, or NaN."""
        return np.full((len(steps), values.shape[1]), np.nan)

    def data(self, columns: Mapping[str, Floats], design: Integers) -> Data:
        """Columns as long as the longest design, with whatever pads the shorter given no weight."""
        if not np.ptp(self.points):
            return Data(columns, design)
        real = np.arange(self.points.max())[:, None] < self.points[design]
        return Data(
            {k: np.where(real, v, 0) for k, v in columns.items()}, design, real.astype(float)
        )

    def keys(self, seed: int, purpose: str, data: Data) -> Keys:
        """Seeds that follow from what observed data sets hold, and not from their places."""
        own = (y[: self.points[design]] for y, design in zip(data.y.T, data.design, strict=True))
        return np.array([seed_for(seed, purpose, self.model.name, y) for y in own], np.uint64)
