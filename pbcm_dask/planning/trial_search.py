"""Finding the number of trials at which a noisy, rising curve reaches a target."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri

from ..vocabulary.arrays import Floats

Measure = Callable[[list[int], int], Floats]
"""The recovery or power with each number of trials, measured at some length."""

_QUICK, _CLOSE = 2, 8
_SPAN = 2 ** np.linspace(-1.5, 1.5, 7)


def fewest_trials(
    target: float, measure: Measure, start: int, most: int
) -> tuple[int | None, dict[int, float]]:
    """The fewest trials that suffice, if `most` do, and all that was measured on the way."""
    tried: dict[int, float] = {}

    def look(counts: list[int], length: int) -> Floats:
        found = measure(counts, length)
        tried.update(zip(counts, found.tolist(), strict=True))
        return found

    count = min(start, most)
    falling = look([count], _QUICK)[0] >= target
    while count != (1 if falling else most):
        count = max(count // 4, 1) if falling else min(4 * count, most)
        if (look([count], _QUICK)[0] >= target) != falling:
            break

    # A quick look can mislead where the curve is flat, so widen until the crossing is inside.
    close: list[int] = []
    middle = count * 2 if falling else count / 2
    while True:
        new = sorted({*np.clip(middle * _SPAN, 1, most).round().astype(int).tolist()} - {*close})
        look(new, _CLOSE)
        close = sorted(close + new)
        needed = _crossing(close, [tried[count] for count in close], target)
        if needed is None and close[-1] < most:
            middle = 4 * close[-1]
        elif needed == close[0] > 1:
            middle = close[0] / 4
        else:
            return needed, dict(sorted(tried.items()))


def _crossing(trials: list[int], recovery: list[float], target: float) -> int | None:
    """On a parabola through the probits, against the logarithm of the trials."""
    probits = ndtri(np.clip(recovery, min(0.02, target / 2), 0.9999))
    curve = np.polyfit(np.log(trials), probits, min(2, len(trials) - 1)) if trials[1:] else probits
    fine = np.unique(np.geomspace(trials[0], trials[-1], 500).round())
    reached = fine[np.polyval(curve, np.log(fine)) >= ndtri(target)]
    return int(reached[0]) if reached.size else None
