"""From probabilities and tests to a winner, or to the reason why there is none."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real

import numpy as np
import xarray as xr

from ..vocabulary.arrays import Floats
from ..vocabulary.errors import InputError, share
from ..vocabulary.model import CANNOT_SAY

CLEARLY = 0.05
"""The level at which a winner must beat a constant, where the sd is unknown."""


@dataclass(frozen=True)
class Standard:
    """What a model must reach to be named."""

    prior: Floats
    min_probability: float
    min_adequacy: float

    def __post_init__(self) -> None:
        share("min_probability", self.min_probability)
        share("min_adequacy", self.min_adequacy)

    def decide(self, found: xr.Dataset) -> xr.Dataset:
        """Add the verdict to results by (participant, model), whose `support` has equal priors."""
        weighted = found.support.values * self.prior
        probability = weighted / weighted.sum(axis=1, keepdims=True)
        best = np.nan_to_num(probability).argmax(axis=1)
        rows = np.arange(len(best))
        top, names = probability[rows, best], found.model.values[best]
        tests = (found[name].values[rows, best] for name in ("adequacy", "against_constant"))
        reasons = np.array(
            [self._objection(*each) for each in zip(names, top, *tests, strict=True)]
        )
        # Doubling a range that fits no better halves the model's prior mass near the estimate.
        doubled = top / 2.0 ** found.low.count("parameter").values[best]
        return found.assign(
            winner=("participant", np.where(reasons == "", names, CANNOT_SAY)),
            reason=("participant", reasons),
            probability=(("participant", "model"), probability),
            probability_if_wider=("participant", doubled / (doubled + 1 - top)),
            prior=("model", self.prior),
        )

    def _objection(self, name: str, probability: float, adequacy: float, constant: float) -> str:
        if np.isnan(probability):
            return "a model could not be fitted to the data"
        if adequacy < self.min_adequacy:
            return (
                f"the best model, {name}, is inadequate: it fits these data worse than nearly all "
                f"data simulated at its own estimate (p = {adequacy:.2g})"
            )
        if constant > CLEARLY:
            return (
                f"the best model, {name}, fits no clearly better than a constant (p = "
                f"{constant:.2g})"
            )
        if probability < self.min_probability:
            return (
                f"the best model, {name}, has a probability of only {probability:.3f}, "
                f"below {self.min_probability:g}"
            )
        return ""


def as_prior(given: Mapping[str, float] | None, names: list[str]) -> Floats:
    """Weights by name, as probabilities in the models' order."""
    weights = dict.fromkeys(names, 1.0) if given is None else given
    if not isinstance(weights, Mapping) or set(weights) != set(names):
        raise InputError(f"prior must give a weight to each of {names} by name, not {given!r}.")
    if not all(isinstance(w, Real) and 0 < float(w) < np.inf for w in weights.values()):
        raise InputError(f"The weights in prior must be positive numbers, not {given!r}.")
    return np.array([weights[name] for name in names]) / sum(weights.values())
