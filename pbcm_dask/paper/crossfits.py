"""The PBCM paper's three sets of cognitive models, each in 27 situations."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from .. import models
from ..crossfitting.crossfit import crossfit
from ..fitting.metropolis import Metropolis
from ..storage.store import Location
from ..vocabulary.binomial import Binomial
from ..vocabulary.model import Model
from ..vocabulary.noise import Runs
from ..vocabulary.situation import Grid, Situation

SWAPS = (10, 100, 1000)
NTS = 100
NBS = (100, 1000)
_QUICK_ROWS = 1024


def memory(
    replicates: int | None = None,
    seed: int | None = None,
    store: Location | None = None,
    *,
    quick: bool = False,
) -> xr.Dataset:
    """The paper's lazy cross-fit of `M1`, `M2` and `M3`, over `swaps`, `ndp` and `nl`.

    Parameters
    ----------
    replicates : int, optional
        Data sets from each model in each situation. The default is the paper's 1,100.
    seed : int, optional
        By default one is drawn, and kept in the result.
    store : path, optional
        A folder for checkpoints.
    quick : bool, default False
        Keep 4 situations and 200 replicates.

    Examples
    --------
    >>> pb.paper.memory(seed=1, quick=True).generator.values.tolist()
    ['M1', 'M2', 'M3']
    """

    def situation(swaps: int, ndp: int, nl: int) -> Situation:
        return Situation(np.linspace(0.1, 8.1, ndp), Binomial(nl), Metropolis(swaps), "mse")

    grid = _grid(situation, (5, 20, 100), (10, 100, 1000), quick)
    return _crossfit([models.M1, models.M2, models.M3], grid, replicates, seed, store, quick)


def grammar(
    replicates: int | None = None,
    seed: int | None = None,
    store: Location | None = None,
    *,
    quick: bool = False,
    exact: bool = False,
) -> xr.Dataset:
    """The paper's lazy cross-fit of `CC` and `PARSER` on Miller's lists.

    Parameters
    ----------
    replicates : int, optional
        Data sets from each model in each situation. The default is the paper's 1,100.
    seed : int, optional
        By default one is drawn, and kept in the result.
    store : path, optional
        A folder for checkpoints.
    quick : bool, default False
        Keep 4 situations and 200 replicates.
    exact : bool, default False
        Simulate every proposal of Metropolis, which otherwise walks over each model's table.

    Examples
    --------
    >>> pb.paper.grammar(seed=1, quick=True).generator.values.tolist()
    ['CC', 'PARSER']
    """
    situation = _simulated(models.grammar_design, quick, exact)
    grid = _grid(situation, (4, 20, 60), (5, 30, 100), quick)
    return _crossfit([models.CC, models.PARSER], grid, replicates, seed, store, quick)


def choice(
    replicates: int | None = None,
    seed: int | None = None,
    store: Location | None = None,
    *,
    quick: bool = False,
    exact: bool = False,
) -> xr.Dataset:
    """The paper's lazy cross-fit of `LCA`, `LA` and `CA`, over `swaps`, `ndp` and `nl`.

    Parameters
    ----------
    replicates : int, optional
        Data sets from each model in each situation. The default is the paper's 1,100.
    seed : int, optional
        By default one is drawn, and kept in the result.
    store : path, optional
        A folder for checkpoints.
    quick : bool, default False
        Keep 4 situations and 200 replicates.
    exact : bool, default False
        Simulate every proposal of Metropolis, which otherwise walks over each model's table.

    Examples
    --------
    >>> pb.paper.choice(seed=1, quick=True).generator.values.tolist()
    ['LCA', 'LA', 'CA']
    """
    situation = _simulated(models.choice_design, quick, exact)
    grid = _grid(situation, (6, 18, 54), (150, 1500, 15_000), quick)
    return _crossfit([models.LCA, models.LA, models.CA], grid, replicates, seed, store, quick)


def _simulated(design: Callable[..., Any], quick: bool, exact: bool) -> Callable[..., Situation]:
    """One table on the union of the designs serves all levels of `swaps` and `ndp`."""
    table: Any = {} if exact else {"over": design(), "rows": _QUICK_ROWS if quick else None}

    def situation(swaps: int, ndp: int, nl: int) -> Situation:
        return Situation(design(ndp), Runs(nl), Metropolis(swaps, exact, **table), "mse")

    return situation


def _grid(
    situation: Callable[..., Situation], ndp: Sequence[int], nl: Sequence[int], quick: bool
) -> Grid:
    if quick:
        return Grid(situation, swaps=SWAPS[:2], ndp=ndp[:2], nl=nl[:1])
    return Grid(situation, swaps=SWAPS, ndp=ndp, nl=nl)


def _crossfit(
    compared: list[Model],
    grid: Grid,
    replicates: int | None,
    seed: int | None,
    store: Location | None,
    quick: bool,
) -> xr.Dataset:
    if replicates is None:
        replicates = NTS + (min if quick else max)(NBS)
    return crossfit(compared, grid, replicates, seed, store=store)
