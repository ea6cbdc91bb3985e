"""The short fault suite. tests/benchmarks/faults.py is the long one."""

import errno
import itertools
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dask
import numpy as np
import pytest
import xarray as xr

import pbcm_dask as pb
from pbcm_dask.vocabulary.errors import StoreError
from tests.small_study import assert_same_numbers, finished, saved, study
from tests.storage.faults import DAMAGE, STAGES, damage, receipts


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    finished(path := tmp_path_factory.mktemp("original"), points=(4,))
    return path


@pytest.fixture(scope="module")
def expected():
    return study(points=(4,)).compute()


@pytest.mark.parametrize("harm", DAMAGE)
def test_damage_is_refused_and_only_its_cells_are_computed_again(
    harm, original, expected, tmp_path
):
    store, rng = shutil.copytree(original, tmp_path / "run.zarr"), np.random.default_rng(1)
    for folder in STAGES:
        spoiled = damage(store, harm, folder, rng)
        with pytest.raises(StoreError, match=f"{len(spoiled)} of 32 cells"):
            pb.open(store)
        with saved() as cells:
            finished(store, points=(4,))
        assert cells == spoiled
    assert_same_numbers(pb.open(store), expected)


def test_a_whole_cell_from_another_study_is_not_taken_for_ours(original, expected, tmp_path):
    store = shutil.copytree(original, tmp_path / "run.zarr")
    finished(tmp_path / "other", points=(4,), seed=2)
    for file in "loss/c.0.0.0.0", "estimate/c.0.0.0.0.0", "checkpoint/fit_receipts/c.0.0.0.0.0":
        shutil.copy(tmp_path / "other" / file, store / file)
    with saved() as cells:
        finished(store, points=(4,))
    assert cells == [("fit", (0, 0, 0, 0))]


def test_lost_labels_descriptions_and_folders_are_restored(original, expected, tmp_path):
    store = shutil.copytree(original, tmp_path / "run.zarr")
    (store / "points/c.0").write_bytes(b"")
    (store / "zarr.json").unlink()
    shutil.rmtree(store / "loss")
    shutil.rmtree(store / "checkpoint/data_receipts")
    (tmp_path / ".run.zarr.0123abcd.draft").mkdir()
    with pytest.raises(StoreError, match="unfinished"):
        pb.open(store)
    finished(store, points=(4,))
    assert_same_numbers(xr.open_zarr(store), expected)
    assert list(tmp_path.iterdir()) == [store]


@pytest.mark.parametrize("room", [5, 70, 101])
def test_a_full_disk_is_named_and_loses_nothing(room, expected, tmp_path, monkeypatch):
    store, written, write = tmp_path / "run.zarr", itertools.count(), Path.write_bytes

    def limited(path, content):
        if next(written) < room:
            return write(path, content)
        write(path, content[: len(content) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patched, dask.config.set(scheduler="synchronous"):
        patched.setattr(Path, "write_bytes", limited)
        with pytest.raises(OSError, match=r"No space left on device: .*run\.zarr"):
            finished(store, points=(4,))
    assert not [*tmp_path.rglob("*.partial"), *tmp_path.glob("*.draft")]
    before = receipts(store)
    assert bool(before) == (room > 5)
    finished(store, points=(4,))
    assert before.items() <= receipts(store).items()
    assert_same_numbers(pb.open(store), expected)


def test_two_runs_on_one_store_both_end_with_the_right_numbers(expected, tmp_path):
    with ThreadPoolExecutor(2) as pool:
        runs = [pool.submit(lambda: study(tmp_path, points=(4,)).compute()) for _ in range(2)]
    for result in (*(run.result() for run in runs), pb.open(tmp_path)):
        assert_same_numbers(result, expected)
