"""The job scripts of the files in deploy/. Nothing is submitted here."""

import socket
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from distributed.cli.dask_worker import main as dask_worker

from pbcm_dask.clusters.queue_settings import Queue
from pbcm_dask.vocabulary.errors import InputError
from tests.clusters.queue_files import DEPLOY

ADDRESS = "tls://127.0.0.1:1"
DIRECTIVES = {
    "slurm": ["#SBATCH --cpus-per-task=8", "#SBATCH --mem=8G", "#SBATCH -t 02:00:00"],
    "pbs": ["#PBS -l select=1:ncpus=8:mem=7630MB", "#PBS -l walltime=02:00:00"],
    "sge": ["#$ -pe smp 8", "#$ -S /bin/bash", "#$ -l mem_free=1G", "#$ -l h_rt=02:00:00"],
    "lsf": ["#BSUB -n 8", "#BSUB -M 8000", "#BSUB -W 02:00"],
    "htcondor": ["MY.DaskWorkerCores = 8", "MY.DaskWorkerMemory = 8000000000", "Queue"],
}


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def queue(kind="slurm", **settings):
    settings = {"cores": 2, "memory": "1GB"} | settings
    Path("queue.yaml").write_text(yaml.safe_dump({"jobqueue": {kind: settings}}))
    return Queue.read("queue.yaml")


def worker_options(job):
    """What Dask's own parser makes of the words that a shell makes of the command."""
    shown = subprocess.check_output(
        ["sh", "-c", f"printf '%s\\n' {job._command_template}"], text=True
    )
    python, _, _, *words = shown.splitlines()
    assert python == sys.executable
    return dask_worker.make_context("worker", words).params


@pytest.mark.parametrize("kind", DIRECTIVES)
def test_each_file_asks_for_its_resources_and_starts_private_workers_that_retire(kind):
    job = Queue.read(DEPLOY / f"{kind}.yaml").script(ADDRESS, "pbcm0", {})
    assert {*DIRECTIVES[kind]} <= {*job.job_script().splitlines()}
    options = worker_options(job)
    assert (options["n_workers"], options["nthreads"]) == ("8", 1)
    assert (options["protocol"], options["dashboard_address"]) == ("tls", "127.0.0.1:0")
    assert options["lifetime"] in ("6600s", "110m")


@pytest.mark.parametrize(
    ("kind", "walltime", "lifetime"),
    [
        ("slurm", "10", 540),
        ("slurm", "10:00", 540),
        ("slurm", "1:00:00", 3240),
        ("slurm", "1-2", 93000),
        ("slurm", "2-00:30", 174000),
        ("pbs", "600", 540),
        ("pbs", "10:00", 540),
        ("pbs", "1:00:00.5", 3240),
        ("sge", "600", 540),
        ("sge", "1::", 3240),
        ("lsf", "1:00/hostA", 3240),
        ("lsf", "10", 540),
        ("lsf", "10:00", 35400),
    ],
)
def test_each_queue_reads_a_walltime_in_its_own_way(kind, walltime, lifetime):
    job = queue(kind, walltime=walltime).script(ADDRESS, "pbcm0", {})
    assert worker_options(job)["lifetime"] == f"{lifetime}s"


@pytest.mark.parametrize(
    ("kind", "walltime"),
    [("lsf", "02:00:00"), ("lsf", "1-2"), ("pbs", "1-2"), ("sge", "10:00"), ("sge", "010")],
)
def test_a_walltime_that_the_queue_would_refuse_or_misread_is_refused(kind, walltime):
    with pytest.raises(InputError, match=r"walltime must be .*minutes.* on this queue"):
        queue(kind, walltime=walltime)


@pytest.mark.parametrize("walltime", ["0", "UNLIMITED"])
def test_workers_do_not_retire_where_there_is_no_limit(walltime):
    job = queue(walltime=walltime).script(ADDRESS, "pbcm0", {})
    assert worker_options(job)["lifetime"] is None


def test_the_users_own_lifetime_wins():
    job = queue(**{"worker-extra-args": ["--lifetime", "5s"]}).script(ADDRESS, "pbcm0", {})
    options = worker_options(job)
    assert (options["lifetime"], options["lifetime_stagger"]) == ("5s", None)


def test_a_path_in_a_job_script_stays_text():
    (key := Path("Ann's $HOME; key.pem")).touch()
    job = queue().script(ADDRESS, "pbcm0", {"--tls-key": str(key)})
    assert Path(worker_options(job)["tls_key"]).name == key.name


def test_the_scheduler_is_always_given_an_address():
    assert queue().scheduler_options == {"host": socket.gethostname()}
    assert queue(interface="lo").scheduler_options == {"interface": "lo"}
    own = queue(interface="lo", **{"scheduler-options": {"host": "127.0.0.1"}})
    assert own.scheduler_options == {"host": "127.0.0.1"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "must hold 'jobqueue:'"),
        ("jobqueue: {slurm: {}, pbs: {}}", "exactly one of"),
        ("jobqueue: [", "no valid YAML"),
        ("jobqueue: {slurm: {core: 1}}", "no slurm setting 'core'"),
        ("jobqueue: {slurm: {memory: 1GB}}", "cores must be a whole number"),
        ("jobqueue: {slurm: {cores: 1}}", "cores and memory"),
        ("jobqueue: {slurm: {cores: 1, memory: 1GB, processes: 2}}", "processes is 2"),
        ("jobqueue: {slurm: {cores: 1, memory: 1GB, walltime: 12:00:00}}", "in quotes"),
        ("jobqueue: {slurm: {cores: 1, memory: 1GB, job-script-prologue: a}}", "must be a list"),
    ],
)
def test_a_faulty_file_is_explained(text, message):
    Path("queue.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        Queue.read("queue.yaml")


def test_the_environment_installs_this_project_with_its_cluster_extra():
    environment = yaml.safe_load((DEPLOY / "environment.yml").read_text())
    project = tomllib.loads((DEPLOY.parent / "pyproject.toml").read_text())["project"]
    assert environment["dependencies"][0] == "python" + project["requires-python"].lstrip(">")
    path, _, extra = environment["dependencies"][-1]["pip"][0].rstrip("]").partition("[")
    assert f"\n{extra} = [" in (DEPLOY / path / "pyproject.toml").read_text()
