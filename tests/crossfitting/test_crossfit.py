from collections import Counter

import dask
import numpy as np
import pytest
import xarray as xr
from distributed import Client, LocalCluster

import pbcm_dask as pb
from pbcm_dask.crossfitting.stages import STEPS
from tests.examples import MEMORY, delays, hyperbola

M1, M2, M3 = MEMORY


def situation(swaps, ndp, nl=100):
    return pb.Situation(delays(ndp), pb.Binomial(nl), fit=pb.Metropolis(swaps) if swaps else None)


GRID = pb.Grid(situation, swaps=[0, 20], ndp=[5, 8])


@pytest.fixture(scope="module")
def fits():
    return pb.crossfit(MEMORY, GRID, replicates=300, seed=1).compute()


@pytest.fixture
def computed(monkeypatch):
    """Counts the cells of each stage that are computed, and not loaded."""
    counts = Counter()
    for stage in ("data", "fit", "score"):

        def counting(*arguments, stage=stage, compute=STEPS[stage].compute):
            counts[stage] += 1
            return compute(*arguments)

        monkeypatch.setitem(STEPS, stage, STEPS[stage]._replace(compute=counting))
    with dask.config.set(scheduler="synchronous"):
        yield counts


def assert_same_numbers(one, other):
    other = other.sel({dim: one[dim] for dim in one.dims})
    xr.testing.assert_equal(one[["truth", "y"]], other[["truth", "y"]])
    xr.testing.assert_allclose(
        one[["loss", "evidence"]], other[["loss", "evidence"]], rtol=1e-9, atol=0
    )


def test_the_variables_have_their_documented_dimensions(fits):
    assert fits.loss.dims == ("swaps", "ndp", "generator", "fitter", "replicate")
    assert fits.estimate.dims == (*fits.loss.dims, "parameter")
    assert fits.truth.dims == ("swaps", "ndp", "generator", "replicate", "parameter")
    assert fits.y.dims == ("swaps", "ndp", "generator", "replicate", "point")
    assert fits.y.count("point").max(["swaps", "generator", "replicate"]).values.tolist() == [5, 8]


def test_one_replicate_shows_its_data_truth_and_fits(fits):
    one = fits.sel(swaps=0, ndp=8, generator="M3", replicate=99)
    expected = M3(delays(8), *one.truth.values)
    assert (abs(one.y.values - expected) < 4 * np.sqrt(expected * (1 - expected) / 100)).all()
    again = pb.fit(MEMORY, delays(8), one.y.values, pb.Binomial(100))
    np.testing.assert_allclose(one.loss, again.loss, rtol=1e-9)
    np.testing.assert_allclose(one.estimate, again.estimate, rtol=1e-9)


def test_building_computes_nothing(computed):
    lazy = pb.crossfit(MEMORY, GRID, 300, seed=1)
    pb.differences(lazy), pb.hypotheses(lazy), pb.recovery(lazy, {"k": pb.classifiers.KNN()})
    assert not computed


def test_a_slice_computes_only_itself(computed):
    lazy = pb.crossfit(MEMORY, GRID, 300, seed=1, chunk=100)
    lazy.loss.sel(swaps=0, ndp=5, generator="M1", fitter="M3", replicate=150).compute()
    assert computed == {"data": 1, "fit": 1}


def test_data_are_generated_once_for_all_fitters(computed):
    pb.crossfit(MEMORY, GRID, 10, seed=1).loss.sel(swaps=0).compute()
    assert computed == {"data": 6, "fit": 18}


def test_a_second_run_computes_nothing(computed, tmp_path):
    def planned():
        return pb.crossfit([M1, M3], GRID, 10, seed=1, store=tmp_path / "run.zarr")

    planned().sel(swaps=0, ndp=5).compute()
    assert computed == {"data": 2, "fit": 4, "score": 4}
    pb.run(planned(), progress=False)
    assert computed == {"data": 8, "fit": 16, "score": 16}
    pb.run(planned(), progress=False).compute()
    assert computed == {"data": 8, "fit": 16, "score": 16}


@pytest.mark.parametrize("chunk", [1, 7, 257])
def test_the_chunk_size_changes_no_number(fits, chunk):
    replicates = min(300, 3 * chunk)
    assert_same_numbers(pb.crossfit(MEMORY, GRID, replicates, seed=1, chunk=chunk).compute(), fits)


