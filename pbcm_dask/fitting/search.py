"""The default fitter: the shared table, then a polish."""

from dataclasses import dataclass, replace

import numpy as np

from ..binding.bound import Fits, Problem
from ..binding.formula import Curve
from ..binding.table import Table
from ..numerics.sobol import sobol
from ..numerics.tiles import CACHE, joined, tiles
from ..vocabulary.arrays import Flags, Floats, Integers, Keys
from ..vocabulary.errors import whole
from ..vocabulary.losses import Data, SquaredError
from ..vocabulary.situation import Situation
from .edges import settle_on_edges
from .fitter import Fitter
from .polish import polish
from .refinement import refine
from .starts import best_by_region, degenerate, spread_out, surprising


@dataclass(frozen=True)
class Search(Fitter):
    """Score every data set against a table of predictions, then polish the best rows.

    A simulator's fit is its best row. `effort` multiplies the rows, starts and steps, all of
    which also grow with the number of parameters.
    """

    effort: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        whole("effort", self.effort, 1, 1024)

    def default_rows(self, parameters: int, simulated: bool) -> int:
        return super().default_rows(parameters, simulated) * self.effort

    def __call__(self, problem: Problem, data: Data, keys: Keys | None = None) -> Fits:
        table, k = problem.table, len(problem.model.priors)
        assert table is not None
        if not isinstance(problem.source, Curve) or not k:
            (least,), (row,) = scan(problem, table, data, 1)
            total = problem.loss.total(table.means[:, row], data)
            values = problem.model.at(table.unit[:, row])
            return Fits(*(np.where(least < np.inf, each, np.nan) for each in (total, values)))
        starts = k * self.effort
        regions = 2 ** (max(1, min(table.rows // 16, 16 * starts)).bit_length() - 1)
        batches = tiles(data.size, regions + 3 * starts * k * k, 32 * CACHE)
        wary = self.effort > 1 or _has_traps(problem, table)
        parts = (self._polished(problem, table, data.take(b), regions, wary) for b in batches)
        return Fits(*joined(parts))

    def refined(self, problem: Problem, data: Data, fits: Fits, keys: Keys) -> Fits:
        if isinstance(problem.source, Curve) or not problem.model.priors:
            return fits
        return refine(problem, data, fits, keys, self.effort)

    def _polished(
        self, problem: Problem, table: Table, data: Data, regions: int, wary: bool
    ) -> Fits:
        loss, values = problem.loss, problem.model.at(table.unit)
        data = Data(np.ascontiguousarray(data.y), data.weight)
        everyone, floor = np.arange(data.size), loss.floor(data)
        starts = len(values) * self.effort
        most_steps = min(50 * starts, 5000)

        least, where = scan(problem, table, data, regions)
        (lowest,), (region,) = best_by_region(least, 1)
        start = values[:, where[region, everyone]]
        found = polish(problem, loss, data, floor, everyone, start, most_steps)

        def try_also(allowed: Flags, most: int, apart: float) -> Flags:
            """Polish more rows. Returns the data sets that proved to have several optima."""
            owner, rows = spread_out(least, where, table.unit, allowed, most, apart / self.effort)
            more = polish(problem, loss, data, floor, owner, values[:, rows], most_steps, found)
            known = found.total[owner]
            differs = np.abs(more.total - known) > 1e-5 * (known - floor[owner])
            np.fmin.at(found.total, owner, more.total)
            won = more.total == found.total[owner]
            for kept, new in zip(found, more, strict=True):
                kept[owner[won]] = new[won]
            return np.bincount(owner[differs & ~more.joined], minlength=data.size) > 0

        # Most data sets have one basin. Look for another only where the table's coarseness or
        # the noise could hide it, and look harder once there is a sign of one.
        noise = (found.total - floor) / data.points
        margin = (3 * (lowest - found.total) + 2 * noise) * self.effort**2
        hard = try_also(surprising(least, where, values, found, found.total + margin), starts, 0.1)
        hard |= degenerate(found.curvature, problem.box[2], 0.3 * noise) | wary
        hard &= found.total - floor > 1e-12 * (lowest - floor) / self.effort**4
        if hard.any():
            try_also(hard & (least < found.total + 30 * margin), 3 * starts, 0.15)

        fits = Fits(found.total, found.values.T)
        settle_on_edges(problem, data, fits, most_steps)
        return fits


def _has_traps(problem: Problem, table: Table) -> bool:
    """Whether one start fails on some noiseless data, as with a period or two like components."""
    model, problem = problem.model, replace(problem, loss=SquaredError())
    means = problem.source.predict(model.at(sobol(len(model.priors), 128, 1)))
    data = Data(np.ascontiguousarray(means[:, np.isfinite(means).all(axis=0)]))
    if not data.size:
        return True
    (least,), (row,) = scan(problem, table, data, 1)
    start, everyone = model.at(table.unit[:, row]), np.arange(data.size)
    found = polish(problem, problem.loss, data, -np.abs(least), everyone, start, 30)
    return bool((found.total > 1e-3 * least + 1e-14 * data.total(data.y**2)).any())


def scan(problem: Problem, table: Table, data: Data, regions: int) -> tuple[Floats, Integers]:
    """Each data set's least total in each region of the table, and the row that has it."""
    batches = tiles(data.size, table.rows, 64 * np.clip(table.rows, CACHE // 64, CACHE))
    least, where = joined(
        best_by_region(problem.against_table(data.take(batch)), regions) for batch in batches
    )
    return least, where


def with_fitter(situation: Situation) -> Situation:
    """Fill in the default, which the vocabulary cannot know."""
    return situation if situation.fit is not None else replace(situation, fit=Search())
