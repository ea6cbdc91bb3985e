"""The stages of a cross-fit: data, their fits, the fits' scores, and each model's profile."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

import numpy as np

from ..criteria.assessment import Assessment, Withheld
from ..criteria.catalogue import assess, assess_all
from ..criteria.description_length import fisher_penalty
from ..fitting.generation import designs_of, generate
from ..storage.schema import PATHS, Cell
from ..vocabulary.arrays import Keys
from ..vocabulary.data import Data
from ..vocabulary.streams import keys, seed_for
from .reuse import EarlierStore
from .study import Request, Step


def _reusing(make: Callable[..., Cell]) -> Callable[..., Cell]:
    """Copy the first replicates of a cell if some store has them, and `make` the rest."""

    @wraps(make)
    def compute(request: Request, *inputs: Cell) -> Cell:
        study, stage, wanted = request.study, request.stage, request.span
        names, record = [m.name for m in request.models], request.planned.situation.record
        labels = {
            "parameter": request.models[-1].parameters,
            "criterion": study.criteria,
            "point": request.planned.layout.points,
        }
        stores = [study.earlier] if study.earlier else []
        if study.store and stage.name == "data" and not request.models[0].has_likelihood:
            stores.append(EarlierStore(study.store, frozenset(names)))  # made for another fitter
        offers = (each.replicates(stage, record, names, wanted, labels) for each in stores)
        parts = [offer] if (offer := next(filter(None, offers), None)) else []
        if rest := wanted[len(offer[stage.variables[0]]) if offer else 0 :]:
            parts.append(make(request, rest, *(_last(each, request, rest) for each in inputs)))
        cell = {key: np.concatenate([part[key] for part in parts]) for key in stage.variables}
        return cell | {k: request.by_parameter(cell[k]) for k in {"truth", "estimate"} & {*cell}}

    return compute


def _last(cell: Cell, request: Request, replicates: range) -> Cell:
    """A cell's last replicates, one to a line."""
    leading = len(request.index) - ("y" in cell) - 1
    return {name: values[(0,) * leading][-len(replicates) :] for name, values in cell.items()}


@_reusing
def _data(request: Request, replicates: range) -> Cell:
    bound = request.bound
    seed = seed_for(request.study.seed, "data", bound.model.name, bound.situation.experiment)
    truth, data = generate(bound, seed, replicates)
    recorded = np.array([*data.columns.values()]).transpose(2, 0, 1)
    if data.weight is not None:
        recorded = np.where(data.weight.T[:, None], recorded, np.nan)
    return {"truth": bound.shown(truth, data.design).T, "y": recorded[:, 0], "recorded": recorded}


@_reusing
def _fit(request: Request, replicates: range, generated: Cell) -> Cell:
    bound, data = request.bound, _as_data(request, replicates, generated)
    fits = bound.situation.fit(bound, data, _keys(request, replicates))
    return {
        "loss": bound.report(fits.total, data),
        "estimate": bound.shown(fits.values, data.design).T,
    }


@_reusing
def _score(request: Request, replicates: range, generated: Cell, fit: Cell) -> Cell:
    bound, data = request.bound, _as_data(request, replicates, generated)
    values = bound.restored(fit["estimate"][:, request.own_parameters].T, data.design)
    case = Assessment(bound, data, np.ascontiguousarray(values), _keys(request, replicates))
    cell = {"evidence": assess(case, "evidence")[0].value}
    if criteria := request.study.criteria:
        cell["score"], cell["score_error"], _ = assess_all(case, criteria)
    return cell


def _profile(request: Request) -> dict[str, Any]:
    earlier, (model,) = request.study.earlier, request.models
    record = request.planned.situation.record
    if earlier and (kept := earlier.profile(request.stage, record, model.name)):
        return kept
    found = request.bound.diagnose()
    profile = found._asdict() | {"path": PATHS.index(found.path)}
    if "obstacle" in request.stage.variables:
        words = request.bound.obstacle(simulated=True).encode()
        profile["obstacle"] = np.frombuffer(words, "u1")[: request.stage.sizes["letter"]]
    if "mdl" in request.study.criteria and model.has_likelihood:
        with suppress(Withheld):
            profile["mdl_penalty"] = fisher_penalty(request.bound.likelihood(), np.zeros(1, int))[
                0
            ][0]
    return profile


def _as_data(request: Request, replicates: range, generated: Cell) -> Data:
    points, names = request.planned.layout
    recorded = generated.get("recorded", generated["y"][:, None])[..., :points].transpose(1, 2, 0)
    columns = dict(zip(names, np.ascontiguousarray(recorded), strict=True))
    return request.bound.data(columns, designs_of(request.bound, replicates))


def _keys(request: Request, replicates: range) -> Keys:
    names, experiment = (
        [model.name for model in request.models],
        request.planned.situation.experiment,
    )
    return keys(seed_for(request.study.seed, "fit", names, experiment), replicates)


_FITTED = ("generator", "fitter", "replicate")
STEPS = {
    "data": Step(("generator", "replicate"), _data),
    "fit": Step(_FITTED, _fit, inputs=("data",)),
    "score": Step(_FITTED, _score, inputs=("data", "fit")),
    "profile": Step(("fitter",), _profile),
}
