"""A simulator's table, which is costly: made in parts, and shared by all who can use it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..numerics.sobol import sobol
from ..vocabulary.arrays import Floats, Integers
from ..vocabulary.data import Data
from ..vocabulary.design import Design
from ..vocabulary.digests import digest
from ..vocabulary.errors import InputError, whole
from ..vocabulary.losses import SquaredError
from ..vocabulary.model import Model
from ..vocabulary.noise import Noise
from ..vocabulary.situation import Situation, describe
from ..vocabulary.streams import keys, seed_for
from .runner import Runner
from .table import MOST_NUMBERS, Table, undefined

PARTS = 64
COARSE = 2.0
"""The `coarseness` above which a table limits the fits."""
_PAIRS = 2
"""How many pairs of twins each part adds."""


@dataclass(frozen=True, eq=False)
class TablePlan:
    """All that decides a simulator's table. Its streams are apart from those of any data."""

    model: Model
    design: Design
    noise: Noise
    rows: int
    seed: int

    @cached_property
    def stream(self) -> int:
        points = list(self.design.columns.values()), self.design.observed
        return seed_for(self.seed, "table", points, describe(self.noise.runs))

    @property
    def name(self) -> str:
        """Equal for two plans of one study if they make the same table."""
        return digest(self.model.name, list(self.design.columns), self.stream, self.rows)

    @property
    def part_size(self) -> int:
        return self.rows // PARTS + 2 * _PAIRS

    def part(self, index: int) -> Floats:
        """Some rows of the table, then some twins: one simulated data set to a line."""
        k, size = len(self.model.priors), self.rows // PARTS
        rows, pairs = (
            range(index * size, (index + 1) * size),
            range(2 * _PAIRS * index, 2 * _PAIRS * (index + 1)),
        )
        unit = np.hstack(
            [sobol(k, self.rows)[:, rows], sobol(k, PARTS * _PAIRS, 1).repeat(2, axis=1)[:, pairs]]
        )
        seeds = np.hstack([keys(self.stream, rows), keys(seed_for(self.stream, "twins"), pairs)])
        return Runner(self.model, self.design, self.noise)(self.model.space.at(unit), seeds).T

    def assemble(self, parts: list[Floats], design: Design, points: int) -> Table:
        """The table for a design: ours, or one that has only some of our points."""
        columns = (
            slice(points) if design.key == self.design.key else _positions(design, self.design)
        )
        means = np.concatenate([part[: -2 * _PAIRS, columns] for part in parts]).T
        twins = np.concatenate([part[-2 * _PAIRS :, columns] for part in parts]).T
        table = Table(sobol(len(self.model.priors), self.rows), means, twins)
        if not table.valid.any():
            raise undefined(self.model, design, means)
        return table


def table_plan(model: Model, situation: Situation, seed: int) -> TablePlan | None:
    """The table that fitting this model needs, if it is a simulator's."""
    if model.has_likelihood or not (rows := situation.fit.table(model)):
        return None
    design = situation.fit.over or situation.design
    if design is not situation.design:
        _positions(situation.design, design)
        if isinstance(situation.noise.runs, np.ndarray):
            raise InputError("over= needs one number of runs for all points.")
    whole(
        f"The table of {model.name!r}, in rows times points,", rows * design.points, 1, MOST_NUMBERS
    )
    return TablePlan(model, design, situation.noise, max(rows, PARTS), seed)


def coarseness(table: Table) -> float:
    """How many times further a typical data set lies from the table than from its own twin.

    Up to about 1, noise limits the fits. Well above it, the table does.
    """
    assert table.twins is not None
    first, second = table.twins[:, ::2], table.twins[:, 1::2]
    loss, valid = SquaredError(), np.isfinite(first + second).all(axis=0)
    data = Data.of(first[:, valid])
    noise = loss.total(second[:, valid], data)
    nearest = loss.against(table.means[:, table.valid])(data).min(axis=0)
    noisy = noise > 0
    return float(np.median(nearest[noisy] / noise[noisy])) if noisy.any() else np.nan


def _positions(design: Design, within: Design) -> Integers:
    def points(of: Design) -> list[str]:
        columns = [column for _, column in sorted(of.at_points().items())]
        rounded = [c.astype(np.float32) if c.dtype.kind == "f" else c for c in columns]
        return [digest(*point) for point in zip(*rounded, strict=True)]

    known, wanted = {point: i for i, point in enumerate(points(within))}, points(design)
    if lacking := [i for i, point in enumerate(wanted) if point not in known]:
        raise InputError(f"over= lacks the point {design.describe(lacking[0])}, which x has.")
    return np.array([known[point] for point in wanted])
