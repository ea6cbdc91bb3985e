"""How practice and its spacing decide later performance. See `schedules` for the predictors."""

import numpy as np
from scipy.special import expit

from ..vocabulary.arrays import Floats
from ..vocabulary.errors import InputError
from ..vocabulary.model import model
from .schedules import SECONDS, STABILITIES, history

Stability = Floats | str
"""A value for each point, or the name of a formula in `STABILITIES`."""


@model(A=(0, 2), c=(0, 1), d=(0, 1), since="start", odds=False)
def GPE(
    practice: Floats, test: Floats, A: float, c: float, d: float, since: str, odds: bool
) -> Floats:
    """The General Performance Equation: A N^c T^-d, after N practices and T days.

    Parameters
    ----------
    practice, test : array
        The times of each point's practices and of its test, in days, as from `schedule`.
    A : 0 to 2
        The scale.
    c, d : 0 to 1
        The rates of learning and of decay.
    since : "start" or "latest"
        Whether T counts from the start of training, the default, or the latest practice.
    odds : bool, default False
        Read the equation as the odds of success, and return the probability.

    References
    ----------
    Anderson and Schunn (2000). The ranges are ours.

    Examples
    --------
    >>> x = pb.models.schedule(gaps=[1, 7], retention=30)
    >>> predicted = pb.models.GPE(**x, A=1.2, c=0.3, d=0.3)
    """
    if since not in ("start", "latest"):
        raise InputError(f"since must be 'start' or 'latest', not {since!r}.")
    past = history(practice, test)
    elapsed = past.since_start if since == "start" else past.since_latest
    performance = A * past.practices**c * elapsed**-d
    return performance / (1 + performance) if odds else performance


@model(S=(0, 2), c=(0, 1), d=(0, 1))
def PPM1a(
    practice: Floats, test: Floats, S: float, c: float, d: float, stability: Stability = "endpoints"
) -> Floats:
    """The Performance Prediction Model in which stability scales performance.

    After N practices, and T days from the first, performance is S St N^c T^-d.

    Parameters
    ----------
    practice, test : array
        The times of each point's practices and of its test, in days, as from `schedule`.
    S : 0 to 2
        The scale.
    c, d : 0 to 1
        The rates of learning and of decay.
    stability : array, "endpoints" or "stand_in"
        St, which the paper does not define fully. The default is `endpoints_stability`.

    References
    ----------
    Jastrzembski and Gluck's Equation 1a. The ranges are ours.

    Examples
    --------
    >>> x = pb.models.schedule(gaps=[1, 7], retention=30)
    >>> predicted = pb.models.PPM1a(**x, S=0.9, c=0.3, d=0.3)
    """
    log_count, log_time, stability = _terms(practice, test, stability)
    return S * stability * np.exp(c * log_count - d * log_time)


@model(S=(0, 2), c=(0, 1), d=(0, 1))
def PPM2(
    practice: Floats, test: Floats, S: float, c: float, d: float, stability: Stability = "endpoints"
) -> Floats:
    """The Performance Prediction Model in which stability scales the rate of decay.

    After N practices, and T days from the first, performance is S N^c T^(-d St).

    Parameters
    ----------
    practice, test : array
        The times of each point's practices and of its test, in days, as from `schedule`.
    S : 0 to 2
        The scale.
    c, d : 0 to 1
        The rates of learning and of decay.
    stability : array, "endpoints" or "stand_in"
        St, which the paper does not define fully. The default is `endpoints_stability`.

    References
    ----------
    Jastrzembski and Gluck's Equation 2. The ranges are ours.

    Examples
    --------
    >>> x = pb.models.schedule(gaps=[1, 7], retention=30)
    >>> predicted = pb.models.PPM2(**x, S=0.9, c=0.3, d=0.3)
    """
    log_count, log_time, stability = _terms(practice, test, stability)
    return S * np.exp(c * log_count - d * stability * log_time)


@model(S=(0, 2), c=(0, 1), d=(0, 1))
def PPM3(
    practice: Floats, test: Floats, S: float, c: float, d: float, stability: Stability = "endpoints"
) -> Floats:
    """The Performance Prediction Model in which stability scales both rates.

    After N practices, and T days from the first, performance is S N^(c St) T^(-d St).

    Parameters
    ----------
    practice, test : array
        The times of each point's practices and of its test, in days, as from `schedule`.
    S : 0 to 2
        The scale.
    c, d : 0 to 1
        The rates of learning and of decay.
    stability : array, "endpoints" or "stand_in"
        St, which the paper does not define fully. The default is `endpoints_stability`.

    References
    ----------
    Jastrzembski and Gluck's Equation 3. The ranges are ours.

    Examples
    --------
    >>> x = pb.models.schedule(gaps=[1, 7], retention=30)
    >>> predicted = pb.models.PPM3(**x, S=0.9, c=0.3, d=0.3)
    """
    log_count, log_time, stability = _terms(practice, test, stability)
    return S * np.exp(stability * (c * log_count - d * log_time))


