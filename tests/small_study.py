"""A study that takes a moment, and ways to see what was computed and written."""

from collections import Counter
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import xarray as xr

import pbcm_dask as pb
from pbcm_dask.binding.formula import BoundFormula
from pbcm_dask.binding.simulator import BoundSimulator
from pbcm_dask.binding.simulator_table import TablePlan
from pbcm_dask.crossfitting import stages
from pbcm_dask.storage.store import Store
from pbcm_dask.vocabulary.losses import SquaredError


@pb.model(a=(0, 1))
def flat(t, a):
    return a + 0 * t


@pb.model(a=(0, 1), b=(0, 2))
def decay(t, a, b):
    return a * np.exp(-b * t)


@pb.model(k=(0, 3))
def hyperbola(t, k):
    return 1 / (1 + k * t)


@pb.simulator(k=(0, 3))
def coins(t, k, runs, rng):
    return rng.binomial(runs, 1 / (1 + k * t)) / runs


def situation(points, trials=40, rows=64):
    return pb.Situation(
        np.linspace(0.5, 4, points), pb.Binomial(trials), pb.Search(rows=rows), "mse"
    )


def study(store=None, models=(flat, decay), replicates=10, points=(3, 5), seed=1, chunk=4, **more):
    grid = pb.Grid(situation, points=points)
    return pb.crossfit(list(models), grid, replicates, seed, store=store, chunk=chunk, **more)


def finished(*arguments, **options):
    return pb.run(study(*arguments, **options), progress=False)


def assert_same_numbers(found, expected):
    found, expected = found.compute(), expected.compute()
    xr.testing.assert_equal(found[["y", "truth"]], expected[["y", "truth"]])
    xr.testing.assert_allclose(
        found.drop_vars("estimate"), expected.drop_vars("estimate"), 1e-9, 1e-12
    )
    xr.testing.assert_allclose(found.estimate, expected.estimate, 1e-5, 1e-7)


def files(folder):
    """Each file's content and inode: writing a file again, by a rename, changes the second."""
    found = (path for path in folder.rglob("*") if path.is_file())
    return {str(p.relative_to(folder)): (p.read_bytes(), p.stat().st_ino) for p in found}


@contextmanager
def spying(owner, name):
    with patch.object(owner, name, autospec=True, side_effect=getattr(owner, name)) as spy:
        yield spy.call_args_list


@contextmanager
def saved():
    """The (stage, index) of each cell that is written in the block, known once it is left."""
    cells = []
    with spying(Store, "save") as calls:
        yield cells
    cells += sorted((call.args[1].name, call.args[2]) for call in calls)


@contextmanager
def computed():
    """How many data sets, fits, parts of tables and profiles are made in the block."""
    counts = Counter()
    with (
        spying(stages, "generate") as data,
        spying(pb.Search, "__call__") as fits,
        spying(TablePlan, "part") as parts,
        spying(BoundFormula, "diagnose") as formulas,
        spying(BoundSimulator, "diagnose") as simulators,
    ):
        yield counts
    counts += Counter(
        data=sum(len(call.args[2]) for call in data),
        fits=sum(call.args[2].size for call in fits if isinstance(call.args[1].loss, SquaredError)),
        parts=len(parts),
        profiles=len(formulas) + len(simulators),
    )
