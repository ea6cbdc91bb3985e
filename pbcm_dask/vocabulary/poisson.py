"""Poisson noise."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from .arrays import Floats
from .errors import InputError
from .noise import EDGE, Likelihood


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
