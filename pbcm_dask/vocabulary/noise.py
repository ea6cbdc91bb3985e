"""How observations scatter around a prediction.

A noise with a likelihood is its own `"nll"` loss, so a new one is one class here.
"""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import betaln, digamma, gammaln

from .arrays import Floats
from .errors import InputError, share
from .losses import Data, Loss

EDGE = 1e-12
"""How near to impossible a prediction may come, which keeps every likelihood finite."""
MOST_TRIALS = 10**9


@dataclass(frozen=True, eq=False)
class Noise:
    """What every noise shares: settings that may differ by point, and limits on the data."""

    by_point: ClassVar[tuple[str, ...]] = ()
    """Fields that hold one value, one for each point, or the name of a column."""
    limits: ClassVar[tuple[float, float]] = (-np.inf, np.inf)

    def map(self, change: Callable[[Any], Any]) -> Self:
        """A copy with `change` applied to each setting that is an array or a column's name."""
        settings = {name: getattr(self, name) for name in self.by_point}
        varying = {k: v for k, v in settings.items() if isinstance(v, str | np.ndarray)}
        return replace(self, **{name: change(value) for name, value in varying.items()})

    def check_points(self, points: int | None) -> None:
        for name in self.by_point:
            value = getattr(self, name)
            if isinstance(value, str):
                raise InputError(f"{name}={value!r} names a column, but there is no table of data.")
            if isinstance(value, np.ndarray) and points not in (None, len(value)):
                raise InputError(f"{name} has {len(value)} values, but there are {points} points.")

    def check_data(self, y: Floats) -> None:
        """Refuse observations that this noise cannot produce. NaN stands for a missing one."""
        if np.isinf(y).any():
            raise InputError("y holds an infinite value.")

    @property
    def runs(self) -> Any:
        """How many runs of a simulator make one observation, where that has a meaning."""
        return None

    def _settle(self, name: str, *, count: bool) -> None:
        """Hold a positive setting as one number, or as an array where its values differ."""
        given = getattr(self, name)
        if isinstance(given, str):
            return
        kind = "whole numbers from 1 to 1,000,000,000" if count else "positive numbers"
        try:
            values = np.array(given, float)
        except (TypeError, ValueError):
            raise InputError(f"{name} must be {kind}, not {given!r}.") from None
        valid = np.isfinite(values) & (values > 0)
        if count:
            valid &= (values == np.round(values)) & (values <= MOST_TRIALS)
        if values.ndim > 1 or not values.size or not valid.all():
            shown = given if valid.all() else values[~valid][0].item()
            raise InputError(f"{name} must be one or a list of {kind}, not {shown!r}.")
        values = values.astype(np.int64) if count else values
        object.__setattr__(self, name, values if values.ndim else values.item())


@dataclass(frozen=True, eq=False)
class Runs(Noise):
    """A simulator's noise: each data set comes from `n` runs, for all points or for each."""

    n: Any
    by_point = ("n",)

    def __post_init__(self) -> None:
        self._settle("n", count=True)

    def check_points(self, points: int | None) -> None:
        super().check_points(None)  # a simulator may count its runs by condition

    @property
    def runs(self) -> Any:
        return self.n


@dataclass(frozen=True, eq=False)
class Likelihood(Noise, Loss):
    """A noise that can be added to a formula, and the negative log-likelihood that follows."""

    @abstractmethod
    def sample(self, mean: Floats, rng: np.random.Generator) -> Floats:
        """Data around predictions that lie within `limits`."""

    @abstractmethod
    def variance(self, mean: Floats) -> Floats:
        """The variance of each observation."""

    @abstractmethod
    def constant(self, y: Floats) -> Floats:
        """The part of each point's negative log-likelihood that no prediction changes."""

    def normalise(self, prediction: Floats) -> Floats:
        """A formula's output as the mean of this noise, before any clipping."""
        return prediction

    def observations(self, points: int) -> float:
        """The number of independent observations: BIC's n."""
        return points

    @property
    def free_parameters(self) -> int:
        return 0

    def derivatives(self, mean: Floats, y: Floats) -> tuple[Floats, Floats]:
        low, high = self.limits
        inside = np.clip(mean, low + EDGE, high - EDGE)
        slope = (inside - y) / self.variance(inside)
        # The expected curvature is infinite at an edge, and would hold a fit there for ever.
        curvature = 1 / self.variance(np.clip(inside, low + 1e-6, high - 1e-6, out=inside))
        if mean.min() >= low and mean.max() <= high:
            return slope, curvature
        unclipped = (mean >= low) & (mean <= high)
        return slope * unclipped, curvature * unclipped

    def report(self, total: Floats, data: Data) -> Floats:
        return self.nats(total, data.points) + data.total(self.constant(data.y))


