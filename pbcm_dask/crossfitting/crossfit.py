"""Planning a cross-fit: every model fitted to data from every model."""

import hashlib
import json
import math
import platform
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
import xarray as xr

from ..binding.kinds import count_points
from ..binding.simulator_table import PARTS, recipe
from ..criteria.catalogue import as_criteria
from ..execution.pickling import send_whole
from ..fitting.search import with_fitter
from ..storage.manifest import ALGORITHMS, FORMAT, Manifest
from ..storage.schema import RESERVED, Index
from ..storage.store import Location, Store, exists
from ..vocabulary.errors import InputError, whole
from ..vocabulary.model import Formula, Model, Simulator, as_models, parameters_of
from ..vocabulary.situation import Grid, Situation
from ..vocabulary.streams import settle_seed
from .plan import Plan, recipes_of
from .reuse import Donor
from .stages import Place, Study

MOST_REPLICATES = 10**8
MOST_CELLS = 5 * 10**6
"""Each cell of fits is three or more files in a store, and as many tasks in a lazy graph."""
MOST_IN_A_CELL = 10**8
_NUMBERS_IN_A_CHUNK = 2**20
_LIBRARIES = ("NumPy", "SciPy", "Numba", "scikit-learn")


def crossfit(
    models: Sequence[Model],
    grid: Situation | Grid,
    replicates: int = 1100,
    seed: int | None = None,
    criteria: Iterable[str] = (),
    store: Location | None = None,
    reuse: Location | None = None,
    *,
    chunk: int | None = None,
) -> xr.Dataset:
    """Plan to fit every model to `replicates` data sets from every model, in each situation.

    Nothing is computed until it is asked for, and then only the cells that are selected. With
    `store`, each finished cell is checkpointed there and never computed again. `reuse` names a
    store of a smaller study, whose cells are copied. `chunk` is the number of replicates in a
    cell, and does not change any number. Without a seed, a store's own is used, or one is drawn.
    """
    return plan(models, grid, replicates, seed, criteria, store, reuse, chunk).dataset()


def plan(
    models: Sequence[Model],
    grid: Situation | Grid,
    replicates: int,
    seed: int | None,
    criteria: Iterable[str] = (),
    store: Location | None = None,
    reuse: Location | None = None,
    chunk: int | None = None,
    dry: bool = False,
) -> Plan:
    """Check the arguments of `crossfit`, and lay out its work. A `dry` one only checks stores."""
    fitters = tuple(model.frozen() for model in as_models(models))
    send_whole(model.function for model in fitters)
    replicates = whole("replicates", replicates, 1, MOST_REPLICATES)
    criteria = as_criteria(criteria)
    factors, situations = _situations(grid)
    earlier = [place for place in (store, reuse) if place is not None and exists(place)]
    if seed is None and earlier:
        seed = Store.at(earlier[0])[1].study.get("seed")
    seed = settle_seed(seed)

    places = _places(fitters, situations, factors, seed)
    chunk = _default_chunk(fitters, places) if chunk is None else whole("chunk", chunk)
    study = {
        "result": "crossfit",
        "algorithms": ALGORITHMS,
        "seed": seed,
        "replicates": replicates,
        "criteria": list(criteria),
        "models": {model.name: model.record() for model in fitters},
        "factors": factors,
        "situations": [situation.record for situation in situations],
    }
    manifest = _manifest(study, fitters, places, min(chunk, replicates))
    whole(
        "The number of cells (situations x generators x fitters x chunks)",
        manifest.stages["fit"].cells,
        1,
        MOST_CELLS,
    )
    whole(
        "The size of a cell (chunk x points)",
        min(chunk, replicates) * manifest.sizes["point"],
        1,
        MOST_IN_A_CELL,
    )
    donor = None if reuse is None else Donor.at(reuse, study)
    claimed = None
    if store is not None and not dry:
        claimed, manifest = Store.claim(store, manifest)
    elif store is not None and exists(store):
        _, manifest = Store.matching(store, manifest)
    parameters = tuple(manifest.labels["parameter"])
    shared = Study(
        fitters, seed, parameters, criteria, manifest.stages, claimed, None if dry else donor
    )
    return Plan(shared, manifest, places)


@cache
def provenance() -> dict[str, Any]:
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    return {
        "pbcm_dask": version("pbcm-dask"),
        "format_version": FORMAT,
        "versions": f"Python {platform.python_version()}, {libraries}",
    }


