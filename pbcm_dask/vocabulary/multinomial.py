"""Multinomial noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.special import gammaln

from .arrays import Floats, Integers
from .data import grouped, summed
from .errors import InputError
from .noise import EDGE, Proportions, column


@dataclass(frozen=True, eq=False)
class Multinomial(Proportions):
    """Shares of `trials` responses that fall into categories, one category to a point.

    `groups` labels the condition of each point, if there are several, or names the column or
    columns that do. Predictions are scaled to sum to 1 in each. `trials` is one number, or each
    point's group total. Without it, the totals are those of the data's `counts`.
    """

    trials: Any = None
    groups: Any = None
    by_point = ("trials", "groups")

    def __post_init__(self) -> None:
        if self.trials is not None:
            super().__post_init__()
        if self.group_columns:
            if not isinstance(self.groups, str):
                object.__setattr__(self, "groups", self.group_columns)
        elif self.groups is not None:
            object.__setattr__(self, "groups", np.unique(self.groups, return_inverse=True)[1])

    @property
    def group_columns(self) -> tuple[str, ...]:
        """Texts that never repeat name columns, since a group needs two categories or more."""
        given = self.groups if isinstance(self.groups, list | tuple) else [self.groups]
        are_names = all(isinstance(each, str) for each in given) and len({*given}) == len(given)
        return tuple(given) if are_names else ()

    def check_points(self, points: int | None) -> None:
        if self.trials is None:
            raise InputError("Multinomial needs its trials, unless the data are given as counts=.")
        if self.group_columns:
            raise InputError(
                f"groups={self.groups!r} names a column, but there is no table of data."
            )
        super().check_points(points)
        if points and any(np.ptp(n) for _, n in self._each_group(points)):
            raise InputError("trials must be the same for all the points of one group.")

    def check_data(self, y: Floats) -> None:
        super().check_data(y)
        for rows, _ in self._each_group(len(y)):
            sums = np.atleast_1d(y[rows].sum(axis=0))
            if (wrong := sums[~(np.abs(sums - 1) <= 0.005 * len(rows))]).size:
                raise InputError(
                    f"The shares of one Multinomial group sum to {wrong[0]:g}, not 1. Give every "
                    "category a value, and label the conditions with groups=."
                )

    def normalise(self, prediction: Floats) -> Floats:
        shares = np.maximum(prediction, EDGE)
        for rows in _runs(self._key):
            shares[rows] /= summed(shares[rows])
        return shares

    def observations(self, points: int) -> float:
        return float(sum(n[0] for _, n in self._each_group(points)))

    def sample(self, mean: Floats, rng: np.random.Generator) -> Floats:
        y = np.empty_like(mean)
        for rows, n in self._each_group(len(mean)):
            y[rows] = rng.multinomial(n[0], mean[rows].T).T / n[0]
        return y

    def variance(self, mean: Floats) -> Floats:
        """That of independent Poisson counts, whose likelihood differs only by a constant."""
        return mean / column(self.trials)

    def constant(self, y: Floats) -> Floats:
        n = column(self.trials)
        constant = gammaln(n * y + 1)
        for rows, trials in self._each_group(len(y)):
            constant[rows] -= (gammaln(trials[0] + 1) + trials[0]) / len(rows)
        return constant

    def natural(self, mean: Floats) -> tuple[Floats, Floats]:
        p = np.maximum(mean, EDGE)
        return column(self.trials) * np.log(p), column(self.trials) * p

    def members(self, points: int) -> Sequence[Integers]:
        """The points of each group."""
        return [np.arange(points)] if self.groups is None else _members(self._key)

    @property
    def _key(self) -> bytes:
        return b"" if self.groups is None else self.groups.astype(np.int64).tobytes()

    def _each_group(self, points: int) -> list[tuple[np.ndarray, np.ndarray]]:
        trials = np.broadcast_to(self.trials, points)
        return [(rows, trials[rows]) for rows in self.members(points)]


@lru_cache(maxsize=64)
def _members(groups: bytes) -> list[Integers]:
    return [rows for _, rows in grouped(np.frombuffer(groups, np.int64))]


@lru_cache(maxsize=64)
def _runs(groups: bytes) -> list[Integers | slice]:
    """The members as slices where they stand together, which spares two copies."""
    each = _members(groups)
    return [slice(r[0], r[-1] + 1) if np.ptp(r) < len(r) else r for r in each] or [slice(None)]
