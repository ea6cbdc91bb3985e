"""The studies of the two papers, and the published figures to hold them against."""

# Not lazy: a later import of the module `artificial` or `prediction` would hide its function.
from .analysis import analyse, quartiles, with_papers_violations
from .artificial import artificial
from .crossfits import choice, grammar, memory
from .prediction import prediction

__all__ = [
    "analyse",
    "artificial",
    "choice",
    "grammar",
    "memory",
    "prediction",
    "quartiles",
    "with_papers_violations",
]
