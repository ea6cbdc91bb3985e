import asyncio
import os
import socket
import ssl
import subprocess
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import dask
import pytest

import pbcm_dask as pb
from pbcm_dask.clusters import job_pool
from pbcm_dask.execution.job import Phase
from pbcm_dask.execution.stalls import StalledError
from pbcm_dask.execution.submission import run_on_cluster
from pbcm_dask.vocabulary.errors import InputError
from tests.loopback import listening, no_probing


def test_a_local_cluster_is_private_and_reports_a_task_that_kills_its_workers():
    before = listening([os.getpid()])
    with (
        no_probing(),
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        pb.cluster(workers=1) as client,
    ):
        ports = {*listening([os.getpid(), *client.run(os.getpid).values()])} - {*before}
        assert len(ports) == 5  # scheduler, nanny and worker, and two of HTTP
        assert {port.ip for port in ports} == {"127.0.0.1"}
        assert client.scheduler.address.startswith("tls://")
        scheduler_side = client.security.get_listen_args("scheduler")["ssl_context"]
        assert scheduler_side.verify_mode == ssl.CERT_REQUIRED
        key = Path(client.security.tls_worker_key)
        assert (key.stat().st_mode & 0o777, key.parent.stat().st_mode & 0o777) == (0o600, 0o700)

        with pytest.raises(StalledError, match="One task kills every worker"):
            run_on_cluster(client, Phase("crash", 1, iter([partial(os._exit, 1)])), print, 60)
    assert not key.parent.exists()
    assert listening([os.getpid()]) == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"workers": 0}, "at least 1"),
        ({"workers": 9999}, "workers on this machine is 9,999, but the limit is"),
        ({"queue": 4}, "Did you mean workers=4"),
        ({"queue": "absent.yaml"}, "There is no file absent.yaml"),
        ({"scheduler": "tcp://127.0.0.1:0", "workers": 2}, "has its own workers"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(InputError, match=message), pb.cluster(**arguments):
        pass


def test_an_address_without_a_scheduler_is_explained():
    with socket.socket() as ours, dask.config.set({"distributed.comm.timeouts.connect": 0.1}):
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(InputError, match="Cannot join"), pb.cluster(scheduler=address):
            pass


def test_a_script_without_a_main_guard_gets_one_message(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "import pbcm_dask as pb\nwith pb.cluster(workers=2): pass"
    )
    errors = subprocess.run([sys.executable, script], capture_output=True, text=True).stderr
    assert errors.count("Traceback") == 1
    assert "under `if __name__ == '__main__':`" in errors


class Site:
    """A pretended scheduler and queue, with a clock that jumps ten seconds at each look."""

    def __init__(self, monkeypatch, room=100):
        self.workers, self.tasks, self.notes = {}, {"a task"}, []
        self.holds = {}
        self.jobs, self.submitted, self.room, self.now = set(), 0, room, 0
        monkeypatch.setattr(job_pool, "_POLL", 0)
        monkeypatch.setattr(job_pool, "time", SimpleNamespace(monotonic=lambda: self.now))
        self.pool = job_pool.JobPool(self, 3, self.submit, self.states, "Advice.")

    def set_metadata(self, keys, value):
        self.notes += [value] * bool(value)

    async def submit(self, name):
        if len(self.jobs) >= self.room:
            raise RuntimeError("too many jobs")
        self.jobs.add(name)
        self.submitted += 1

        async def close():
            self.jobs.discard(name)

        return SimpleNamespace(name=name, close=close)

    async def states(self, jobs):
        return [
            job_pool.JobState(job.name not in self.jobs, self.holds.get(job.name)) for job in jobs
        ]

    def live(self, *events):
        async def story():
            await self.pool.start()
            for event in events:
                event()
                for _ in range(200):
                    self.now += 10
                    await asyncio.sleep(0)
            await self.pool.stop()

        asyncio.run(story())
        assert not self.jobs

    def connect(self):
        self.workers = {n: SimpleNamespace(name=f"{n}-1") for n in self.jobs}


def test_jobs_that_wait_in_the_queue_are_left_to_wait(monkeypatch):
    (site := Site(monkeypatch)).live(lambda: None)
    assert (site.submitted, site.notes) == (3, [])


def test_a_job_that_lingers_without_its_workers_is_cancelled_and_replaced(monkeypatch):
    site = Site(monkeypatch)
    site.live(site.connect, lambda: site.workers.pop("pbcm1"))
    assert site.submitted == 4


def test_jobs_are_not_replaced_while_there_is_no_work(monkeypatch):
    site = Site(monkeypatch)
    site.live(site.tasks.clear, site.jobs.clear)
    assert site.submitted == 3


def test_submissions_stop_when_no_job_ever_connects(monkeypatch):
    site = Site(monkeypatch)
    site.live(*[site.jobs.clear] * 5)
    assert site.submitted == 6
    assert site.notes[0] == "6 jobs in a row ended before a worker connected. Advice."


@pytest.mark.parametrize(("held", "reported"), [(2, False), (3, True)])
def test_held_jobs_are_not_replaced_and_reported_only_if_no_other_is_left(
    monkeypatch, held, reported
):
    site = Site(monkeypatch)
    site.live(lambda: site.holds.update({f"pbcm{n}": "held" for n in range(held)}))
    assert (site.submitted, bool(site.notes)) == (3, reported)


def test_a_full_queue_is_asked_again_later(monkeypatch):
    site = Site(monkeypatch, room=2)
    site.live(lambda: setattr(site, "room", 3))
    assert site.submitted == 3
