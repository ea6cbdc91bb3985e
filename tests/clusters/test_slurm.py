"""Studies through real sbatch."""

import os
import signal
import sys
from pathlib import Path
from unittest.mock import patch

import psutil
import pytest

import pbcm_dask as pb
from pbcm_dask.clusters import job_pool
from pbcm_dask.execution.stalls import StalledError
from pbcm_dask.vocabulary.errors import InputError
from tests.clusters import slurm
from tests.clusters.queue_files import DEPLOY, queue_file
from tests.clusters.slow_study import SlowStudy
from tests.loopback import command, listening, no_probing, wait_for
from tests.small_study import finished, study
from tests.storage.faults import receipts


@pytest.fixture(scope="module", autouse=True)
def _slurm():
    if reason := slurm.why_not():
        pytest.skip(reason)
    with no_probing(), slurm.one_node():
        yield


def test_a_study_outlives_a_cancelled_job_and_an_expired_one(tmp_path, monkeypatch):
    slow, lifetime = SlowStudy(tmp_path), tmp_path / "lifetime"
    # Only the second job is short-lived, so that a slow machine cannot starve the others.
    lifetime.write_text("1h")
    file = queue_file("slurm", tmp_path, "--lifetime", "$(cat lifetime; printf 1h >lifetime)")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)
    arguments = map(str, [*slow.arguments, "--cluster", file, "--workers", 2])
    (driver,) = slurm.ask("sbatch", "--parsable", DEPLOY / "driver.sbatch", *arguments)

    def job_after(*earlier):
        return wait_for(lambda: {*slurm.jobs("pbcm")} - {*earlier}).pop()

    first = job_after()
    wait_for(lambda: receipts(slow.store))
    pids = [
        int(pid) for pid in slurm.ask("scontrol", "listpids")[5::5] if psutil.pid_exists(int(pid))
    ]
    ports = listening(pids)
    assert len(ports) == 2 + 2 * 3  # the scheduler's and its page, and each nanny, worker and page
    assert {port.ip for port in ports} == {"127.0.0.1"}
    (key,) = tmp_path.glob(".pbcm-keys-*/key.pem")
    assert key.stat().st_mode & 0o777 == 0o600

    lifetime.write_text("1s")
    slurm.ask("scancel", first)
    second = job_after(first)
    job_after(first, second)
    log = (tmp_path / f"pbcm-logs/pbcm-{second}.err").read_text()
    assert "worker-lifetime-reached" in log
    assert "tls://127.0.0.1" in log
    slow.brake.unlink()

    wait_for(lambda: not slurm.jobs(), 120)
    assert "is complete" in (tmp_path / f"pbcm-driver-{driver}.log").read_text()
    assert not key.parent.exists()
    slow.assert_equals_a_threaded_run()


def test_ending_the_driver_cancels_its_own_jobs_and_no_others(tmp_path):
    held = {"job-extra-directives": ["--hold"]}
    (other,) = slurm.ask("sbatch", "--parsable", "--hold", "--job-name=pbcm", "--wrap=true")
    arguments = *SlowStudy(tmp_path).arguments, "--cluster", queue_file("slurm", tmp_path, **held)
    with command("run", *arguments, "--workers", 5, folder=tmp_path) as driver:
        wait_for(lambda: len(slurm.jobs()) == 1 + 3)
        driver.send_signal(signal.SIGTERM)
        _, errors = driver.communicate(timeout=60)
    assert (driver.returncode, errors) == (130, "pbcm: interrupted\n")
    assert slurm.jobs() == [other]
    assert not list(tmp_path.glob(".pbcm-keys-*"))
    slurm.ask("scancel", other)


def test_jobs_that_fail_at_their_start_stop_the_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with (
        pytest.raises(StalledError, match=r"3 jobs in a row ended .* logs in pbcm-logs"),
        pb.cluster(queue_file("slurm", tmp_path, **{"job-script-prologue": ["exit 1"]})),
    ):
        finished(tmp_path / "run.zarr")


def test_a_held_job_is_reported_and_cancelled_whatever_the_users_filters(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(job_pool, "_GRACE", 0)
    with (
        patch.dict(os.environ, SQUEUE_STATES="RUNNING", SCANCEL_STATE="RUNNING"),
        pytest.raises(StalledError, match=r"holds back .* 'PENDING JobHeld"),
        pb.cluster(queue_file("slurm", tmp_path, job_extra_directives=["--hold"])),
    ):
        pb.run(study(tmp_path / "run.zarr"), progress=False, patience=20)
    assert not slurm.jobs()


def test_the_queues_own_refusal_is_shown(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with (
        pytest.raises(InputError, match="invalid partition"),
        pb.cluster(queue_file("slurm", tmp_path, queue="absent")),
    ):
        pass
    assert not list(tmp_path.glob(".pbcm-keys-*"))
