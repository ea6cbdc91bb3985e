"""What a model holds against a local search. It is found once, and without looking at any data."""

import copy
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from ..binding.bound import BoundModel
from ..binding.kinds import with_rows
from ..numerics.sobol import sobol
from ..vocabulary.arrays import Flags
from ..vocabulary.data import Data
from ..vocabulary.streams import stream
from .polish import Misfit, polish
from .roughness import roughness
from .starts import scan


class Hazards:
    def __init__(self, bound: BoundModel) -> None:
        self._bound = copy.copy(bound)  # the binding itself would stay in `_known` for ever
        found = bound.noiseless(bound.space.at(sobol(len(bound.space), 128, 1)))
        self.traps = found is not None and _one_start_fails(*found)
        """Whether one start fails on some noiseless data, as with a period."""
        if bound.costly and not len(bound.onsets):  # those have a search of their own
            self.traps = bound.many_optima or _one_start_misses_the_truth(bound)
        self._finer: dict[int, BoundModel] = {}
        self.roughness = roughness(bound)
        self.matters = bound.present & ~_idle(bound)[:, None]
        """By (parameter, design). Where nothing depends on a parameter, its flatness hides none."""

    def with_rows(self, rows: int) -> BoundModel:
        """The binding with a larger table, and the same hazards."""
        if rows not in self._finer:
            self._finer[rows] = finer = with_rows(self._bound, rows)
            _known[finer] = same = copy.copy(self)
            same._bound, same._finer = copy.copy(finer), {}
        return self._finer[rows]

    @cached_property
    def crowded(self) -> BoundModel:
        """The binding with a table that crowds where the model is steep, or else at both ends."""
        rough = self.roughness
        if np.isnan(rough.steep).all():
            rough = rough._replace(steep=np.tile([0, 1, np.nan, np.nan], (len(rough.steep), 1)))
        unit = rough.crowd(self._bound.table_unit)
        unit[:, ::16] = self._bound.table_unit[:, ::16]  # it may be undefined wherever they crowd
        return self._bound.with_table(unit)


_known: WeakKeyDictionary[BoundModel, Hazards] = WeakKeyDictionary()


def hazards_of(bound: BoundModel) -> Hazards:
    if bound not in _known:
        _known[bound] = Hazards(bound)
    return _known[bound]


def _idle(bound: BoundModel) -> Flags:
    """Parameters that change no prediction, as a factor does that a Multinomial scales away."""
    unit = sobol(len(bound.space), 64, 1)

    def same(flipped: Flags) -> bool:
        means = bound.predict(bound.space.at(np.where(flipped[:, None], 1 - unit, unit)), data)
        return bool((np.abs(means - data.y) <= 1e-13 * np.abs(means)).all())

    found = None if len(bound.points) > 1 else bound.noiseless(bound.space.at(unit))
    if found is None or (data := found[1]).size < unit.shape[1]:
        return np.zeros(len(unit), bool)
    return np.array([*map(same, np.eye(len(unit), dtype=bool))])


def _one_start_misses_the_truth(bound: BoundModel) -> bool:
    truth = bound.space.at(sobol(len(bound.space), 32, 1))
    data = bound.simulate(truth, np.zeros(32, int), stream(0))
    start = bound.space.in_box_at(bound.table_unit[:, scan(bound, data, 1)[1][0]])
    found = polish(bound, data, Misfit.of(bound, data), np.arange(32), start, 50)
    return bool((found.total > bound.total(truth, data) + 1).any())


def _one_start_fails(bound: BoundModel, data: Data) -> bool:
    if not data.size:
        return True
    (least,), (row,) = scan(bound, data, 1)
    start, everyone = bound.space.in_box_at(bound.table_unit[:, row]), np.arange(data.size)
    found = polish(bound, data, Misfit(-np.abs(least), np.zeros(data.size)), everyone, start, 30)
    return bool((found.total > 1e-3 * least + 1e-14 * data.total(data.y**2)).any())
