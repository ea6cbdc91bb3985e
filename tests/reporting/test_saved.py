"""What release a3c615f saved opens whole, for ever. `saved/make.py` says how it was made."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import xarray as xr

import pbcm_dask as pb
from pbcm_dask.reporting.export import as_json
from pbcm_dask.reporting.report_files import load

SAVED = Path(__file__).with_name("saved")
FORMAT_1 = Path(__file__).parents[1] / "storage" / "stored" / "synthetic_format_1.zip"


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    group = tmp_path_factory.mktemp("saved") / "group.zarr"
    shutil.unpack_archive(SAVED / "synthetic_group_a3c615f.zarr.zip", group)
    return {"person": SAVED / "synthetic_person_a3c615f.nc", "group": group}


@pytest.mark.parametrize("who", ["person", "group"])
def test_a_saved_comparison_says_what_it_said_then(who, paths, tmp_path):
    result, then = load(paths[who]), SAVED / f"synthetic_{who}_a3c615f"
    numbers, now = json.loads(then.with_suffix(".json").read_text()), json.loads(as_json(result))
    for name in {"share", "share_low", "share_high", "most_common"} & numbers.keys():
        assert now[name] == pytest.approx(numbers.pop(name), abs=0.02)
    assert {name: now[name] for name in numbers} == numbers

    words = " ".join(then.with_suffix(".txt").read_text().split())
    notes = words.partition("Notes - ")[2].partition(" Method:")[0].split(" - ")
    assert set(notes) <= set(now["cautions"].splitlines())
    assert "exponential" in words[:50]
    assert str(pb.summary(result))[:40] == words[:40]

    table = pd.read_csv(pb.to_csv(result, tmp_path / "out.csv"))
    assert table.probability.tolist() == pytest.approx(result.probability.values.ravel().tolist())
    page = pb.report(paths[who], tmp_path / "out.html").read_text(encoding="utf-8")
    assert words[:40] in page
    assert "binomial noise (100 trials)" in page


def test_a_comparison_opened_lazily_has_the_same_summary_and_report(paths, tmp_path):
    lazy, whole = xr.open_zarr(paths["group"]), load(paths["group"])
    assert lazy.chunks
    assert pb.summary(lazy) == pb.summary(whole)
    one, other = (
        pb.report(each.sel(subject=2), tmp_path / "out.html").read_bytes() for each in (lazy, whole)
    )
    assert one == other


def test_a_store_of_format_1_is_summarised_reported_and_exported(tmp_path):
    shutil.unpack_archive(FORMAT_1, store := tmp_path / "run.zarr")
    fits = pb.open(store)
    assert "Of 24 fits, 0 failed or are missing" in " ".join(pb.summary(fits).split())
    assert "binomial noise (40 trials)" in pb.report(store, tmp_path / "a.html").read_text("utf-8")
    then = json.loads(FORMAT_1.with_suffix(".json").read_text())["data_vars"]["loss"]
    table = pd.read_csv(pb.to_csv(fits, tmp_path / "a.csv"))
    assert table.loss.tolist() == pytest.approx(xr.DataArray(then["data"]).values.ravel().tolist())
