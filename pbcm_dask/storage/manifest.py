"""What a store says about itself, and how two such accounts differ."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .schema import Stage
lazy from ..binding.fingerprint import changes

FORMAT = 2
"""The layout on disk. Every later release opens every earlier format."""
ALGORITHMS = 2
"""Raised whenever the same study would give other numbers. Such stores open, but do not resume."""
PRIVATE = "checkpoint"
"""The group that holds the manifest, the receipts and the simulators' tables."""


@dataclass(frozen=True)
class Manifest:
    """Plain JSON, so that reading a store never runs code from it."""

    study: dict[str, Any]
    """All that decides the numbers. Two runs may share a store only if it is equal."""
    sizes: dict[str, int]
    labels: dict[str, list[Any]]
    """Coordinates. A dimension without any is numbered from 0."""
    layout: dict[str, dict[str, Any]]
    attrs: dict[str, Any]

    @cached_property
    def identity(self) -> str:
        text = json.dumps([self.study, self.sizes, self.labels, self.layout])
        return hashlib.sha256(text.encode()).hexdigest()

    @cached_property
    def stages(self) -> dict[str, Stage]:
        return {
            name: Stage(name, each["cuts"], tuple(each["variables"]), self.sizes, each["hidden"])
            for name, each in self.layout.items()
        }

    def coordinates(self) -> dict[str, np.ndarray]:
        shown = [stage for stage in self.stages.values() if not stage.hidden]
        dims = dict.fromkeys(d for stage in shown for v in stage.variables for d in stage.dims(v))
        return {
            dim: np.array(self.labels[dim]) if dim in self.labels else np.arange(self.sizes[dim])
            for dim in dims
        }

    def record(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return {"format": FORMAT, "identity": self.identity, "manifest": fields}


def folder_of(stage: Stage, variable: str) -> str:
    return f"{PRIVATE}/{variable}" if stage.hidden else variable


def receipts_of(stage: Stage) -> str:
    return f"{PRIVATE}/{stage.name}_receipts"


def mismatches(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    """How a stored study differs from a new one, in phrases that follow "was made with"."""
    for key in {**old, **new}:
        was, now = old.get(key), new.get(key)
        if was == now and (not isinstance(was, dict) or list(was) == list(now or ())):
            continue
        if key == "models" and was and now and list(was) == list(now):
            for name in was:
                yield from changes(name, was[name], now[name])
        elif key == "situations" and old.get("factors") == new.get("factors"):
            yield from _situation_mismatches(new["factors"], was, now)
        elif isinstance(was, dict) and isinstance(now, dict) and list(was) == list(now):
            yield from mismatches(was, now)
        else:
            yield f"{key} {_shown(was)}, not {_shown(now)}"
            if key in ("result", "algorithms"):  # the rest is not comparable
                return


def _situation_mismatches(factors: dict[str, list[Any]], old: Any, new: Any) -> Iterator[str]:
    places = np.ndindex(*map(len, factors.values()))
    for place, was, now in zip(places, old, new, strict=True):
        levels = [f"{k}={v[i]}" for (k, v), i in zip(factors.items(), place, strict=True)]
        for phrase in mismatches(was, now):
            yield f"{phrase}, at {', '.join(levels)}" if levels else phrase


def _shown(value: Any) -> str:
    if isinstance(value, dict | list):
        shown = ", ".join(map(str, list(value)[:12])) + ", ..." * (len(value) > 12)
        return f"[{shown}]"
    return str(value)
