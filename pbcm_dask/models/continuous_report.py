"""Models of an angle, in radians, reported from memory.

Each describes one set size. With several, let the parameters vary by that column.
"""

import numpy as np

from ..distributions.mixture import Mixture
from ..distributions.variable_precision import VariablePrecision
from ..distributions.von_mises import VonMises
from ..vocabulary.arrays import Floats
from ..vocabulary.model import model

_CONCENTRATION = (0.5, 100)
# Above 0, so that one slip of the hand has a bounded cost.
_GUESS = (0.0001, 1)


@model(concentration=_CONCENTRATION, guess=_GUESS)
def mixture(target: Floats, concentration: float, guess: float) -> Mixture:
    """Zhang and Luck's (2008) model: a noisy report of the target, or a uniform guess."""
    return Mixture([VonMises(target, concentration), VonMises(0, 0)], [1 - guess, guess])


@model(concentration=_CONCENTRATION, guess=_GUESS, swap=(0, 1))
def swap(
    target: Floats,
    concentration: float,
    guess: float,
    swap: float,
    non_target_1: Floats,
    non_target_2: Floats | float = np.nan,
    non_target_3: Floats | float = np.nan,
    non_target_4: Floats | float = np.nan,
    non_target_5: Floats | float = np.nan,
    non_target_6: Floats | float = np.nan,
    non_target_7: Floats | float = np.nan,
) -> Mixture:
    """Bays, Catalao and Husain's (2009) model: `mixture`, but the wrong item may be reported.

    `swap` is the share of the reports from memory that are of a non-target, so their rate among
    all trials is `swap * (1 - guess)`. A non-target is NaN where it is absent, and a trial with
    none has no swaps.
    """
    given = (non_target_1, non_target_2, non_target_3, non_target_4)
    others = [x for x in (*given, non_target_5, non_target_6, non_target_7) if np.ndim(x)]
    present = [np.isfinite(other) for other in others]
    count = sum(present)
    each = (1 - guess) * swap / np.maximum(count, 1)
    components = [VonMises(item, concentration) for item in (target, *others)]
    weights = [(1 - guess) * (1 - swap * (count > 0)), *(each * there for there in present)]
    return Mixture([*components, VonMises(0, 0)], [*weights, guess])


@model(precision=(0.1, 100), variation=(0.1, 5), lapse=0.001)
def variable_precision(target: Floats, precision: float, variation: float, lapse: float) -> Mixture:
    """Van den Berg and colleagues' (2012) model: a precision that varies, in place of guesses.

    `variation` is its standard deviation over its mean. There is no separate motor noise. The
    fixed `lapse` is our addition, and only bounds the cost of one slip of the hand.
    """
    recall = VariablePrecision(target, precision, variation)
    return Mixture([recall, VonMises(0, 0)], [1 - lapse, lapse])
