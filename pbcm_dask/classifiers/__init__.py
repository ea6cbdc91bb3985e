"""Rules that say which of two models a difference of loss points to."""

from pbcm_dask.classifiers.direct import KNN, Kernel, Vicinity

__all__ = ["KNN", "Kernel", "Vicinity"]
