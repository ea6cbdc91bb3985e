"""The default fitter: the shared table, then a polish."""

from dataclasses import dataclass, replace

import numpy as np

from ..binding.bound import BoundModel, Fits
from ..numerics.tiles import CACHE, joined, tiles
from ..vocabulary.arrays import Flags, Integers, Keys
from ..vocabulary.data import Data
from ..vocabulary.errors import whole
from ..vocabulary.situation import Situation
from .best import Best
from .edges import settle_on_edges
from .evolution import beside_wall, evolve
from .fitter import MOST_ROWS, Fitter
from .hazards import hazards_of
from .onsets import hop_along
from .profiles import INTERVALS, across_breaks, along
from .refinement import refine
from .starts import best_by_region, degenerate, scan, spread_out, surprising


@dataclass(frozen=True)
class Search(Fitter):
    """Score every data set against a table of predictions, then polish the best rows.

    It searches on by itself at steps, beside undefined regions and at tiny scales.
    A simulator's fit is its best row. `effort` multiplies the rows, starts and steps, all of
    which also grow with the number of parameters.
    """

    effort: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        whole("effort", self.effort, 1, 1024)

    def default_rows(self, parameters: int, simulated: bool, most: int = MOST_ROWS) -> int:
        return super().default_rows(parameters, simulated, most) * self.effort

    def __call__(self, bound: BoundModel, data: Data, keys: Keys | None = None) -> Fits:
        if bound.costly and bound.space and hazards_of(bound).traps and not self.rows:
            bound = hazards_of(bound).with_rows(self.table(bound.model))
        k, unit = len(bound.space), bound.table_unit
        if not (bound.model.has_likelihood and k):
            (least,), (row,) = scan(bound, data, 1)
            best = bound.total_of_rows(row, data), bound.space.at(unit[:, row])
            return Fits(*(np.where(least < np.inf, each, np.nan) for each in best))
        starts = k * self.effort
        regions = 2 ** (max(1, min(unit.shape[1] // 16, 16 * starts)).bit_length() - 1)
        batches = tiles(data.size, regions + 3 * starts * k * k, 32 * CACHE)
        return Fits(*joined(self._searched(bound, data.take(b), regions) for b in batches))

    def refined(self, bound: BoundModel, data: Data, fits: Fits, keys: Keys) -> Fits:
        if bound.model.has_likelihood or not bound.space:
            return fits
        return refine(bound, data, fits, keys, self.effort)

    def _searched(self, bound: BoundModel, data: Data, regions: int) -> Fits:
        """Each stage after the first takes only the fits that give it cause."""
        hazards = hazards_of(bound)
        best, hard = self._from_table(bound, data.contiguous(), regions, hazards.traps)
        found, (broken, steep) = best.found, hazards.roughness
        suspect = np.isnan(found.total) | beside_wall(best)
        if not np.isnan(steep).all():
            away = np.abs(bound.space.unit(best.values)[:, None] - steep[..., None])
            suspect |= hard | (away < 0.02).any(axis=(0, 1))
        if suspect.any():
            self._at_every_scale(best, np.flatnonzero(suspect), regions)
        hop_along(best, bound.onsets)
        across_breaks(best, np.flatnonzero(broken), self.effort)
        if (stuck := beside_wall(best) | found.stalled & broken.any()).any():
            evolve(best, np.flatnonzero(stuck & (best.noise > 0)), self.effort)
        fits = Fits(found.total, best.values)
        settle_on_edges(bound, best.data, fits, best.most_steps)
        return fits

    def _from_table(
        self, bound: BoundModel, data: Data, regions: int, traps: bool
    ) -> tuple[Best, Flags]:
        """Polish the table's best rows. Also says which data sets may have several optima."""
        unit, everyone = bound.table_unit, np.arange(data.size)
        values, starts = bound.space.in_box_at(unit), len(unit) * self.effort
        least, where = scan(bound, data, regions)
        (lowest,), (region,) = best_by_region(least, 1)
        best = Best(bound, data, values[:, where[region, everyone]], min(50 * starts, 5000))
        found, noise = best.found, best.noise

        def try_also(allowed: Flags, most: int, apart: float) -> Flags:
            owner, rows = spread_out(least, where, unit, allowed, most, apart / self.effort)
            return best.try_from(owner, values[:, rows])

        # Most data sets have one basin. Look for another only where the table's coarseness or
        # the noise could hide it, and look harder once there is a sign of one.
        margin = (3 * (lowest - found.total) + 2 * noise) * self.effort**2
        hard = try_also(surprising(least, where, values, found, found.total + margin), starts, 0.1)
        hard |= degenerate(
            found.curvature,
            bound.space.box[2],
            0.3 * noise,
            hazards_of(bound).matters.T[data.design],
        )
        hard |= traps or self.effort > 1
        hard &= best.misfit(found.total) > 1e-12 * best.misfit(lowest) / self.effort**4
        if hard.any():
            try_also(hard & (least < found.total + 30 * margin), 3 * starts, 0.15)
        return best, hard

    def _at_every_scale(self, best: Best, which: Integers, regions: int) -> None:
        """Start again from rows that crowd where a tiny share of a range may matter."""
        hazards, even = hazards_of(best.bound), best.bound.table_unit
        rough, crowded, k = hazards.roughness, hazards.crowded, len(even)
        least, where = scan(crowded, best.data.take(which), regions)
        owner, rows = spread_out(least, where, even, least < np.inf, 2 * k * self.effort, 0.1)
        first = where[least.argmin(axis=0), np.arange(which.size)]
        owner, rows = np.hstack([which, which[owner]]), np.hstack([first, rows])
        best.try_from(owner, crowded.space.in_box_at(crowded.table_unit[:, rows]), may_join=False)
        for axis, sides in enumerate((~np.isnan(rough.steep)).sum(axis=1)):
            if count := INTERVALS * self.effort * sides:
                places = rough.crowd(np.tile((np.arange(count) + 0.5) / count, (k, 1)))
                along(best, which, axis, places[axis])


def with_fitter(situation: Situation) -> Situation:
    """Fill in the default, which the vocabulary cannot know."""
    return situation if situation.fit is not None else replace(situation, fit=Search())