def _situations(grid: Situation | Grid) -> tuple[dict[str, list[Any]], list[Situation]]:
    if isinstance(grid, Situation):
        return {}, [with_fitter(grid)]
    if not isinstance(grid, Grid):
        raise InputError(f"crossfit needs a Situation or a Grid, not {grid!r}.")
    for name in grid.factors:
        if name in RESERVED or not name.isidentifier():
            raise InputError(
                f"A factor cannot be called {name!r}: results use that name, or it is not a "
                f"plain word. Try {name + '_level' if name in RESERVED else 'level'!r}."
            )
    return grid.factors, [with_fitter(situation) for situation in grid.situations()]


def _places(
    models: tuple[Model, ...], situations: list[Situation], factors: dict[str, list[Any]], seed: int
) -> dict[Index, Place]:
    places, lengths = {}, {}
    indices = np.ndindex(*map(len, factors.values()))
    for index, situation in zip(indices, situations, strict=True):
        experiment = situation.record["x"], situation.record["noise"]
        if experiment not in lengths:
            lengths[experiment] = count_points(models, situation)
        recipes = tuple(recipe(model, situation, seed) for model in models)
        places[index] = Place(situation, lengths[experiment], recipes)
    return places


def _default_chunk(models: tuple[Model, ...], places: dict[Index, Place]) -> int:
    """Enough work to outweigh scheduling and writing, yet a small part of any job's walltime."""
    simulated = [model for model in models if isinstance(model, Simulator)]
    k, points = max(len(m.priors) for m in models), max(p.points for p in places.values())
    situations = [place.situation for place in places.values()]
    if any(not s.fit.table(model) for s in situations for model in simulated):
        return max(1, 2048 // max(s.fit.evaluations(k) for s in situations))
    work = max(p.points * p.situation.fit.evaluations(k) for p in places.values())
    size = min(512 if simulated else 65536, _NUMBERS_IN_A_CHUNK // points, 2**28 // work)
    return 2 ** int(math.log2(max(size, 1)))


def _manifest(
    study: dict[str, Any], models: tuple[Model, ...], places: dict[Index, Place], chunk: int
) -> Manifest:
    names, criteria, recipes = list(study["models"]), study["criteria"], recipes_of(places)
    labels = study["factors"] | {
        "generator": names,
        "fitter": names,
        "parameter": parameters_of(models),
        "criterion": criteria,
        "table": list(recipes),
    }
    points = max(place.points for place in places.values())
    sizes = {dim: len(each) for dim, each in labels.items()}
    sizes |= {"replicate": study["replicates"], "point": points}

    def stage(dims: list[str], variables: list[str], hidden: bool = False) -> dict[str, Any]:
        cuts = {dim: chunk if dim == "replicate" else 1 for dim in dims}
        return {"cuts": cuts, "variables": variables, "hidden": hidden}

    factors = list(study["factors"])
    fitted = [*factors, "generator", "fitter", "replicate"]
    profile = ["path", "clipped", "undefined"]
    profile += ["coarseness"] * bool(recipes) + ["mdl_penalty"] * ("mdl" in criteria)
    layout = {
        "data": stage([*factors, "generator", "replicate"], ["truth", "y"]),
        "fit": stage(fitted, ["loss", "estimate"]),
        "profile": stage([*factors, "fitter"], profile),
    }
    # The marginal likelihood helps to tell models apart only if all have one, under the priors
    # that generate the data.
    from_priors = all(place.situation.informed_by is None for place in places.values())
    evidence = from_priors and all(isinstance(model, Formula) for model in models)
    if scores := ["evidence"] * evidence + ["score", "score_error"] * bool(criteria):
        layout["score"] = stage(fitted, scores)
    if recipes:
        sizes["part"], sizes["line"] = PARTS, max(r.part_size for r in recipes.values())
        sizes["column"] = max(points, *(r.design.points for r in recipes.values()))
        layout["table"] = stage(["table", "part"], ["table_rows"], hidden=True)
    settings = json.dumps({model.name: model.settings for model in models})
    attrs = {"result": "crossfit", "seed": study["seed"], "models": settings} | provenance()
    attrs["study"] = hashlib.sha256(json.dumps(study).encode()).hexdigest()[:16]
    return Manifest(study, sizes, labels, layout, attrs)
