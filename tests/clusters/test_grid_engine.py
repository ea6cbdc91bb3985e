"""A study through real qsub."""

import sys
from pathlib import Path

import pytest

from tests.clusters import grid_engine
from tests.clusters.queue_files import queue_file
from tests.clusters.slow_study import SlowStudy
from tests.loopback import PBCM

ROOT = Path(__file__).parents[2]
STORY = """
echo '-s r -u nobody' >$SGE_ROOT/default/common/sge_qstat
qsub -h -N pbcm -b y true
"$@"
qstat -u '*' -s h
"""


def test_a_study_runs_on_grid_engine_and_spares_another_job(tmp_path, monkeypatch):
    if reason := grid_engine.why_not():
        pytest.skip(reason)
    study = SlowStudy(tmp_path)
    study.brake.unlink()
    # The first job ends at once, and must be replaced. Only a Bourne shell can read these lines.
    prologue = ["mkdir first && exit", f"export PYTHONPATH='{ROOT}'"]
    file = queue_file("sge", tmp_path, cores=1, job_script_prologue=prologue)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    run = [*PBCM, "run", *map(str, study.arguments), "--cluster", file, "--patience", "90s"]
    output = grid_engine.ask(
        sys.executable, "-m", grid_engine.__name__, "sh", "-c", STORY, "sh", *run
    )
    assert "is complete" in output
    assert " hqw " in output
    assert {log.name for log in (tmp_path / "pbcm-logs").glob("*.o*")} == {"pbcm.o2", "pbcm.o3"}
    study.assert_equals_a_threaded_run()
