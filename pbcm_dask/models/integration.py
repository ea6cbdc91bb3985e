"""How a listener combines what is heard with what is seen, in a 5 x 5 design.

`audio` and `visual` hold levels from 1 to 5, or NaN where that modality is absent.
"""

from typing import Any

import numpy as np

from ..vocabulary.arrays import Floats
from ..vocabulary.errors import InputError
from ..vocabulary.model import model

_LEVELS = (1, 2, 3, 4, 5)
_SUPPORTS: dict[str, Any] = {f"{source}{level}": (0, 1) for source in "av" for level in _LEVELS}


# fmt: off
@model(**_SUPPORTS)
def FLMP(
    audio: Floats, visual: Floats,
    a1: float, a2: float, a3: float, a4: float, a5: float,
    v1: float, v2: float, v3: float, v4: float, v5: float,
) -> Floats:
    """The Fuzzy Logical Model of Perception: a v / (a v + (1 - a)(1 - v)).

    One source alone gives its support. Two certain sources that clash give 0.5.

    Parameters
    ----------
    audio, visual : array
        A level from 1 to 5, or NaN where that modality is absent.
    a1, a2, a3, a4, a5, v1, v2, v3, v4, v5 : 0 to 1
        The support, a or v, that each level lends the response.

    References
    ----------
    Massaro (1998), "Perceiving talking faces".

    Examples
    --------
    >>> supports = dict.fromkeys(pb.models.FLMP.parameters, 0.75)
    >>> pb.models.FLMP([1, 1], [2, np.nan], **supports)
    array([0.9 , 0.75])
    """
    a, v = _supports(audio, visual, (a1, a2, a3, a4, a5), (v1, v2, v3, v4, v5))
    total = a * v + (1 - a) * (1 - v)
    clash = total == 0
    return (a * v + clash / 2) / (total + clash)


@model(**_SUPPORTS)
def linear_integration(
    audio: Floats, visual: Floats,
    a1: float, a2: float, a3: float, a4: float, a5: float,
    v1: float, v2: float, v3: float, v4: float, v5: float,
) -> Floats:
    """The mean of the supports from the sources that are present: (a + v) / 2.

    Parameters
    ----------
    audio, visual : array
        A level from 1 to 5, or NaN where that modality is absent.
    a1, a2, a3, a4, a5, v1, v2, v3, v4, v5 : 0 to 1
        The support, a or v, that each level lends the response.

    References
    ----------
    The averaging rival of `FLMP`; see Massaro (1998), "Perceiving talking faces".

    Examples
    --------
    >>> supports = dict.fromkeys(pb.models.linear_integration.parameters, 0.75)
    >>> pb.models.linear_integration([1, 1], [2, np.nan], **supports)
    array([0.75, 0.75])
    """
    a, v = _supports(audio, visual, (a1, a2, a3, a4, a5), (v1, v2, v3, v4, v5))
    return np.where(np.isnan(audio), v, np.where(np.isnan(visual), a, (a + v) / 2))
# fmt: on


def _supports(
    audio: Floats, visual: Floats, heard: tuple[float, ...], seen: tuple[float, ...]
) -> tuple[Floats, Floats]:
    audio, visual = np.asarray(audio, float), np.asarray(visual, float)
    if (np.isnan(audio) & np.isnan(visual)).any():
        raise InputError("A point has NaN for both audio and visual. Give it at least one level.")
    return _support("audio", audio, heard), _support("visual", visual, seen)


def _support(name: str, level: Floats, by_level: tuple[float, ...]) -> Floats:
    """Each point's support from one source. An absent source is neutral: 0.5."""
    absent = np.isnan(level)
    if (wrong := level[~(absent | (level[..., None] == _LEVELS).any(axis=-1))]).size:
        raise InputError(f"{name} holds {wrong[0]:g}. Give levels 1 to 5, or NaN for none.")
    rows = np.array(np.broadcast_arrays(0.5, *by_level))
    chosen = np.where(absent, 0, level).astype(np.intp)
    # Parameters that come in batches meet predictors with a trailing axis of length 1.
    return rows[chosen[:, 0] if rows.ndim > 1 and chosen.ndim > 1 else chosen]
