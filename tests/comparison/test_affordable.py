"""Defaults for models that are costly to evaluate."""

import numpy as np

import pbcm_dask as pb
from pbcm_dask.comparison.affordable import DEFAULT_CRITERIA, affordable
from pbcm_dask.comparison.inputs import read_participants
from pbcm_dask.comparison.samples import samples_of

TIMES = [pb.models.ex_gaussian, pb.models.shifted_lognormal]


def scope(models, trials, noise=None, replicates=None, criteria=None):
    x, y = np.arange(1, trials + 1) if noise else None, np.linspace(0.3, 1, trials)
    everyone = read_participants(models, None, x, y, None, noise, None, None, None, None)
    return affordable(models, samples_of(models, everyone), replicates, criteria)


def test_formulas_keep_every_default():
    found = scope([pb.models.power, pb.models.exponential], 5000, pb.Gaussian(0.1))
    assert found == (1500, DEFAULT_CRITERIA, "")


def test_longer_sessions_get_fewer_replicates_and_a_note():
    short, long = scope(TIMES, 100), scope(TIMES, 5000)
    assert (short.replicates, long.replicates) == (1500, 150)
    assert "150 replicates" in long.note
    assert "No vote from cv, mdl, nml" in short.note
    assert short.criteria == ("aic", "bic", "evidence")


def test_what_the_user_asks_for_is_kept():
    assert scope(TIMES, 5000, replicates=900, criteria=["nml"]) == (900, ["nml"], "")
