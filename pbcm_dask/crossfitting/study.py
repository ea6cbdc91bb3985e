"""What the tasks of a study share, and how a stage says what it needs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from ..binding.bound import BoundModel, Layout
from ..binding.fingerprint import Outputs, agree, outputs
from ..binding.kinds import bind
from ..binding.simulator_table import TablePlan
from ..binding.table import Table
from ..execution.cells import Cells
from ..storage.schema import Cell, Index, Stage
from ..storage.store import Store
from ..vocabulary.arrays import Floats
from ..vocabulary.data import Data
from ..vocabulary.errors import ModelError
from ..vocabulary.model import Model
from ..vocabulary.situation import Situation
from .reuse import EarlierStore

type TableSource = Callable[[], Table] | None
"""A simulator's table, put together only if a task turns out to need it."""

_PROBES_IN_A_TASK = 3


@dataclass(frozen=True)
class PlannedSituation:
    situation: Situation
    layout: Layout
    tables: tuple[TablePlan | None, ...]
    """Each model's table, if it is a costly one."""
    observed: Data | None = None


class Step(NamedTuple):
    """How the cells of a stage are computed. The order of the stages follows from `inputs`."""

    over: tuple[str, ...]
    """The dimensions along which it is cut, after the factors."""
    compute: Callable[..., Mapping[str, Any]]
    """Takes a `Request`, and a cell of each input."""
    inputs: tuple[str, ...] = ()

    @property
    def model_dim(self) -> str:
        return "fitter" if "fitter" in self.over else "generator"


@dataclass(frozen=True)
class Study:
    """It holds one situation at most, so that it stays cheap to send."""

    models: tuple[Model, ...]
    seed: int
    parameters: tuple[str, ...]
    criteria: tuple[str, ...]
    steps: Mapping[str, Step]
    stages: Mapping[str, Stage]
    store: Store | None
    earlier: EarlierStore | None
    probed: tuple[Situation, dict[str, Outputs]]
    """A situation, and what each model gave there when the study was planned."""

    def cells(self, stage: str) -> Cells:
        compute: Any = self._table_part if stage == "table" else partial(self._cell, stage)
        return Cells(self.stages[stage], compute, self.store)

    def verify(self, model: Model) -> None:
        """Workers may have other files, packages or settings, and all of those change in time."""
        situation, expected = self.probed
        if not agree(expected[model.name], outputs(model, situation, _PROBES_IN_A_TASK)):
            raise ModelError(
                f"Model {model.name!r} no longer gives the outputs that it gave when the study "
                "was planned. Something that it calls or reads has changed, or differs on this "
                "worker: a file, a package or an environment variable. Nothing of it was kept."
            )

    def _cell(
        self, stage: str, index: Index, planned: PlannedSituation, table: TableSource, *inputs: Cell
    ) -> Mapping[str, Any]:
        request = Request(self, self.stages[stage], index, planned, table)
        return self.steps[stage].compute(request, *inputs)

    def _table_part(self, index: Index, plan: TablePlan) -> dict[str, Floats]:
        rows = self.earlier and self.earlier.part(plan.name, plan.model.name, index[1])
        if not isinstance(rows, np.ndarray):
            self.verify(plan.model)
            rows = plan.part(index[1])
        return {"table_rows": rows[: plan.part_size, : self.stages["table"].sizes["column"]]}


@dataclass(frozen=True)
class Request:
    """One cell that is to be computed."""

    study: Study
    stage: Stage
    index: Index
    planned: PlannedSituation
    table: TableSource

    @property
    def models(self) -> list[Model]:
        """The generator, the fitter, or both in that order."""
        at = zip(self.stage.cuts, self.index, strict=True)
        return [self.study.models[i] for dim, i in at if dim in ("generator", "fitter")]

    @property
    def span(self) -> range:
        """Its replicates, or its participants."""
        return self.stage.span(list(self.stage.cuts)[-1], self.index[-1])

    @cached_property
    def bound(self) -> BoundModel:
        self.study.verify(model := self.models[-1])
        return bind(model, self.planned.situation, self.table() if self.table else None)

    @property
    def own_parameters(self) -> list[int]:
        """Where the last model's parameters stand among everyone's."""
        return [self.study.parameters.index(name) for name in self.models[-1].parameters]

    def by_parameter(self, values: Floats) -> Floats:
        """From (set, own parameter) to (set, anyone's parameter)."""
        padded = np.full((len(values), len(self.study.parameters)), np.nan)
        padded[:, self.own_parameters] = values
        return padded
