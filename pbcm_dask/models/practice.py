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
    """Anderson and Schunn's (2000) General Performance Equation.

    Time counts `since` the "start" of training or the "latest" practice. With `odds`, the
    equation gives the odds of success, and we return the probability.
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
    """Jastrzembski and Gluck's Equation 1a: stability scales performance."""
    log_count, log_time, stability = _terms(practice, test, stability)
    return S * stability * np.exp(c * log_count - d * log_time)


@model(S=(0, 2), c=(0, 1), d=(0, 1))
def PPM2(
    practice: Floats, test: Floats, S: float, c: float, d: float, stability: Stability = "endpoints"
) -> Floats:
    """Their Equation 2: stability scales the rate of decay."""
    log_count, log_time, stability = _terms(practice, test, stability)
    return S * np.exp(c * log_count - d * stability * log_time)


@model(S=(0, 2), c=(0, 1), d=(0, 1))
def PPM3(
    practice: Floats, test: Floats, S: float, c: float, d: float, stability: Stability = "endpoints"
) -> Floats:
    """Their Equation 3: stability scales the rates of learning and of decay."""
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
    """Walsh and others' (2018) Predictive Performance Equation, which counts in seconds."""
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
    """Pavlik and Anderson's (2005) activation model, which counts in seconds.

    A gap longer than `session_hours` lies between sessions, and is multiplied by `h`.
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
