"""A store knows its models by what they do, whatever they call or read."""

import json
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, ndtr

import pbcm_dask as pb
from tests.loopback import PBCM

SITUATION = pb.Situation([0.5, 1, 2], pb.Binomial(50))
SCRIPT = """
import os
from pathlib import Path

import numpy as np
from scipy.special import expit, ndtr

import own_settings
import pbcm_dask as pb
lazy from own_helpers import shift

link, squash, RARE = expit, np.tanh, 50


def scaled(t, settings):
    return settings.SCALE * t * scaled.factor


scaled.factor = 1


@pb.model(a=(0, 1))
def curve(t, a):
    '''A curve.'''
    level = float(os.environ["OWN_LEVEL"]) + float(Path("level.txt").read_text())
    far = np.where(t > RARE, 0.5, 0)
    return link(squash(a * scaled(t, own_settings)) + shift(t) + level + far)
"""
FILES = {
    "study.py": SCRIPT,
    "own_settings.py": "SCALE = 1",
    "own_helpers.py": "def shift(t):\n    return 0 * t",
    "level.txt": "0",
}


@pytest.fixture
def plan(tmp_path, monkeypatch):
    """Plans the study as a new process would, after an edit to one of its files."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("OWN_LEVEL", "0")

    def planned(old="", new="", **options):
        for name, text in FILES.items():
            edited = new if old == text else text.replace(old, new) if len(old) > 1 else text
            (tmp_path / name).write_text(edited)
            sys.modules.pop(name.removesuffix(".py"), None)
        sys.modules.pop("study", None)
        curve = __import__("study").curve
        return pb.crossfit([curve], SITUATION, 4, 1, chunk=2, **{"store": "run.zarr"} | options)

    pb.run(planned().isel(replicate=[0]), progress=False)
    yield planned
    for name in "study", "own_settings", "own_helpers":
        sys.modules.pop(name, None)


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("= expit, np", "= ndtr, np", "other outputs from curve"),
        ("np.tanh", "np.sin", "other outputs from curve"),
        ("return 0 * t", "return 0.1 * t", r"shift, which curve uses: `return 0 \* t`, not"),
        ("SCALE = 1", "SCALE = 2", "other outputs from curve"),
        ("factor = 1", "factor = 2", "other outputs from curve"),
        ("0", "0.3", "other outputs from curve"),
        ("0.5, 0)", "0.7, 0)", r"other code for curve: `far = np.where\(t > RARE, 0.5, 0\)`"),
        ("tanh, 50", "tanh, 60", "RARE as 50, not 60, which curve uses"),
    ],
)
def test_an_edit_to_anything_that_a_model_reads_is_refused(plan, old, new, named):
    with pytest.raises(pb.PbcmError, match=named):
        plan(old, new)


def test_another_environment_is_refused(plan, monkeypatch):
    monkeypatch.setenv("OWN_LEVEL", "0.3")
    with pytest.raises(pb.PbcmError, match="other outputs from curve"):
        plan()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("np.where(t > RARE, 0.5, 0)", "np.where(\n        t > RARE,  # rare\n        0.5, 0)"),
        ("A curve.", "A curve, explained at length."),
        ("def curve(t, a):", "def curve(t: np.ndarray, a: float) -> np.ndarray:"),
        ("import os", "import os\nUNUSED = 3"),
    ],
)
def test_layout_comments_and_annotations_may_change(plan, old, new):
    pb.run(plan(old, new), progress=False)
    assert pb.open("run.zarr").loss.notnull().all()


def test_a_store_holds_nothing_that_differs_between_versions_of_python(plan, tmp_path):
    manifest = json.loads((tmp_path / "run.zarr/checkpoint/zarr.json").read_text())
    known = manifest["attributes"]["manifest"]["study"]["models"]["curve"]
    assert known.keys() == {"kind", "settings", "source", "outputs"}
    assert known["source"]["scaled"] == "(t, settings)\nreturn settings.SCALE * t * scaled.factor"


def test_a_change_after_planning_stops_the_task_and_writes_nothing(plan, tmp_path):
    planned = plan()
    (tmp_path / "level.txt").write_text("0.3")
    with pytest.raises(pb.PbcmError, match="no longer gives the outputs"):
        pb.run(planned, progress=False)
    assert pb.open("run.zarr", partial=True).y.isel(replicate=[2, 3]).isnull().all()


def test_reuse_says_when_it_computes_a_model_again(plan):
    with pytest.warns(UserWarning, match="curve is computed again: .* other outputs"):
        found = plan("= expit, np", "= ndtr, np", store=None, reuse="run.zarr").y.values
    np.testing.assert_array_equal(found, plan("= expit, np", "= ndtr, np", store=None).y)


def linked(link):
    return pb.model(a=(-2, 2), name="linked")(lambda t, a: link(a * t))


def test_outputs_may_differ_by_rounding(tmp_path):
    pb.run(pb.crossfit([linked(expit)], SITUATION, 2, 1, store=tmp_path), progress=False)
    resumed = pb.crossfit([linked(stats.logistic.cdf)], SITUATION, 2, 1, store=tmp_path)
    assert resumed.attrs == pb.open(tmp_path).attrs


def test_a_simulator_with_another_sampler_is_refused(tmp_path):
    def sampling(link):
        return pb.simulator(a=(-2, 2))(
            lambda t, a, runs, rng: rng.binomial(runs, link(a * t)) / runs
        )

    pb.crossfit([sampling(expit)], SITUATION, 2, 1, store=tmp_path)
    pb.crossfit([sampling(expit)], SITUATION, 2, 1, store=tmp_path)
    with pytest.raises(pb.PbcmError, match="other outputs"):
        pb.crossfit([sampling(ndtr)], SITUATION, 2, 1, store=tmp_path)


def test_a_logit_and_a_probit_keep_their_own_mdl_penalties():
    t, a = np.array([0.5, 1, 2])[:, None], np.linspace(-2, 2, 2001)
    for link, density in (expit, stats.logistic.pdf), (ndtr, stats.norm.pdf):
        information = (50 * (t * density(a * t)) ** 2 / (link(a * t) * link(-a * t))).sum(axis=0)
        exact = np.log(np.trapezoid(np.sqrt(information / (2 * np.pi)), a))
        found = pb.crossfit([linked(link)], SITUATION, 1, 1, ["mdl"]).mdl_penalty.values.item()
        assert found == pytest.approx(exact, abs=0.01)


def test_compiled_models_that_differ_only_in_a_ufunc_are_both_compiled():
    def looping(squash):
        def model(t, a):
            return np.array([squash(a * each) if a > 0 else 0.0 for each in t])

        return pb.model(a=(0, 1))(model)

    for squash in np.tanh, np.sin:
        found = pb.fit(looping(squash), [0.5, 1, 2], squash(0.7 * np.array([0.5, 1, 2])))
        assert (found.path.item(), found.estimate.item()) == ("compiled", pytest.approx(0.7))


def test_a_study_with_lazy_imports_runs_on_workers(tmp_path):
    (tmp_path / "study.py").write_text(
        "lazy import numpy as np\nlazy from math import exp\nimport pbcm_dask as pb\n"
        "class Shape:\n    def __call__(self, t): return t if t is not None else exp(0)\n"
        "shape = Shape()\n"
        "@pb.model(a=(0, 1))\ndef decay(t, a): return np.exp(-a * shape(t))\n"
        "models, grid = [decay], pb.Situation([1, 2], pb.Binomial(9))\n"
    )
    options = "run study.py --store run.zarr --replicates 3 --seed 1 --workers 1"
    subprocess.run([*PBCM, *options.split()], cwd=tmp_path, check=True)
    assert pb.open(tmp_path / "run.zarr").loss.notnull().all()
