"""A user's study, with a module beside it, that crawls for as long as a file exists."""

import pbcm_dask as pb
from pbcm_dask.cli.loading import load_file
from tests.small_study import assert_same_numbers

_CURVES = """
import os, time

def fall(t, k, brake):
    if os.path.exists(brake):
        time.sleep(0.002)
    return 1 / (1 + k * t)
"""
_STUDY = """
import numpy as np
import pbcm_dask as pb
import {module} as curves

@pb.model(k=(0, 3))
def hyperbola(t, k):
    return curves.fall(t, k, {brake!r})

models = [hyperbola, pb.models.exponential]
grid = pb.Grid(lambda n: pb.Situation(np.arange(1.0, n), pb.Binomial(50)), n=[4, 6])
"""
REPLICATES = 50


class SlowStudy:
    def __init__(self, folder):
        own = folder / "my study"
        own.mkdir()
        self.file, self.brake, self.store = own / "study.py", folder / "brake", folder / "run.zarr"
        self.module = own / f"curves_{folder.name}.py"
        self.module.write_text(_CURVES)
        self.file.write_text(_STUDY.format(module=self.module.stem, brake=str(self.brake)))
        self.brake.touch()
        self.arguments = [self.file, "--store", "run.zarr", "--replicates", REPLICATES]
        self.arguments += ["--seed", 3, "--chunk", 2]

    def assert_equals_a_threaded_run(self):
        self.brake.unlink(missing_ok=True)
        study = load_file(str(self.file))
        expected = pb.crossfit(study["models"], study["grid"], REPLICATES, 3)
        assert_same_numbers(pb.open(self.store), expected)
