"""What a cross-fit will cost, from timing a little of it."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import psutil

from ..binding.simulator_table import PARTS, Recipe
from ..numerics.tiles import quietly_on_one_core
from ..storage import chunks
from ..storage.schema import Cell
from ..storage.store import chunk_shape
from ..vocabulary.arrays import Floats
from ..vocabulary.model import Simulator
from .plan import Plan
from .stages import Place, Study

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
    study, places = plan.study, list(plan.places.values())
    data, fit = study.stages["data"], study.stages["fit"]
    cells_each = data.cells / len(places)
    full_chunks = len(study.models) * data.sizes["replicate"] / data.cuts["replicate"]
    tasks = _interpolated(places, partial(_size, study), partial(_time_task, study))
    seconds = tasks[:, 0] * full_chunks + tasks[:, 1]
    disk = tasks[:, 2].sum() * full_chunks

    parts = np.zeros((0, 2))
    for model in study.models:
        if own := [recipe for recipe in plan.recipes.values() if recipe.model is model]:
            parts = np.vstack([parts, _interpolated(own, _table_size, _time_part)])
    files = sum(stage.cells * (len(stage.variables) + 1) for stage in study.stages.values())
    files += 2 * sum(len(stage.variables) + 1 for stage in study.stages.values())
    files += 3 * len(plan.manifest.coordinates())
    table = max((r.rows * r.design.points for r in plan.recipes.values()), default=0)
    numbers = _WORKING_COPIES * (math.prod(chunk_shape(data, "y")) + table)
    return Forecast(
        fits=math.prod(fit.shape("loss")),
        tasks=round(cells_each * len(places)) + PARTS * len(parts),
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


def _size(study: Study, place: Place) -> float:
    situation, k = place.situation, max(len(model.priors) for model in study.models)
    simulated = any(isinstance(model, Simulator) for model in study.models)
    runs = np.mean(situation.noise.runs) if simulated else 1
    return float(place.points * situation.fit.evaluations(k) * runs)


def _table_size(recipe: Recipe) -> float:
    return float(recipe.rows * recipe.design.points * np.mean(recipe.noise.runs))


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    with quietly_on_one_core():
        result = work()
    return time.process_time() - start, result


def _time_part(recipe: Recipe) -> list[float]:
    seconds, rows = _timed(partial(recipe.part, 0))
    return [seconds, len(chunks.encode(rows, rows.shape))]


def _time_task(study: Study, place: Place) -> list[float]:
    """Seconds for a task with a full chunk, seconds for the profiles, and the task's bytes."""
    full, at = study.stages["data"].cuts["replicate"], (0,) * (len(study.stages["data"].cuts) - 2)
    # One part, repeated, is as slow to search as the real table.
    tables = [
        r
        and partial(
            r.assemble,
            [_timed(partial(r.part, 0))[1]] * PARTS,
            place.situation.design,
            place.points,
        )
        for r in place.recipes
    ]

    def task(replicates: int) -> list[Cell]:
        """Every model generates once and fits once. A real task has one generator for all fits."""
        cut, cells = _cut(study, replicates), []
        for fitter, table in enumerate(tables):
            generator = (fitter + 1) % len(tables)
            spent, data = _timed(
                partial(cut.cells("data").get, (*at, generator, 0), place, tables[generator])
            )
            made.append(spent)
            index = (*at, generator, fitter, 0)
            cells.append(fits := cut.cells("fit").get(index, place, table, data))
            if "score" in cut.stages:
                cells.append(cut.cells("score").get(index, place, table, data, fits))
        return [*cells, data]

    made: list[float] = []
    task(1)  # compiling is paid once, and not by every task
    points: list[tuple[int, float]] = []
    replicates = 1
    while len(points) < 2 or (replicates < full and points[-1][1] - points[0][1] < _LONG_ENOUGH):
        replicates = min(8 * replicates, full) if points else 1
        made.clear()
        seconds, cells = _timed(partial(task, replicates))
        points.append((replicates, seconds - sum(made) + np.mean(made)))
    (_, fixed), (_, seconds) = points[0], points[-1]
    seconds += max(seconds - fixed, 0) / max(replicates - 1, 1) * (full - replicates)
    profiles, _ = _timed(
        lambda: [study.cells("profile").get((*at, i), place, t) for i, t in enumerate(tables)]
    )
    size = sum(len(chunks.encode(each, each.shape)) for cell in cells for each in cell.values())
    return [seconds, profiles, size * full / replicates]


def _cut(study: Study, replicates: int) -> Study:
    stages = {
        name: replace(stage, cuts={**stage.cuts, "replicate": replicates})
        for name, stage in study.stages.items()
        if "replicate" in stage.cuts
    }
    return replace(study, stages=stages)
