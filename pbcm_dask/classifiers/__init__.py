"""Rules that say which of two models a difference of loss points to."""

from pbcm_dask.classifiers.binning import Bin
from pbcm_dask.classifiers.direct import KNN, Kernel, Vicinity
from pbcm_dask.classifiers.learned import Learned
from pbcm_dask.classifiers.parametric import Parametric
from pbcm_dask.classifiers.search import AdaptiveSearch, EquidistantSearch
from pbcm_dask.classifiers.smooth import Smooth
from pbcm_dask.classifiers.twelve import paper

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
