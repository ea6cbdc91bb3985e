import csv
import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.figure import Figure

import pbcm_dask as pb
from pbcm_dask.reporting.export import as_json
from pbcm_dask.reporting.report_files import destination, drafted, load, save
from tests.plot import results


def test_a_comparisons_table_has_a_row_for_each_participant_and_model(tmp_path):
    result = results.group()
    table = pd.read_csv(pb.to_csv(result, tmp_path / "out.csv"))
    assert list(table)[:3] == ["who", "model", "winner"]
    np.testing.assert_allclose(table.probability, result.probability.values.ravel())
    np.testing.assert_allclose(
        table.estimate_w2, result.estimate.sel(parameter="w2").values.ravel()
    )
    np.testing.assert_allclose(table.score_bic, result.score.sel(criterion="bic").values.ravel())


def test_no_cell_is_a_formula_and_negative_numbers_stay_numbers(tmp_path):
    result = results.group().rename(who="=who").assign_coords(model=["@a", "\t-b"])
    with pb.to_csv(result.assign(loss=-result.loss), tmp_path / "out.csv").open(
        encoding="utf-8"
    ) as file:
        header, *rows = csv.reader(file, quoting=csv.QUOTE_NONNUMERIC)
    assert [header[0], *rows[0][:2], rows[1][1]] == ["'=who", "'=1+1", "'@a", "'\t-b"]
    assert rows[0][header.index("loss")] < 0


@pytest.mark.parametrize(
    ("result", "name"), [(results.crossfit, "loss"), (results.recovery, "accuracy")]
)
def test_a_grids_table_leads_back_to_its_array(result, name, tmp_path):
    values = result()[name]
    table = pd.read_csv(pb.to_csv(result(), tmp_path / "out.csv"))
    read = table.set_index(list(values.dims))[name].to_xarray().reindex_like(values)
    np.testing.assert_allclose(read, values)


def test_json_is_keyed_by_name():
    found = json.loads(as_json(results.murdock()))
    assert found["winner"] == "cannot say"
    assert found["probability"]["exponential"] > 0.9 > found["probability_if_noisier"]
    assert found["models"]["power"] == {"w1": "(0, 1.5)", "w2": "(0, 1)"}


WRITERS = {
    "xarray.nc": lambda result, path: result.to_netcdf(path, engine="scipy"),
    "xarray.zarr": lambda result, path: result.to_zarr(path),
    "ours.zarr": save,
}


@pytest.mark.filterwarnings("ignore:The data type", "ignore:Consolidated")
@pytest.mark.parametrize("name", WRITERS)
def test_a_loaded_result_reads_and_plots_as_the_original(name, tmp_path):
    result = results.group()
    WRITERS[name](result, tmp_path / name)
    loaded = xr.load_dataset(tmp_path / name)
    assert pb.summary(loaded) == pb.summary(result)
    assert json.loads(as_json(loaded)) == json.loads(as_json(result))
    tables = [pb.to_csv(each, tmp_path / "out.csv").read_bytes() for each in (result, loaded)]
    assert tables[0] == tables[1]
    for plot in (pb.plot.fits, pb.plot.differences, pb.plot.parameters, pb.plot.accuracy):
        before, after = (plot(each.isel(who=2), Figure().subplots()) for each in (result, loaded))
        np.testing.assert_array_equal(before.dataLim, after.dataLim)


def test_saving_survives_what_netcdf_cannot_hold(tmp_path):
    result = results.group().rename(who="被试 / no.").assign_attrs(by="被试 / no.", seed=2**40)
    loaded = load(save(result.isel(criterion=[]), tmp_path / "out.nc"))
    assert loaded.participant.values.tolist() == results.PEOPLE
    assert f"seed {2**40}" in pb.summary(loaded)


@pytest.mark.parametrize(
    ("name", "write"), [("a.csv", pb.to_csv), ("a.nc", save), ("a.html", pb.report)]
)
def test_only_an_earlier_output_is_replaced(name, write, tmp_path):
    path, result = tmp_path / name, results.murdock()
    path.write_text("delay,recall\n1,0.9\n")
    with pytest.raises(pb.PbcmError, match="exists, and is no"):
        write(result, path)
    assert path.read_text() == "delay,recall\n1,0.9\n"
    path.unlink()
    first = write(result.assign_attrs(seed=77), path).read_bytes()
    assert write(result, path).read_bytes() != first
    assert list(tmp_path.iterdir()) == [path]


def test_a_saved_folder_is_replaced_but_not_a_store_or_one_with_other_files(tmp_path):
    small = results.murdock()[["probability"]]
    save(small, tmp_path / "out.zarr")
    assert load(save(small.assign_attrs(seed=2), tmp_path / "out.zarr")).attrs["seed"] == 2
    (tmp_path / "out.zarr" / "notes.txt").write_text("mine")
    results.lazy_crossfit(tmp_path / "run.zarr")
    for name in ("out.zarr", "run.zarr"):
        with pytest.raises(pb.PbcmError, match="exists, and is no result"):
            destination(tmp_path / name, "result")


def test_a_write_that_fails_leaves_the_earlier_file(tmp_path):
    def write_half(path):
        with drafted(path) as draft:
            draft.write_text("half")
            raise OSError("disk full")

    (path := tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(OSError, match="disk full"):
        write_half(path)
    assert path.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text + b'"my model","notes"\n',
        lambda text: text + text.splitlines(keepends=True)[-1],
        lambda text: text.replace(b'"power"', b'"power law"'),
    ],
)
def test_a_table_that_the_user_added_to_is_not_overwritten(edit, tmp_path):
    path = pb.to_csv(results.murdock(), tmp_path / "out.csv")
    path.write_bytes(edited := edit(path.read_bytes()))
    with pytest.raises(pb.PbcmError, match="exists, and is no table"):
        pb.to_csv(results.murdock(), path)
    assert path.read_bytes() == edited
