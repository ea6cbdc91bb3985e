import os
import signal
from pathlib import Path

import pytest

import pbcm_dask as pb
from pbcm_dask.cli import main
from tests.clusters.slow_study import SlowStudy
from tests.loopback import command, threaded_client, wait_for
from tests.storage.faults import kill_driver, receipts, workers_of

EXAMPLE = Path(__file__).parents[2] / "examples" / "study.py"


def pbcm(*arguments):
    return main(list(map(str, arguments)))


def test_a_run_survives_a_dead_worker_a_dead_driver_and_ctrl_c(tmp_path, monkeypatch, capsys):
    study = SlowStudy(tmp_path)
    arguments = "run", *study.arguments, "--workers", 1

    def wait_for_more():
        before = len(receipts(study.store))
        wait_for(lambda: len(receipts(study.store)) > before + 1)
        return receipts(study.store)

    with command(*arguments, folder=tmp_path) as driver:
        wait_for_more()
        hidden = study.module.rename(tmp_path / "hidden")  # a new worker cannot import it
        workers_of(driver)[0].kill()
        kept = wait_for_more()
        hidden.rename(study.module)
        kill_driver(driver)

    with command(*arguments, folder=tmp_path) as driver:
        wait_for_more()
        assert pbcm("status", study.store) == 0
        assert "unfinished" in capsys.readouterr().out
        os.killpg(driver.pid, signal.SIGINT)
        _, errors = driver.communicate(timeout=60)
    assert (driver.returncode, errors) == (130, "pbcm: interrupted\n")

    study.brake.unlink()
    monkeypatch.chdir(tmp_path)
    with threaded_client(1) as client:
        assert pbcm("run", *study.arguments, "--scheduler", client.scheduler.address) == 0
        assert client.submit(abs, -1).result() == 1  # it is left running
    assert "run.zarr is complete (seed 3)" in capsys.readouterr().out
    assert kept.items() <= receipts(study.store).items()
    study.assert_equals_a_threaded_run()


def test_a_study_grows_from_the_command_line(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    (file := tmp_path / "study.py").write_text(
        "import pbcm_dask as pb\n"
        "models, criteria = [pb.models.power], ['aic']\n"
        "grid = pb.Situation([1, 2, 4], pb.Binomial(10))"
    )
    with threaded_client(1) as client:
        where = "--scheduler", client.scheduler.address
        assert pbcm("run", file, "--store", old, "--replicates", 3, *where) == 0
        assert pbcm("run", file, "--store", new, "--replicates", 5, "--reuse", old, *where) == 0
    assert (
        pb.open(new)
        .score.sel(criterion="aic", replicate=[0, 1, 2])
        .equals(pb.open(old).score.sel(criterion="aic"))
    )


def test_a_dry_run_estimates_and_writes_nothing(tmp_path, capsys):
    assert pbcm("run", EXAMPLE, "--store", tmp_path / "run", "--replicates", 8, "--dry-run") == 0
    lines = {line[:14].strip(): line[14:] for line in capsys.readouterr().out.splitlines()}
    assert lines["fits"] == str(9 * 3 * 3 * 8)
    assert {"core-hours", "memory", "disk", "files"} <= lines.keys()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("models = []", [], "does not define grid"),
        ("\n1 / 0", [], "line 2: ZeroDivisionError"),
        ("models = [print]; grid = 1", [], "decorated with @model"),
        (None, ["--replicates", 10**9], "replicates is 1,000,000,000, but the limit is"),
        (None, ["--patience", "soon"], "patience must be a time"),
        (None, ["--reuse", "absent"], "absent does not exist"),
    ],
)
def test_bad_input_is_explained_before_anything_starts(tmp_path, capsys, text, options, message):
    (file := tmp_path / "study.py").write_text(text or EXAMPLE.read_text())
    assert pbcm("run", file, "--store", tmp_path / "run.zarr", *options) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "run.zarr").exists()


def test_a_dry_run_refuses_the_stores_that_the_real_one_would(tmp_path, capsys):
    pb.crossfit([pb.models.M1], pb.Situation([1], pb.Binomial(5)), 2, 1, store=tmp_path / "other")
    assert pbcm("run", EXAMPLE, "--store", tmp_path / "other", "--dry-run") == 2
    assert "was made with" in capsys.readouterr().err
    lacking = "--store", tmp_path / "new", "--reuse", tmp_path / "none"
    assert pbcm("run", EXAMPLE, *lacking, "--dry-run") == 2
    assert "does not exist" in capsys.readouterr().err
