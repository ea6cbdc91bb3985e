"""Training schedules: when each practice happened, and when the test.

`practice` has one row of times for each point, padded with NaN, and `test` one time for each
point. Times are in days. Both may carry a further axis of length 1, so events are always counted
along axis 1.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..vocabulary.arrays import Flags, Floats
from ..vocabulary.errors import InputError

SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}


class History(NamedTuple):
    """A checked schedule. Where `happened` is false, ages are 1 and lags are 0."""

    happened: Flags
    ages: Floats
    lags: Floats
    """The time before each practice but the first."""
    practices: Floats
    since_start: Floats
    since_latest: Floats


def history(practice: Any, test: Any, unit: str = "days") -> History:
    """Read a schedule, or refuse it. The times that come back are in `unit`."""
    practice, test = np.asarray(practice, float), np.asarray(test, float)
    if not test.ndim or practice.shape[:1] + practice.shape[2:] != test.shape or practice.ndim < 2:
        raise InputError(
            "practice needs one row of times for each point, padded with NaN, and test one time "
            "for each point. Build both with schedule(gaps, retention)."
        )
    return _history(practice.tobytes(), test.tobytes(), practice.shape, unit)


@lru_cache(maxsize=64)
def _history(practices: bytes, tests: bytes, shape: tuple[int, ...], unit: str) -> History:
    """A fit asks about one schedule thousands of times, and checking it costs more than a model."""
    practice = np.frombuffer(practices).reshape(shape)
    test = np.frombuffer(tests).reshape(shape[:1] + shape[2:])
    happened = ~np.isnan(practice)
    _refuse(~happened.any(axis=1), "has no practice. Give it at least one")
    _refuse(happened[:, 1:] > happened[:, :-1], "has NaN before a practice. Pad rows at the end")
    _refuse(np.isinf(practice) | ~np.isfinite(test[:, None]), "has a time that is not finite")
    per_day = SECONDS["days"] / SECONDS[unit]
    ages, lags = (test[:, None] - practice) * per_day, np.diff(practice, axis=1) * per_day
    _refuse(lags == 0, "has two practices at one time. Give the gap its real length")
    _refuse(lags < 0, "has its practices out of order. Give them as rising times")
    _refuse(ages <= 0, "is tested before a practice, or at the same time. Test after the last")
    return History(
        happened,
        np.where(happened, ages, 1),
        np.where(happened[:, 1:], lags, 0),
        happened.sum(axis=1, dtype=float),
        ages[:, 0],
        np.fmin.reduce(ages, axis=1),
    )


def _refuse(faulty: Flags | np.bool_, complaint: str) -> None:
    if faulty.any():
        raise InputError(f"The schedule in row {np.nonzero(faulty)[0][0]} {complaint}.")


def schedule(gaps: Sequence[Any] | Floats, retention: Any, unit: str = "days") -> dict[str, Floats]:
    """The predictors `practice` and `test` in days, with each point's first practice at time 0.

    `gaps` has an entry for each point: the time between its two practices, or a list of the times
    between any number of them. `retention` runs from the last practice to the test, and is one
    time, or one for each point. Both are given in `unit`.
    """
    if unit not in SECONDS:
        raise InputError(f"unit must be one of {', '.join(SECONDS)}, not {unit!r}.")
    if not np.iterable(gaps) or not len(gaps):
        raise InputError("gaps needs one entry for each point: a gap, or a list of gaps.")
    rows = [np.cumsum([0.0, *np.ravel(each)]) for each in gaps]
    if np.shape(retention) not in ((), (len(rows),)):
        raise InputError(f"retention must be one time, or one for each of the {len(rows)} points.")
    practice = np.full((len(rows), max(map(len, rows))), np.nan)
    for padded, row in zip(practice, rows, strict=True):
        padded[: len(row)] = row
    test = np.array([row[-1] for row in rows]) + np.asarray(retention, float)
    history(practice, test)
    days = SECONDS[unit] / SECONDS["days"]
    return {"practice": practice * days, "test": test * days}


def endpoints_stability(practice: Floats, test: Floats) -> Floats:
    """Our reading of Jastrzembski and Gluck's stability term: sum(lag)^2 / (T N)."""
    past = history(practice, test)
    return past.lags.sum(axis=1) ** 2 / (past.since_start * past.practices)


def stand_in_stability(practice: Floats, test: Floats) -> Floats:
    """A stability term of our own, found in no paper: 1 + sum(lag) / T."""
    past = history(practice, test)
    return 1 + past.lags.sum(axis=1) / past.since_start


STABILITIES = {"endpoints": endpoints_stability, "stand_in": stand_in_stability}
