"""The single trials of a comparison, beside those that its models give at their estimates."""

import re
from typing import NamedTuple, Self

import numpy as np
import xarray as xr

from ..vocabulary.arrays import Flags, Floats
from ..vocabulary.errors import InputError
from .kinds import shown
from .selection import labels, one_of, scope, with_dims

_MOST_CONDITIONS = 12


class Trials(NamedTuple):
    """Everyone's trials run along the last axis."""

    recorded: Floats
    """By (response, trial)."""
    replicated: Floats
    """By (model, response, draw, trial)."""
    condition: np.ndarray
    measures: list[str]
    names: list[str]
    title: str

    def take(self, which: Flags) -> Self:
        recorded, replicated = self.recorded[:, which], self.replicated[..., which]
        return self._replace(
            recorded=recorded, replicated=replicated, condition=self.condition[which]
        )

    def by_condition(self) -> dict[str, Self]:
        return {
            each: self.take(self.condition == each)
            for each in sorted({*self.condition}, key=_in_order)
        }


def trials_of(result: xr.Dataset, plot: str, x: str | None) -> Trials:
    """An angle becomes its error, if the responses follow one of the predictors."""
    result = shown(result, plot)
    if "replicated" not in result:
        raise InputError(f"plot.{plot} needs a comparison of models that return a distribution.")

    def flat(values: xr.DataArray, *dims: str) -> np.ndarray:
        ordered = with_dims(values, *dims).transpose(*dims, ..., "point").values
        return ordered.reshape(*ordered.shape[: len(dims)], -1)

    recorded = flat(result.recorded, "record")
    real = ~np.isnan(recorded[0])
    recorded, replicated = (
        recorded[:, real],
        flat(result.replicated, "model", "record", "replication")[..., real],
    )
    measures, names = labels(result, "measure"), labels(result, "record")
    if measures[-1] == "angle":
        reference = np.zeros(real.sum())
        if "x" in result:
            candidates = flat(result.x, "predictor")[:, real]
            closeness = np.nan_to_num(np.cos(recorded[-1] - candidates).mean(axis=1), nan=-1)
            if closeness.max() > abs(np.exp(1j * recorded[-1]).mean()) + 0.05:
                reference = candidates[closeness.argmax()]
                names[-1] += f" less {labels(result, 'predictor')[closeness.argmax()]}"
        for angles in recorded[-1], replicated[:, -1]:
            angles[...] = (angles - reference + np.pi) % (2 * np.pi) - np.pi
    people = result.winner.size
    title = scope(result) if people == 1 else f"all trials of {people} participants"
    return Trials(
        recorded, replicated, _conditions(flat(result.cell)[real], x), measures, names, title
    )


def _conditions(cells: np.ndarray, x: str | None) -> np.ndarray:
    """By `x`, or by as many predictors as leave few enough conditions."""
    distinct, which = np.unique(cells, return_inverse=True)
    levels = [dict(re.findall(r"(?:^|, )(.*?)=(.*?)(?=, [^,]*=|$)", each)) for each in distinct]
    names = list(dict.fromkeys(name for each in levels for name in each))

    def words(kept: list[str]) -> list[str]:
        return [
            ", ".join(f"{name}={each[name]}" for name in kept if name in each) for each in levels
        ]

    kept = [] if x is None else [one_of("x", x, names)]
    for name in names if x is None else ():
        if len({*words([*kept, name])}) <= _MOST_CONDITIONS:
            kept.append(name)
    return np.array(words(kept))[which]


def _in_order(condition: str) -> list[str | float]:
    parts = re.split(r"(?<==)(-?\d+\.?\d*(?:e[-+]\d+)?)", condition)
    return [float(part) if place % 2 else part for place, part in enumerate(parts)]
