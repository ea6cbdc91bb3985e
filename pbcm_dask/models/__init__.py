"""Built-in models, made with the same two decorators as yours."""

import importlib
from typing import TYPE_CHECKING, Any

from .integration import FLMP, linear_integration
from .practice import GPE, PPE, PPM2, PPM3, PavlikAnderson, PPM1a
from .retention import M1, M2, M3, exponential, power
from .schedules import endpoints_stability, schedule, stand_in_stability

if TYPE_CHECKING:
    from .accumulators import CA, LA, LCA, accumulator_outcomes, choice_design
    from .grammar import CC, MILLER_LISTS, PARSER, grammar_design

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
    "choice_design",
    "endpoints_stability",
    "exponential",
    "grammar_design",
    "linear_integration",
    "power",
    "schedule",
    "stand_in_stability",
]


def __getattr__(name: str) -> Any:
    """Load the simulators on first use, since they bring in Numba."""
    if name in __all__:
        for family in ("accumulators", "grammar"):
            if hasattr(module := importlib.import_module(f".{family}", __name__), name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
