"""How observations scatter around a prediction: what all noises share.

A noise with a likelihood is its own `"nll"` loss, so a new one is one subclass of `Likelihood`.
"""

import copy
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from .arrays import Floats
from .data import Data, padded
from .errors import InputError
from .losses import MeanLoss

EDGE = 1e-12
"""How near to impossible a prediction may come, which keeps every likelihood finite."""
MOST_TRIALS = 10**9
NEEDS_NOISE = (
    "needs a noise: Binomial(trials) for proportions, Gaussian() if the scatter is unknown, "
    "Poisson(), Multinomial(trials), or Runs(n) for simulators. On the command line, those are "
    "--trials N, --sd unknown, --poisson, --groups and --runs N."
)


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
        except TypeError, ValueError:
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
class OwnNoise(Noise):
    """In place of a noise, where each model says itself how its responses are distributed."""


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
class Likelihood(Noise, MeanLoss):
    """A noise that can be added to a formula, and the negative log-likelihood that follows."""

    def stacked(self, noises: Sequence[Any], points: int) -> Self:
        """One noise for several designs, whose settings have a column for each. See `of`."""
        settings = {}
        for name in {*self.by_point} - {"groups"}:
            each = [getattr(noise, name) for noise in noises]
            if isinstance(each[0], tuple):  # the range of an unknown sd, which everyone shares
                continue
            if not all(np.array_equal(value, each[0]) and not np.ndim(value) for value in each):
                full = [padded(v, points) if np.ndim(v) else np.full(points, v) for v in each]
                settings[name] = np.column_stack([np.where(v, v, 1.0) for v in full])
        return self._unchecked(settings)

    def of(self, data: Data) -> Self:
        stacks = {k: v for k, v in vars(self).items() if isinstance(v, np.ndarray) and v.ndim == 2}
        return self._unchecked({k: v.take(data.design, axis=1) for k, v in stacks.items()})

    def _unchecked(self, settings: dict[str, Floats]) -> Self:
        if not settings:
            return self
        made = copy.copy(self)
        vars(made).update(settings)
        return made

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
        return self.profile_nll(total, data.points) + data.total(self.constant(data.y))


def column(setting: Any) -> Floats:
    """A setting, shaped to meet arrays of points by data sets."""
    setting = np.asarray(setting, float)
    return setting if setting.ndim == 2 else setting.reshape(-1, 1)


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
