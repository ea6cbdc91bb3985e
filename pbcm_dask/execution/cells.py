"""The one checkpointed map: load this cell, or compute it."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np
import xarray as xr
from dask.highlevelgraph import HighLevelGraph

from ..numerics.tiles import quietly_on_one_core
from ..storage.manifest import Manifest
from ..storage.schema import VARIABLES, Cell, Index, Stage
from ..storage.store import Store
from .allocator import keep_freed_memory


class Lazy(NamedTuple):
    """A Dask array whose blocks tasks take as inputs, matched by dimension name."""

    array: da.Array
    dims: tuple[str, ...]


@dataclass(frozen=True)
class Cells:
    """A stage, with the function that makes each of its cells from an index and some inputs."""

    stage: Stage
    compute: Callable[..., Mapping[str, Any]]
    store: Store | None
    basis: Callable[..., int] | None = None
    """A checksum of the inputs, where the store's manifest does not already settle them."""

    def get(self, index: Index, *inputs: Any) -> Cell:
        basis = self.basis(*inputs) if self.basis else 0
        if self.store and (cell := self.store.load(self.stage, index, basis)):
            return cell
        keep_freed_memory()
        with quietly_on_one_core():
            cell = self.stage.fill(index, self.compute(index, *inputs))
        if self.store:
            self.store.save(self.stage, index, cell, basis)
        return cell

    def lazy(self, token: str, *inputs: Lazy | None) -> Lazy:
        """One task for each cell. Inputs arrive whole along dimensions that we are not cut on."""
        dims = tuple(self.stage.cuts)
        counters = [
            Lazy(da.arange(n, chunks=1), (d,)) for d, n in zip(dims, self.stage.blocks, strict=True)
        ]
        arguments = [part for each in (*counters, *inputs) for part in each or (None, None)]
        name = f"{self.stage.name}-{token}"
        # Dask fuses layers unless their annotations differ. That would make each fitter generate
        # the data again, and would spell out the whole grid before a selection could cut it.
        with dask.annotate(pbcm_stage=name):
            array = da.blockwise(
                self._task,
                dims,
                *arguments,
                name=name,
                meta=np.empty((0,) * len(dims), object),
                concatenate=True,
                align_arrays=False,
            )
        return Lazy(array, dims)

    def _task(self, *arguments: Any) -> Cell:
        cut = len(self.stage.cuts)
        return self.get(tuple(int(counter[0]) for counter in arguments[:cut]), *arguments[cut:])


def objects(
    name: str, values: Mapping[Index, Any], dims: tuple[str, ...], shape: Index, *needs: Any
) -> Lazy:
    """An input with one Python object, or one task, for each block."""
    layer: Any = {(name, *index): value for index, value in values.items()}
    graph = HighLevelGraph.from_collections(name, layer, needs)
    chunks = tuple((1,) * size for size in shape)
    return Lazy(da.Array(graph, name, chunks, meta=np.empty((0,) * len(shape), object)), dims)


def as_dataset(manifest: Manifest, stages: Mapping[str, Lazy]) -> xr.Dataset:
    """Label the variables in lazy cells."""
    variables = {}
    for key, cells in stages.items():
        stage = manifest.stages[key]
        lengths = {
            dim: tuple(len(stage.span(dim, block)) for block in range(blocks))
            for dim, blocks in zip(stage.cuts, stage.blocks, strict=True)
        }
        for name in stage.variables:
            trailing, meaning, dtype = VARIABLES[name]
            with dask.annotate(pbcm_stage=cells.array.name):
                array = da.blockwise(
                    operator.getitem,
                    stage.dims(name),
                    *cells,
                    name,
                    None,
                    name=f"{name}-{cells.array.name}",
                    new_axes={dim: stage.sizes[dim] for dim in trailing},
                    adjust_chunks=lengths,
                    meta=np.empty((0,) * len(stage.dims(name)), dtype),
                    align_arrays=False,
                )
            variables[name] = (stage.dims(name), array, {"long_name": meaning})
    return xr.Dataset(variables, manifest.coordinates(), dict(manifest.attrs))
