"""Built-in models, made with the same decorators as yours."""

lazy from .accumulators import CA, LA, LCA, accumulator_outcomes, choice_design
lazy from .bandits import bandit, drifting_bandit, reversal
lazy from .continuous_report import mixture, swap, variable_precision
lazy from .detection import dual_process, equal_variance, two_high_threshold, unequal_variance
lazy from .gambling import iowa, prospect_valence
lazy from .grammar import CC, MILLER_LISTS, PARSER, grammar_design
lazy from .integration import FLMP, linear_integration
lazy from .learners import (
    biased_random,
    choice_kernel,
    kalman_filter,
    rescorla_wagner,
    rescorla_wagner_kernel,
    two_rates,
    win_stay_lose_shift,
)
lazy from .pavlovian import go_no_go, pavlovian_learner
lazy from .practice import GPE, PPE, PPM2, PPM3, PavlikAnderson, PPM1a
lazy from .preferences import (
    expected_utility,
    exponential_discounting,
    hyperbolic_discounting,
    prospect_theory,
)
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
lazy from .two_stages import two_step, two_step_hybrid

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
    "bandit",
    "biased_random",
    "choice_design",
    "choice_kernel",
    "cumulative_normal",
    "diffusion",
    "drifting_bandit",
    "dual_process",
    "endpoints_stability",
    "equal_variance",
    "ex_gaussian",
    "expected_utility",
    "exponential",
    "exponential_discounting",
    "go_no_go",
    "grammar_design",
    "hyperbolic_discounting",
    "iowa",
    "kalman_filter",
    "linear_integration",
    "logistic",
    "mixture",
    "pavlovian_learner",
    "power",
    "proportional_ballistic",
    "proportional_diffusion",
    "prospect_theory",
    "prospect_valence",
    "rescorla_wagner",
    "rescorla_wagner_kernel",
    "reversal",
    "schedule",
    "shifted_lognormal",
    "stand_in_stability",
    "swap",
    "two_high_threshold",
    "two_rates",
    "two_step",
    "two_step_hybrid",
    "unequal_variance",
    "variable_precision",
    "weibull",
    "win_stay_lose_shift",
]
