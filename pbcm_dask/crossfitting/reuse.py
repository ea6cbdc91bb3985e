"""Finding a cross-fit's cells in a store of another shape, by what they hold."""

import warnings
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ..binding.fingerprint import changes
from ..storage.manifest import Manifest, mismatches
from ..storage.schema import VARIABLES, Cell, Index, Stage
from ..storage.store import Location, Store
from ..vocabulary.errors import StoreError

_SETTLES_DATA = ("x", "noise", "informed_by", "task")


@dataclass(frozen=True)
class EarlierStore:
    """A store that is only ever read."""

    store: Store
    models: frozenset[str]
    """Those that it defines exactly as we do."""

    @classmethod
    def at(cls, location: Location, study: dict[str, Any]) -> EarlierStore:
        store, old = Store.at(location)
        settled = ("result", "algorithms", "seed")
        was, now = ({key: each.get(key) for key in settled} for each in (old.study, study))
        if found := list(mismatches(was, now)):
            raise StoreError(f"{location} was made with {found[0]}, so none of it can be reused.")
        same = set()
        for name, new in study["models"].items():
            if not (was := old.study["models"].get(name)):
                continue
            why = next(changes(name, was, new), None)
            if not (why or was["outputs"].keys() & new["outputs"].keys()):
                why = "none of the designs on which this study tried it"
            if why:
                warnings.warn(
                    f"{name} is computed again: {location} was made with {why}.", stacklevel=4
                )
            else:
                same.add(name)
        return cls(store, frozenset(same))

    def replicates(
        self,
        stage: Stage,
        situation: dict[str, str],
        models: list[str],
        wanted: range,
        labels: dict[str, Any],
    ) -> Cell | None:
        """As many of the wanted replicates as it has in a row from the first, one to a line.

        `labels` names the parameters and criteria to take, in our order.
        """
        old, places = _catalogue(self.store)
        theirs = old.stages.get(stage.name)
        if not (
            theirs and self.models.issuperset(models) and {*stage.variables} <= {*theirs.variables}
        ):
            return None
        if "score" in stage.variables and not {*labels["criterion"]} <= {*old.labels["criterion"]}:
            return None
        who = tuple(old.labels["generator"].index(name) for name in models)
        # Data do not depend on the fitter, unless they are informed by its fits.
        any_fitter = stage.name == "data" and "informed_by" not in situation
        for place, record in places.get(_experiment(situation), []):
            if (any_fitter or record == situation) and (
                found := self._run(theirs, place + who, wanted)
            ):
                return {
                    name: _relabelled(name, found[name], old, labels) for name in stage.variables
                }
        return None

    def part(self, name: str, model: str, part: int) -> np.ndarray | None:
        """One part of a simulator's table."""
        old, _ = _catalogue(self.store)
        if model in self.models and name in (names := old.labels.get("table", [])):
            cell = self.store.load(old.stages["table"], (names.index(name), part))
            return cell["table_rows"][0, 0] if cell else None
        return None

    def profile(self, stage: Stage, situation: dict[str, str], model: str) -> Cell | None:
        """What it knows of a model in a situation, whatever the data."""
        old, places = _catalogue(self.store)
        theirs = old.stages["profile"]
        # A formula's coarseness is NaN, so an old study without simulators lacks nothing.
        if model in self.models and {*stage.variables} - {*theirs.variables} <= {"coarseness"}:
            fitter = old.labels["fitter"].index(model)
            for place, record in places.get(_experiment(situation), []):
                if record == situation and (cell := self.store.load(theirs, (*place, fitter))):
                    return {name: values[(0,) * (len(place) + 1)] for name, values in cell.items()}
        return None

    def _run(self, stage: Stage, index: Index, wanted: range) -> Cell | None:
        length, cells = stage.cuts["replicate"], []
        for block in range(
            wanted.start // length, min(-(-wanted.stop // length), stage.blocks[-1])
        ):
            if not (cell := self.store.load(stage, (*index, block))):
                break
            cells.append({name: values[(0,) * len(index)] for name, values in cell.items()})
        if not cells or wanted.start >= stage.sizes["replicate"]:
            return None
        rows = slice(wanted.start % length, wanted.start % length + len(wanted))
        return {name: np.concatenate([cell[name] for cell in cells])[rows] for name in cells[0]}


def _relabelled(name: str, values: np.ndarray, old: Manifest, labels: dict[str, Any]) -> np.ndarray:
    match VARIABLES[name].dims:
        case (*_, "point"):
            return values[..., : labels["point"]]
        case (dim,):
            return values[:, np.array([old.labels[dim].index(each) for each in labels[dim]], int)]
    return values


def _experiment(situation: dict[str, str]) -> tuple[str | None, ...]:
    return tuple(map(situation.get, _SETTLES_DATA))


@lru_cache(maxsize=4)
def _catalogue(store: Store) -> tuple[Manifest, dict[Any, list[tuple[Index, dict[str, str]]]]]:
    _, manifest = Store.at(store.path)
    places: dict[Any, list[tuple[Index, dict[str, str]]]] = {}
    shape = map(len, manifest.study["factors"].values())
    for place, record in zip(np.ndindex(*shape), manifest.study["situations"], strict=True):
        places.setdefault(_experiment(record), []).append((place, record))
    return manifest, places
