"""Knowing a model by what it does: its outputs at fixed probe values, and its source.

Outputs show a change in anything that a model reads, be it a helper, a file or the environment.
The source catches an edit that the probes miss, and names it.
"""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..numerics.sobol import sobol
from ..vocabulary.digests import digest
from ..vocabulary.model import Model
from ..vocabulary.situation import Situation, describe
from ..vocabulary.sources import normalised_source
from .kinds import kind_of

PROBES = 8
_MOST_DESIGNS = 32
_ROUNDING = 1e-9
"""Processors and versions of NumPy differ by far less."""

type Outputs = list[list[float]]
"""For each probe, a weighted sum of the model's outputs and of their sizes."""


def fingerprint(model: Model, situations: Sequence[Situation]) -> dict[str, Any]:
    """All that a store keeps of a model, in a form for JSON. Many designs are sampled."""
    designs = list({design_key(e): e for situation in situations for e in situation.each}.items())
    chosen = np.unique(np.linspace(0, len(designs) - 1, _MOST_DESIGNS).round().astype(int))
    return {
        "kind": type(model).__name__,
        "settings": model.settings,
        "source": normalised_source(model),
        "outputs": {designs[i][0]: outputs(model, designs[i][1]) for i in chosen},
    }


def design_key(situation: Situation) -> str:
    runs = describe(situation.noise.runs) if situation.noise else None
    return ", ".join([situation.design.key[:16], str(runs), *situation.script])


def outputs(model: Model, situation: Situation, probes: int = PROBES) -> Outputs:
    values = model.space.at(sobol(len(model.space), PROBES, 2))[:, :probes]
    with np.errstate(all="ignore"):
        found = kind_of(model, situation).probe(model, situation, values)
    # The arcsinh keeps one huge output from hiding the others.
    found = np.nan_to_num(np.arcsinh(found), nan=1e3, posinf=2e3, neginf=-3e3)
    weights = 1 + np.arange(len(found)) * np.pi % 1
    return np.transpose([weights @ found, weights @ np.abs(found)]).tolist()


def agree(first: Outputs, second: Outputs) -> bool:
    pairs = zip(first, second, strict=False)
    return all(abs(a - b) <= _ROUNDING * size for (a, size), (b, _) in pairs)


def cache_key(model: Model, situation: Situation) -> str:
    """For what a process remembers of a model in a situation."""
    return digest(fingerprint(model, [situation]), situation.record["x"], situation.experiment)


def changes(name: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    """How two fingerprints differ, in phrases that follow "was made with"."""
    found = [f"{name} as a {old['kind'].lower()}"] * (old["kind"] != new["kind"])
    for setting in {**old["settings"], **new["settings"]}:
        was, now = (each["settings"].get(setting, "absent") for each in (old, new))
        if was != now:
            found.append(f"{name}'s {setting} {'in' if was[:1] == '(' else 'as'} {was}, not {now}")
    for part, was in old["source"].items():
        if (now := new["source"].get(part, was)) != was:
            found.append(_edit(name, part, was, now))
    yield from found
    shared = old["outputs"].keys() & new["outputs"].keys()
    if not found and not all(agree(old["outputs"][key], new["outputs"][key]) for key in shared):
        yield f"other outputs from {name}: something that it calls or reads has changed"


def _edit(name: str, part: str, was: str, now: str) -> str:
    if "\n" not in was + now:
        return f"{part} as {was}, not {now}, which {name} uses"
    lines = list(difflib.ndiff(was.splitlines(), now.splitlines()))
    old, new = (next((x[2:].strip() for x in lines if x[0] == sign), "") for sign in "-+")
    where = name if part == "code" else f"{part}, which {name} uses"
    return f"other code for {where}: `{old}`, not `{new}`"
