"""How much of a store is done."""

from typing import Any, NamedTuple

import numpy as np

from .manifest import receipts_of
from .store import Location, Store


class Progress(NamedTuple):
    """Cells, as pairs of those done and all. Only `stages` counts simulators' tables."""

    result: str
    done: int
    total: int
    damaged: int
    written: float
    stages: dict[str, tuple[int, int]]
    levels: dict[str, dict[Any, tuple[int, int]]]


def progress(location: Location, check: bool = False) -> Progress:
    """From a listing of the receipts or, with `check`, from reading every cell."""
    store, manifest = Store.at(location)
    stages = manifest.stages.values()
    counts = {
        name: np.zeros((manifest.sizes[name], 2), int)
        for name in manifest.study["factors"]
        if name in manifest.sizes
    }
    by_stage, damaged, written = {}, 0, 0.0
    for stage in stages:
        finished = store.receipted(stage)
        if check:
            damaged += len(broken := store.damaged(stage, finished))
            finished -= broken
        by_stage[stage.name] = len(finished), stage.cells
        if finished:
            written = max(written, (store.path / receipts_of(stage)).stat().st_mtime)
        for axis, dim in enumerate(stage.cuts):
            if (count := counts.get(dim)) is not None:
                count[:, 0] += np.bincount(
                    [index[axis] for index in finished], minlength=len(count)
                )
                count[:, 1] += stage.cells // len(count)
    done, total = map(sum, zip(*(by_stage[s.name] for s in stages if not s.hidden), strict=True))
    levels = {
        name: dict(zip(manifest.labels[name], map(tuple, count.tolist()), strict=True))
        for name, count in counts.items()
    }
    return Progress(manifest.study["result"], done, total, damaged, written, by_stage, levels)
