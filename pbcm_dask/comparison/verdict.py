"""From probabilities and tests to a winner, or to the reason why there is none."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from numbers import Real
from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy.special import logit, softmax

from ..vocabulary.arrays import Flags, Floats, Integers
from ..vocabulary.errors import InputError, share
from ..vocabulary.model import CANNOT_SAY
from ..vocabulary.noisier import ASSUMPTIONS

MIN_PROBABILITY = 0.9
MIN_ADEQUACY = 0.01
CLEARLY = 0.05
"""The level at which a winner must beat a constant, where the sd is unknown."""
_SLIVER = 0.006
_TIE = 0.01
"""Scores this close are the same fit, as when two models differ only in their ranges."""

type Findings = Callable[[str, Flags], Floats]
"""A variable of `checks.CHECK_OF` by (data set, model), at least where it is flagged as wanted."""


class Reason(IntEnum):
    """Why there is no winner. The gravest is given."""

    NONE = 0
    NOISE = 1
    RANGES = 2
    TOO_CLOSE = 3
    INADEQUATE = 4
    CONSTANT = 5
    FAILED = 6


class Verdicts(NamedTuple):
    """Arrays start with the data sets."""

    probability: Floats
    best: Integers
    """The most probable model."""
    reason: Integers
    if_noisier: Floats
    """The best model's probability under the mixture of noises."""
    rival: Integers
    """The model that does best against it once ranges are set aside."""

    @property
    def winner(self) -> Integers:
        """-1 stands for "cannot say"."""
        return np.where(self.reason == Reason.NONE, self.best, -1)


@dataclass(frozen=True)
class Standard:
    """What a model must reach to be named."""

    prior: Floats
    min_probability: float = MIN_PROBABILITY
    min_adequacy: float = MIN_ADEQUACY
    robust: bool = True

    def __post_init__(self) -> None:
        share("min_probability", self.min_probability)
        share("min_adequacy", self.min_adequacy)
        if self.robust not in (True, False):
            raise InputError(f"robust must be True or False, not {self.robust!r}.")

    def verdicts(self, support: Floats, findings: Findings, thrifty: bool = False) -> Verdicts:
        """The one rule. `support` holds the probabilities under equal priors.

        A `thrifty` one asks no more about a data set once it has a reason, grave or not.
        """
        probability = support * self.prior / (support @ self.prior)[:, None]
        best = np.nan_to_num(probability).argmax(axis=1)
        at_best, is_best = (np.arange(len(best)), best), best[:, None] == range(len(self.prior))
        reason, rival, if_noisier = np.zeros_like(best), best, np.full(len(best), np.nan)

        def object_to(flags: Flags, why: Reason) -> None:
            np.maximum(reason, why * flags, out=reason)

        def ask(name: str, models: Flags | bool = True) -> Floats:
            undecided = (reason == Reason.NONE) | (not thrifty)
            return findings(name, np.broadcast_to(undecided[:, None] & models, is_best.shape))

        object_to(np.isnan(probability[at_best]), Reason.FAILED)
        object_to(probability[at_best] < self.min_probability, Reason.TOO_CLOSE)
        object_to(ask("against_constant", is_best)[at_best] > CLEARLY, Reason.CONSTANT)
        if self.robust:
            shortfall = self._shortfall(ask, best)
            rival = np.nan_to_num(shortfall).argmax(axis=1)
            object_to((shortfall > _TIE).any(axis=1), Reason.RANGES)
            if_noisier = softmax(ask("evidence_if_noisier") + np.log(self.prior), axis=1)[at_best]
            object_to(if_noisier < self.min_probability, Reason.NOISE)
        object_to(ask("adequacy", is_best)[at_best] < self.min_adequacy, Reason.INADEQUATE)
        return Verdicts(probability, best, reason, if_noisier, rival)

    def _shortfall(self, ask: Callable[[str], Floats], best: Integers) -> Floats:
        """How many nats the best model lacks against each rival, once ranges are set aside.

        It must lead on AIC, and clearly so if the rival uses only a sliver of some range. A clear
        lead on BIC will also do, since AIC takes a needless parameter one time in six.
        """

        def lead(scores: Floats) -> Floats:
            return np.take_along_axis(scores, best[:, None], axis=1) - scores

        aic, bic = (lead(np.log(self.prior) - ask(f"{c}_if_wider") / 2) for c in ("aic", "bic"))
        # A sliver is what a needless parameter uses, however wide its range.
        too_wide = (ask("range_used") < _SLIVER) & (lead(ask("parameter_count")) >= 0)
        too_wide[np.arange(len(best)), best] = False
        clear = logit(np.clip(self.min_probability, 0.5, 0.999))
        return np.minimum(too_wide * clear - aic, clear - bic)

    def decide(self, found: xr.Dataset) -> xr.Dataset:
        """Add the verdict to results by (participant, model), which hold every check."""
        made = self.verdicts(found.support.values, lambda name, _: found[name].values)
        names = found.model.values[made.best]
        arrays = {str(name): variable.values for name, variable in found.variables.items()}
        reasons = [self._in_words(made, arrays, row) for row in range(len(names))]
        # Doubling a range that fits no better halves the model's prior mass near the estimate.
        top = made.probability.max(axis=1)
        doubled = top / 2.0 ** found.low.count("parameter").values[made.best]
        return found.drop_vars(["evidence_under", "range_used", "parameter_count"]).assign(
            winner=("participant", np.where(made.winner < 0, CANNOT_SAY, names)),
            reason=("participant", np.array(reasons)),
            probability=(("participant", "model"), made.probability),
            probability_if_noisier=("participant", made.if_noisier),
            probability_if_wider=("participant", doubled / (doubled + 1 - top)),
            prior=("model", self.prior),
        )

    def _in_words(self, made: Verdicts, found: Mapping[str, np.ndarray], row: int) -> str:
        at = row, made.best[row]
        best, needed = f"the best model, {found['model'][at[1]]},", self.min_probability
        match made.reason[row]:
            case Reason.FAILED:
                return "a model could not be fitted to the data"
            case Reason.CONSTANT:
                p_value = found["against_constant"][at]
                return f"{best} fits no clearly better than a constant (p = {p_value:.2g})"
            case Reason.INADEQUATE:
                return (
                    f"{best} is inadequate: it fits these data worse than nearly all data "
                    f"simulated at its own estimate (p = {found['adequacy'][at]:.2g})"
                )
            case Reason.TOO_CLOSE:
                return (
                    f"{best} has a probability of only {made.probability[at]:.3f}, below {needed:g}"
                )
            case Reason.RANGES:
                rival = found["model"][made.rival[row]]
                return (
                    f"{best} owes its lead to the ranges: once they are set aside, it does not "
                    f"clearly beat {rival}. Check whether one is far too wide or too narrow"
                )
            case Reason.NOISE:
                under = found["evidence_under"][row] + np.log(self.prior)[:, None]
                assumption = np.nan_to_num(np.delete(under, at[1], 0), nan=-np.inf).max(0).argmax()
                return (
                    f"{best} wins only if the noise is just as stated. Once noisier data are "
                    f"allowed for, above all {ASSUMPTIONS[assumption]}, its probability is "
                    f"{made.if_noisier[row]:.3f}, below {needed:g}"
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
