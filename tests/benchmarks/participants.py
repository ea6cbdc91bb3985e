"""What real groups cost: `python -m tests.benchmarks.participants [cost] [resume]`."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import xarray as xr

import pbcm_dask as pb
from tests.examples import MYUNG
from tests.loopback import PBCM

DELAYS = np.geomspace(1, 20, 10).round(1)


def synthetic_trials(people, each):
    design = {"t": np.tile(DELAYS, each)}
    truth = {"w1": (0.7, 1), "w2": (0.05, 0.3)}
    return pb.simulate(
        MYUNG[1], design, pb.Binomial(1), parameters=truth, participants=people, seed=1
    )


def pooled(trials):
    return pb.pool_trials(trials, x="t", y="y", by="participant")


def seconds(table, noise, by="participant"):
    """The least of three runs. Another range each time keeps caches from helping."""
    spent = []
    for _ in range(3):
        models = [m.using(w2=(0, 1 + time.time() % 1e-3)) for m in MYUNG]
        start = time.process_time()
        pb.compare(models, table, x="t", y="y", noise=noise, by=by, seed=1)
        spent.append(time.process_time() - start)
    return min(spent)


def cost():
    trials, by_row = synthetic_trials(40, 20), pb.Binomial("trials")
    one, own = (
        seconds(pooled(t), by_row) for t in (trials, trials.sample(frac=0.97, random_state=1))
    )
    print(f"40 people: one design {one:.2f} s, own trial counts {own:.2f} s: {own / one:.2f} times")
    trials = synthetic_trials(1, 200)
    few, many = seconds(pooled(trials), by_row, None), seconds(trials, pb.Binomial(1), None)
    print(f"2,000 trials: pooled {few:.2f} s, single {many:.2f} s: {many / few:.2f} times")


def resume():
    """300 people on threads, against two workers that are killed once and resumed."""
    table = pooled(synthetic_trials(300, 20).sample(frac=0.97, random_state=1))
    with tempfile.TemporaryDirectory() as name:
        table.to_csv(Path(name, "synthetic.csv"))
        options = "--x t --y y --trials trials --by participant --models power exponential --seed 1"
        command = [*PBCM, "compare", "synthetic.csv", *options.split(), "--store"]
        quiet = {"cwd": name, "stdout": subprocess.DEVNULL}
        for store, workers in ("threads", []), ("workers", ["--workers", "2"]):
            with subprocess.Popen([*command, store, *workers], **quiet) as run:
                receipts = Path(name, store, "checkpoint/observed_receipts")
                while run.poll() is None and len(list(receipts.glob("c.*"))) < 3:
                    time.sleep(0.02)
                run.kill()
            print(f"{store}: killed with {len(list(receipts.glob('c.*')))} of 20 cells of people")
            subprocess.run([*command, store, *workers], check=True, **quiet)
        found = [pb.open(Path(name, store)) for store in ("threads", "workers")]
    whole = pb.compare(
        MYUNG, table, x="t", y="y", noise=pb.Binomial("trials"), by="participant", seed=1
    )
    for each in found:
        xr.testing.assert_allclose(each, whole, rtol=1e-9)
    print("Both equal an uninterrupted comparison to 1e-9.")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["cost", "resume"]:
        {"cost": cost, "resume": resume}[part]()
