"""The PBCM paper's fitter: a random walk that keeps the best point that it has seen."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.spatial import KDTree

from ..binding.bound import BoundModel, Fits
from ..numerics.kernels import kernel
from ..numerics.sobol import sobol
from ..numerics.tiles import joined, tiles
from ..vocabulary.arrays import Floats, Integers, Keys
from ..vocabulary.data import Data
from ..vocabulary.errors import whole
from ..vocabulary.model import Model
from .fitter import MOST_ROWS, Fitter


@dataclass(frozen=True)
class Metropolis(Fitter):
    """Make `swaps` proposals from a random start, for all data sets in lockstep.

    A simulator's proposal is looked up in its table. With `exact`, each one is simulated.
    """

    swaps: int
    exact: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        whole("swaps", self.swaps, 1, 10**7)

    def table(self, model: Model, most: int = MOST_ROWS) -> int:
        return super().table(model, most) if not (model.has_likelihood or self.exact) else 0

    def evaluations(self, parameters: int) -> int:
        return self.swaps

    def __call__(self, bound: BoundModel, data: Data, keys: Keys) -> Fits:
        batches = tiles(data.size, len(data.y))
        return Fits(*joined(self._walk(bound, data.take(b), keys[b]) for b in batches))

    def _walk(self, bound: BoundModel, data: Data, keys: Keys) -> Fits:
        space, loss, table = bound.space.searched, bound.loss, bound.unit
        data, points = data.contiguous(), data.points
        if table is None:
            place = space.at

            def total_at(unit: Floats) -> Floats:
                means = bound.predict(place(unit), data, keys)  # one fit, one set of draws
                return loss.of(data).total(means, data)

        else:
            row_of = _nearest_row(*table.shape)

            def place(unit: Floats) -> Floats:
                return space.at(table[:, row_of(unit)])

            def total_at(unit: Floats) -> Floats:
                return bound.total_of_rows(row_of(unit), data)

        proposal, here, best = np.full((3, len(space), data.size), 0.5)
        level, least, total = np.full((3, data.size), np.inf)
        state = keys.copy()
        for _ in range(self.swaps + 1):
            _swap(state, total, loss.profile_nll(total, points), proposal, here, level, best, least)
            total = total_at(proposal)
        _swap(state, total, loss.profile_nll(total, points), proposal, here, level, best, least)
        return Fits(*(np.where(least < np.inf, each, np.nan) for each in (least, place(best))))


@kernel
def _swap(
    state: Keys,
    total: Floats,
    nll: Floats,
    proposal: Floats,
    here: Floats,
    level: Floats,
    best: Floats,
    least: Floats,
) -> None:
    """Accept or reject each proposal, then make the next. Every loop runs along the batch."""
    k, n = proposal.shape
    accepted, improved, reach = np.empty(n, np.bool_), total < least, np.empty(n)
    for b in range(n):
        rise = nll[b] - level[b]
        # exp(-rise), to 1% wherever it matters, in a form that vectorises.
        chance = max(0.0, 1 - rise / 1024) if rise > 0 else 1.0
        for _ in range(10):
            chance *= chance
        state[b], draw = _uniform(state[b])
        size = int(8 * draw)  # one draw picks the size of the next step, and its rest the fate
        accepted[b] = (8 * draw - size < chance) & (nll[b] < np.inf)
        level[b] = nll[b] if accepted[b] else level[b]
        least[b] = total[b] if improved[b] else least[b]
        reach[b] = (128 >> size) / 256
    for i in range(k):
        new, now, kept = proposal[i], here[i], best[i]
        for b in range(n):
            kept[b] = new[b] if improved[b] else kept[b]
            now[b] = new[b] if accepted[b] else now[b]
            state[b], draw = _uniform(state[b])
            moved = 1 - abs(1 - abs(now[b] + reach[b] * (2 * draw - 1)))  # reflect at both ends
            new[b] = moved if level[b] < np.inf else draw


@kernel
def _uniform(state: np.uint64) -> tuple[np.uint64, float]:
    """SplitMix64 (Steele, Lea and Flood): a generator small enough for each walk to own one."""
    state += np.uint64(0x9E3779B97F4A7C15)
    mixed = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state, (np.int64(mixed >> np.uint64(12)) + 0.5) * 2.0**-52


@lru_cache(maxsize=8)
def _nearest_row(k: int, rows: int) -> Callable[[Floats], Integers]:
    """Find the table's row near each point, through a lattice where one is small enough."""
    tree, side = KDTree(sobol(k, rows).T), int(np.ceil((8 * rows) ** (1 / k)))
    if side**k > 2**21:
        return lambda unit: tree.query(unit.T)[1]
    row_of_cell = tree.query((np.indices((side,) * k).reshape(k, -1).T + 0.5) / side)[1]
    strides = side ** np.arange(k)[::-1]
    return lambda unit: row_of_cell[strides @ np.minimum(unit * side, side - 1).astype(np.int64)]
