"""Mock queue commands, which answer in the formats of their manuals and start nothing."""

import os
import signal
import threading
from pathlib import Path
from typing import NamedTuple

import pytest

import pbcm_dask as pb
from pbcm_dask.clusters import job_pool
from pbcm_dask.execution.stalls import StalledError
from pbcm_dask.vocabulary.errors import InputError
from tests.clusters.queue_files import queue_file
from tests.loopback import no_probing, wait_for
from tests.small_study import study

BANNER = "Welcome! 2048 cores are down until\n2027.01\n2048\n"


class Dialect(NamedTuple):
    commands: str
    answer: str
    id: str
    row: str
    waiting: str
    held: str


DIALECTS = {
    "slurm": Dialect(
        "sbatch squeue scancel",
        "Submitted batch job 7",
        "7",
        "{} {}",
        "PENDING Priority",
        "PENDING launch failed requeued held",
    ),
    "pbs": Dialect(
        "qsub qstat qdel", "7.head", "7.head", "{}.head  pbcm  ann  0 {} workq", "Q", "H"
    ),
    "sge": Dialect(
        "qsub qstat qdel",
        'Your job 7 ("pbcm") has been submitted',
        "7",
        "   {} 0.50000 pbcm  ann  {}  01/07/2027 18:35:43   7",
        "qw",
        "Eqw",
    ),
    "lsf": Dialect(
        "bsub bjobs bkill", "Job <7> is submitted to queue <normal>.", "7", "{} {}", "PEND", "PSUSP"
    ),
    "htcondor": Dialect(
        "condor_submit condor_q condor_rm",
        "Submitting job(s).\n1 job(s) submitted to cluster 7.",
        "7",
        "{} {}",
        "1 undefined",
        "5 Cannot access initial working directory",
    ),
}


class MockQueue:
    def __init__(self, kind, answer=None, listing="", before=""):
        self.kind, dialect = kind, DIALECTS[kind]
        self.submit, self.list, self.cancel = names = dialect.commands.split()
        outputs = answer or BANNER + dialect.answer, listing, ""
        for name, output, first in zip(names, outputs, (before, "", ""), strict=True):
            Path(f"{name}.out").write_text(f"{output}\n")
            Path(f"{name}.calls").touch()
            script = f'#!/bin/sh\necho "$*" >>{name}.calls\n{first}\ncat {name}.out\n'
            Path(name).write_text(script)
            Path(name).chmod(0o700)

    def calls(self, name):
        return Path(f"{name}.calls").read_text().splitlines()

    def cluster(self, **changes):
        return pb.cluster(queue_file(self.kind, Path(), **changes))


@pytest.fixture(autouse=True)
def _mocks_come_first(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(job_pool, "_GRACE", 0)
    with no_probing():
        yield


@pytest.mark.parametrize("kind", DIALECTS)
def test_only_our_job_is_cancelled_after_a_banner_with_numbers(kind):
    dialect = DIALECTS[kind]
    queue = MockQueue(kind, listing=dialect.row.format(7, dialect.waiting))
    with queue.cluster():
        wait_for(lambda: len(queue.calls(queue.list)) > 1, 5)
        assert not queue.calls(queue.cancel)
    assert queue.calls(queue.cancel) == [dialect.id]


@pytest.mark.parametrize("kind", DIALECTS)
def test_a_job_that_is_gone_is_not_mistaken_for_a_number_in_the_list(kind):
    dialect = DIALECTS[kind]
    queue = MockQueue(kind, listing="Down for 7 days\n" + dialect.row.format(77, dialect.waiting))
    with queue.cluster():
        assert wait_for(lambda: queue.calls(queue.cancel), 5) == [dialect.id]


@pytest.mark.parametrize("kind", DIALECTS)
def test_a_run_stops_when_all_its_jobs_are_held(kind):
    dialect = DIALECTS[kind]
    queue = MockQueue(kind, listing=dialect.row.format(7, dialect.held))
    with pytest.raises(StalledError, match=f"holds back .*'{dialect.held}'"), queue.cluster():
        pb.run(study("run.zarr"), progress=False, patience=5)
    assert len(queue.calls(queue.submit)) == 1


@pytest.mark.parametrize("answer", [BANNER, "Submitted batch job 7\nSubmitted batch job 8"])
def test_nothing_is_cancelled_if_the_id_is_in_doubt(answer):
    queue = MockQueue("slurm", answer)
    with pytest.raises(InputError, match="does not give one job id"), queue.cluster():
        pass
    assert not queue.calls(queue.cancel)


@pytest.mark.parametrize(
    ("kind", "answer", "changes", "options"),
    [
        ("slurm", "Submitted batch job 7 on cluster far", {}, "--clusters=far"),
        ("slurm", "7;far", {}, "--clusters=far"),
        ("htcondor", None, {"submit_command_extra": ["-name", "far"]}, "-name far"),
        ("htcondor", None, {"submit_command_extra": ["-a", "x=1", "-r", "far"]}, "-name far"),
    ],
)
def test_a_job_is_listed_and_cancelled_where_it_was_submitted(kind, answer, changes, options):
    queue = MockQueue(kind, answer)
    with queue.cluster(**changes):
        assert wait_for(lambda: queue.calls(queue.list), 5)[0].startswith(options)
    assert queue.calls(queue.cancel) == [f"{options} 7"]


def test_lsf_reads_the_script_from_its_input_and_its_refusal_is_shown():
    queue = MockQueue("lsf", before="grep -e -W >&2; echo No such queue. >&2; exit 255")
    with pytest.raises(InputError, match="#BSUB -W 02:00\nNo such queue"), queue.cluster():
        pass


def test_ctrl_c_during_a_submission_leaves_no_job_behind():
    queue = MockQueue("slurm", "Submitted batch job 7", before="sleep 0.5")

    def interrupt():
        wait_for(lambda: queue.calls(queue.submit))
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    try:
        with pytest.raises(KeyboardInterrupt), queue.cluster():
            pass
    finally:
        signal.signal(signal.SIGINT, usual)
    assert queue.calls(queue.cancel) == ["7"]
