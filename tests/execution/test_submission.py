import shutil
import threading
import time
from functools import partial

import dask
import numpy as np
import pytest
import xarray as xr

import pbcm_dask as pb
from pbcm_dask.execution import stalls, submission
from pbcm_dask.execution.job import Phase
from pbcm_dask.execution.stalls import StallDetector, StalledError
from pbcm_dask.vocabulary.errors import InputError, ModelError, StoreError
from tests.loopback import threaded_client, wait_for
from tests.small_study import assert_same_numbers, coins, finished, flat, spying, study
from tests.storage.faults import receipts


@pytest.fixture(scope="module")
def client():
    with threaded_client() as client:
        yield client


def on_threads(result):
    return result.compute(scheduler="threads")


def run_tasks(client, tasks, patience=60):
    counts = []
    submission.run_on_cluster(
        client, Phase("test", len(tasks), iter(tasks)), counts.append, patience
    )
    return counts


def test_a_cluster_gives_the_numbers_of_threads(client, tmp_path):
    expected = on_threads(study(models=(flat, coins), points=(3,)))
    finished(tmp_path, (flat, coins), points=(3,))
    assert_same_numbers(on_threads(pb.open(tmp_path)), expected)


def test_without_a_store_the_result_comes_back_from_the_cluster(client):
    found = finished(points=(3,), chunk=10)
    assert not dask.is_dask_collection(found)
    assert_same_numbers(found, on_threads(study(points=(3,))))


def test_recovery_and_hypotheses_run_into_their_stores(client, tmp_path):
    recovery = partial(
        pb.recovery, classifiers={"sign": lambda a, b, delta: 1 * (delta > 0)}, nts=4
    )
    for name, analysis in {"recovery": recovery, "hypotheses": pb.hypotheses}.items():
        pb.run(analysis(study(tmp_path / "fits"), store=tmp_path / name), progress=False)
        found, expected = (
            on_threads(each).drop_vars("runtime", errors="ignore")
            for each in (pb.open(tmp_path / name), analysis(study()))
        )
        xr.testing.assert_allclose(found, expected)


def test_short_tasks_are_bundled_few_are_out_at_once_and_none_is_held(client, tmp_path):
    scheduler, held = client.cluster.scheduler, []
    tasks = [(tmp_path / str(number)).touch for number in range(500)]
    phase = Phase("test", len(tasks), iter(tasks))
    with spying(type(client), "submit") as submissions:
        submission.run_on_cluster(client, phase, lambda _: held.append(len(client.futures)), 60)
    assert len(list(tmp_path.iterdir())) == 500
    assert len(submissions) < 100
    assert max(held) <= 5
    wait_for(lambda: not scheduler.tasks)


def test_a_bundle_hands_back_the_tasks_that_it_has_no_time_for(client, tmp_path, monkeypatch):
    work = submission._run_bundle
    monkeypatch.setattr(submission, "_run_bundle", lambda tasks, seconds: work(tasks, 0))
    counts = run_tasks(
        client, [partial((tmp_path / str(n)).touch, exist_ok=False) for n in range(60)]
    )
    assert counts == [1] * 60
    assert len(list(tmp_path.iterdir())) == 60


@pytest.mark.parametrize("stored", [True, False])
def test_a_model_that_raises_is_named_and_finished_work_is_kept(client, tmp_path, stored):
    @pb.model(a=(0, 1))
    def fragile(t, a):
        if len(t) == 5 and np.any(a > 0.975):  # too rare for planning to meet
            raise ZeroDivisionError("too many delays")
        return a + 0 * t

    with pytest.raises(ModelError, match=r"'fragile' failed at a=.*too many delays"):
        finished(tmp_path if stored else None, (flat, fragile), replicates=16)
    assert bool(receipts(tmp_path)) == stored
    wait_for(lambda: not client.cluster.scheduler.tasks)


def test_a_store_that_workers_cannot_see_is_explained(client, tmp_path):
    fits = study(tmp_path / "run.zarr")
    shutil.rmtree(tmp_path / "run.zarr")
    with pytest.raises(StoreError, match="file system that all workers see"):
        pb.run(fits, progress=False)


def test_something_that_cannot_travel_is_explained(client):
    with pytest.raises(InputError, match="cannot be sent to workers"):
        run_tasks(client, [partial(print, threading.Lock())])


def test_a_run_stops_when_its_patience_is_over(client, monkeypatch):
    monkeypatch.setattr(stalls, "INTERVAL", 0)
    with pytest.raises(StalledError, match=r"No task has finished for .* though there are workers"):
        run_tasks(client, [partial(time.sleep, 0.8)], patience=0.1)


class FakeClient:
    """As much of a client as a stall detector looks at."""

    status = "running"

    def __init__(self):
        self.workers = {}

    def nthreads(self):
        return self.workers

    def get_metadata(self, key, default):
        return default


@pytest.mark.parametrize("progressing", [True, False])
def test_a_run_stops_when_workers_come_and_go_without_finishing_a_task(progressing, monkeypatch):
    monkeypatch.setattr(stalls, "INTERVAL", 0)
    detector = StallDetector(fake := FakeClient(), patience=60)

    def jobs():
        for job in range(10):
            fake.workers = {f"{job}-0": 1, f"{job}-1": 1}
            detector.check()
            if progressing:
                detector.progressed()
        return job

    if progressing:
        assert jobs() == 9
    else:
        with pytest.raises(StalledError, match=r"8 workers have come and gone .* more walltime"):
            jobs()
