"""Plots of results. Each draws on `ax`, or on a new figure, and returns those axes."""

from .curves import fits
from .designs import design
from .distributions import differences
from .estimates import parameters
from .rates import accuracy, confusion

__all__ = ["accuracy", "confusion", "design", "differences", "fits", "parameters"]
