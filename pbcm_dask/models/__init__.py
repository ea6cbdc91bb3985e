"""Built-in models, made with the same two decorators as yours."""

lazy from .accumulators import CA, LA, LCA, accumulator_outcomes, choice_design
lazy from .continuous_report import mixture, swap, variable_precision
lazy from .detection import dual_process, equal_variance, two_high_threshold, unequal_variance
lazy from .grammar import CC, MILLER_LISTS, PARSER, grammar_design
lazy from .integration import FLMP, linear_integration
lazy from .practice import GPE, PPE, PPM2, PPM3, PavlikAnderson, PPM1a
lazy from .psychometric import cumulative_normal, logistic, weibull
lazy from .response_times import (
    ballistic,
    diffusion,
    ex_gaussian,
    proportional_ballistic,
    proportional_diffusion,
    shifted_lognormal,
)
lazy from .retention import M1, M2, M3, exponential, power
lazy from .schedules import endpoints_stability, schedule, stand_in_stability

__all__ = [
    "CA",
    "CC",
    "FLMP",
    "GPE",
    "LA",
    "LCA",
    "M1",
    "M2",
    "M3",
    "MILLER_LISTS",
    "PARSER",
    "PPE",
    "PPM2",
    "PPM3",
    "PPM1a",
    "PavlikAnderson",
    "accumulator_outcomes",
    "ballistic",
    "choice_design",
    "cumulative_normal",
    "diffusion",
    "dual_process",
    "endpoints_stability",
    "equal_variance",
    "ex_gaussian",
    "exponential",
    "grammar_design",
    "linear_integration",
    "logistic",
    "mixture",
    "power",
    "proportional_ballistic",
    "proportional_diffusion",
    "schedule",
    "shifted_lognormal",
    "stand_in_stability",
    "swap",
    "two_high_threshold",
    "unequal_variance",
    "variable_precision",
    "weibull",
]
