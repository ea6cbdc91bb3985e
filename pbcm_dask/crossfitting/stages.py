"""What the tasks of a cross-fit compute."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..binding import kinds
from ..binding.bound import Problem
from ..binding.simulator_table import Recipe
from ..binding.table import Table
from ..criteria.assessment import Assessment
from ..criteria.catalogue import assess
from ..criteria.diagnosis import diagnose
from ..execution.cells import Cells
from ..fitting.generation import from_prior, from_resamples, generate
from ..storage.schema import PATHS, Cell, Index, Stage
from ..storage.store import Store
from ..vocabulary.arrays import Floats, Keys
from ..vocabulary.losses import Data
from ..vocabulary.model import Model, Simulator
from ..vocabulary.situation import Situation
from ..vocabulary.streams import keys, seed_for
from .reuse import Donor

Tables = Callable[[], Table] | None
"""A simulator's table, put together only if a task turns out to need it."""


@dataclass(frozen=True)
class Place:
    """One situation of the grid."""

    situation: Situation
    points: int
    recipes: tuple[Recipe | None, ...]
    """Each model's table, if it is a costly one."""


@dataclass(frozen=True)
class Study:
    """What all tasks share. It holds no situations, so that it stays cheap to send.

    An index ends with the generator, then the fitter if there is one, then the chunk.
    """

    models: tuple[Model, ...]
    seed: int
    parameters: tuple[str, ...]
    criteria: tuple[str, ...]
    stages: Mapping[str, Stage]
    store: Store | None
    donor: Donor | None

    def cells(self, stage: str) -> Cells:
        return Cells(self.stages[stage], getattr(self, f"_{stage}"), self.store)

    def _table(self, index: Index, recipe: Recipe) -> dict[str, Floats]:
        rows = self.donor and self.donor.part(recipe.name, recipe.model.name, index[1])
        if not isinstance(rows, np.ndarray):
            rows = recipe.part(index[1])
        return {"table_rows": rows[: recipe.part_size, : self.stages["table"].sizes["column"]]}

    def _profile(self, index: Index, place: Place, table: Tables) -> dict[str, Any]:
        name, record = self.models[index[-1]].name, place.situation.record
        if self.donor and (kept := self.donor.profile(self.stages["profile"], record, name)):
            return kept
        found = diagnose(self._problem(index[-1], place, table), "mdl" in self.criteria)
        return found._asdict() | {"path": PATHS.index(found.path)}

    def _data(self, index: Index, place: Place, table: Tables) -> Cell:
        model, situation = self.models[index[-2]], place.situation

        def make(replicates: range) -> Cell:
            if situation.informed_by is None:
                source, draw = kinds.source(model, situation), from_prior(model)
            else:
                problem = self._problem(index[-2], place, table)
                source, draw = problem.source, from_resamples(problem, situation)
            seed = seed_for(self.seed, "data", model.name, situation.experiment)
            truth, y = generate(source, draw, seed, replicates)
            return {"truth": truth.T, "y": y.T}

        return self._replicates("data", index, place, [model], make)

    def _fit(self, index: Index, place: Place, table: Tables, generated: Cell) -> Cell:
        def make(replicates: range) -> Cell:
            problem, data = (
                self._problem(index[-2], place, table),
                _last(generated, place, replicates),
            )
            fits = place.situation.fit(problem, data, self._keys(index, place, replicates))
            return {"loss": problem.report(fits, data), "estimate": fits.values.T}

        return self._replicates("fit", index, place, [self.models[i] for i in index[-3:-1]], make)

    def _score(self, index: Index, place: Place, table: Tables, generated: Cell, fit: Cell) -> Cell:
        fitter = self.models[index[-2]]

        def make(replicates: range) -> Cell:
            estimate = fit["estimate"][(0,) * (len(index) - 1)][-len(replicates) :]
            case = Assessment(
                self._problem(index[-2], place, table),
                place.situation,
                _last(generated, place, replicates),
                np.ascontiguousarray(estimate[:, self._columns(fitter)].T),
                self._keys(index, place, replicates),
            )
            cell = {"evidence": assess(case, "evidence")[0].value}
            if self.criteria:
                scores = [np.broadcast_arrays(*assess(case, name)[0]) for name in self.criteria]
                cell["score"], cell["score_error"] = np.stack(scores, axis=-1)
            return cell

        return self._replicates("score", index, place, [self.models[index[-3]], fitter], make)

    def _replicates(
        self,
        name: str,
        index: Index,
        place: Place,
        models: list[Model],
        make: Callable[[range], Cell],
    ) -> Cell:
        """Copy the first replicates of a cell if some store has them, and make the rest."""
        stage, names = self.stages[name], [model.name for model in models]
        wanted = stage.span("replicate", index[-1])
        labels = {
            "parameter": models[-1].parameters,
            "criterion": self.criteria,
            "point": place.points,
        }
        donors = [self.donor] if self.donor else []
        if self.store and name == "data" and isinstance(models[0], Simulator):
            donors.append(Donor(self.store, frozenset(names)))  # other fitters see the same data
        offers = (
            d.replicates(stage, place.situation.record, names, wanted, labels) for d in donors
        )
        parts = [offer] if (offer := next(filter(None, offers), None)) else []
        if rest := wanted[len(offer[stage.variables[0]]) if offer else 0 :]:
            parts.append(make(rest))
        cell = {key: np.concatenate([part[key] for part in parts]) for key in stage.variables}
        for key in {"truth", "estimate"} & cell.keys():
            own, cell[key] = cell[key], np.full((len(wanted), len(self.parameters)), np.nan)
            cell[key][:, self._columns(models[-1])] = own
        return cell

    def _problem(self, model: int, place: Place, table: Tables) -> Problem:
        return kinds.problem(self.models[model], place.situation, table() if table else None)

    def _keys(self, index: Index, place: Place, replicates: range) -> Keys:
        names = [self.models[i].name for i in index[-3:-1]]
        return keys(seed_for(self.seed, "fit", names, place.situation.experiment), replicates)

    def _columns(self, model: Model) -> list[int]:
        return [self.parameters.index(name) for name in model.parameters]


def _last(generated: Cell, place: Place, replicates: range) -> Data:
    """The last replicates of a cell of data, without their padding."""
    y = generated["y"].reshape(generated["y"].shape[-2:])
    return Data(np.ascontiguousarray(y[-len(replicates) :, : place.points].T))
