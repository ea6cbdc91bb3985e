"""What holds for every built-in model."""

import pickle
import subprocess
import sys

import cloudpickle
import numpy as np
import pytest
from numpy import nan

from pbcm_dask import models
from pbcm_dask.vocabulary.design import as_design
from pbcm_dask.vocabulary.predictors import predictors

DELAYS = {"t": np.array([0.5, 1, 3, 9])}
SCHEDULE = models.schedule([[], [2], [1, 3], [0.5, 4, 1]], [1, 2, 7, 3])
SESSIONS = {name: 2000 * times for name, times in SCHEDULE.items()}
SPEECH = {"audio": np.array([1, nan, 3, 5]), "visual": np.array([nan, 2, 5, 1])}
STABLE = (models.PPM1a, models.PPM2, models.PPM3)
FORMULAS = [
    *((m, DELAYS) for m in (models.M1, models.M2, models.M3, models.power, models.exponential)),
    *((m, SCHEDULE) for m in (models.GPE, models.GPE.using(since="latest", odds=True), *STABLE)),
    *((m, SCHEDULE | {"stability": models.stand_in_stability(**SCHEDULE)}) for m in STABLE),
    *((m, SESSIONS) for m in (models.PPE, models.PPE.using(x=(0, 1), c=(0, 1), b=0.1))),
    (models.PavlikAnderson, SESSIONS),
    (models.PavlikAnderson, models.schedule([[], []], [5, 9])),
    (models.PavlikAnderson.using(h=(0.01, 1), a=0.2, c=0.3), SESSIONS),
    *((m, SPEECH) for m in (models.FLMP, models.FLMP.using(a1=0), models.linear_integration)),
]


@pytest.mark.parametrize("batch", [1, 4, 7])
@pytest.mark.parametrize(("model", "x"), FORMULAS)
def test_a_batch_of_parameters_gives_what_single_calls_give(model, x, batch):
    unit = np.random.default_rng(0).random((len(model.parameters), batch))
    unit[:, 1:3] = [0, 1][: batch - 1]
    values, given = model.space.at(unit), predictors(model, as_design(x))
    singly = np.column_stack([model.evaluate(given, column) for column in values.T])
    together = model.evaluate({k: v[..., None] for k, v in given.items()}, values)
    assert np.isfinite(singly).all()
    np.testing.assert_allclose(together, singly, rtol=1e-12, strict=True)


@pytest.mark.parametrize(
    ("model", "x"),
    [
        *((m, models.choice_design(18)) for m in (models.LCA, models.LA, models.CA)),
        *((m, models.grammar_design(4)) for m in (models.CC, models.PARSER)),
    ],
)
def test_a_simulator_travels_without_its_kernel(model, x):
    packed = cloudpickle.dumps(model)
    assert b"numba" not in packed
    values, given = (
        model.space.at(np.full(len(model.parameters), 0.1)),
        predictors(model, as_design(x)),
    )
    here, there = (
        each.evaluate(given, values, runs=20, rng=np.random.default_rng(0))
        for each in (model, pickle.loads(packed))
    )
    assert (here == there).all()


def test_formulas_load_without_numba():
    code = "import sys, pbcm_dask.models; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_every_listed_name_exists():
    assert all(hasattr(models, name) for name in dir(models))
    assert not hasattr(models, "M4")
