"""The default fitter: the shared table, then a polish."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from ..binding.bound import BoundModel, Fits
from ..numerics.sobol import sobol
from ..numerics.tiles import CACHE, joined, tiles
from ..vocabulary.arrays import Flags, Floats, Integers, Keys
from ..vocabulary.data import Data
from ..vocabulary.errors import whole
from ..vocabulary.situation import Situation
from .edges import settle_on_edges
from .fitter import Fitter
from .polish import polish
from .refinement import refine
from .starts import best_by_region, degenerate, spread_out, surprising

_traps: WeakKeyDictionary[BoundModel, bool] = WeakKeyDictionary()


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

    def __call__(self, bound: BoundModel, data: Data, keys: Keys | None = None) -> Fits:
        k, unit = len(bound.space), bound.table_unit
        if not (bound.model.has_likelihood and k):
            (least,), (row,) = scan(bound, data, 1)
            best = bound.total_of_rows(row, data), bound.space.at(unit[:, row])
            return Fits(*(np.where(least < np.inf, each, np.nan) for each in best))
        starts = k * self.effort
        regions = 2 ** (max(1, min(unit.shape[1] // 16, 16 * starts)).bit_length() - 1)
        batches = tiles(data.size, regions + 3 * starts * k * k, 32 * CACHE)
        wary = self.effort > 1 or _has_traps(bound)
        return Fits(*joined(self._polished(bound, data.take(b), regions, wary) for b in batches))

    def refined(self, bound: BoundModel, data: Data, fits: Fits, keys: Keys) -> Fits:
        if bound.model.has_likelihood or not bound.space:
            return fits
        return refine(bound, data, fits, keys, self.effort)

    def _polished(self, bound: BoundModel, data: Data, regions: int, wary: bool) -> Fits:
        unit, data = bound.table_unit, data.contiguous()
        values, everyone, floor = bound.space.at(unit), np.arange(data.size), bound.floor(data)
        starts = len(values) * self.effort
        most_steps = min(50 * starts, 5000)

        least, where = scan(bound, data, regions)
        (lowest,), (region,) = best_by_region(least, 1)
        start = values[:, where[region, everyone]]
        found = polish(bound, data, floor, everyone, start, most_steps)

        def try_also(allowed: Flags, most: int, apart: float) -> Flags:
            """Polish more rows. Returns the data sets that proved to have several optima."""
            owner, rows = spread_out(least, where, unit, allowed, most, apart / self.effort)
            more = polish(bound, data, floor, owner, values[:, rows], most_steps, found)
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
        boxed = found._replace(values=bound.space.to_box(found.values.T).T.copy())
        odd = surprising(least, where, bound.space.to_box(values), boxed, found.total + margin)
        hard, present = try_also(odd, starts, 0.1), bound.present.T[data.design]
        hard |= degenerate(found.curvature, bound.space.box[2], 0.3 * noise, present) | wary
        hard &= found.total - floor > 1e-12 * (lowest - floor) / self.effort**4
        if hard.any():
            try_also(hard & (least < found.total + 30 * margin), 3 * starts, 0.15)

        fits = Fits(found.total, found.values.T)
        settle_on_edges(bound, data, fits, most_steps)
        return fits


def _has_traps(bound: BoundModel) -> bool:
    """Whether one start fails on some noiseless data, as with a period or two like components."""
    if bound not in _traps:
        found = bound.noiseless(bound.space.at(sobol(len(bound.space), 128, 1)))
        _traps[bound] = found is not None and _one_start_fails(*found)
    return _traps[bound]


def _one_start_fails(bound: BoundModel, data: Data) -> bool:
    if not data.size:
        return True
    (least,), (row,) = scan(bound, data, 1)
    start, everyone = bound.space.at(bound.table_unit[:, row]), np.arange(data.size)
    found = polish(bound, data, -np.abs(least), everyone, start, 30)
    return bool((found.total > 1e-3 * least + 1e-14 * data.total(data.y**2)).any())


def scan(bound: BoundModel, data: Data, regions: int) -> tuple[Floats, Integers]:
    """Each data set's least total in each region of the table, and the row that has it."""
    rows = bound.table_unit.shape[1]
    batches = tiles(data.size, rows, 64 * np.clip(rows, CACHE // 64, CACHE))
    least, where = joined(best_by_region(bound.scan(data.take(b)), regions) for b in batches)
    return least, where


def with_fitter(situation: Situation) -> Situation:
    """Fill in the default, which the vocabulary cannot know."""
    return situation if situation.fit is not None else replace(situation, fit=Search())
