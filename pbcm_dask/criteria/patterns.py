"""Patterns in residuals: by condition, by prediction and over time.

A deviance misses them where each point is a single trial, and has no scale where the sd is unknown.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..binding.bound import BoundModel
from ..vocabulary.arrays import Floats, Integers
from ..vocabulary.data import Data

_ENOUGH = 12
"""Fewer points than this leave a deviance little to miss."""
_MOST_WAVES = 8
_LARGEST = 5.0
"""Residuals are clipped here, or one freak trial in the simulations would hide any pattern."""


class Trials(NamedTuple):
    """Single trials in the order given, before they were pooled."""

    place: Integers
    """The point into which each went."""
    y: Floats

    def dealt(self, shares: Floats, rng: np.random.Generator) -> Floats:
        """Trials with these pooled shares. Under the model, every order is as likely."""
        counts, slots = np.bincount(self.place), np.sort(self.place)
        rank = np.arange(len(slots)) - (counts.cumsum() - counts)[slots]
        in_turn = rank[:, None] < np.round(shares[slots] * counts[slots, None])
        order = (self.place + rng.random((shares.shape[1], len(slots)))).argsort(axis=1)
        y = np.empty(in_turn.shape)
        np.put_along_axis(y, order.T, in_turn, axis=0)
        return y


class Patterns:
    """Those that one design can show. Each is positive, and grows with the misfit."""

    def __init__(self, bound: BoundModel, number: int, trials: Trials | None = None) -> None:
        self.bound, self.points, self.trials = bound, int(bound.points[number]), trials
        design = bound.situation.each[number].design
        plain = bound.model.has_likelihood and design.points == self.points
        self.condition = bound.conditions(design) if plain else np.arange(self.points)
        self.order, self.sizes = self.condition.argsort(stable=True), np.bincount(self.condition)
        spare = bound.model.has_likelihood and self.points >= bound.present[:, number].sum() + 2
        self.by_condition = spare and 1 < len(self.sizes) < self.points
        self.by_prediction = spare and (self.points >= _ENOUGH or bound.noise_parameters > 0)
        rows = len(trials.y) if trials else self.points * spare
        self.over_time = rows >= _ENOUGH

    def __len__(self) -> int:
        return sum(map(bool, (self.by_condition, self.by_prediction, self.over_time)))

    def __call__(self, values: Floats, data: Data, dealt: Floats | None, observed: bool) -> Floats:
        """By (pattern, data set). `dealt` holds each one's single trials, if they were pooled."""
        if not len(self):
            return np.empty((0, data.size))
        residuals = _tamed(self.bound.residuals(values, data)[:, : self.points])
        mean, found = self.bound.expect(values, data)[: self.points], []
        if self.by_condition:
            sums = np.add.reduceat(residuals[:, self.order], self.sizes.cumsum() - self.sizes, 1)
            found.append((sums**2 / self.sizes[:, None]).sum(axis=(0, 1)))
        if self.by_prediction:
            order = self.order[mean[self.order].argsort(axis=0, stable=True)]
            found.append(_waves(np.take_along_axis(residuals, order[None], axis=1)))
        if self.over_time:
            y, condition = data.y[: self.points], self.condition
            if self.trials and dealt is not None:
                y, condition, mean = dealt, self.trials.place, mean[self.trials.place]
                residuals = _tamed((y - mean) / np.sqrt(mean * (1 - mean)))[None]
            in_time = ~_sorted_by_response(y, condition) if observed else True
            found.append(_drift(residuals, mean) * in_time)
        return np.array(found)


def _drift(residuals: Floats, mean: Floats) -> Floats:
    """Of the level, or of how strongly responses follow the prediction."""
    contrast = _tamed((mean - mean.mean(axis=0)) / (mean.std(axis=0) + 1e-9 * abs(mean[0])))
    return _waves(np.concatenate([residuals, residuals[:1] * contrast]))


def _tamed(residuals: Floats) -> Floats:
    return np.nan_to_num(residuals.clip(-_LARGEST, _LARGEST), copy=False)


def _waves(series: Floats) -> Floats:
    """The most that some number of the slowest waves explains beyond chance: Neyman's smooth test.

    Waves do what bins would, without a choice of their number or their edges.
    """
    basis = _cosines(series.shape[1])
    count = np.arange(1, len(basis) + 1)[:, None]
    excess = (((basis @ series) ** 2).cumsum(axis=1) - count) / np.sqrt(2 * count)
    return np.asarray(1 + excess.max(axis=(0, 1)))


@lru_cache(maxsize=16)
def _cosines(points: int) -> Floats:
    frequency = np.arange(min(points // 2 + 1, _MOST_WAVES))[:, None]
    basis = np.cos(np.pi * frequency * (np.arange(points) + 0.5) / points)
    return np.asarray(basis / np.linalg.norm(basis, axis=1, keepdims=True))


def _sorted_by_response(y: Floats, condition: Integers) -> np.ndarray:
    """Rows that were sorted, or spelled out from counts, are in no order of time."""
    order = condition.argsort(stable=True)
    within = np.diff(y[order], axis=0)[np.diff(condition[order]) == 0]
    steps = within if 2 * len(within) >= len(y) else np.diff(y, axis=0)
    return np.asarray((steps >= 0).all(axis=0) | (steps <= 0).all(axis=0))
