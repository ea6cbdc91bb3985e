"""Reading a store without the code that made it."""

import json
import secrets
from functools import partial as bind

import xarray as xr

from ..storage.schema import Cell, Index, Stage
from ..storage.store import Location, Store
from ..vocabulary.errors import StoreError
from .cells import Cells, as_dataset


def open(store: Location, partial: bool = False) -> xr.Dataset:
    """A stored result, loaded lazily and checked against its receipts.

    An unfinished or damaged store is refused. With `partial`, what it lacks reads as NaN.
    """
    handle, manifest = Store.at(store)
    stages = [stage for stage in manifest.stages.values() if not stage.hidden]
    total = sum(stage.cells for stage in stages)
    if not partial:
        if missing := total - sum(len(handle.receipted(stage)) for stage in stages):
            raise _incomplete(
                store, f"is unfinished: {missing:,} of {total:,} cells are missing", missing / total
            )
        if damaged := sum(len(handle.damaged(stage, stage.indices())) for stage in stages):
            raise _incomplete(
                store,
                f"is damaged: {damaged:,} of {total:,} cells are missing or altered",
                damaged / total,
            )
    if manifest.study["result"] == "compare" and not partial:
        if (result := conclusion_of(handle)) is None:
            raise _incomplete(store, "is unfinished: its verdict is missing", 1 / (total + 1))
        return result
    token = secrets.token_hex(16)  # a store may have grown since a cluster last read it
    lazy = {
        stage.name: Cells(stage, bind(_read, handle, stage, partial), None).lazy(token)
        for stage in stages
    }
    return as_dataset(manifest, lazy).assign_attrs({"partial": 1} if partial else {})


def conclusion_of(store: Store) -> xr.Dataset | None:
    content = store.load_conclusion()
    return xr.Dataset.from_dict(json.loads(content)) if content else None


def conclude(store: Store, result: xr.Dataset) -> None:
    store.save_conclusion(json.dumps(result.to_dict()).encode())


def _read(store: Store, stage: Stage, partial: bool, index: Index) -> Cell:
    cell = store.load(stage, index)
    if cell is None and not partial:
        raise StoreError(f"{store.path} was damaged after it was opened. Run its study again.")
    return cell or {}


def _incomplete(store: Location, state: str, share: float) -> StoreError:
    return StoreError(
        f"{store} {state} ({share:.1%}). Run the same study again to complete it, or open it "
        "with partial=True to read the gaps as NaN."
    )
