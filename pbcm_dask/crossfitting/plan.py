"""A cross-fit's whole work, as one lazy graph or as a stream of separate tasks."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import Any, Self

import dask
import dask.array as da
import numpy as np
import xarray as xr
from dask.task_spec import DataNode, List, Task, TaskRef

from ..binding import kinds
from ..binding.bound import Problem
from ..binding.simulator_table import PARTS, Recipe
from ..binding.table import Table
from ..execution.cells import Lazy, as_dataset, objects
from ..execution.job import Job, Phase
from ..storage.manifest import Manifest
from ..storage.schema import Cell, Index
from ..storage.store import Store
from ..vocabulary.arrays import Integers
from ..vocabulary.digests import digest
from .stages import Place, Study, Tables


@dataclass(frozen=True)
class Plan(Job):
    study: Study
    manifest: Manifest
    places: dict[Index, Place]
    ready: da.Array | None = None
    """The parts of the tables, if they are in memory already."""

    @property
    def store(self) -> Store | None:
        return self.study.store

    @property
    def factors(self) -> tuple[str, ...]:
        return tuple(self.manifest.study["factors"])

    @cached_property
    def recipes(self) -> dict[str, Recipe]:
        return recipes_of(self.places)

    def dataset(self) -> xr.Dataset:
        study, token = self.study, self._token
        shape = tuple(self.manifest.sizes[factor] for factor in self.factors)
        nodes = {index: DataNode(None, place) for index, place in self.places.items()}
        places = objects(f"situation-{token}", nodes, self.factors, shape)
        tables = self._lazy_tables(token, shape) if self.recipes else None
        informed = any(place.situation.informed_by is not None for place in self.places.values())
        own = Lazy(tables.array, (*self.factors, "generator")) if tables and informed else None

        lazy = {"data": study.cells("data").lazy(token, places, own)}
        lazy["fit"] = study.cells("fit").lazy(token, places, tables, lazy["data"])
        if "score" in study.stages:
            lazy["score"] = study.cells("score").lazy(
                token, places, tables, lazy["data"], lazy["fit"]
            )
        lazy["profile"] = study.cells("profile").lazy(token, places, tables)
        return self.attach(as_dataset(self.manifest, lazy))

    def with_tables(self) -> Self:
        """Make the simulators' tables now, for fitting observed data as well as replicates."""
        return replace(self, ready=self._parts().persist()) if self.recipes else self

    def problems(self, index: Index = ()) -> list[Problem]:
        """Each model in one situation, exactly as the cross-fit's tasks see it."""
        place, problems = self.places[index], []
        for model, recipe in zip(self.study.models, place.recipes, strict=True):
            table = None
            if recipe:
                parts = self._parts().to_delayed()[list(self.recipes).index(recipe.name)]
                table = _assemble(recipe, place, dask.compute(*parts))
            problems.append(kinds.problem(model, place.situation, table))
        return problems

    @cached_property
    def _token(self) -> str:
        return digest(self.manifest.identity, repr(self.study.store), repr(self.study.donor))

    def _parts(self) -> da.Array:
        if self.ready is not None:
            return self.ready
        nodes: dict[Index, Any] = {
            (i,): DataNode(None, r) for i, r in enumerate(self.recipes.values())
        }
        recipes = objects(f"recipe-{self._token}", nodes, ("table",), (len(nodes),))
        return self.study.cells("table").lazy(self._token, recipes).array

    def _lazy_tables(self, token: str, shape: Index) -> Lazy:
        parts = self._parts()
        numbers, name = {key: i for i, key in enumerate(self.recipes)}, f"tables-{token}"
        tasks: dict[Index, Any] = {}
        for index, place in self.places.items():
            for model, recipe in enumerate(place.recipes):
                tasks[*index, model] = DataNode(None, None)
                if recipe:
                    cells = List(
                        *(TaskRef((parts.name, numbers[recipe.name], p)) for p in range(PARTS))
                    )
                    tasks[*index, model] = Task(
                        (name, *index, model), partial, _assemble, recipe, place, cells
                    )
        return objects(
            name, tasks, (*self.factors, "fitter"), (*shape, len(self.study.models)), parts
        )

    def phases(self, selection: xr.Dataset | None = None) -> Iterator[Phase]:
        """Tables first. Then each task makes one chunk of data and all of its fits, so that
        nothing but the store passes between tasks."""
        if not self.store:
            return
        *levels, generators, fitters = (
            self.positions(selection, dim).tolist()
            for dim in (*self.factors, "generator", "fitter")
        )
        length = self.study.stages["data"].cuts["replicate"]
        chunks = np.unique(self.positions(selection, "replicate") // length).tolist()
        stages = {
            name
            for name, stage in self.study.stages.items()
            if selection is None or {*stage.variables} & {*selection}
        }
        numbers = {key: i for i, key in enumerate(self.recipes)}
        chosen = [(index, self.places[index]) for index in itertools.product(*levels)]

        def tables(place: Place) -> list[int | None]:
            return [numbers[recipe.name] if recipe else None for recipe in place.recipes]

        needed = {r.name: r for _, p in chosen for f in fitters if (r := p.recipes[f])}
        if not (chosen and generators and chunks):
            return
        if needed and stages != {"data"}:
            parts = (
                partial(_finish_part, self.study, (numbers[name], part), recipe)
                for name, recipe in needed.items()
                for part in range(PARTS)
            )
            yield Phase("tables", len(needed) * PARTS, parts)
        tasks = (
            partial(
                _finish_chunk,
                self.study,
                place,
                tables(place),
                index,
                generator,
                chunk,
                fitters,
                stages
                if (generator, chunk) == (generators[0], chunks[0])
                else stages - {"profile"},
            )
            for index, place in chosen
            for generator in generators
            for chunk in chunks
        )
        yield Phase("cross-fit", len(chosen) * len(generators) * len(chunks), tasks)

    def positions(self, selection: xr.Dataset | None, dim: str) -> Integers:
        """Where the labels that a selection kept lie in the whole grid."""
        everything = self.manifest.coordinates()[dim]
        if selection is None or dim not in selection.coords:
            return np.arange(len(everything))
        return np.flatnonzero(np.isin(everything, selection[dim].values))


def recipes_of(places: dict[Index, Place]) -> dict[str, Recipe]:
    return {r.name: r for place in places.values() for r in place.recipes if r}


def _assemble(recipe: Recipe, place: Place, cells: Sequence[Cell]) -> Table:
    parts = [cell["table_rows"][0, 0, : recipe.part_size] for cell in cells]
    return recipe.assemble(parts, place.situation.design, place.points)


def _stored_parts(study: Study, number: int, recipe: Recipe) -> list[Cell]:
    """Neighbouring tasks use the same tables, so each process keeps the last few."""
    kept = _recent_tables(study.store, number)
    if not kept:
        kept[:] = [study.cells("table").get((number, part), recipe) for part in range(PARTS)]
    return kept


@lru_cache(maxsize=8)
def _recent_tables(store: Store | None, number: int) -> list[Cell]:
    return []


def _finish_part(study: Study, index: Index, recipe: Recipe) -> None:
    study.cells("table").get(index, recipe)


def _finish_chunk(
    study: Study,
    place: Place,
    numbers: list[int | None],
    at: Index,
    generator: int,
    chunk: int,
    fitters: list[int],
    stages: set[str],
) -> None:
    def table(model: int) -> Tables:
        recipe, number = place.recipes[model], numbers[model]
        if recipe is None or number is None:
            return None
        return lambda: _assemble(recipe, place, _stored_parts(study, number, recipe))

    data = study.cells("data").get((*at, generator, chunk), place, table(generator))
    for fitter in fitters:
        index = (*at, generator, fitter, chunk)
        if stages & {"fit", "score"}:
            fit = study.cells("fit").get(index, place, table(fitter), data)
        if "score" in stages:
            study.cells("score").get(index, place, table(fitter), data, fit)
        if "profile" in stages:
            study.cells("profile").get((*at, fitter), place, table(fitter))
