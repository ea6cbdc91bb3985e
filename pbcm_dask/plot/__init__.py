"""Plots of results. Each draws on `ax`, or on a new figure, and returns those axes."""

from .curves import fits
from .distributions import differences
from .estimates import parameters
from .rates import accuracy, confusion

__all__ = ["accuracy", "confusion", "differences", "fits", "parameters"]
