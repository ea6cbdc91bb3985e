"""Binomial noise, and its overdispersed form."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.special import digamma, gammaln

from .arrays import Floats
from .data import Data
from .errors import InputError, share
from .noise import EDGE, Proportions, column


@dataclass(frozen=True, eq=False)
class Binomial(Proportions):
    """Proportions of successes among `trials`, for all points or for each.

    `dispersion` is the correlation between two trials of one point. Above 0 the counts are
    beta-binomial, as when participants are pooled.
    """

    dispersion: float = 0.0
    by_point = ("trials",)

    def __post_init__(self) -> None:
        super().__post_init__()
        if share("dispersion", self.dispersion) == 1:
            raise InputError("dispersion is a correlation between trials, and must be below 1.")

    @property
    def runs(self) -> Any:
        return None if self.dispersion else self.trials

    def observations(self, points: int) -> float:
        return float(np.broadcast_to(self._independent, (points, 1)).sum())

    def sample(self, mean: Floats, rng: np.random.Generator) -> Floats:
        if self.dispersion:
            mean = rng.beta(*self._shapes(mean))
        return rng.binomial(column(self.trials).astype(np.int64), mean) / column(self.trials)

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 - mean) / self._independent

    def constant(self, y: Floats) -> Floats:
        n = column(self.trials)
        return gammaln(n * y + 1) + gammaln(n - n * y + 1) - gammaln(n + 1)

    def natural(self, mean: Floats) -> tuple[Floats, Floats]:
        p = np.clip(mean, EDGE, 1 - EDGE)
        base = -column(self.trials) * np.log(1 - p)
        return column(self.trials) * np.log(p) + base, base

    def terms(self, mean: Floats, y: Floats) -> Floats:
        if not self.dispersion:
            return super().terms(mean, y)
        (a, b), n = self._shapes(mean), column(self.trials)
        size, hits = 1 / self.dispersion - 1, n * y
        successes, failures = gammaln(a) - gammaln(a + hits), gammaln(b) - gammaln(b + (n - hits))
        return successes + failures + (gammaln(size + n) - gammaln(size))

    def derivatives(self, mean: Floats, y: Floats) -> tuple[Floats, Floats]:
        slope, curvature = super().derivatives(mean, y)
        if self.dispersion:
            (a, b), n = self._shapes(mean), column(self.trials)
            exact = digamma(a) - digamma(a + n * y) - digamma(b) + digamma(b + n - n * y)
            slope = (a + b) * exact * ((mean >= 0) & (mean <= 1))
        return slope, curvature

    def floor(self, data: Data) -> Floats:
        """A beta-binomial count is most likely a little off its own share, so bisect for that."""
        if not self.dispersion:
            return super().floor(data)
        trials, least = np.broadcast_to(self.trials, len(data.y)), np.empty(data.y.shape)
        for n in np.unique(trials):
            seen, which = np.unique(data.y[trials == n], return_inverse=True)
            alone, y = replace(self, trials=n), seen[None]
            p = np.full(y.shape, 0.5)
            for halving in range(2, 42):
                p -= np.sign(alone.derivatives(p, y)[0]) / 2**halving
            least[trials == n] = alone.terms(p, y)[0, which].reshape(-1, data.size)
        return data.total(least)

    def against(self, means: Floats) -> Callable[[Data], Floats]:
        if not self.dispersion:
            return super().against(means)
        noises = [replace(self, trials=n) for n in np.broadcast_to(self.trials, len(means))]

        # No product gives this likelihood, but data sets hold the same few counts again and again.
        @lru_cache(maxsize=2**24 // means.shape[1])
        def of_count(point: int, y: float) -> Floats:
            return noises[point].terms(means[[point]], np.array(y))[0]

        def totals(data: Data) -> Floats:
            summed = np.zeros((data.size, means.shape[1]))
            for point, row in enumerate(data.y):
                seen, which = np.unique(row, return_inverse=True)
                terms = np.array([of_count(point, y) for y in seen])[which]
                summed += terms if data.weight is None else terms * data.weight[point, :, None]
            return np.ascontiguousarray(summed.T)

        return totals

    @property
    def _independent(self) -> Floats:
        """The number of independent trials that would give the same variance."""
        return column(self.trials) / (1 + (column(self.trials) - 1) * self.dispersion)

    def _shapes(self, mean: Floats) -> tuple[Floats, Floats]:
        p, size = np.clip(mean, EDGE, 1 - EDGE), 1 / self.dispersion - 1
        return p * size, (1 - p) * size
