"""The points that a design may have, and ways to vary a design."""

import itertools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..models.schedules import schedule
from ..vocabulary.arrays import Floats, Integers
from ..vocabulary.design import Design, as_design
from ..vocabulary.errors import InputError
from ..vocabulary.priors import as_prior

Columns = dict[str, NDArray[Any]]
Choice = tuple[tuple[int, ...], ...]
"""A design: for each of its points, a level on each axis of the space."""

_STEPS = 100


@dataclass(frozen=True)
class Space:
    shape: tuple[int, ...]
    """The number of levels on each axis."""
    predictors: Callable[..., Columns]
    """From the points' levels, given axis by axis."""
    points: int
    interchangeable: bool
    """Whether all points have the same noise, so that their order says nothing."""
    distinct: int = 1
    """The fewest different points that a design may have."""

    def columns(self, choice: Choice) -> Columns:
        return self.predictors(*np.transpose(choice))

    def everything(self, most: int) -> list[Choice] | None:
        """Every design, unless there are more than `most`."""
        if math.prod(self.shape) > most:
            return None
        places = list(np.ndindex(self.shape))
        designs = (
            itertools.combinations_with_replacement(places, self.points)
            if self.interchangeable
            else itertools.product(places, repeat=self.points)
        )
        found = list(itertools.islice(designs, most + 1))
        if len(found) > most:
            return None
        return [design for design in found if len({*design}) >= self.distinct]

    def drawn(self, rng: np.random.Generator) -> Choice:
        """The best designs tend to repeat a few points, so these do too."""
        distinct = round(np.exp(rng.uniform(np.log(2), np.log(self.points + 1))))
        levels = np.resize(self._places(distinct, rng), (self.points, len(self.shape)))
        return self._choice(levels, rng)

    def varied(self, choice: Choice, other: Choice, rng: np.random.Generator) -> Choice:
        """Move some points: a little, to a point of `other`, or to anywhere."""
        levels = np.array(choice)
        first = levels[rng.integers(self.points)]
        moved = np.flatnonzero((levels == first).all(axis=1))
        if rng.random() < 0.5:
            moved = rng.permutation(moved)[: rng.integers(1, len(moved) + 1)]
        reach = np.round(np.maximum(np.divide(self.shape, 3), 1) ** rng.random(len(first)))
        nearby = first + reach * rng.integers(-1, 2, len(first))
        options = nearby, nearby, other[rng.integers(self.points)], self._places(1, rng)[0]
        levels[moved] = np.clip(options[rng.integers(len(options))], 0, np.subtract(self.shape, 1))
        return self._choice(levels, rng)

    def _places(self, count: int, rng: np.random.Generator) -> Integers:
        """The ends of an axis come up more often than the rest."""
        unit = rng.uniform(-0.1, 1.1, (count, len(self.shape)))
        return np.clip(unit * self.shape, 0, np.subtract(self.shape, 1)).astype(int)

    def _choice(self, levels: Integers, rng: np.random.Generator) -> Choice:
        points = [tuple(point) for point in levels.tolist()]
        while len({*points}) < self.distinct:
            repeated = [place for place, point in enumerate(points) if points.count(point) > 1]
            points[rng.choice(repeated)] = tuple(self._places(1, rng)[0].tolist())
        return tuple(sorted(points) if self.interchangeable else points)


def as_space(start: Design, candidates: Any, ranges: Any, interchangeable: bool) -> Space:
    if (candidates is None) == (ranges is None):
        raise InputError(
            "Say where the design may measure: either candidates=[1, 2, 4, ...] or "
            "ranges=(low, high)."
        )
    if candidates is not None:
        shape, predictors = _listed(start, as_design(candidates))
    elif isinstance(ranges, Mapping) and {*start.columns} == {"practice", "test"}:
        shape, predictors = _schedules(start, ranges)
    else:
        shape, predictors = _crossed(start, ranges)
    return Space(shape, predictors, start.rows, interchangeable)


_Axes = tuple[tuple[int, ...], Callable[..., Columns]]


def _listed(start: Design, candidates: Design) -> _Axes:
    pool = candidates.columns
    if len(pool) == len(start.columns) == 1:
        pool = dict(zip(start.columns, pool.values(), strict=True))
    kinds = [
        {name: (column.ndim, column.dtype.kind == "U") for name, column in each.items()}
        for each in (start.columns, pool)
    ]
    if kinds[0] != kinds[1]:
        raise InputError(
            f"candidates must hold the same predictors as x, in the same form. x has "
            f"{', '.join(start.columns)}, and candidates has {', '.join(pool)}."
        )
    return (candidates.rows,), lambda rows: {name: pool[name][rows] for name in start.columns}


def _crossed(start: Design, ranges: Any) -> _Axes:
    """A predictor without a range keeps to the values that it has in the start."""
    names = list(start.columns)
    if not isinstance(ranges, Mapping) and len(names) == 1:
        ranges = {names[0]: ranges}
    numeric = [k for k, v in start.columns.items() if v.ndim == 1 and v.dtype.kind != "U"]
    if not isinstance(ranges, Mapping) or not {*ranges} <= {*numeric}:
        raise InputError(
            f"ranges must map numeric predictors of x ({', '.join(numeric) or 'it has none'}) to "
            "(low, high), or a schedule's 'gaps' and 'retention'. Otherwise give candidates."
        )
    axes = [
        _levels(name, ranges[name]) if name in ranges else np.unique(column, axis=0)
        for name, column in start.columns.items()
    ]

    def predictors(*levels: Integers) -> Columns:
        return {name: axis[at] for name, axis, at in zip(names, axes, levels, strict=True)}

    return tuple(map(len, axes)), predictors


def _schedules(start: Design, ranges: Mapping[str, Any]) -> _Axes:
    """A schedule has from as few practices as any in the start to as many."""
    if {*ranges} != {"gaps", "retention"}:
        raise InputError("For schedules, ranges must give 'gaps' and 'retention' a (low, high).")
    gaps, retentions = (_levels(name, ranges[name]) for name in ("gaps", "retention"))
    if min(gaps[0], retentions[0]) <= 0:
        raise InputError("The ranges of 'gaps' and 'retention' must start above 0.")
    counts = np.isfinite(start.columns["practice"]).sum(axis=1) - 1
    least, most = int(counts.min()), int(counts.max())

    def predictors(extra: Integers, *levels: Integers) -> Columns:
        *lags, retention = levels
        rows = [gaps[[lag[i] for lag in lags[: least + n]]] for i, n in enumerate(extra)]
        return schedule(rows, retentions[retention])

    return (most - least + 1, *[len(gaps)] * most, len(retentions)), predictors


def _levels(name: str, given: Any) -> Floats:
    """Even steps and, as delays need, even ratios too, in three digits where those suffice."""
    if np.shape(given) != (2,):
        raise InputError(f"ranges needs (low, high) for {name}, not {given!r}.")
    limits = as_prior(name, tuple(given))
    low, high = limits.low, limits.high
    ratios = np.geomspace(low or high / 1000, high, _STEPS) if low >= 0 else np.empty(0)
    digits = 3 + max(0, round(math.log10(max(-low, high) / (high - low))))
    rounded = [float(f"{v:.{digits}g}") for v in (*np.linspace(low, high, _STEPS), *ratios)]
    return np.unique(np.clip([low, high, *rounded], low, high))
