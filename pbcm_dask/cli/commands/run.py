"""Cross-fit a study into a store, here or on a cluster. The same command resumes it.

The study is a Python file that defines `models`, `grid` and, if it likes, `criteria`.

examples:
  pbcm run study.py --store run.zarr --replicates 1100 --seed 1 --dry-run
  pbcm run study.py --store run.zarr --replicates 1100 --seed 1 --cluster slurm.yaml --workers 64
  pbcm run study.py --store more.zarr --replicates 10100 --reuse run.zarr
"""

import argparse
import sys
from typing import Any

lazy from dask.utils import format_bytes, format_time

from .. import workers
lazy from ...crossfitting.crossfit import plan
lazy from ...crossfitting.forecast import forecast
lazy from ...execution.run import PATIENCE, as_seconds, finish
lazy from ..loading import load_study


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("study", help="the Python file")
    add("--store", required=True, metavar="DIR", help="a folder that all workers can see")
    add(
        "--replicates",
        type=int,
        default=1100,
        metavar="N",
        help="data sets from each model (default: 1100)",
    )
    add("--seed", type=int, help="default: the store's own, or drawn and recorded")
    add("--dry-run", action="store_true", help="only estimate the time, memory and disk")
    workers.add_run_options(parser)
    workers.configure(parser)


def execute(options: argparse.Namespace) -> None:
    patience = as_seconds(options.patience or PATIENCE)
    models, grid, criteria = load_study(options.study)
    placing = options.store, options.reuse, options.chunk, options.dry_run
    planned = plan(models, grid, options.replicates, options.seed, criteria, *placing)
    if options.dry_run:
        print(_forecast(planned))
        return
    with workers.started(options):
        finish(planned.phases(), sys.stderr.isatty(), patience)
    print(f"{options.store} is complete (seed {planned.study.seed}). Read it with pb.open.")


def _forecast(planned: Any) -> str:
    cost, data = forecast(planned), planned.study.stages["data"]
    hours = cost.seconds / 3600
    lines = {
        "situations": f"{len(planned.situations):,}",
        "fits": f"{cost.fits:,}",
        "tasks": f"{cost.tasks:,}, with up to {data.cuts['replicate']:,} replicates each",
        "core-hours": f"{hours:,.0f}"
        if hours >= 10
        else f"{hours:.2g} ({format_time(cost.seconds)})",
        "longest task": format_time(cost.longest_task),
        "memory": f"{format_bytes(cost.memory)} for each worker",
        "disk": format_bytes(cost.disk),
        "files": f"{cost.files:,}",
    }
    table = "\n".join(f"{name:<14}{value}" for name, value in lines.items())
    return f"{table}\n\nEstimated for the whole study, from a timed sample. Nothing was written."
