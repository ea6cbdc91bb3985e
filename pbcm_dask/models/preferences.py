"""Choices between amounts of money that are delayed or uncertain."""

import numpy as np
from scipy.special import expit

from ..vocabulary.arrays import Floats
from ..vocabulary.model import model


@model(log_k=(-10, 1), beta=(0, 5))
def hyperbolic_discounting(
    sooner: Floats, later: Floats, delay: Floats, log_k: float, beta: float, wait: float = 0
) -> Floats:
    """The chance of taking `later` after `delay`, not `sooner` after `wait` (Mazur, 1987).

    An amount is divided by 1 + k x its delay. The ranges are ours, and suit delays in days.
    """
    k = np.exp(log_k)
    return expit(beta * (later / (1 + k * delay) - sooner / (1 + k * wait)))


@model(log_k=(-10, 1), beta=(0, 5))
def exponential_discounting(
    sooner: Floats, later: Floats, delay: Floats, log_k: float, beta: float, wait: float = 0
) -> Floats:
    """As `hyperbolic_discounting`, but an amount is multiplied by exp(-k x its delay)."""
    k = np.exp(log_k)
    return expit(beta * (later * np.exp(-k * delay) - sooner * np.exp(-k * wait)))


@model(curvature=(0.1, 2), beta=(0, 5))
def expected_utility(
    gain: Floats, loss: Floats, chance: Floats, sure: Floats, curvature: float, beta: float
) -> Floats:
    """The chance of gambling on `gain`, at `chance`, or else `loss`, instead of taking `sure`.

    Utility is a power of the amount. A loss may be given with or without its minus sign.
    """
    gamble = chance * gain**curvature - (1 - chance) * np.abs(loss) ** curvature
    return expit(beta * (gamble - np.sign(sure) * np.abs(sure) ** curvature))


@model(curvature=(0.1, 2), loss_aversion=(0.2, 5), weighting=(0.3, 1.5), beta=(0, 5))
def prospect_theory(
    gain: Floats,
    loss: Floats,
    chance: Floats,
    sure: Floats,
    curvature: float,
    loss_aversion: float,
    weighting: float,
    beta: float,
) -> Floats:
    """`expected_utility` with Tversky and Kahneman's (1992) loss aversion and weights.

    Here gains and losses share one curvature and one weighting function.
    """
    win, lose = chance**weighting, (1 - chance) ** weighting
    gamble = win * gain**curvature - lose * loss_aversion * np.abs(loss) ** curvature
    certain = np.sign(sure) * np.abs(sure) ** curvature * np.where(sure < 0, loss_aversion, 1)
    return expit(beta * (gamble / (win + lose) ** (1 / weighting) - certain))
