"""Plots of results. Each draws on `ax`, or on a new figure, and returns those axes."""

lazy from .checks import check
lazy from .curves import fits
lazy from .designs import design
lazy from .distributions import differences
lazy from .estimates import parameters
lazy from .groups import contrast, intervals, population
lazy from .histograms import densities, quantiles
lazy from .rates import accuracy, confusion
lazy from .ratings import roc

__all__ = [
    "accuracy",
    "check",
    "confusion",
    "contrast",
    "densities",
    "design",
    "differences",
    "fits",
    "intervals",
    "parameters",
    "population",
    "quantiles",
    "roc",
]
