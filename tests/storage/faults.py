"""Ways to hurt a run, shared by the quick tests and the long benchmark."""

import os
import signal
import subprocess
import time
from contextlib import suppress

import psutil

from pbcm_dask.storage.store import Store
from tests.loopback import command


def flip(file, other, rng):
    content = bytearray(file.read_bytes())
    content[rng.integers(len(content))] ^= 1 << rng.integers(8)
    file.write_bytes(content)
    return [file]


def truncate(file, other, rng):
    os.truncate(file, rng.integers(file.stat().st_size))
    return [file]


def delete(file, other, rng):
    file.unlink()
    return [file]


def swap(file, other, rng):
    first, second = file.read_bytes(), other.read_bytes()
    file.write_bytes(second)
    other.write_bytes(first)
    return [file, other] if first != second else []


DAMAGE = flip, truncate, delete, swap
STAGES = {
    "y": "data",
    "truth": "data",
    "checkpoint/data_receipts": "data",
    "loss": "fit",
    "estimate": "fit",
    "checkpoint/fit_receipts": "fit",
}


def damage(store, harm, folder, rng):
    """Harm a random file in a folder of the store, and return the cells that this spoils."""
    stage = Store.at(store)[1].stages[STAGES[folder]]
    file, other = rng.choice(sorted((store / folder).glob("c.*[0-9]")), 2, replace=False)
    indices = (each.name.split(".")[1 : 1 + len(stage.cuts)] for each in harm(file, other, rng))
    return sorted((stage.name, tuple(map(int, index))) for index in indices)


def receipts(store):
    """The inode of each receipt, which changes if its cell is written again."""
    return {file: file.stat().st_ino for file in store.glob("checkpoint/*_receipts/c.*.0")}


def workers_of(driver):
    found = []
    for child in psutil.Process(driver.pid).children():
        with suppress(psutil.Error):
            found += [child] * ("spawn_main" in " ".join(child.cmdline()))
    return found


def kill_driver(driver):
    """Kill it alone, and see that its workers do not stay behind."""
    children = psutil.Process(driver.pid).children(recursive=True)
    driver.send_signal(signal.SIGKILL)
    with suppress(subprocess.TimeoutExpired):
        driver.communicate(timeout=60)  # they hold its output open
    time.sleep(0.05)
    for child in children:
        with suppress(psutil.NoSuchProcess):
            assert child.status() == psutil.STATUS_ZOMBIE or not child.cmdline()


def completes(*arguments, folder):
    with command(*arguments, folder=folder) as run:
        _, errors = run.communicate(timeout=600)
    assert run.returncode == 0, errors
