"""Residuals of a whole distribution, from where each response ranks among draws for its trial.

If the model is true, the response is just one more draw. So any score of it, standardised among
them all, has a mean of 0 and a variance of 1, and no distribution function is needed.
"""

from collections.abc import Sequence

import numpy as np

from ..vocabulary.arrays import Floats
from ..vocabulary.responses import Response

DRAWS = 15
_MOST_OPTIONS = 6


def rank_residuals(pool: Floats, responses: Sequence[Response]) -> Floats:
    """From (response, draw, point), with the data as draw 0, to (kind, point).

    The kinds are each option's share; the location, spread, skew and tails of any other response
    (Neyman's smooth test); and how the locations of two responses go together, as in slow errors.
    """
    scores, locations = [], []
    for values, response in zip(pool, responses, strict=True):
        if options := response.options:
            own = [1.0 * (values == k) for k in range(options == 2, min(options, _MOST_OPTIONS))]
        else:
            own = _shapes(_from_centre(values) if response.measure == "angle" else values)
        scores += own
        locations.append(own[0] - own[0].mean(axis=0))
    stack = np.array(scores + [locations[0] * other for other in locations[1:]])
    return (stack[:, 0] - stack.mean(axis=1)) / np.maximum(stack.std(axis=1), 1e-6)


def _shapes(values: Floats) -> list[Floats]:
    """Legendre's polynomials of the ranks, in which ties share a place."""
    u = ((values[:, None] > values).view("i1") - (values[:, None] < values)).sum(axis=1, dtype="i1")
    u = u / len(values)
    square = u * u
    return [u, square, u * (5 * square - 3), square * (7 * square - 6)]


def _from_centre(angles: Floats) -> Floats:
    centre = np.arctan2(np.sin(angles).sum(axis=0), np.cos(angles).sum(axis=0))
    return (angles - centre + np.pi) % (2 * np.pi)
