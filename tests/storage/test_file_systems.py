"""Stores and outputs under the documented behaviour of Windows and macOS, emulated."""

import errno
import os
import time
from pathlib import Path

import pytest

import pbcm_dask as pb
from pbcm_dask.reporting.report_files import load, save
from pbcm_dask.storage import chunks
from tests.plot import results
from tests.small_study import flat, situation


@pytest.fixture
def held(monkeypatch):
    """Renames as on Windows. Maps a path to the number of renames that its reader outlasts."""
    readers, rename = {}, os.replace

    def as_on_windows(source, target):
        for path in map(Path, (source, target)):
            if readers.get(path):
                readers[path] -= 1
                raise PermissionError(errno.EACCES, "Access is denied")
        if os.path.isdir(target):
            raise FileExistsError(errno.EEXIST, "Cannot create a file that already exists")
        rename(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    monkeypatch.setattr(os, "rename", as_on_windows)
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    return readers


def stored(path, **factors):
    grid = pb.Grid(lambda **_: situation(3), **factors or {"n": [1]})
    return pb.run(pb.crossfit([flat], grid, 2, 1, store=path), progress=False)


@pytest.mark.parametrize("left", [[], [".DS_Store", "._.DS_Store", "Thumbs.db", "desktop.ini"]])
def test_a_store_is_made_in_a_folder_that_looks_empty(left, held, tmp_path):
    for name in left:
        (tmp_path / name).write_bytes(b"\0\1")
    stored(tmp_path)
    for folder in [tmp_path, *filter(Path.is_dir, tmp_path.rglob("*"))]:
        for name in left:
            (folder / name).write_bytes(b"\0\1")
    assert pb.open(tmp_path).loss.notnull().all()
    assert stored(tmp_path).loss.notnull().all()


@pytest.mark.parametrize(
    ("names", "named"), [(["n", "N"], "'n' and 'N'"), (["con"], "'con'"), (["Y"], "'y' and 'Y'")]
)
def test_factors_that_cannot_be_folders_everywhere_are_refused_by_name(names, named, tmp_path):
    with pytest.raises(pb.PbcmError, match=named):
        stored(tmp_path / "run.zarr", **{name: [1, 2] for name in names})
    assert not list(tmp_path.iterdir())


def test_a_chunk_is_replaced_once_its_reader_lets_go(held, tmp_path):
    (path := tmp_path / "c.0").write_bytes(b"damaged")
    held[path] = 3
    chunks.write(path, b"whole")
    assert path.read_bytes() == b"whole"


@pytest.mark.parametrize(("name", "write"), [("a.csv", pb.to_csv), ("a.zarr", save)])
def test_an_output_that_stays_open_is_kept_and_the_cause_named(name, write, held, tmp_path):
    small = results.murdock()[["winner", "probability"]]
    held[write(small, tmp_path / name)] = 10**6
    before = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    with pytest.raises(pb.PbcmError, match="another program has it open"):
        write(small.assign_attrs(seed=2), tmp_path / name)
    assert {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()} == before


def test_a_saved_result_that_finder_has_shown_is_still_ours(held, tmp_path):
    small = results.murdock()[["probability"]]
    path = save(small, tmp_path / "out.zarr")
    for name in (".DS_Store", "._zarr.json", "probability/.DS_Store"):
        (path / name).write_bytes(b"\0\1")
    assert load(path).equals(small)
    assert load(save(small.assign_attrs(seed=2), path)).attrs["seed"] == 2


@pytest.mark.parametrize("by", ["Y", "aux"])
def test_participants_are_saved_under_a_name_that_can_be_a_folder(by, tmp_path):
    result = results.group()[["y"]].rename(who=by).assign_attrs(by=by)
    assert load(save(result, tmp_path / "out.zarr")).y.dims[0] == "participant"
