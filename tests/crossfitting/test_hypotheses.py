import pytest
import xarray as xr
from scipy import stats

import pbcm_dask as pb
from tests.examples import MEMORY, delays


@pytest.fixture(scope="module")
def fits():
    grid = pb.Grid(lambda nl: pb.Situation(delays(5), pb.Binomial(nl), loss="mse"), nl=[10, 100])
    return pb.crossfit(MEMORY, grid, 300, seed=1).compute()


def test_the_first_three_are_one_sided_mann_whitney_tests(fits):
    loss, delta = fits.loss.sel(nl=10), pb.differences(fits).sel(nl=10, pair="M1-M3")
    worse_on_own = [
        loss.sel(fitter=m, generator=[m, o]).values for m, o in (("M1", "M3"), ("M3", "M1"))
    ]
    expected = [
        stats.mannwhitneyu(*s, alternative="greater").pvalue
        for s in (*worse_on_own, delta.values[::-1])
    ]
    found = pb.hypotheses(fits).p_value.sel(nl=10, pair="M1-M3", hypothesis=[1, 2, 3])
    assert found.values == pytest.approx(expected)


def test_swapping_the_generators_violates_hypothesis_3(fits):
    two = fits.sel(generator=["M2", "M3"])
    assert not pb.hypotheses(two).violated.sel(hypothesis=3).any()
    assert pb.hypotheses(two.assign_coords(generator=["M3", "M2"])).violated.sel(hypothesis=3).all()


def test_the_correction_is_recorded_and_survives_slicing_and_storing(fits, tmp_path):
    tests = pb.hypotheses(fits, store=tmp_path / "tests.zarr", alpha=0.5)
    part = tests.sel(nl=10).compute()
    assert part.attrs["family"] == 6
    assert (part.violated == (part.p_value < 0.5 / 6)).all()
    assert (part.violated != (part.p_value < 0.5)).any()
    pb.run(tests, progress=False)
    xr.testing.assert_identical(pb.open(tmp_path / "tests.zarr").sel(nl=10).compute(), part)
    assert "0.5 / 6" in pb.summary(tests)
