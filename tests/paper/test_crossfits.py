import dask
import numpy as np
import pytest

import pbcm_dask as pb


def refuse(*args, **kwargs):
    raise AssertionError("computed early")


@pytest.mark.parametrize(
    ("study", "models", "ndp", "nl"),
    [
        ("memory", ["M1", "M2", "M3"], [5, 20, 100], [10, 100, 1000]),
        ("grammar", ["CC", "PARSER"], [4, 20, 60], [5, 30, 100]),
        ("choice", ["LCA", "LA", "CA"], [6, 18, 54], [150, 1500, 15_000]),
    ],
)
def test_a_preset_is_the_papers_grid_and_computes_nothing(study, models, ndp, nl):
    with dask.config.set(scheduler=refuse):
        fits = getattr(pb.paper, study)(seed=1)
    levels = [fits[dim].values.tolist() for dim in ("swaps", "ndp", "nl", "generator")]
    assert levels == [[10, 100, 1000], ndp, nl, models]
    assert fits.sizes["replicate"] == 1100


def test_the_memory_loss_is_the_mean_squared_error_at_the_papers_times():
    cell = {"swaps": 100, "ndp": 20, "nl": 10, "generator": "M3", "fitter": "M1"}
    fits = pb.paper.memory(20, seed=1, quick=True).sel(cell).compute()
    curves = (1 + np.linspace(0.1, 8.1, 20)) ** -fits.estimate.sel(parameter=["a"]).values
    np.testing.assert_allclose(fits.loss, ((curves - fits.y) ** 2).mean("point"))


def test_exact_and_table_fits_see_the_same_data_and_fit_about_as_well():
    cell = {"swaps": 10, "ndp": 6, "nl": 150, "generator": "CA", "fitter": "CA"}
    table, exact = (
        pb.paper.choice(100, seed=1, quick=True, exact=exact).sel(cell).compute()
        for exact in (False, True)
    )
    np.testing.assert_array_equal(table.y, exact.y)
    assert not table.estimate.equals(exact.estimate)
    assert 0.5 < table.loss.median() / exact.loss.median() < 2


def test_importing_a_studys_module_does_not_hide_its_function():
    from pbcm_dask.paper.artificial import artificial

    assert pb.paper.artificial is artificial
