"""Forgetting curves: the chance of recall after a delay `t`."""

import numpy as np

from ..vocabulary.arrays import Floats
from ..vocabulary.model import model


@model(a=(0, 2))
def M1(t: Floats, a: float) -> Floats:
    """The simplest of Schultheis and Singhaniya's memory models."""
    return (1 + t) ** -a


@model(a=(0, 2), b=(1, 2))
def M2(t: Floats, a: float, b: float) -> Floats:
    """M1 with a free starting level. It is M1 at b = 1."""
    return (b + t) ** -a


@model(a=(0, 2), b=(0, 2))
def M3(t: Floats, a: float, b: float) -> Floats:
    """M1 with a free time scale. It is M1 at b = 1."""
    return (1 + b * t) ** -a


@model(w1=(0, 1.5), w2=(0, 1))
def power(t: Floats, w1: float, w2: float) -> Floats:
    """Myung's (2003) power law. The ranges are ours, and suit delays of 1 to 20 units."""
    return w1 * t**-w2


@model(w1=(0, 1.5), w2=(0, 1))
def exponential(t: Floats, w1: float, w2: float) -> Floats:
    """Myung's (2003) exponential law, with the same ranges as `power`."""
    return w1 * np.exp(-w2 * t)