def _terms(practice: Floats, test: Floats, stability: Stability) -> tuple[Floats, Floats, Floats]:
    past = history(practice, test)
    if isinstance(stability, str) and stability in STABILITIES:
        stability = STABILITIES[stability](practice, test)
    elif isinstance(stability, str) or not np.isfinite(stability).all():
        raise InputError(
            f"stability must hold a finite number for each point, or be {' or '.join(STABILITIES)}."
        )
    return np.log(past.practices), np.log(past.since_start), np.asarray(stability, float)


@model(b=(0, 0.2), m=(0, 0.2), tau=(0, 1), s=(0.005, 0.2), c=0.1, x=0.6)
def PPE(
    practice: Floats, test: Floats, b: float, m: float, tau: float, s: float, c: float, x: float
) -> Floats:
    """The Predictive Performance Equation. With r the age of each practice in seconds::

        elapsed = sum(r^(1 - x)) / sum(r^-x)
        decay = b + m mean(1 / ln(lag + e))
        p = 1 / (1 + exp((tau - N^c elapsed^-decay) / s))

    Parameters
    ----------
    practice, test : array
        The times of each point's practices and of its test, in days, as from `schedule`.
    b, m : 0 to 0.2
        The least decay, and how much massed practice adds to it.
    tau : 0 to 1
        The threshold.
    s : 0.005 to 0.2
        The noise.
    c, x : fixed at 0.1 and 0.6
        The rate of learning, and the weight of recent practice.

    References
    ----------
    Walsh and others (2018). The ranges, constants and logistic output are our reading.

    Examples
    --------
    >>> x = pb.models.schedule(gaps=[1, 7], retention=30)
    >>> predicted = pb.models.PPE(**x, b=0.04, m=0.08, tau=0.7, s=0.1)
    """
    past = history(practice, test, "seconds")
    weights = past.happened * past.ages**-x
    elapsed = (weights * past.ages).sum(axis=1) / weights.sum(axis=1)
    massing = (past.happened[:, 1:] / np.log(past.lags + np.e)).sum(axis=1)
    decay = b + m * massing / np.maximum(past.practices - 1, 1)
    return expit((past.practices**c * elapsed**-decay - tau) / s)


@model(a=(0, 0.5), c=(0, 1), tau=(-5, 0), s=(0.02, 1), h=1, session_hours=1)
def PavlikAnderson(
    practice: Floats,
    test: Floats,
    a: float,
    c: float,
    tau: float,
    s: float,
    h: float,
    session_hours: float,
) -> Floats:
    """An activation model in which a practice decays faster if the item was still active.

    With times in seconds::

        activation(t) = ln sum over earlier practices j of (t - time_j)^-decay_j
        decay_j = a + c exp(activation(time_j))
        p = 1 / (1 + exp((tau - activation(test)) / s))

    Parameters
    ----------
    practice, test : array
        The times of each point's practices and of its test, in days, as from `schedule`.
    a : 0 to 0.5
        The least decay.
    c : 0 to 1
        How much activation adds to it.
    tau : -5 to 0
        The threshold.
    s : 0.02 to 1
        The noise.
    h, session_hours : fixed at 1
        A gap longer than `session_hours` lies between sessions, and is multiplied by `h`.

    References
    ----------
    Pavlik and Anderson (2005). The ranges are ours.

    Examples
    --------
    >>> x = pb.models.schedule(gaps=[1, 7], retention=30)
    >>> predicted = pb.models.PavlikAnderson(**x, a=0.177, c=0.217, tau=-0.704, s=0.255)
    """
    past = history(practice, test, "seconds")
    # The gaps before each practice and before the test. Padding repeats the last practice's time.
    gaps = np.concatenate([0 * past.ages[:, :1], past.lags, past.since_latest[:, None]], axis=1)
    between_sessions = gaps > session_hours * SECONDS["hours"] + 1e-3  # days round to seconds
    clock = np.cumsum(gaps * np.where(between_sessions, h, 1), axis=1)
    decays = np.full(np.broadcast(clock[:, :-1], a, c).shape, a, float)
    for event in range(1, past.ages.shape[1]):
        real = past.happened[:, event, None]
        ages = np.where(real, clock[:, event, None] - clock[:, :event], 1)
        decays[:, event] += c * (real * ages ** -decays[:, :event]).sum(axis=1)
    traces = past.happened * (clock[:, -1:] - clock[:, :-1]) ** -decays
    return expit((np.log(traces.sum(axis=1)) - tau) / s)
