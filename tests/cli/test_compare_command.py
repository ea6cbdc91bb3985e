import argparse
import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest
import xarray as xr

from pbcm_dask.cli import main
from pbcm_dask.cli.data_options import add_data_options, data_arguments
from pbcm_dask.reading.observations import observe
from tests.plot.results import MURDOCK

COMMAND = "compare data.csv --models power exponential --x seconds --y recall --replicates 90"


@pytest.fixture(autouse=True)
def beside_the_data(tmp_path, monkeypatch):
    shutil.copy(MURDOCK, tmp_path / "data.csv")
    monkeypatch.chdir(tmp_path)


def pbcm(more):
    return main(f"{COMMAND} --seed 1 --criteria bic {more}".split())


def test_every_output_agrees_and_stdout_stays_json(capsys, tmp_path):
    assert pbcm("--trials trials --json --report r.html --csv t.csv --save s.nc") == 0
    printed = capsys.readouterr()
    chances = json.loads(printed.out)["probability"]
    assert printed.err.count("Wrote") == 3
    assert xr.load_dataset("s.nc").probability.to_series().to_dict() == chances
    assert pd.read_csv("t.csv", index_col="model").probability.to_dict() == pytest.approx(chances)
    assert "the best model, exponential" in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        ("--csv ./data.csv", "holds your data"),
        ("--report link.html", "holds your data"),
        ("--csv notes.txt", "notes.txt exists, and is no table"),
        ("--report thesis.zarr", "is no report"),
        ("--save thesis.zarr", "is no result"),
        ("--save result.pkl", "must end in .nc"),
        ("--report absent/r.html", "There is no folder"),
        ("--report out --csv out", "Two outputs"),
    ],
)
def test_a_bad_place_is_refused_before_computing(outputs, message, capsys, tmp_path, monkeypatch):
    (tmp_path / "link.html").symlink_to("data.csv")
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "thesis.zarr").mkdir()
    (tmp_path / "thesis.zarr" / "chapter.tex").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    monkeypatch.setattr("pbcm_dask.cli.commands.compare.compare", None)
    assert pbcm(f"--trials 100 {outputs}") == 2
    assert message in capsys.readouterr().err
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("noise", "message"),
    [
        ("", "--trials N, --sd unknown"),
        ("--poisson --dispersion 0.1", "go with --trials"),
        ("--trials n", "'n'"),
    ],
)
def test_a_bad_noise_is_an_error_without_a_traceback(noise, message, capsys):
    assert pbcm(noise) == 2
    printed = capsys.readouterr()
    assert message in printed.err
    assert not printed.out


def test_filtered_trials_and_a_wide_table_give_what_their_counts_give(capsys, tmp_path):
    correct = {1: 9, 3: 6, 9: 2}
    trials = [f"test,{t},{int(i < k)}" for i in range(10) for t, k in correct.items()]
    (tmp_path / "trials.csv").write_text("\n".join(["phase,t,ok", "intro,-,space", *trials]))
    (tmp_path / "wide.csv").write_text("k1,k3,k9\n9,6,2")
    (tmp_path / "long.csv").write_text("t,k\n1,9\n3,6\n9,2")
    found = []
    for data in (
        "long.csv --x t --counts k --trials 10",
        "wide.csv --x t=1,3,9 --counts k1 k3 k9 --trials 10",
        "trials.csv --x t --y ok --pool --where phase=='test'",
    ):
        method = "--models power exponential --replicates 30 --seed 1 --json --criteria"
        assert main(f"compare {data} {method}".split()) == 0
        found.append(json.loads(capsys.readouterr().out)["loss"])
    assert found[0] == pytest.approx(found[1]) == found[2]


def parsed(arguments):
    add_data_options(parser := argparse.ArgumentParser())
    return data_arguments(parser.parse_args(arguments.split()))


def test_pooled_quantiles_are_a_predictor(tmp_path):
    (tmp_path / "rt.csv").write_text("t,rt\n1,2\n1,4\n1,6")
    (one,) = observe(**parsed("rt.csv --x lag=t --y rt --pool 0.25 0.5 --runs trials"))
    assert (one.y.tolist(), one.noise.n.tolist()) == ([3, 4], [3, 3])
    assert list(one.design.columns) == ["lag", "quantile"]


def test_groups_alone_take_their_totals_from_the_counts(tmp_path):
    (tmp_path / "w.csv").write_text("h,m,f,c\n3,1,1,9")
    (one,) = observe(**parsed("w.csv --counts h m f c --x old=1,1,0,0 yes=1,0,1,0 --groups old"))
    assert one.y.tolist() == [0.75, 0.25, 0.1, 0.9]


def test_only_choices_are_pooled_as_binomial(capsys):
    assert pbcm("--pool") == 2
    assert "a single trial gives 0 or 1" in capsys.readouterr().err


def test_without_a_report_matplotlib_is_not_imported():
    script = (
        "import sys; from pbcm_dask.cli import main;"
        f"main('{COMMAND} --trials absent --csv t.csv'.split());"
        "sys.exit('matplotlib' in sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert "absent" in done.stderr  # it got as far as reading the data


def test_five_listeners_follow_the_flmp(reference_data, capsys, tmp_path):
    arguments = (
        "--models FLMP linear_integration --x audio_level visual_level --counts k_d --trials n "
        "--by subject --report listeners.html --seed 1 --replicates 30 --min-adequacy 0.02 "
        "--criteria"
    )
    path = reference_data / "audiovisual_speech_flmp.csv"
    assert main(["compare", str(path), *arguments.split()]) == 0
    assert "group of 5: FLMP is the most common model" in capsys.readouterr().out
    assert "35 points from each of 5" in (tmp_path / "listeners.html").read_text(encoding="utf-8")
