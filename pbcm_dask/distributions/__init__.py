"""Distributions that a model can return, where SciPy has none or only a slow one.

Numba's cache does not notice a change to a kernel that another file calls: after one, delete
`__pycache__` here.
"""

lazy from .categorical import Categorical
lazy from .ex_gaussian import ExGaussian
lazy from .guess import Guess
lazy from .lba import LBA
lazy from .mixture import Mixture
lazy from .shifted_lognormal import ShiftedLogNormal
lazy from .variable_precision import VariablePrecision
lazy from .von_mises import VonMises
lazy from .wiener import Wiener

__all__ = [
    "LBA",
    "Categorical",
    "ExGaussian",
    "Guess",
    "Mixture",
    "ShiftedLogNormal",
    "VariablePrecision",
    "VonMises",
    "Wiener",
]
