"""Planning a cross-fit: every model fitted to data from every model."""

import hashlib
import json
import math
import platform
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from ..binding.bound import BoundModel, Layout
from ..binding.fingerprint import design_key, fingerprint
from ..binding.kinds import bind, kind_of, layout_of
from ..binding.simulator_table import PARTS, table_plan
from ..criteria.catalogue import as_criteria
from ..execution.pickling import send_whole
from ..fitting.search import with_fitter
from ..storage.manifest import ALGORITHMS, FORMAT, Manifest
from ..storage.schema import RESERVED, Index
from ..storage.store import Location, Store, exists
from ..vocabulary.data import Data
from ..vocabulary.digests import digest
from ..vocabulary.errors import InputError, whole
from ..vocabulary.model import Model, as_models, in_study, parameters_of
from ..vocabulary.situation import Grid, Situation
from ..vocabulary.streams import settle_seed
from .plan import Plan, tables_of
from .reuse import EarlierStore
from .stages import STEPS
from .study import PlannedSituation, Step, Study

MOST_REPLICATES = 10**8
MOST_CELLS = 5 * 10**6
"""Each cell of fits is three or more files in a store, and as many tasks in a lazy graph."""
MOST_IN_A_CELL = 10**8
_NUMBERS_IN_A_CHUNK = 2**20
_LIBRARIES = ("NumPy", "SciPy", "Numba", "scikit-learn")


class Observed(NamedTuple):
    """What makes a cross-fit a comparison: each situation's data, and a stage to examine them."""

    data: Sequence[Data]
    step: Step
    variables: list[str]
    sizes: dict[str, int]
    settings: dict[str, Any]
    """Whatever else decides the result."""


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

    Nothing is computed until it is asked for, and then only the cells that are selected.

    Parameters
    ----------
    models : list of models
    grid : Situation or Grid
    replicates : int
        Data sets from each model, in each situation.
    seed : int, optional
        Without one, a store's own is used, or one is drawn.
    criteria : list of str
        Criteria to score every fit by, such as ``["bic", "cv"]``, or ``"all"``.
    store : path, optional
        A folder in which each finished cell is checkpointed, and so never computed again.
    reuse : path, optional
        The store of a smaller study, whose cells are copied.
    chunk : int, optional
        The number of replicates in a cell. It changes no number.

    Returns
    -------
    xarray.Dataset
        Lazy, with `truth`, `y`, `loss` and `estimate` by generator, fitter and replicate.

    Examples
    --------
    >>> situation = pb.Situation([1, 3, 9], pb.Binomial(50))
    >>> pb.crossfit([pb.models.M1, pb.models.M3], situation, 100, seed=1).loss.shape
    (2, 2, 100)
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
    observed: Observed | None = None,
) -> Plan:
    """Check the arguments of `crossfit`, and lay out its work. A `dry` one only checks stores."""
    fitters = tuple(model.frozen() for model in as_models(models))
    send_whole(model.function for model in fitters)
    replicates = whole("replicates", replicates, 1, MOST_REPLICATES)
    criteria = as_criteria(criteria)
    factors, situations = _situations(grid)
    fitters = in_study(fitters, [design for each in situations for design in each.designs])
    send_whole(each.task.function for each in situations if each.task)
    earlier = [place for place in (store, reuse) if place is not None and exists(place)]
    if seed is None and earlier:
        seed = Store.at(earlier[0])[1].study.get("seed")
    seed = settle_seed(seed)

    planned = _planned(fitters, situations, factors, seed, criteria, observed)
    chunk = _default_chunk(fitters, planned) if chunk is None else whole("chunk", chunk)
    known = {model.name: fingerprint(model, situations) for model in fitters}
    study = {
        "result": "compare" if observed else "crossfit",
        "algorithms": ALGORITHMS,
        "seed": seed,
        "replicates": replicates,
        "criteria": list(criteria),
        "models": known,
        "factors": factors,
        "situations": [each.situation.record for each in planned.values()],
    }
    if observed:
        study |= {"data": digest([[*d.columns.values()] for d in observed.data])[:16]}
        study |= observed.settings
    manifest = _manifest(study, fitters, planned, min(chunk, replicates), observed)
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
    reused = None if reuse is None else EarlierStore.at(reuse, study)
    claimed = None
    if store is not None and not dry:
        claimed, manifest = Store.claim(store, manifest)
    elif store is not None and exists(store):
        _, manifest = Store.matching(store, manifest)
    steps = STEPS | ({"observed": observed.step} if observed else {})
    first = replace(situations[0], others=())
    shared = Study(
        fitters,
        seed,
        tuple(manifest.labels["parameter"]),
        criteria,
        {name: step for name, step in steps.items() if name in manifest.stages},
        manifest.stages,
        claimed,
        None if dry else reused,
        (first, {name: each["outputs"][design_key(first)] for name, each in known.items()}),
    )
    return Plan(shared, manifest, planned)


