"""Calling a formula whose parameters differ between the rows of a design.

A NumPy function takes an array with the value at each row. One that needs plain numbers is
called once for each condition. Which of these a function allows is found by trying them.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..numerics.sobol import sobol
from ..vocabulary.arrays import Floats, Integers
from ..vocabulary.design import Design
from ..vocabulary.errors import ModelError
from ..vocabulary.model import Model
from ..vocabulary.space import Places
from .curve import Curve, PlainCurve

_PROBES = 4


class Call(NamedTuple):
    """One call of the function, and the rows of the whole design that it answers for."""

    design: Design
    places: Places
    rows: Integers | slice = slice(None)
    taken: Integers | slice = slice(None)
    """Where those rows stand in its result."""


class Curves[C: PlainCurve]:
    """The predictions on one design, put together from one call or from several."""

    def __init__(self, design: Design, calls: Sequence[Call], make: Callable[[Call], C]) -> None:
        self.design, self.calls, self.parts = design, calls, [*map(make, calls)]

    def __call__(self, values: Floats) -> Floats:
        """Predictions at the design's points, by parameter set."""
        if len(self.parts) == 1:
            return self.parts[0](values)
        means = np.empty((self.design.rows, values.shape[1]))
        for call, part in zip(self.calls, self.parts, strict=True):
            means[call.rows] = part.at_rows(values)[call.taken]
        return means if self.design.points == len(means) else means[self.design.observed]


def plain_curves(model: Model, design: Design) -> Curves[PlainCurve]:
    return _plain(model, design, _options(model, design)[0])


def fast_curves(model: Model, design: Design, like: Curve | None = None) -> Curves[Curve]:
    """`like` is as for `Curve`."""
    for calls in _options(model, design):
        curves = Curves(design, calls, lambda call: Curve(model, call.design, like, call.places))
        if curves.parts[0].path != "looped":
            break
    return curves


def by_condition(design: Design, places: Places) -> list[Call]:
    """One call for each combination of levels, on just its rows, with plain numbers."""
    rows = np.array([np.broadcast_to(place, design.rows) for place in places.values()])
    kinds, which = np.unique(rows, axis=1, return_inverse=True)
    calls = []
    for number, kind in enumerate(kinds.T.tolist()):
        own = np.flatnonzero(which == number)
        part = Design({k: v[own] for k, v in design.columns.items()}, design.observed[own])
        calls.append(Call(part, dict(zip(places, kind, strict=True)), own))
    return calls


def levelled(values: Floats, places: Places, first: Places) -> Floats:
    """With all the levels of each argument as they are in one condition."""
    same = values.copy()
    for name, place in places.items():
        same[place] = values[first[name]]
    return same


def _options(model: Model, design: Design) -> list[list[Call]]:
    """The ways of calling that give each row its own values, with the quickest first."""
    places = model.space.places(design)
    arrays = [Call(design, places)]
    if not model.space.levels:
        return [arrays]
    apart = by_condition(design, places)
    whole = [Call(design, call.places, call.rows, call.rows) for call in apart]
    probes = model.space.at(sobol(len(model.space), _PROBES, 1))

    def tried(calls: list[Call], values: Floats = probes) -> Floats | None:
        try:
            return _plain(model, design, calls)(values)
        except ModelError:
            return None

    of_whole = tried(whole)
    if of_whole is None:  # it indexes its parameter, or has a fault that numbers show best
        return [whole if tried(arrays) is None else arrays]
    if len(apart) == 1:
        return [whole]
    of_apart = tried(apart)
    if _agree(of_whole, of_apart):
        return [arrays, apart] if _agree(of_whole, tried(arrays)) else [apart]
    # Rows depend on those of other conditions.
    same = levelled(probes, places, apart[0].places)
    if _agree(tried(whole, same), tried(arrays, same)):
        return [arrays]
    if of_apart is None:  # it counts on its own number of points
        return [whole]
    name, levels = next(iter(model.space.levels.items()))
    raise ModelError(
        f"Model {model.name!r} carries something over from one level of {levels.column} to "
        f"another, but takes only one number as {name}. It can have an array with the value at "
        f"each point: write {name}[t] in its loop. Or let it start afresh at each level."
    )


def _plain(model: Model, design: Design, calls: list[Call]) -> Curves[PlainCurve]:
    return Curves(design, calls, lambda call: PlainCurve(model, call.design, call.places))


def _agree(first: Floats | None, second: Floats | None) -> bool:
    if first is None or second is None:
        return False
    return np.allclose(first, second, rtol=1e-10, atol=1e-14, equal_nan=True)
