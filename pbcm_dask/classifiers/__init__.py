"""Rules that say which of two models a difference of loss points to."""

from .binning import Bin
from .direct import KNN, Kernel, Vicinity
from .learned import Learned
from .parametric import Parametric
from .search import AdaptiveSearch, EquidistantSearch
from .smooth import Smooth
from .twelve import paper

__all__ = [
    "KNN",
    "AdaptiveSearch",
    "Bin",
    "EquidistantSearch",
    "Kernel",
    "Learned",
    "Parametric",
    "Smooth",
    "Vicinity",
    "paper",
]
