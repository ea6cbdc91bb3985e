"""Forgetting curves: the chance of recall after a delay `t`."""

import numpy as np

from ..vocabulary.arrays import Floats
from ..vocabulary.model import model


@model(a=(0, 2))
def M1(t: Floats, a: float) -> Floats:
    """The chance of recall is (1 + t)^-a.

    Parameters
    ----------
    t : array
        The delay.
    a : 0 to 2
        The rate of forgetting.

    References
    ----------
    Schultheis and Singhaniya (2015), Cognitive Systems Research, 33, 100-121.

    Examples
    --------
    >>> pb.models.M1(3, a=0.5)
    0.5
    """
    return (1 + t) ** -a


@model(a=(0, 2), b=(1, 2))
def M2(t: Floats, a: float, b: float) -> Floats:
    """The chance of recall is (b + t)^-a, which is M1 at b = 1.

    Parameters
    ----------
    t : array
        The delay.
    a : 0 to 2
        The rate of forgetting.
    b : 1 to 2
        Lowers the starting level.

    References
    ----------
    Schultheis and Singhaniya (2015), Cognitive Systems Research, 33, 100-121.

    Examples
    --------
    >>> pb.models.M2(2, a=1, b=2)
    0.25
    """
    return (b + t) ** -a


@model(a=(0, 2), b=(0, 2))
def M3(t: Floats, a: float, b: float) -> Floats:
    """The chance of recall is (1 + b t)^-a, which is M1 at b = 1.

    Parameters
    ----------
    t : array
        The delay.
    a : 0 to 2
        The rate of forgetting.
    b : 0 to 2
        The scale of time.

    References
    ----------
    Schultheis and Singhaniya (2015), Cognitive Systems Research, 33, 100-121.

    Examples
    --------
    >>> pb.models.M3(2, a=1, b=0.5)
    0.5
    """
    return (1 + b * t) ** -a


@model(w1=(0, 1.5), w2=(0, 1))
def power(t: Floats, w1: float, w2: float) -> Floats:
    """The power law of forgetting: the chance of recall is w1 t^-w2.

    Parameters
    ----------
    t : array
        The delay, above 0.
    w1 : 0 to 1.5
        The level at a delay of 1.
    w2 : 0 to 1
        The rate of forgetting.

    References
    ----------
    Myung (2003), "Tutorial on maximum likelihood estimation". The ranges are ours, and suit delays
    of 1 to 20 units.

    Examples
    --------
    >>> pb.models.power(4, w1=0.8, w2=0.5)
    0.4
    """
    return w1 * t**-w2


@model(w1=(0, 1.5), w2=(0, 1))
def exponential(t: Floats, w1: float, w2: float) -> Floats:
    """The exponential law of forgetting: the chance of recall is w1 exp(-w2 t).

    Parameters
    ----------
    t : array
        The delay.
    w1 : 0 to 1.5
        The level at a delay of 0.
    w2 : 0 to 1
        The rate of forgetting.

    References
    ----------
    Myung (2003), "Tutorial on maximum likelihood estimation". The ranges are ours, and suit delays
    of 1 to 20 units.

    Examples
    --------
    >>> print(pb.models.exponential(10, w1=1, w2=0.1).round(3))
    0.368
    """
    return w1 * np.exp(-w2 * t)