def bound_models(
    models: Sequence[Model], situations: list[Situation], seed: int, criteria: tuple[str, ...]
) -> list[list[BoundModel]]:
    """Each model in each situation, as a cross-fit binds it. Only tables are worth a plan."""
    if all(model.has_likelihood for model in models):
        models = in_study(models, [design for each in situations for design in each.designs])
        send_whole(model.function for model in models)
        levels = {"design": list(range(len(situations)))}
        planned = _planned(models, [*map(with_fitter, situations)], levels, seed, criteria, None)
        return [[bind(model, each.situation) for model in models] for each in planned.values()]
    grid = Grid(lambda design: situations[design], design=range(len(situations)))
    whole_plan = plan(models, grid, 1, seed, criteria)
    return [whole_plan.bound_models(index) for index in whole_plan.situations]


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


def _planned(
    models: Sequence[Model],
    situations: list[Situation],
    factors: dict[str, list[Any]],
    seed: int,
    criteria: tuple[str, ...],
    observed: Observed | None,
) -> dict[Index, PlannedSituation]:
    planned, validates = {}, any(name.startswith("cv") for name in criteria)
    checked: dict[tuple[str, ...], tuple[Layout, bool]] = {}
    for number, index in enumerate(np.ndindex(*map(len, factors.values()))):
        situation = situations[number]
        if (
            key := (situation.record["x"], situation.record["noise"], *situation.script)
        ) not in checked:
            learn = (kind_of(model, situation).learns(model, situation.design) for model in models)
            checked[key] = layout_of(models, situation), validates and any(learn)
        layout, by_time = checked[key]
        planned[index] = PlannedSituation(
            replace(situation, by_time=True) if by_time else situation,
            layout,
            tuple(table_plan(model, situation, seed) for model in models),
            observed.data[number] if observed else None,
        )
    return planned


def _default_chunk(models: tuple[Model, ...], planned: dict[Index, PlannedSituation]) -> int:
    """Enough work to outweigh scheduling and writing, yet a small part of any job's walltime."""
    simulated = [model for model in models if not model.has_likelihood]
    k, points = max(len(m.space) for m in models), max(p.layout.points for p in planned.values())
    fitters = [each.situation.fit for each in planned.values()]
    if any(not fitter.table(model) for fitter in fitters for model in simulated):
        return max(1, 2048 // max(fitter.evaluations(k) for fitter in fitters))
    work = max(p.layout.points * p.situation.fit.evaluations(k) for p in planned.values())
    size = min(512 if simulated else 65536, _NUMBERS_IN_A_CHUNK // points, 2**28 // work)
    return 2 ** int(math.log2(max(size, 1)))


def _manifest(
    study: dict[str, Any],
    models: tuple[Model, ...],
    planned: dict[Index, PlannedSituation],
    chunk: int,
    observed: Observed | None,
) -> Manifest:
    names, criteria, tables = list(study["models"]), study["criteria"], tables_of(planned)
    points, columns = max(each.layout for each in planned.values())
    labels = study["factors"] | {
        "generator": names,
        "fitter": names,
        "parameter": parameters_of(models),
        "criterion": criteria,
        "table": list(tables),
    }
    labels |= {"record": list(columns)} if len(columns) > 1 else {}
    sizes = {dim: len(each) for dim, each in labels.items()}
    sizes |= {"replicate": study["replicates"], "point": points}
    first = next(iter(planned.values())).situation
    slow = tables or any(kind_of(model, first).costly for model in models)
    lengths = {"replicate": chunk, "participant": 4 if slow else 32}

    def stage(dims: Iterable[str], variables: list[str], hidden: bool = False) -> dict[str, Any]:
        cuts = {dim: lengths.get(dim, 1) for dim in dims}
        cuts = cuts if hidden else dict.fromkeys(study["factors"], 1) | cuts
        return {"cuts": cuts, "variables": variables, "hidden": hidden}

    # The marginal likelihood helps to tell models apart only if all have one, under the priors
    # that generate the data.
    from_priors = all(each.situation.informed_by is None for each in planned.values())
    evidence = from_priors and all(model.has_likelihood for model in models)
    if tasks := any(each.situation.task for each in planned.values()):
        sizes["letter"] = 200
    variables = {
        "data": ["truth", "y"] + ["recorded"] * (len(columns) > 1),
        "fit": ["loss", "estimate"],
        "profile": ["path", "clipped", "undefined"]
        + ["coarseness"] * bool(tables)
        + ["obstacle"] * tasks
        + ["mdl_penalty"] * ("mdl" in criteria),
        "score": ["evidence"] * evidence + ["score", "score_error"] * bool(criteria),
    }
    layout = {name: stage(STEPS[name].over, own) for name, own in variables.items() if own}
    if observed:
        sizes |= observed.sizes | {"participant": max(data.size for data in observed.data)}
        layout["observed"] = stage(observed.step.over, observed.variables)
    if tables:
        sizes["part"], sizes["line"] = PARTS, max(each.part_size for each in tables.values())
        sizes["column"] = max(points, *(each.design.points for each in tables.values()))
        layout["table"] = stage(["table", "part"], ["table_rows"], hidden=True)
    settings = json.dumps({model.name: model.settings for model in models})
    attrs = {"result": study["result"], "seed": study["seed"], "models": settings} | provenance()
    attrs["study"] = hashlib.sha256(json.dumps(study).encode()).hexdigest()[:16]
    return Manifest(study, sizes, labels, layout, attrs)
