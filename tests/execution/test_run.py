import dask
import pytest
import xarray as xr

import pbcm_dask as pb
from pbcm_dask.binding.simulator_table import PARTS
from pbcm_dask.crossfitting.crossfit import plan
from pbcm_dask.crossfitting.forecast import forecast
from pbcm_dask.vocabulary.errors import InputError
from tests.small_study import (
    assert_same_numbers,
    coins,
    computed,
    decay,
    finished,
    flat,
    saved,
    situation,
    study,
)


def test_a_result_stays_lazy_only_if_it_has_a_store(tmp_path):
    stored, in_memory = finished(tmp_path), finished()
    assert dask.is_dask_collection(stored)
    assert not dask.is_dask_collection(in_memory)
    assert_same_numbers(pb.open(tmp_path), in_memory)


def test_a_selection_computes_only_what_it_needs(tmp_path):
    chosen = study(tmp_path)[["loss"]].sel(
        points=5, generator="decay", fitter=["flat"], replicate=[9]
    )
    with saved() as cells:
        pb.run(chosen, progress=False)
    assert cells == [("data", (1, 1, 2)), ("fit", (1, 1, 0, 2))]


def test_an_empty_selection_computes_nothing(tmp_path):
    with saved() as cells:
        pb.run(study(tmp_path).isel(replicate=[]), progress=False)
    assert not cells


def test_a_simulators_table_is_made_once_in_a_phase_of_its_own(tmp_path, capsys):
    with computed() as counts:
        pb.run(study(tmp_path, (flat, coins), points=(3,)))
    assert counts["parts"] == PARTS
    bars = capsys.readouterr().err
    assert bars.index(f"{PARTS}/{PARTS}") < bars.index("cross-fit") < bars.index("8/8")


def test_running_an_analysis_fills_its_store_and_that_of_its_cross_fit(tmp_path):
    pb.run(pb.hypotheses(study(tmp_path / "fits"), tmp_path / "tests"), progress=False)
    expected = pb.hypotheses(pb.open(tmp_path / "fits", partial=True)).compute()
    assert expected.p_value.notnull().any()
    xr.testing.assert_allclose(pb.open(tmp_path / "tests").compute(), expected)


@pytest.mark.parametrize("patience", [0, -1, "soon", "", None])
def test_patience_must_be_a_time(patience):
    with pytest.raises(InputError, match="patience must be a time"):
        pb.run(study(), patience=patience)


@pytest.mark.parametrize("other", [decay, coins], ids=["formula", "simulator"])
def test_a_forecast_counts_the_fits_tasks_and_files_of_the_real_run(other, tmp_path):
    arguments = [flat, other], pb.Grid(situation, points=[3]), 10, 1
    cost = forecast(plan(*arguments, chunk=4))
    real = plan(*arguments, store=tmp_path, chunk=4)
    assert cost.tasks == sum(phase.size for phase in real.phases())
    assert cost.fits == pb.run(real.dataset(), progress=False).loss.size
    assert cost.files == pytest.approx(len(list(tmp_path.rglob("*"))), abs=5)
