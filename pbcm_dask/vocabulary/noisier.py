"""The ways in which real data are noisier than their stated noise, each as a likelihood.

All keep the stated noise's constant, so that their marginal likelihoods can be mixed with its own.
"""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import digamma, gammaln

from .arrays import Floats
from .binomial import Binomial
from .data import Data
from .gaussian import Gaussian
from .multinomial import Multinomial
from .noise import EDGE, Likelihood, column
from .poisson import Poisson

ASSUMPTIONS = ("lapses", "overdispersion", "an outlier")
LAPSE_RATES = (0.005, 0.016, 0.05)
DISPERSIONS = (0.002, 0.01, 0.054)
"""Correlations between trials, or a Poisson rate's squared coefficient of variation."""
SD_FACTORS = (1.25, 1.6, 2.5)
OUTLIER_RATE = 0.02
OUTLIER_SD = 10.0
"""As a multiple of the sd of other points."""


def noisier(noise: Likelihood, points: int) -> dict[str, list[Likelihood]]:
    """For each assumption that applies to this noise, its equally likely degrees."""
    lapses: list[Likelihood] = []
    dispersed: list[Likelihood] = []
    outlier: list[Likelihood] = []
    match noise:
        case Binomial():
            lapses = [Lapsing(noise, rate, 0.5) for rate in LAPSE_RATES]
            dispersed = [BetaBinomial(noise, more) for more in DISPERSIONS]
            outlier = [UniformOutliers(noise)]
        case Multinomial():
            groups = np.zeros(points, int) if noise.groups is None else noise.groups
            lapses = [Lapsing(noise, rate, 1 / np.bincount(groups)[groups]) for rate in LAPSE_RATES]
            dispersed = [DirichletMultinomial(noise, each) for each in DISPERSIONS]
        case Poisson():
            dispersed = [NegativeBinomial(noise, each) for each in DISPERSIONS]
            outlier = [CountOutliers(noise)]
        case Gaussian() if noise.free_parameters:
            outlier = [OneOutlier(noise)]
        case Gaussian():
            dispersed = [Gaussian(noise.sd * factor) for factor in SD_FACTORS]
            outlier = [WideOutliers(noise)]
    found = zip(ASSUMPTIONS, (lapses, dispersed, outlier), strict=True)
    return {name: each for name, each in found if each}


@dataclass(frozen=True, eq=False)
class Noisier(Likelihood):
    """A likelihood for scoring data. It takes from the stated noise all that it leaves alone."""

    stated: Any

    @property
    def limits(self) -> tuple[float, float]:  # type: ignore[override]
        return self.stated.limits

    def stacked(self, noises: Sequence[Any], points: int) -> Self:
        stated = self.stated.stacked([each.stated for each in noises], points)
        return replace(super().stacked(noises, points), stated=stated)

    def of(self, data: Data) -> Self:
        stated = self.stated.of(data)
        return super().of(data)._unchecked({} if stated is self.stated else {"stated": stated})

    def sample(self, mean: Floats, rng: np.random.Generator) -> Floats:
        raise TypeError("Data are simulated under the stated noise alone.")

    def natural(self, mean: Floats) -> tuple[Floats, Floats]:
        raise TypeError("This likelihood is not linear in the data.")

    def variance(self, mean: Floats) -> Floats:
        return self.stated.variance(mean)

    def constant(self, y: Floats) -> Floats:
        return self.stated.constant(y)

    def floor(self, data: Data) -> Floats:
        """No more noise can do better than a perfect fit under the stated one."""
        return self.stated.floor(data)

    def against(self, means: Floats) -> Callable[[Data], Floats]:
        def totals(data: Data) -> Floats:
            each = (data.take(slice(i, i + 1)) for i in range(data.size))
            return np.column_stack([self.total(means, one) for one in each])

        return totals


@dataclass(frozen=True, eq=False)
class Lapsing(Noisier):
    """On a share of the trials, the response is a guess."""

    rate: float
    chance: Any
    by_point = ("chance",)

    def _seen(self, mean: Floats) -> Floats:
        return (1 - self.rate) * np.clip(mean, 0, 1) + self.rate * column(self.chance)

    def natural(self, mean: Floats) -> tuple[Floats, Floats]:
        return self.stated.natural(self._seen(mean))

    def terms(self, mean: Floats, y: Floats) -> Floats:
        return self.stated.terms(self._seen(mean), y)

    def derivatives(self, mean: Floats, y: Floats) -> tuple[Floats, Floats]:
        slope, curvature = self.stated.derivatives(self._seen(mean), y)
        gain = (1 - self.rate) * ((mean >= 0) & (mean <= 1))
        return slope * gain, curvature * gain**2

    def against(self, means: Floats) -> Callable[[Data], Floats]:
        return self.stated.against(self._seen(means))


@dataclass(frozen=True, eq=False)
class BetaBinomial(Noisier):
    more: float

    @property
    def _noise(self) -> Binomial:
        already = self.stated.dispersion
        return self.stated._unchecked({"dispersion": already + self.more * (1 - already)})

    def terms(self, mean: Floats, y: Floats) -> Floats:
        return self._noise.terms(mean, y)

    def variance(self, mean: Floats) -> Floats:
        return self._noise.variance(mean)

    def derivatives(self, mean: Floats, y: Floats) -> tuple[Floats, Floats]:
        return self._noise.derivatives(mean, y)

    def against(self, means: Floats) -> Callable[[Data], Floats]:
        return self._noise.against(means)


