"""Psychometric functions with lapses: guess + (1 - guess - lapse) F(x).

A threshold and a slope have the stimulus's unit, so each model is made for a range of stimuli.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit, ndtr
lazy from scipy import stats

from ..vocabulary.arrays import Floats
from ..vocabulary.constraints import Same
from ..vocabulary.errors import InputError, share
from ..vocabulary.model import Formula, model
from ..vocabulary.priors import as_prior


def cumulative_normal(low: float, high: float, guess: float | None = None) -> Formula:
    """A psychometric function with F = Φ(slope (x - threshold)).

    Its parameters are `threshold`, `slope` and `lapse`.

    Parameters
    ----------
    low, high : float
        The weakest and the strongest stimulus, from which the parameters' ranges follow.
    guess : float, optional
        The lower asymptote, such as 0.5 for a forced choice of two. By default it is `lapse`.

    Examples
    --------
    >>> pb.models.cumulative_normal(1, 9)(5, threshold=5, slope=1, lapse=0.02).item()
    0.5
    """
    return _located(cumulative_normal, _normal, low, high, guess, 1)


def logistic(low: float, high: float, guess: float | None = None) -> Formula:
    """A psychometric function with F = 1 / (1 + exp(-slope (x - threshold))).

    Parameters
    ----------
    low, high, guess
        As for `cumulative_normal`.

    Examples
    --------
    >>> pb.models.logistic(1, 9, guess=0.5)(5, threshold=5, slope=1, lapse=0).item()
    0.75
    """
    return _located(logistic, _logistic, low, high, guess, 1.6)  # as steep as a normal's


def weibull(low: float, high: float, guess: float | None = None) -> Formula:
    """A psychometric function with F = 1 - exp(-(x / threshold) ** slope), for x from 0 up.

    Parameters
    ----------
    low, high, guess
        As for `cumulative_normal`. `low` is the weakest stimulus above 0.

    Examples
    --------
    >>> pb.models.weibull(0.01, 0.5, guess=0.5).parameters
    ('threshold', 'slope', 'lapse')
    """
    if as_prior("(low, high)", (low, high)).low <= 0:
        raise InputError(f"For weibull, low is the weakest stimulus above 0, not {low:g}.")
    threshold = stats.loguniform(low / 2, 2 * high)
    return _made(weibull, _weibull, guess, threshold, stats.loguniform(0.3, 20))


def _normal(x: Floats, threshold: float, slope: float, guess: float, lapse: float) -> Floats:
    return guess + (1 - guess - lapse) * ndtr(slope * (x - threshold))


def _logistic(x: Floats, threshold: float, slope: float, guess: float, lapse: float) -> Floats:
    return guess + (1 - guess - lapse) * expit(slope * (x - threshold))


def _weibull(x: Floats, threshold: float, slope: float, guess: float, lapse: float) -> Floats:
    return guess - (1 - guess - lapse) * np.expm1(-((x / threshold) ** slope))


def _located(
    maker: Any, function: Any, low: float, high: float, guess: float | None, scale: float
) -> Formula:
    span = as_prior("(low, high)", (low, high)).width
    slopes = (float(f"{scale * each / span:.2g}") for each in (0.5, 100))
    threshold = (low - span / 2, high + span / 2)
    return _made(maker, function, guess, threshold, stats.loguniform(*slopes))


def _made(
    maker: Callable[..., Any], function: Any, guess: float | None, threshold: Any, slope: Any
) -> Formula:
    floor = Same("lapse") if guess is None else guess and share("guess", guess)
    settings = {"threshold": threshold, "slope": slope, "guess": floor, "lapse": (0, 0.2)}
    made = model(name=maker.__name__, **settings)(function)
    vars(made)["__doc__"] = maker.__doc__
    return made
