import json
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
import zarr

import pbcm_dask as pb
from pbcm_dask.storage.manifest import FORMAT
from pbcm_dask.vocabulary.errors import InputError, StoreError
from tests.small_study import (
    assert_same_numbers,
    decay,
    files,
    finished,
    flat,
    saved,
    situation,
    study,
)

STORED = Path(__file__).with_name("stored")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    finished(path := tmp_path_factory.mktemp("store"))
    return path


@pytest.fixture
def store(original, tmp_path):
    return shutil.copytree(original, tmp_path / "run.zarr")


def test_a_store_holds_the_numbers_of_a_run_in_memory(original):
    assert_same_numbers(pb.open(original), study(chunk=10))


def test_plain_xarray_reads_the_same_numbers_and_labels(original):
    xr.testing.assert_identical(xr.open_zarr(original).compute(), pb.open(original).compute())


def test_chunks_that_zarr_writes_are_read_as_ours(store):
    for name in "y", "loss", "checkpoint/fit_receipts":
        array = zarr.open_array(store / name, mode="r+")
        array[...] = array[...]
    assert_same_numbers(pb.open(store), study())


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_store_of_every_format_opens_with_the_numbers_recorded_beside_it(number, tmp_path):
    stem = STORED / f"synthetic_format_{number}"
    with zipfile.ZipFile(stem.with_suffix(".zip")) as archive:
        archive.extractall(tmp_path)
    recorded = xr.Dataset.from_dict(json.loads(stem.with_suffix(".json").read_text()))
    xr.testing.assert_identical(pb.open(tmp_path).compute(), recorded)


def test_a_read_only_store_opens_and_is_left_as_it_was(store):
    paths, before = [store, *store.rglob("*")], files(store)
    for path in paths:
        path.chmod(0o555)
    try:
        assert pb.open(store).loss.notnull().all()
        finished(store)
        assert files(store) == before
    finally:
        for path in paths:
            path.chmod(0o755)


def test_only_selected_cells_are_computed_and_none_of_them_twice(tmp_path):
    with saved() as first:
        study(tmp_path).sel(points=3).compute()
    with saved() as second:
        finished(tmp_path)
    assert {index[0] for _, index in first} == {0}
    assert [(stage, (0, *index[1:])) for stage, index in second] == first


def test_an_unfinished_store_is_refused_unless_gaps_are_asked_for(tmp_path):
    pb.run(study(tmp_path).sel(points=[3]), progress=False)
    with pytest.raises(StoreError, match=r"unfinished: 32 of 64 cells are missing \(50.0%\)"):
        pb.open(tmp_path)
    loss = pb.open(tmp_path, partial=True).loss
    assert loss.sel(points=3).notnull().all()
    assert loss.sel(points=5).isnull().all()


def test_damage_after_opening_is_not_read_as_a_gap(store):
    opened = pb.open(store)
    (store / "loss/c.0.0.0.0").unlink()
    with pytest.raises(StoreError, match="damaged after it was opened"):
        opened.loss.mean().compute()


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"seed": 2}, "seed 1, not 2"),
        ({"replicates": 11}, "replicates 10, not 11"),
        ({"points": (3, 6)}, r"points \[3, 5\], not \[3, 6\]"),
        ({"models": (flat, decay.using(b=(0, 3)))}, r"decay's b in \(0, 2\), not \(0, 3\)"),
        ({"models": (pb.model(a=(0, 1), name="flat")(lambda t, a: a / t), decay)}, "code for flat"),
    ],
)
def test_another_study_is_refused_by_naming_the_difference(original, change, named):
    with pytest.raises(StoreError, match=named):
        study(original, **change)


def test_resuming_takes_the_seed_and_the_chunk_of_the_store(store):
    with saved() as cells:
        assert finished(store, seed=None, chunk=7).attrs["seed"] == 1
    assert not cells


def test_a_store_from_other_algorithms_opens_but_is_not_resumed(original, monkeypatch):
    monkeypatch.setattr("pbcm_dask.crossfitting.crossfit.ALGORITHMS", -1)
    assert pb.open(original).sizes["replicate"] == 10
    with pytest.raises(StoreError, match=r"algorithms \d+, not -1"):
        study(original)


@pytest.mark.parametrize(
    ("was", "now", "message"),
    [
        ('"replicates": 10', '"replicates": 11', "manifest is damaged"),
        ('"attributes"', "", "manifest is damaged"),
        (f'"format": {FORMAT}', '"format": 999', "later release"),
    ],
)
def test_an_altered_manifest_is_refused(store, was, now, message):
    manifest = store / "checkpoint/zarr.json"
    manifest.write_text(manifest.read_text().replace(was, now))
    with pytest.raises(StoreError, match=message):
        pb.open(store)


def test_a_codec_named_in_a_store_is_never_used(store, original):
    for description in store / "zarr.json", store / "loss/zarr.json":
        description.write_text(description.read_text().replace('"zstd"', '"numcodecs.pickle"'))
    assert_same_numbers(pb.open(store), pb.open(original))


def test_a_folder_with_other_files_is_not_made_a_store(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(StoreError, match="is no pbcm_dask store"):
        study(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


def test_a_url_or_a_missing_folder_is_refused(tmp_path):
    with pytest.raises(StoreError, match="is a URL"):
        study(f"file://{tmp_path}")
    with pytest.raises(StoreError, match="does not exist"):
        pb.open(tmp_path / "absent")


def test_runs_that_race_to_create_a_store_share_one(tmp_path):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(study, [tmp_path / "run.zarr"] * 3))
    assert [path.name for path in tmp_path.iterdir()] == ["run.zarr"]


@pytest.mark.parametrize(
    ("arguments", "number"),
    [
        ({"replicates": 10**8 + 1}, "replicates is 100,000,001"),
        ({"replicates": 10**7, "chunk": 1}, r"number of cells .* is 40,000,000"),
        ({"replicates": 10**8, "chunk": 10**8}, r"size of a cell .* is 500,000,000"),
    ],
)
def test_a_plan_past_a_limit_is_refused_before_anything_is_written(tmp_path, arguments, number):
    with pytest.raises(InputError, match=number):
        pb.crossfit([flat, decay], situation(5), store=tmp_path / "run.zarr", **arguments)
    assert not list(tmp_path.iterdir())


def test_models_without_parameters_can_be_stored(tmp_path):
    fixed = pb.crossfit([flat.using(a=0.5)], situation(3), 5, 1, store=tmp_path)
    pb.run(fixed, progress=False)
    np.testing.assert_array_equal(pb.open(tmp_path).loss, xr.open_zarr(tmp_path).loss)
