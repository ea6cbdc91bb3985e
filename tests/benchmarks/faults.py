"""The long fault suite: each part must end with the numbers of an uninterrupted run.

Name one or more of: scripts (60 kills), commands (40 kills), race, damage, disk (needs root).
"""

import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
import xarray as xr

import pbcm_dask as pb
from pbcm_dask.cli.loading import load_study
from pbcm_dask.vocabulary.errors import StoreError
from tests.loopback import command, wait_for
from tests.small_study import assert_same_numbers, coins, decay, files, finished, saved, study
from tests.storage import faults

EXAMPLE = Path(__file__).parents[2] / "examples" / "study.py"
SMALL = {"models": (decay, coins), "replicates": 24, "chunk": 4}
GROWN = {"models": (coins, decay), "replicates": 40, "chunk": 7, "points": (3, 4, 5)}
rng = np.random.default_rng(1)


@cache
def example(replicates):
    models, grid, _ = load_study(str(EXAMPLE))
    return pb.crossfit(models, grid, replicates, 1).compute()


def arguments(store, replicates, chunk, *more):
    sizes = "--replicates", replicates, "--chunk", chunk
    return "run", EXAMPLE, "--store", store, *sizes, "--seed", 1, "--workers", 2, *more


def state(store, expected, before):
    """Check that nothing finished was lost, and that nothing wrong can be read."""
    assert before.items() <= faults.receipts(store).items()
    if not store.exists():
        return "creating" if any(store.parent.glob("*.draft")) else "starting"
    loss = pb.open(store, partial=True).loss.compute()
    xr.testing.assert_allclose(loss.fillna(expected.loss), expected.loss, 1e-9, 1e-12)
    try:
        assert_same_numbers(pb.open(store), expected)
    except StoreError:
        return "computing"
    return "finishing"


def script(store, reuse, started):
    started.set()
    finished(store, reuse=reuse, **(GROWN if reuse else SMALL))


def scripts(folder):
    """A script on threads. It is forked with its imports done, so that kills land in real work."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        [
            "tests.storage.faults",
            "tests.small_study",
            "pbcm_dask.crossfitting.crossfit",
            "pbcm_dask.storage.zarr_metadata",
        ]
    )
    finished(old := folder / "old", **SMALL)
    untouched = files(old)
    for name, options, reuse in ("new", SMALL, None), ("reuse", GROWN, old):
        expected, hits = study(**options).compute(), Counter()
        store = folder / name / "run.zarr"
        while hits.total() < 30:
            before, started = faults.receipts(store), context.Event()
            (process := context.Process(target=script, args=(store, reuse, started))).start()
            started.wait()
            if hits.total() < 10:  # creation is too short to be hit by chance
                while process.is_alive() and not any(store.parent.glob("*")):
                    time.sleep(0.0001)
                time.sleep(rng.uniform(0, 0.002))
            else:
                process.join(rng.uniform(0, 1.2))
            process.kill()
            process.join()
            assert process.exitcode in (0, -9)
            hits[found := state(store, expected, before)] += process.exitcode == -9
            if found == "finishing" or hits.total() < 10:
                shutil.rmtree(store.parent)
        finished(store, reuse=reuse, **options)
        assert_same_numbers(pb.open(store), expected)
        assert list(store.parent.iterdir()) == [store]
        print(f"{name}: {hits.total()} kills, while {dict(+hits)}")
    assert files(old) == untouched


def commands(folder):
    """`pbcm run` with two workers. Drivers are killed five times in each study, workers 15."""
    for name, replicates, chunk, more in ("old", 150, 5, []), ("new", 300, 7, ["--reuse", "old"]):
        store, expected, hits = folder / name, example(replicates), Counter()
        given, untouched = arguments(name, replicates, chunk, *more), files(folder / "old")
        for _ in range(5):
            before = faults.receipts(store)
            with command(*given, folder=folder) as driver:
                for kill in range(3):
                    if kill == 1:  # the first kill may hit the start, and the others hit work
                        wait_for(lambda s=store, b=before: len(faults.receipts(s)) > len(b))
                    time.sleep(rng.uniform(0, 1))
                    rng.choice(wait_for(lambda d=driver: faults.workers_of(d))).kill()
                    hits["worker"] += 1
                time.sleep(rng.uniform(0, 2))
                assert driver.poll() is None, driver.communicate()
                faults.kill_driver(driver)
            hits["driver"] += 1
            state(store, expected, before)
        done = len(faults.receipts(store))
        faults.completes(*given, folder=folder)
        assert_same_numbers(pb.open(store), expected)
        assert not more or files(folder / "old") == untouched
        print(
            f"{name}: {dict(hits)} kills, within {done:,} of {len(faults.receipts(store)):,} cells"
        )


def race(folder):
    given = arguments("run.zarr", 400, 40)
    with command(*given, folder=folder) as other:
        faults.completes(*given, folder=folder)
        assert (other.communicate()[1], other.returncode) == ("", 0)
    assert_same_numbers(pb.open(folder / "run.zarr"), example(400))
    print("two commands on one store: both complete")


def damage(folder):
    finished(folder)
    expected = study().compute()
    for harm in faults.DAMAGE:
        for place in 5 * list(faults.STAGES):
            spoiled = faults.damage(folder, harm, place, rng)
            with saved() as cells:
                finished(folder)
            assert cells == spoiled
        assert_same_numbers(pb.open(folder), expected)
        print(f"{harm.__name__}: {5 * len(faults.STAGES)} times, only the spoiled cells made again")


def disk(folder):
    """A real file system that is too small, then larger, then read-only."""
    if os.geteuid() != 0:
        print("disk: skipped, since mounting a small file system needs root")
        return
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", folder], check=True)
    try:
        store = folder / "run.zarr"
        with command(*arguments(store, 400, 200), folder=folder.parent) as run:
            errors = run.communicate()[1]
        assert run.returncode == 1, errors
        print(errors.strip())
        before = faults.receipts(store)
        subprocess.run(["mount", "-o", "remount,size=64m", folder], check=True)
        faults.completes(*arguments(store, 400, 200), folder=folder.parent)
        subprocess.run(["mount", "-o", "remount,ro", folder], check=True)
        assert state(store, example(400), before) == "finishing"
        print(f"full disk: {len(before)} cells kept; the rest followed; opens read-only")
    finally:
        subprocess.run(["umount", folder], check=True)


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (scripts, commands, race, damage, disk)}
    for chosen in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[chosen](Path(scratch))
