"""How pb.run scales. Name one or more of: nbs, first, overhead, workers, driver, forecast."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import psutil

import pbcm_dask as pb
from pbcm_dask.crossfitting.crossfit import plan
from pbcm_dask.crossfitting.forecast import forecast as estimate
from pbcm_dask.execution import submission
from pbcm_dask.execution.run import finish
from pbcm_dask.storage.store import Store

MEMORY = [pb.models.M1, pb.models.M2, pb.models.M3]


def situation(trials, last=0, points=20):
    return pb.Situation(np.linspace(0.1, 8.1 + last, points), pb.Binomial(trials))


def grid(situations):
    return pb.Grid(situation, trials=range(100, 100 + situations))


def run(models, situations, replicates):
    with tempfile.TemporaryDirectory() as store:
        pb.run(pb.crossfit(models, situations, replicates, 1, store=store), progress=False)


@contextmanager
def warm_cluster(workers):
    with pb.cluster(workers=workers) as client:
        client.wait_for_workers(workers)
        client.run(exec, "import pbcm_dask.crossfitting.plan")
        run(MEMORY, grid(4 * workers), 200)
        yield client


@contextmanager
def measured(client):
    """Wall time, the CPU time of the driver and of the workers, and a worker's peak memory."""
    workers = [psutil.Process(pid) for pid in client.run(os.getpid).values()]
    found, over = SimpleNamespace(memory=0), threading.Event()

    def clocks():
        cpu = sum(sum(worker.cpu_times()[:2]) for worker in workers)
        return np.array([time.perf_counter(), time.process_time(), cpu])

    def watch():
        while not over.wait(0.05):
            found.memory = max(found.memory, *(each.memory_info().rss for each in workers))

    start = clocks()
    threading.Thread(target=watch, daemon=True).start()
    yield found
    over.set()
    found.wall, found.driver, found.workers = clocks() - start


def nbs():
    print("NBS        wall s  CPU s  CPU microseconds a fit  worker MB")
    with warm_cluster(2) as client:
        for size in 10**4, 10**5, 10**6:
            with measured(client) as m:
                run(MEMORY[:2], situation(100), size)
            cpu = m.driver + m.workers
            print(
                f"{size:<10,} {m.wall:6.1f} {cpu:6.1f} {cpu / size / 4e-6:23.1f} "
                f"{m.memory / 1e6:10.0f}"
            )


def until_first_result(side):
    """A whole run of one situation, or a grid's run up to the same amount of work."""
    start = time.process_time()
    with tempfile.TemporaryDirectory() as store:
        levels = pb.Grid(situation, trials=range(100, 100 + side), last=np.arange(side) / 100)
        fits = pb.crossfit(MEMORY, levels, 1100, 1, store=store)
        pb.run(fits.sel(trials=100, last=0), progress=False).loss.mean().compute()
        return time.process_time() - start


def first():
    def fresh(side):
        code = (
            f"from {__spec__.name} import *; until_first_result({side}); print(time.process_time())"
        )
        return float(subprocess.check_output([sys.executable, "-c", code]))

    for name, measure in ("a new process", fresh), ("a warm process", until_first_result):
        one, many = (min(measure(side) for _ in range(3)) for side in (1, 100))
        print(
            f"{name}: {one:.2f} CPU s for 1 situation, {many:.2f} for 10,000: {many / one:.1f} "
            "times"
        )


def bare(situations, replicates):
    """The same tasks in a plain loop, with nothing read or written."""
    with tempfile.TemporaryDirectory() as store:
        (phase,) = plan(MEMORY, grid(situations), replicates, 1, store=store).phases()
        with (
            patch.object(Store, "load", lambda *_: None),
            patch.object(Store, "save", lambda *_: None),
        ):
            wall, cpu = time.perf_counter(), time.thread_time()
            for task in phase.tasks:
                task()
            return time.perf_counter() - wall, time.thread_time() - cpu, phase.size


def overhead():
    with warm_cluster(1) as client:
        for situations, replicates in (30, 1100), (1, 32768):
            loops, runs = [], []
            for _ in range(3):
                loops.append(bare(situations, replicates))
                with measured(client) as m:
                    run(MEMORY, grid(situations), replicates)
                runs.append((m.wall, m.driver + m.workers))
            (wall, cpu, tasks), ours = np.min(loops, axis=0), np.min(runs, axis=0)
            print(
                f"{tasks:.0f} tasks of {replicates:,} replicates ({cpu / tasks:.2f} s each): a "
                "cluster "
                f"and a store add {ours[0] / wall - 1:.0%} wall time, {ours[1] / cpu - 1:.0%} CPU "
                "time"
            )


def workers():
    found = []
    for count in 1, 2:
        with warm_cluster(count) as client, measured(client) as m:
            run(MEMORY, grid(100), 1100)
        found.append(m.wall)
        print(f"{count} worker(s): {m.wall:.1f} s wall, {m.driver + m.workers:.1f} s CPU")
    print(f"two are {found[0] / found[1]:.2f} times as fast")


def driver():
    """On a finished store tasks are short, so that the driver's time is all scheduling."""
    with warm_cluster(2) as client, tempfile.TemporaryDirectory() as store:
        planned = plan(MEMORY, grid(200), 2, 1, store=store)
        finish(planned.phases(), False, 60)
        (phase,) = planned.phases()
        tasks = list(phase.tasks)
        for most, copies in (1, 1), (256, 10):
            with patch.object(submission, "_MOST_IN_A_BUNDLE", most), measured(client) as m:
                many = phase._replace(size=copies * len(tasks), tasks=iter(copies * tasks))
                finish([many], False, 60)
            print(
                f"up to {most} in a bundle: {1e3 * m.driver / many.size:.2f} ms of driver CPU a "
                "task"
            )


def forecast():
    def mixed(swaps, points):
        return pb.Situation(
            np.linspace(0.1, 8.1, points), pb.Binomial(100), pb.Metropolis(swaps), "mse"
        )

    studies = {
        "Search": (pb.Grid(situation, trials=[10, 1000], points=[5, 20, 100]), 5000),
        "Metropolis": (pb.Grid(mixed, swaps=[10, 100, 1000], points=[5, 20, 100]), 1100),
    }
    for name, (levels, replicates) in studies.items():
        cost = estimate(plan(MEMORY, levels, replicates, 1))
        with warm_cluster(1) as client, tempfile.TemporaryDirectory() as store:
            with measured(client) as m:
                finish(plan(MEMORY, levels, replicates, 1, store=store).phases(), False, 600)
            paths = [os.path.join(at, n) for at, *both in os.walk(store) for ns in both for n in ns]
            disk = sum(512 * os.stat(path).st_blocks for path in paths)
        print(
            f"{name}, estimate over actual: time {cost.seconds / m.workers:.2f}, memory "
            f"{cost.memory / m.memory:.2f}, disk {cost.disk / disk:.2f}, files "
            f"{cost.files / len(paths):.2f}"
        )


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (nbs, first, overhead, workers, driver, forecast)}
    for chosen in sys.argv[1:] or PARTS:
        PARTS[chosen]()