@dataclass(frozen=True, eq=False)
class DirichletMultinomial(Noisier):
    """The shares of a group sum to 1, so its constants are spread in proportion to them."""

    dispersion: float

    def terms(self, mean: Floats, y: Floats) -> Floats:
        a, counts, size, constant = self._parts(mean, y)
        return gammaln(a) - gammaln(a + counts) + constant * a / size

    def variance(self, mean: Floats) -> Floats:
        return self.stated.variance(mean) * (1 + (column(self.stated.trials) - 1) * self.dispersion)

    def derivatives(self, mean: Floats, y: Floats) -> tuple[Floats, Floats]:
        a, counts, size, constant = self._parts(mean, y)
        slope = size * (digamma(a) - digamma(a + counts)) + constant
        return slope, 1 / self.variance(np.maximum(mean, 1e-6))

    def _parts(self, mean: Floats, y: Floats) -> tuple[Floats, Floats, float, Floats]:
        n, size = column(self.stated.trials), 1 / self.dispersion - 1
        return np.maximum(mean, EDGE) * size, n * y, size, gammaln(size + n) - gammaln(size) + n


@dataclass(frozen=True, eq=False)
class NegativeBinomial(Noisier):
    dispersion: float

    def terms(self, mean: Floats, y: Floats) -> Floats:
        rate, size = np.maximum(mean, EDGE), 1 / self.dispersion
        constant = gammaln(size) - gammaln(size + y) + y * np.log(size)
        return (size + y) * np.log1p(rate / size) - y * np.log(rate) + constant

    def variance(self, mean: Floats) -> Floats:
        return mean + self.dispersion * mean**2


@dataclass(frozen=True, eq=False)
class Outliers(Noisier):
    """Each point has a small chance of coming from a much broader distribution."""

    @abstractmethod
    def broad(self, mean: Floats, y: Floats) -> Floats:
        """Its terms, without the stated noise's constant."""

    def terms(self, mean: Floats, y: Floats) -> Floats:
        usual, odd = self._weighted(mean, y)
        return np.minimum(usual, odd) - np.log1p(np.exp(-np.minimum(np.abs(usual - odd), 40)))

    def derivatives(self, mean: Floats, y: Floats) -> tuple[Floats, Floats]:
        usual, odd = self._weighted(mean, y)
        belongs = 1 / (1 + np.exp(np.minimum(usual - odd, 40)))
        slope, curvature = self.stated.derivatives(mean, y)
        weight = belongs + (1 - belongs) * self.pull
        return slope * weight, curvature * weight

    @property
    def pull(self) -> float:
        """How much an outlier still draws the fit, beside another point."""
        return 0.0

    def _weighted(self, mean: Floats, y: Floats) -> tuple[Floats, Floats]:
        usual = self.stated.terms(mean, y) - np.log1p(-OUTLIER_RATE)
        return usual, self.broad(mean, y) - np.log(OUTLIER_RATE)


class UniformOutliers(Outliers):
    def broad(self, mean: Floats, y: Floats) -> Floats:
        return np.log(column(self.stated.trials) + 1) - Binomial.constant(self.stated, y)


class CountOutliers(Outliers):
    def broad(self, mean: Floats, y: Floats) -> Floats:
        """Even in the logarithm of the count, from 0 to about 20,000."""
        return np.log(10 * (y + 1)) - self.stated.constant(y)


class WideOutliers(Outliers):
    pull = OUTLIER_SD**-2

    def broad(self, mean: Floats, y: Floats) -> Floats:
        return self.pull * self.stated.terms(mean, y) + np.log(OUTLIER_SD)


@dataclass(frozen=True, eq=False)
class OneOutlier(Noisier):
    """The farthest point has a larger sd. Unlike a mixture, that lets the sd be averaged out."""

    weight: Floats | None = None

    def of(self, data: Data) -> Self:
        return replace(self, weight=data.weight)

    def terms(self, mean: Floats, y: Floats) -> Floats:
        return self.stated.terms(mean, y) * self._shares(mean, y)

    def total(self, mean: Floats, data: Data) -> Floats:
        terms = self.stated.terms(mean, data.y)
        terms = terms if data.weight is None else terms * data.weight
        return terms.sum(axis=0) - (1 - OUTLIER_SD**-2) * terms.max(axis=0)

    def derivatives(self, mean: Floats, y: Floats) -> tuple[Floats, Floats]:
        shares = self._shares(mean, y)
        return (mean - y) * shares, shares

    def profile_nll(self, total: Floats, points: Floats | int) -> Floats:
        return self.stated.profile_nll(total, points) + self._cost(points)

    def marginal_nll(self, total: Floats, points: Floats | int) -> Floats:
        return self.stated.marginal_nll(total, points) + self._cost(points)

    def _cost(self, points: Floats | int) -> Floats:
        return np.log(OUTLIER_SD * np.maximum(points, 1 / OUTLIER_RATE))

    def _shares(self, mean: Floats, y: Floats) -> Floats:
        distance = np.abs(mean - y) * (1 if self.weight is None else self.weight)
        farthest = np.arange(len(distance))[:, None] == distance.argmax(axis=0)
        return np.where(farthest, OUTLIER_SD**-2, 1.0)
