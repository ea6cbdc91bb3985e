"""A simulator's table is made once, and serves all who can share it."""

import itertools
from unittest.mock import patch

import numpy as np
import pytest

import pbcm_dask as pb
from pbcm_dask.crossfitting.study import Study
from pbcm_dask.vocabulary.errors import InputError

ROWS, TWINS = 512, 256
EVERY_POINT = np.arange(1.0, 9)
POINTS = {2: EVERY_POINT[[6, 1]], 8: EVERY_POINT}


class Counter:
    """Counts calls, without being a changing value that a store would record."""

    def __init__(self):
        self.calls = itertools.count()

    def __reduce__(self):
        return Counter, ()

    def __deepcopy__(self, memo):
        return self

    @patch.object(Study, "verify", lambda *_: None)  # its few runs are not the table's
    def during(self, action):
        before = next(self.calls)
        action()
        return next(self.calls) - before - 1


counter = Counter()


@pb.simulator(slope=(0, 1), height=(0, 1))
def line(x, slope, height, runs, rng):
    next(counter.calls)
    return rng.normal(height + slope * x, runs**-0.5)


def situation(swaps, ndp):
    fit = pb.Metropolis(swaps, rows=ROWS, over=EVERY_POINT)
    return pb.Situation(POINTS[ndp], pb.Runs(50), fit)


def planned(**options):
    grid = pb.Grid(situation, swaps=[3, 300], ndp=list(POINTS))
    return pb.crossfit([line], grid, 30, seed=1, **options)


def test_one_table_serves_every_replicate_and_situation():
    assert counter.during(planned().compute) == ROWS + TWINS + 4 * 30


def test_a_stored_table_is_not_made_again(tmp_path):
    first = planned(store=tmp_path / "run").sel(swaps=3, ndp=2)
    assert counter.during(lambda: pb.run(first, progress=False)) == ROWS + TWINS + 30
    again = planned(store=tmp_path / "run").sel(swaps=300, ndp=8)
    assert counter.during(lambda: pb.run(again, progress=False)) == 30
    np.testing.assert_array_equal(again.loss, planned().loss.sel(swaps=300, ndp=8))


def test_a_shared_table_gives_each_design_its_own_points():
    fits = planned().sel(swaps=300, ndp=2).squeeze().compute()
    slope, height = fits.estimate.values.T[..., None]
    assert np.abs(height + slope * POINTS[2] - fits.y[:, :2]).mean() < 0.25


def test_more_swaps_fit_more_tightly_but_no_data_set_is_in_the_table():
    loss = planned().loss.compute()
    assert loss.sel(swaps=300).mean() < loss.sel(swaps=3).mean() / 3
    assert (loss > 0).all()


def test_exact_metropolis_simulates_each_proposal_and_needs_no_table():
    exact = pb.Situation(EVERY_POINT, pb.Runs(50), pb.Metropolis(20, exact=True))
    assert counter.during(pb.crossfit([line], exact, 5, seed=1).compute) == 5 * (1 + 21)


def test_the_table_grows_with_the_number_of_parameters():
    def cost(model):
        return counter.during(pb.crossfit([model], pb.Situation([1, 2], pb.Runs(5)), 1).compute)

    assert cost(line) > 2 * cost(line.using(height=0))


@pytest.mark.parametrize(("runs", "coarse"), [(5, False), (10**6, True)])
def test_a_table_is_called_coarse_only_when_it_limits_the_fit(runs, coarse):
    found = pb.fit(line, EVERY_POINT, 0.4 * EVERY_POINT, pb.Runs(runs), seed=1)
    assert ("too coarse" in pb.summary(found)) == coarse


@pytest.mark.parametrize(
    ("x", "runs", "reason"),
    [([1, 2.5], 50, "lacks the point x=2.5"), ([1, 2], [5, 9], "one number")],
)
def test_a_design_that_cannot_share_the_table_is_refused(x, runs, reason):
    with pytest.raises(InputError, match=reason):
        pb.crossfit([line], pb.Situation(x, pb.Runs(runs), pb.Search(over=EVERY_POINT)))


def test_designs_that_differ_only_in_a_predictors_name_get_their_own_tables():
    @pb.simulator(a=(0, 1))
    def gamble(a, runs, rng, gain=0.0, loss=0.0):
        return a * (gain - loss) + rng.normal(0, 0.01, 8)

    def losses(*varied):
        grid = pb.Grid(lambda vary: pb.Situation({vary: EVERY_POINT}, pb.Runs(1)), vary=varied)
        return pb.crossfit([gamble], grid, 10, seed=1).loss.sel(vary="gain").values

    assert losses("gain", "loss") == pytest.approx(losses("gain"))
