"""A study's whole work, as one lazy graph or as a stream of separate tasks."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any

import dask
import dask.array as da
import numpy as np
import xarray as xr
from dask.task_spec import DataNode, List, Task, TaskRef

from ..binding.bound import BoundModel
from ..binding.kinds import bind
from ..binding.simulator_table import PARTS, TablePlan
from ..binding.table import Table
from ..execution.cells import Lazy, as_dataset, objects
from ..execution.job import Job, Phase
from ..storage.manifest import Manifest
from ..storage.schema import Cell, Index
from ..storage.store import Store
from ..vocabulary.digests import digest
from .study import PlannedSituation, Study, TableSource

type Blocks = Mapping[str, Sequence[int]]
"""Some blocks along each dimension."""


@dataclass(frozen=True)
class Plan(Job):
    study: Study
    manifest: Manifest
    situations: dict[Index, PlannedSituation]

    @property
    def store(self) -> Store | None:
        return self.study.store

    @property
    def factors(self) -> tuple[str, ...]:
        return tuple(self.manifest.study["factors"])

    @cached_property
    def tables(self) -> dict[str, TablePlan]:
        return tables_of(self.situations)

    def dataset(self, with_tables: bool = False) -> xr.Dataset:
        study, token = self.study, self._token
        shape = tuple(self.manifest.sizes[factor] for factor in self.factors)
        nodes = {index: DataNode(None, planned) for index, planned in self.situations.items()}
        situations = objects(f"situation-{token}", nodes, self.factors, shape)
        tables = self._lazy_tables(shape) if self.tables else None
        informed = any(p.situation.informed_by is not None for p in self.situations.values())
        lazy: dict[str, Lazy] = {}
        for name, step in study.steps.items():
            # Generating needs no table, unless it starts from fits to observed data.
            needed = informed or step.model_dim == "fitter"
            table = (
                Lazy(tables.array, (*self.factors, step.model_dim)) if needed and tables else None
            )
            inputs = (lazy[each] for each in step.inputs)
            lazy[name] = study.cells(name).lazy(token, situations, table, *inputs)
        if with_tables and self.tables:
            lazy["table"] = Lazy(self._parts(), ("table", "part"))
        return self.attach(as_dataset(self.manifest, lazy))

    def bound_models(self, index: Index = (), rows: Any = None) -> list[BoundModel]:
        """Each model in one situation, as the tasks see it. `rows` are computed `table_rows`."""
        planned = self.situations[index]

        def table(plan: TablePlan) -> Table:
            number = self._numbers[plan.name]
            if rows is None:
                return _assemble(plan, planned, dask.compute(*self._parts().to_delayed()[number]))
            parts = list(np.asarray(rows)[number, :, : plan.part_size])
            return plan.assemble(parts, planned.situation.design, planned.layout.points)

        each = zip(self.study.models, planned.tables, strict=True)
        return [
            bind(model, planned.situation, table(plan) if plan else None) for model, plan in each
        ]

    def phases(self, selection: xr.Dataset | None = None) -> Iterator[Phase]:
        """Tables first. Then each task makes one cell of a stage without inputs, and all that
        follows from it, so that nothing but the store passes between tasks."""
        if not self.store:
            return
        study, blocks = self.study, self._blocks(selection)
        levels = itertools.product(*(blocks[factor] for factor in self.factors))
        chosen = {index: self.situations[index] for index in levels}
        families = families_of(study, selection)
        if not all(blocks.values()):
            return
        needed = {
            t.name: t for p in chosen.values() for f in blocks["fitter"] if (t := p.tables[f])
        }
        if needed and families != {"data": ["data"]}:
            parts = (
                partial(_finish_part, study, (self._numbers[name], part), plan)
                for name, plan in needed.items()
                for part in range(PARTS)
            )
            yield Phase("tables", len(needed) * PARTS, parts)
        starts = {root: [blocks[dim] for dim in study.steps[root].over] for root in families}
        tasks = (
            partial(
                _finish,
                study,
                planned,
                [self._numbers[plan.name] if plan else None for plan in planned.tables],
                index,
                {"fitter": blocks["fitter"]}
                | {dim: [i] for dim, i in zip(study.steps[root].over, start, strict=True)},
                family,
            )
            for index, planned in chosen.items()
            for root, family in families.items()
            for start in itertools.product(*starts[root])
        )
        each = sum(math.prod(map(len, lists)) for lists in starts.values())
        yield Phase("cross-fit", len(chosen) * each, tasks)

    def _blocks(self, selection: xr.Dataset | None) -> Blocks:
        """Those that hold the labels which a selection kept."""
        labels, blocks = self.manifest.coordinates(), {}
        for name in self.study.steps:
            for dim, length in self.study.stages[name].cuts.items():
                kept = labels if selection is None or dim not in selection.coords else selection
                places = np.flatnonzero(np.isin(labels[dim], kept[dim]))
                blocks[dim] = np.unique(places // length).tolist()
        return blocks

    @cached_property
    def _token(self) -> str:
        return digest(self.manifest.identity, repr(self.study.store), repr(self.study.earlier))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.tables)}

    def _parts(self) -> da.Array:
        nodes: Any = {(i,): DataNode(None, plan) for i, plan in enumerate(self.tables.values())}
        plans = objects(f"table-plan-{self._token}", nodes, ("table",), (len(nodes),))
        return self.study.cells("table").lazy(self._token, plans).array

    def _lazy_tables(self, shape: Index) -> Lazy:
        parts, name = self._parts(), f"tables-{self._token}"
        tasks: dict[Index, Any] = {}
        for index, planned in self.situations.items():
            for model, plan in enumerate(planned.tables):
                tasks[*index, model] = DataNode(None, None)
                if plan:
                    cells = (
                        TaskRef((parts.name, self._numbers[plan.name], p)) for p in range(PARTS)
                    )
                    arguments = _assemble, plan, planned, List(*cells)
                    tasks[*index, model] = Task((name, *index, model), partial, *arguments)
        dims = (*self.factors, "fitter")
        return objects(name, tasks, dims, (*shape, len(self.study.models)), parts)


def tables_of(situations: dict[Index, PlannedSituation]) -> dict[str, TablePlan]:
    return {plan.name: plan for planned in situations.values() for plan in planned.tables if plan}


def families_of(study: Study, selection: xr.Dataset | None = None) -> dict[str, list[str]]:
    """The stages that a selection needs, in order, by the stage from which they all follow."""
    wanted = {
        name
        for name in study.steps
        if selection is None or {*study.stages[name].variables} & {*selection}
    }
    for name in reversed(list(study.steps)):
        wanted.update(study.steps[name].inputs if name in wanted else ())
    roots: dict[str, str] = {}
    for name, step in study.steps.items():
        if name in wanted:
            roots[name] = roots[step.inputs[0]] if step.inputs else name
    return {root: [name for name in roots if roots[name] == root] for root in roots.values()}


def family_cells(
    study: Study,
    planned: PlannedSituation,
    tables: Sequence[TableSource],
    at: Index,
    blocks: Blocks,
    family: list[str],
) -> dict[tuple[str, Index], Cell]:
    """Load or compute these blocks of each stage, in one situation."""
    cells: dict[tuple[str, Index], Cell] = {}
    for name in family:
        step = study.steps[name]
        for index in itertools.product(*(blocks[dim] for dim in step.over)):
            place = dict(zip(step.over, index, strict=True))
            inputs = (
                cells[n, tuple(place[dim] for dim in study.steps[n].over)] for n in step.inputs
            )
            table = tables[place[step.model_dim]]
            cells[name, index] = study.cells(name).get((*at, *index), planned, table, *inputs)
    return cells


def _finish(
    study: Study, planned: PlannedSituation, numbers: list[int | None], *cells: Any
) -> None:
    def table(plan: TablePlan, number: Any) -> TableSource:
        return lambda: _assemble(plan, planned, _stored_parts(study, number, plan))

    tables = [
        table(plan, n) if plan else None for plan, n in zip(planned.tables, numbers, strict=True)
    ]
    family_cells(study, planned, tables, *cells)


def _finish_part(study: Study, index: Index, plan: TablePlan) -> None:
    study.cells("table").get(index, plan)


def _assemble(plan: TablePlan, planned: PlannedSituation, cells: Sequence[Cell]) -> Table:
    parts = [cell["table_rows"][0, 0, : plan.part_size] for cell in cells]
    return plan.assemble(parts, planned.situation.design, planned.layout.points)


def _stored_parts(study: Study, number: int, plan: TablePlan) -> list[Cell]:
    """Neighbouring tasks use the same tables, so each process keeps the last few."""
    kept = _recent_tables(study.store, number)
    if not kept:
        kept[:] = [study.cells("table").get((number, part), plan) for part in range(PARTS)]
    return kept


@lru_cache(maxsize=8)
def _recent_tables(store: Store | None, number: int) -> list[Cell]:
    return []