def column(setting: Any) -> Floats:
    """A setting, shaped to meet arrays of points by data sets."""
    return np.asarray(setting, float).reshape(-1, 1)


@dataclass(frozen=True, eq=False)
class Proportions(Likelihood):
    """A noise whose observations are shares of a number of trials."""

    trials: Any
    limits = (0.0, 1.0)

    def __post_init__(self) -> None:
        self._settle("trials", count=True)

    @property
    def runs(self) -> Any:
        return self.trials

    def check_data(self, y: Floats) -> None:
        super().check_data(y)
        if (outside := y[(y < 0) | (y > 1)]).size:
            raise InputError(
                f"y holds {outside[0]:g}, but {type(self).__name__} noise takes proportions from "
                "0 to 1. Divide percentages by 100, and pass counts as counts= instead of y=."
            )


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
        return betaln(a, b) - betaln(a + n * y, b + n - n * y)

    def derivatives(self, mean: Floats, y: Floats) -> tuple[Floats, Floats]:
        slope, curvature = super().derivatives(mean, y)
        if self.dispersion:
            (a, b), n = self._shapes(mean), column(self.trials)
            exact = digamma(a) - digamma(a + n * y) - digamma(b) + digamma(b + n - n * y)
            slope = (a + b) * exact * ((mean >= 0) & (mean <= 1))
        return slope, curvature

    def against(self, means: Floats) -> Callable[[Data], Floats]:
        if not self.dispersion:
            return super().against(means)
        noises = [replace(self, trials=n) for n in np.broadcast_to(self.trials, len(means))]

        # No product gives this likelihood, but data sets hold the same few counts again and again.
        @lru_cache(maxsize=2**24 // means.shape[1])
        def of_count(point: int, y: float) -> Floats:
            return noises[point].terms(means[[point]], np.array(y))[0]

        def totals(data: Data) -> Floats:
            summed = np.zeros((means.shape[1], data.size))
            for point, row in enumerate(data.y):
                seen, which = np.unique(row, return_inverse=True)
                terms = np.stack([of_count(point, y) for y in seen], axis=1).take(which, axis=1)
                summed += terms if data.weight is None else terms * data.weight[point]
            return summed

        return totals

    @property
    def _independent(self) -> Floats:
        """The number of independent trials that would give the same variance."""
        return column(self.trials) / (1 + (column(self.trials) - 1) * self.dispersion)

    def _shapes(self, mean: Floats) -> tuple[Floats, Floats]:
        p, size = np.clip(mean, EDGE, 1 - EDGE), 1 / self.dispersion - 1
        return p * size, (1 - p) * size


@dataclass(frozen=True, eq=False)
class Poisson(Likelihood):
    """Counts of events, around predicted rates."""

    limits = (0.0, np.inf)

    def check_data(self, y: Floats) -> None:
        super().check_data(y)
        if (wrong := y[(y < 0) | (np.abs(y - np.round(y)) > 1e-9)]).size:
            raise InputError(f"y holds {wrong[0]:g}, but Poisson noise takes counts: 0, 1, 2, ...")

    def sample(self, mean: Floats, rng: np.random.Generator) -> Floats:
        if mean.max() > 1e18:
            raise InputError(f"A model predicts {mean.max():g} events. Narrow its ranges.")
        return rng.poisson(mean).astype(float)

    def variance(self, mean: Floats) -> Floats:
        return mean

    def constant(self, y: Floats) -> Floats:
        return gammaln(y + 1)

    def natural(self, mean: Floats) -> tuple[Floats, Floats]:
        rate = np.maximum(mean, EDGE)
        return np.log(rate), rate


@dataclass(frozen=True, eq=False)
class Multinomial(Proportions):
    """Shares of `trials` responses that fall into categories, one category to a point.

    `groups` labels the condition of each point, if there are several. Predictions are scaled to
    sum to 1 in each. `trials` is one number, or each point's group total.
    """

    groups: Any = None
    by_point = ("trials", "groups")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.groups is not None and not isinstance(self.groups, str):
            object.__setattr__(self, "groups", np.unique(self.groups, return_inverse=True)[1])

    def check_points(self, points: int | None) -> None:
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
        for rows, _ in self._each_group(len(shares)):
            shares[rows] /= np.cumsum(shares[rows], axis=0)[-1]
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

    def _each_group(self, points: int) -> list[tuple[np.ndarray, np.ndarray]]:
        groups = np.zeros(points, int) if self.groups is None else self.groups
        rows = [np.flatnonzero(groups == group) for group in range(groups.max() + 1)]
        return [(each, np.broadcast_to(self.trials, points)[each]) for each in rows]
