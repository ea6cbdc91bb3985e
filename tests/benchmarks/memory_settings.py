"""What the workers' allocator limits and the command's garbage collector settings save."""

import os
import resource
import subprocess
import sys
from pathlib import Path

COMMAND = ["compare", Path(__file__).parents[2] / "examples" / "murdock1961.csv", "--seed", "1"]
COMMAND += ["--models", "power", "exponential", "--x", "seconds", "--y", "recall"]
COMMAND += ["--trials", "trials"]
FITS = """
import numpy as np, pbcm_dask as pb
from pbcm_dask.execution import allocator
from tests.benchmarks.clock import cpu

def fit():
    situation = pb.Situation(np.linspace(0.1, 8.1, 20), pb.Binomial(100))
    models = [pb.models.M1, pb.models.M2, pb.models.M3]
    pb.crossfit(models, situation, 3000, 1).compute(scheduler="threads", num_workers=1)

libc_ver = allocator.platform.libc_ver
allocator.platform.libc_ver = lambda: ("", "")
before = cpu(fit)
allocator.platform.libc_ver = libc_ver
allocator.keep_freed_memory.cache_clear()
print(before, cpu(fit))
"""


def allocator():
    as_a_worker = os.environ | {"MALLOC_TRIM_THRESHOLD_": "65536"}
    output = subprocess.check_output([sys.executable, "-c", FITS], env=as_a_worker)
    show("fits on a worker, allocator limits", *map(float, output.split()))


def collector():
    def seconds(entry):
        code = f"from pbcm_dask.cli import {entry}; exit({entry}())"
        start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([sys.executable, "-c", code, *COMMAND], check=True, capture_output=True)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start

    pairs = [(seconds("main"), seconds("program")) for _ in range(3)]
    show("pbcm compare, collector settings", *map(min, zip(*pairs, strict=True)))


def show(name, without, using):
    print(f"{name}: {without:.2f} CPU s without, {using:.2f} with: {without / using:.2f} times")


if __name__ == "__main__":
    allocator()
    collector()
