"""Results that follow from a cross-fit, one situation at a time."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import dask
import dask.array as da
import numpy as np
import xarray as xr

from ..execution.cells import Cells, Lazy, as_dataset
from ..execution.job import Job, Phase
from ..storage.manifest import ALGORITHMS, Manifest
from ..storage.schema import Cell, Index
from ..storage.store import Location, Store, checksum
from ..vocabulary.digests import digest
from ..vocabulary.errors import InputError
from .crossfit import provenance

_WITHIN = ("generator", "fitter", "replicate", "parameter", "criterion", "point")
"""The order of the axes of the arrays that a situation's function gets."""


def factors_of(fits: xr.Dataset) -> list[str]:
    return [str(dim) for dim in fits.loss.dims if dim not in _WITHIN]


def square(fits: xr.Dataset) -> tuple[xr.Dataset, list[str]]:
    """A cross-fit cut to the models that both generate and fit in it, and their names."""
    if not (
        isinstance(fits, xr.Dataset) and "loss" in fits and {*_WITHIN[:3]} <= {*fits.loss.dims}
    ):
        raise InputError(
            "This needs a cross-fit, with its generator, fitter and replicate dimensions. "
            "Select models with lists, as in fits.sel(generator=['M1', 'M3'])."
        )
    fitters = fits.fitter.values.tolist()
    names = [name for name in fits.generator.values.tolist() if name in fitters]
    if len(names) < 2:
        raise InputError(f"A comparison needs at least two models, but this has {names}.")
    if not names == fitters == fits.generator.values.tolist():
        fits = fits.sel(generator=names, fitter=names)
    return fits, names


def pairs_of(names: list[str]) -> dict[str, tuple[int, int]]:
    pairs = list(itertools.combinations(range(len(names)), 2))
    labelled = {f"{names[a]}-{names[b]}": (a, b) for a, b in pairs}
    if len(labelled) < len(pairs):
        raise InputError(f"The hyphens in {names} give two pairs one label. Rename a model.")
    return labelled


def per_situation(
    fits: xr.Dataset,
    function: Callable[[Cell], Mapping[str, Any]],
    outputs: list[str],
    labels: dict[str, list[Any]],
    settings: dict[str, Any],
    attrs: dict[str, Any],
    store: Location | None,
) -> xr.Dataset:
    """Map a function over the situations of `fits`, lazily. It gets each variable's array.

    A stored cell counts only while the fits that it came from are the same.
    """
    if store is not None and fits.attrs.get("partial"):
        raise InputError(
            "These fits were opened with partial=True, so a store of what follows from them could "
            "pass for a finished one. Leave out store=, or finish the cross-fit first."
        )
    factors = factors_of(fits)
    levels = {factor: fits[factor].values.tolist() for factor in factors}
    fixed = {str(name): at.item() for name, at in fits.coords.items() if not at.dims}
    study = {
        "result": attrs["result"],
        "algorithms": ALGORITHMS,
        "the cross-fit": fits.attrs.get("study"),
    }
    study |= {
        "replicates": f"{fits.sizes['replicate']:,} ({digest(fits.replicate.values)[:8]})",
        "factors": levels | fixed,
        "pairs": labels["pair"],
    } | settings
    labels = levels | labels
    layout = {"cuts": dict.fromkeys(factors, 1), "variables": outputs, "hidden": False}
    sizes = {dim: len(each) for dim, each in labels.items()}
    manifest = Manifest(study, sizes, labels, {"result": layout}, fits.attrs | attrs | provenance())
    claimed = None if store is None else Store.claim(store, manifest)[0]

    inputs = {}
    for name, variable in fits.data_vars.items():
        dims = (*factors, *(dim for dim in _WITHIN if dim in variable.dims))
        array = da.asarray(variable.transpose(*dims).data)
        inputs[str(name)] = Lazy(array.rechunk(dict.fromkeys(range(len(factors)), 1)), dims)
    compute = partial(_situation, function, list(inputs))
    cells = Cells(manifest.stages["result"], compute, claimed, checksum if claimed else None)
    token = digest(manifest.identity, repr(claimed), [each.array.name for each in inputs.values()])
    result = as_dataset(manifest, {"result": cells.lazy(token, *inputs.values())})
    return _Derived(fits, factors, claimed).attach(result.assign_coords(fixed))


def _situation(
    function: Callable[[Cell], Any], names: list[str], index: Index, *arrays: Any
) -> Any:
    return function(
        {n: np.asarray(a)[(0,) * len(index)] for n, a in zip(names, arrays, strict=True)}
    )


@dataclass(frozen=True)
class _Derived(Job):
    fits: xr.Dataset
    factors: list[str]
    claimed: Store | None

    @property
    def store(self) -> Store | None:
        return self.claimed

    def phases(self, selection: xr.Dataset) -> Iterator[Phase]:
        kept = {f: selection[f].values for f in self.factors if f in selection.coords}
        if dask.is_dask_collection(self.fits) and (before := Job.of(self.fits)):
            yield from before.phases(self.fits.sel(kept))
        if self.claimed:
            variable = next(iter(selection.data_vars.values()))
            dims = [dim for dim in self.factors if dim in variable.dims]
            places = list(np.ndindex(*(variable.sizes[dim] for dim in dims)))
            slices = (variable.isel(dict(zip(dims, place, strict=True))).data for place in places)
            tasks = (partial(_compute_here, *dask.optimize(each)) for each in slices)
            yield Phase(selection.attrs["result"], len(places), tasks)


def _compute_here(array: da.Array) -> None:
    array.compute(scheduler="synchronous")
