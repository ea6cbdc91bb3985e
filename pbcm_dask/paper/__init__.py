"""The studies of the two papers, and the published figures to hold them against."""

# Not lazy: a later import of the module `artificial` would then hide the function.
from .analysis import analyse, quartiles, with_papers_violations
from .artificial import artificial
from .crossfits import choice, grammar, memory

__all__ = [
    "analyse",
    "artificial",
    "choice",
    "grammar",
    "memory",
    "quartiles",
    "with_papers_violations",
]