def test_other_models_and_situations_and_their_order_change_no_number(fits):
    grid = pb.Grid(situation, ndp=[8, 3], swaps=[20, 0])
    other = pb.crossfit([M3, hyperbola, M1], grid, 500, seed=1).transpose(*fits.estimate.dims, ...)
    shared = {"ndp": [8], "generator": ["M1", "M3"], "fitter": ["M1", "M3"]}
    assert_same_numbers(fits.sel(shared), other.compute())


def test_a_cluster_gives_the_numbers_of_threads(fits):
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **local) as cluster, Client(cluster):
        assert_same_numbers(pb.run(pb.crossfit(MEMORY, GRID, 300, seed=1), progress=False), fits)


def test_every_fitter_sees_the_same_data(fits):
    np.testing.assert_array_equal(fits.y.sel(swaps=0), fits.y.sel(swaps=20))


def test_replicates_generators_and_seeds_are_independent(fits):
    a = fits.truth.sel(swaps=0, parameter="a").values.reshape(6, -1)
    other = pb.crossfit(MEMORY, GRID, 300, seed=2).truth.sel(swaps=0, parameter="a").values
    assert np.unique([a, other.reshape(6, -1)]).size == 2 * a.size


def test_without_a_seed_one_is_drawn_and_recorded():
    first, second = (pb.crossfit([M1], situation(0, 5), 5) for _ in range(2))
    assert first.attrs["seed"] != second.attrs["seed"]
    xr.testing.assert_identical(first, pb.crossfit([M1], situation(0, 5), 5, first.attrs["seed"]))


def test_data_never_come_from_where_a_model_is_undefined_and_the_summary_says_so():
    rooted = pb.model(a=(-1, 1))(lambda t, a: np.sqrt(a) / (1 + t)).using("rooted")
    found = pb.crossfit([rooted, M1], situation(0, 5), 400, seed=1).compute()
    assert found.truth.min() > 0
    assert found.loss.notnull().all()
    assert "not finite (NaN or infinite) in 50%" in " ".join(pb.summary(found).split())


def test_impossible_predictions_are_clipped_in_generating_and_in_fitting():
    flat = pb.model(p=(0, 2))(lambda t, p: p + 0 * t).using("flat")
    for loss in ("mse", "nll"):
        found = pb.crossfit(
            [flat], pb.Situation([1, 2], pb.Binomial(9), loss=loss), 99, 1
        ).compute()
        beyond = found.squeeze().where(found.truth.squeeze() > 1, drop=True)
        assert (beyond.y == 1).all()
        assert beyond.loss.max() < 1e-9
        assert "50% of its prior" in " ".join(pb.summary(found).split())


def test_a_model_without_parameters_takes_part():
    chance = pb.model()(lambda t: 0.5).using("chance")
    found = pb.crossfit([chance, M1], situation(0, 5), 20, seed=1, criteria="all").compute()
    np.testing.assert_allclose(
        -found.evidence.sel(fitter="chance"), found.loss.sel(fitter="chance")
    )
    assert found.loss.notnull().all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"replicates": 0}, "replicates"),
        ({"replicates": 2.5}, "replicates"),
        ({"replicates": 10**9}, "limit"),
        ({"seed": -1}, "seed"),
        ({"models": [M1, M1]}, "'M1' twice"),
        ({"criteria": ["dic"]}, "criteria has 'dic'"),
        ({"grid": [1, 2]}, "Situation or a Grid"),
        ({"grid": pb.Grid(lambda loss: situation(0, 5), loss=["mse"])}, "called 'loss'"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(pb.PbcmError, match=message):
        pb.crossfit(**{"models": MEMORY, "grid": GRID} | arguments)


@pytest.mark.parametrize(
    ("factors", "message"),
    [
        ({"swaps": [1, 1], "ndp": [5]}, "only once"),
        ({"swaps": 1, "ndp": [5]}, "list of levels"),
        ({"swaps": [[1]], "ndp": [5]}, "numbers or all strings"),
        ({"swaps": [1]}, "ndp"),
        ({"swaps": range(1000), "ndp": range(1000)}, "1,000,000"),
    ],
)
def test_a_bad_grid_is_refused(factors, message):
    with pytest.raises(pb.PbcmError, match=message):
        pb.Grid(situation, **factors)
