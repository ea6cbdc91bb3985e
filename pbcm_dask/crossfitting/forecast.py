"""What a cross-fit will cost, from timing a little of it."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import psutil

from ..binding.simulator_table import PARTS, TablePlan
from ..numerics.tiles import quietly_on_one_core
from ..storage import chunks
from ..storage.schema import Cell
from ..storage.store import chunk_shape
from ..vocabulary.arrays import Floats
from .plan import Plan, families_of, family_cells
from .study import PlannedSituation, Study

_SAMPLED = 5
_LONG_ENOUGH = 0.5
_BLOCK = 4096
"""What the smallest file takes on most disks."""
_WORKING_COPIES = 6


class Forecast(NamedTuple):
    fits: int
    tasks: int
    seconds: float
    """Of one core."""
    longest_task: float
    memory: int
    """Bytes for each worker."""
    disk: int
    files: int


def forecast(plan: Plan) -> Forecast:
    """For a plan without a store. Situations that are not timed are interpolated by their size."""
    study, situations = plan.study, list(plan.situations.values())
    data, fit = study.stages["data"], study.stages["fit"]
    full_chunks = len(study.models) * data.sizes["replicate"] / data.cuts["replicate"]
    tasks = _interpolated(situations, partial(_size, study), partial(_time_task, study))
    seconds = tasks[:, 0] * full_chunks + tasks[:, 1]
    disk = tasks[:, 2].sum() * full_chunks

    parts = np.zeros((0, 2))
    for model in study.models:
        if own := [table for table in plan.tables.values() if table.model is model]:
            parts = np.vstack([parts, _interpolated(own, _table_size, _time_part)])
    files = sum(stage.cells * (len(stage.variables) + 1) for stage in study.stages.values())
    files += 2 * sum(len(stage.variables) + 1 for stage in study.stages.values())
    files += 3 * len(plan.manifest.coordinates())
    table = max((r.rows * r.design.points for r in plan.tables.values()), default=0)
    numbers = _WORKING_COPIES * (math.prod(chunk_shape(data, "y")) + table)
    return Forecast(
        fits=math.prod(fit.shape("loss")),
        tasks=sum(study.stages[root].cells for root in families_of(study)) + PARTS * len(parts),
        seconds=seconds.sum() + PARTS * parts[:, 0].sum(),
        longest_task=max(tasks[:, 0].max(), parts[:, 0].max(initial=0)),
        memory=psutil.Process().memory_info().rss + 8 * (numbers + min(len(parts), 8) * table),
        disk=int(disk + PARTS * parts[:, 1].sum() + files * _BLOCK * 0.75),
        files=files,
    )


def _interpolated(
    items: list[Any], size: Callable[[Any], float], measure: Callable[[Any], list[float]]
) -> Floats:
    """Measure the smallest item, the largest and a few between, and return a row for every item."""
    sizes = np.array([size(item) for item in items], float)
    ranks = np.linspace(0, len(items) - 1, _SAMPLED).round().astype(int)
    known = np.unique(np.sort(sizes)[ranks])
    measured = np.array([measure(items[np.argmax(sizes == each)]) for each in known])
    return np.column_stack([np.interp(sizes, known, column) for column in measured.T])


def _size(study: Study, planned: PlannedSituation) -> float:
    situation, k = planned.situation, max(len(model.priors) for model in study.models)
    simulated = any(not model.has_likelihood for model in study.models)
    runs = np.mean(situation.noise.runs) if simulated else 1
    return float(planned.layout.points * situation.fit.evaluations(k) * runs)


def _table_size(table: TablePlan) -> float:
    return float(table.rows * table.design.points * np.mean(table.noise.runs))


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    with quietly_on_one_core():
        result = work()
    return time.process_time() - start, result


def _time_part(table: TablePlan) -> list[float]:
    seconds, rows = _timed(partial(table.part, 0))
    return [seconds, len(chunks.encode(rows, rows.shape))]


def _time_task(study: Study, planned: PlannedSituation) -> list[float]:
    """Seconds for a task with a full chunk, seconds for the profiles, and the task's bytes."""
    full, at = study.stages["data"].cuts["replicate"], (0,) * (len(study.stages["data"].cuts) - 2)
    # One part, repeated, is as slow to search as the real table.
    tables: list[Any] = [
        r
        and partial(
            r.assemble,
            [_timed(partial(r.part, 0))[1]] * PARTS,
            planned.situation.design,
            planned.layout.points,
        )
        for r in planned.tables
    ]

    fitters, family = range(len(tables)), families_of(study)["data"]

    def task(replicates: int) -> list[Cell]:
        """A real task has one generator, so this is the mean over all of them."""
        blocks = {"generator": fitters, "fitter": fitters, "replicate": [0]}
        return [
            *family_cells(_cut(study, replicates), planned, tables, at, blocks, family).values()
        ]

    task(1)  # compiling is paid once, and not by every task
    points: list[tuple[int, float]] = []
    replicates = 1
    while len(points) < 2 or (replicates < full and points[-1][1] - points[0][1] < _LONG_ENOUGH):
        replicates = min(8 * replicates, full) if points else 1
        seconds, cells = _timed(partial(task, replicates))
        points.append((replicates, seconds / len(tables)))
    (_, fixed), (_, seconds) = points[0], points[-1]
    seconds += max(seconds - fixed, 0) / max(replicates - 1, 1) * (full - replicates)
    profiles, _ = _timed(
        lambda: [study.cells("profile").get((*at, i), planned, t) for i, t in enumerate(tables)]
    )
    size = sum(len(chunks.encode(each, each.shape)) for cell in cells for each in cell.values())
    return [seconds, profiles, size * full / replicates / len(tables)]


def _cut(study: Study, replicates: int) -> Study:
    stages = {
        name: replace(stage, cuts={**stage.cuts, "replicate": replicates})
        for name, stage in study.stages.items()
        if "replicate" in stage.cuts
    }
    return replace(study, stages=stages)
