"""Fit some of the points, and score the rest by the situation's loss."""

from collections.abc import Callable

import numpy as np

from ..vocabulary.arrays import Flags, Floats, Integers
from ..vocabulary.data import grouped
from ..vocabulary.design import Design, distinct
from ..vocabulary.streams import stream
from .assessment import Assessment, Score, Withheld

FOLDS = 5


def alternate(case: Assessment) -> Score:
    """The first, third, fifth ... point predict those between."""
    return Score(_held_out(case, [_ranks(case, _by_condition) % 2 == 1]))


def forward(case: Assessment) -> Score:
    """The earlier half predicts the later."""
    return Score(_held_out(case, [_ranks(case, _by_level) >= case.data.points / 2]))


def k_fold(case: Assessment) -> Score:
    """Every fifth point is predicted from the others, in turn."""
    ranks = _ranks(case, _by_condition)
    return Score(_held_out(case, [ranks % FOLDS == i for i in range(min(FOLDS, len(ranks)))]))


def _by_level(design: Design) -> list[Integers]:
    """Each predictor's ranks, from the one with the most levels to the one with the fewest."""
    return sorted(design.ranks(), key=np.max, reverse=True)


def _by_condition(design: Design) -> list[Integers]:
    """Conditions first, so that every fold has some of each condition's levels."""
    return _by_level(design)[::-1]


def _ranks(case: Assessment, keys_of: Callable[[Design], list[Integers]]) -> Integers:
    """Each point's place in its data set: in time if a model learns, and otherwise sorted."""
    data, situation = case.data, case.bound.situation
    ranks = np.tile(np.arange(data.rows)[:, None], data.size)
    for number, which in () if situation.by_time else grouped(data.design):
        design = situation.each[number].design
        if design.points == case.bound.points[number]:  # a simulator may return more
            ranks[: design.points, which] = _sorted(keys_of(design), data.y[: design.points, which])
    return ranks


def _sorted(keys: list[Integers], y: Floats) -> Integers:
    """Replicates of a point are shuffled, after sorting has made their order in the file moot."""
    point = distinct(keys, len(y))[1]
    if point.max() + 1 == len(point):
        return point[:, None]
    order = np.lexsort([y, np.broadcast_to(point[:, None], y.shape)], axis=0)
    return order[np.lexsort([stream(0).random(len(point)), np.sort(point)])].argsort(axis=0)


def _held_out(case: Assessment, folds: list[Flags]) -> Floats:
    bound, data, judge = case.bound, case.data, case.bound.validation()
    if not bound.independent_points:
        raise Withheld("the categories of a multinomial are not independent points")
    scored = data.weighted(np.sum(folds, axis=0))
    enough = scored.points > 0
    for fold in folds:
        enough &= data.weighted(~fold).points >= case.parameters
    if not np.any(enough):
        raise Withheld("too few points are left to fit")
    total = np.zeros(data.size)
    for fold in folds:
        fits = bound.situation.fit(bound, data.weighted(~fold), case.keys)
        total += judge.total(fits.values, data.weighted(fold), ~case.keys)
    return np.where(enough, judge.report(total, scored), np.nan)
