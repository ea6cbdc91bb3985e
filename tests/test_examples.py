"""The scripts in `examples/` run. `study.py` is run by the tests of `pbcm run`."""

import re
import runpy
import sys
from pathlib import Path

import pytest
from matplotlib.image import imread

from pbcm_dask.planning import design_search as race

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(monkeypatch, capsys):
    def output(script, *arguments):
        monkeypatch.setattr(sys, "argv", [script, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / script), run_name="__main__")
        return capsys.readouterr().out

    return output


def test_the_readmes_picture_is_drawn(run, tmp_path):
    run("murdock_figure.py", tmp_path / "figure.png")
    assert imread(tmp_path / "figure.png").std() > 0.05


def test_the_accumulators_are_compared_on_trials_that_say_they_are_synthetic(run):
    text = run("accumulators.py", "--rows", 256, "--replicates", 60)
    assert text.startswith("These trials are synthetic")
    assert {*re.findall(r"^  (\w+) .* gain=", text, re.MULTILINE)} == {"LCA", "LA", "CA"}


def test_the_critical_experiment_halves_the_error_even_in_a_short_search(run, monkeypatch):
    monkeypatch.setattr(race, "_CHILDREN", 1)
    monkeypatch.setattr(race, "_PARENTS", 1)
    after, before = map(float, re.findall(r"([\d.]+)%", run("critical_experiment.py"))[-2:])
    assert after < before / 2
