"""Jastrzembski and Gluck's comparison of practice models, over several data sets."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from ..binding.kinds import bind
from ..comparison.compare import compare
from ..comparison.fit import fit
from ..models.practice import GPE, PPM2, PPM3, PPM1a
from ..models.schedules import STABILITIES, schedule
from ..numerics.tiles import quietly_on_one_core
from ..reading.sources import read_table
from ..vocabulary.arrays import Floats
from ..vocabulary.data import Data
from ..vocabulary.errors import InputError
from ..vocabulary.gaussian import Gaussian
from ..vocabulary.model import Model, as_models
from ..vocabulary.noise import Noise
from ..vocabulary.situation import Situation
from ..vocabulary.streams import seed_for, settle_seed, stream

_KEPT = [
    *("winner", "reason", "probability", "choice", "recovery"),
    *("score", "score_error", "withheld", "estimate", "low", "high"),
]
_SUMMED = ["aic", "bic", "cv", "mdl", "nml", "evidence"]
_SYNTHETIC = {
    "synthetic learning": schedule([[0.1] * n for n in range(8)], 2),
    "synthetic forgetting": schedule(
        [[0.1], [0.1] * 3] * 2 + [[0.1] * 3, [0.1]] * 2, 2.0 ** np.arange(8)
    ),
    "synthetic spacing": schedule(
        [[gap] * n for gap in (0.1, 0.5, 1, 2, 4) for n in (1, 1, 3, 3)], [2, 30, 30, 2] * 5
    ),
}


class DataSet(NamedTuple):
    x: dict[str, Floats]
    y: Floats
    noise: Noise


def prediction(
    data: Any = None,
    models: Sequence[Model] | None = None,
    *,
    gaps: str | Sequence[str] = "gap",
    retention: str = "retention",
    y: str = "performance",
    unit: str = "days",
    massed: float | None = None,
    stability: str | None = None,
    noise: Noise | None = None,
    replicates: int = 600,
    seed: int | None = None,
) -> xr.Dataset:
    """Compare models by fit, cross-validation, BIC and MDL in each data set, and in total.

    Parameters
    ----------
    data : path, DataFrame, list of paths, or mapping from names to either, optional
        A row is one test. Without data, Equation 3 generates synthetic ones.
    models : list of models, optional
        By default, Equations 1a, 2 and 3.
    gaps : str or list of str
        The columns of times between a test's practices.
    retention, y : str
        The columns of the time from the last practice to the test, and of performance.
    unit : str
        Of those times, from "seconds" to "weeks".
    massed : float, optional
        The real length of a gap written as 0.
    stability : str, optional
        A column, "endpoints" (the default) or "stand_in" (that for synthetic data).
    noise : Noise, optional
        By default, `Gaussian()`.
    replicates : int
        Data sets simulated from each model.
    seed : int, optional
        By default one is drawn, and kept in the result.

    Examples
    --------
    >>> print(pb.summary(pb.paper.prediction(seed=1)))  # doctest: +SKIP
    """
    models, seed = as_models(models or [PPM1a, PPM2, PPM3], least=2), settle_seed(seed)
    stability = stability or ("stand_in" if data is None else "endpoints")
    if data is None:
        found = _synthetic(stability, noise, seed)
    else:
        gaps = [gaps] if isinstance(gaps, str) else list(gaps)
        layout = Layout(gaps, retention, y, unit, massed, stability, noise or Gaussian())
        found = {name: layout.read(each) for name, each in _named(data).items()}
    parts = [_examine(models, each, replicates, seed) for each in found.values()]
    result = xr.concat(parts, "dataset").assign_coords(dataset=list(found))
    attrs = {"result": "prediction", "synthetic": int(data is None), "stability": stability}
    total = result.score.sum("dataset", skipna=False).where(result.criterion.isin(_SUMMED))
    return result.assign(total=total).assign_attrs(attrs)


@dataclass(frozen=True)
class Layout:
    """What the columns of a user's tables mean."""

    gaps: list[str]
    retention: str
    y: str
    unit: str
    massed: float | None
    stability: str
    noise: Noise

    def read(self, data: Any) -> DataSet:
        settings = [getattr(self.noise, name) for name in self.noise.by_point]
        needed = [self.retention, *(name for name in settings if isinstance(name, str))]
        needed += [self.stability] * (self.stability not in STABILITIES)
        table = read_table(data, [self.y, *self.gaps, *needed])
        y = table.numbers(self.y)

        def checked(name: str, allowed: Any, advice: str) -> Floats:
            values = table.numbers(name)
            table.refuse(
                ~allowed(values) & ~np.isnan(y), lambda row: f"{table.quote(name, row)}. {advice}"
            )
            return values[~np.isnan(y)]

        def filled(name: str) -> Floats:
            return checked(name, np.isfinite, "Fill it in, or delete the row.")

        if self.massed is not None and not 0 < self.massed < np.inf:
            raise InputError(f"massed must be a time above 0, not {self.massed!r}.")
        advice = (
            "A gap is above 0. If 0 stands for massed practice, give its real length as massed."
        )
        gaps = np.transpose(
            [
                checked(name, lambda v: ~(v < 0 if self.massed else v <= 0), advice)
                for name in self.gaps
            ]
        )
        if not len(gaps):
            raise InputError(f"{table.source} has no values under {self.y!r}.")
        gaps = np.where(gaps == 0, self.massed or 0, gaps)
        retention = checked(self.retention, lambda v: v > 0, "A test needs a delay above 0.")
        x = schedule([row[~np.isnan(row)] for row in gaps], retention, self.unit)
        formula = STABILITIES.get(self.stability)
        x["stability"] = formula(**x) if formula else filled(self.stability)
        noise = self.noise.map(lambda v: filled(v) if isinstance(v, str) else v)
        low, high = noise.limits
        advice = f"This noise takes {low:g} to {high:g}: divide percentages by 100."
        return DataSet(x, checked(self.y, lambda v: (v >= low) & (v <= high), advice), noise)


def _named(data: Any) -> Mapping[str, Any]:
    if isinstance(data, Mapping) and data:
        return data
    given = data if isinstance(data, list | tuple) else [data]
    named = {
        os.fspath(each) if isinstance(each, str | os.PathLike) else f"data {number}": each
        for number, each in enumerate(given, 1)
    }
    if not 0 < len(named) == len(given):
        raise InputError("data needs at least one data set, and each file only once.")
    return named


def _synthetic(stability: str, noise: Noise | None, seed: int) -> dict[str, DataSet]:
    if stability not in STABILITIES:
        raise InputError(f"Without data, stability must be {' or '.join(STABILITIES)}.")
    found, drawn = {}, noise or Gaussian(0.03)
    drawn.check_points(None)
    for name, x in _SYNTHETIC.items():
        x = x | {"stability": STABILITIES[stability](**x)}
        bound, rng = bind(PPM3, Situation(x, drawn)), stream(seed_for(seed, name))
        y = bound.simulate(np.array([[0.6], [0.3], [0.2]]), np.zeros(1, int), rng).y[:, 0]
        found[name] = DataSet(x, y, noise or Gaussian())
    return found


def _examine(models: tuple[Model, ...], data: DataSet, replicates: int, seed: int) -> xr.Dataset:
    """The verdict and the criteria, then the paper's measures of fit and of validation."""
    x, y, noise = data
    models = tuple(_on_scale(model, y) for model in models)
    if not any("stability" in model.inputs for model in models):
        x = {name: column for name, column in x.items() if name != "stability"}
    compared = compare(models, x=x, y=y, noise=noise, replicates=replicates, seed=seed)
    held = np.arange(len(y)) % 2 == 1
    calibrated = fit(models, x, np.where(held, np.nan, y), noise, seed=seed).estimate
    predicted = np.full((len(models), len(y)), np.nan)
    with quietly_on_one_core():
        for row, model in zip(predicted, models, strict=True):
            if compared.score.sel(criterion="cv", model=model.name).notnull():
                values = calibrated.sel(model=model.name, parameter=list(model.parameters))
                bound = bind(model, Situation(x, noise))
                row[:] = bound.expect(values.values[:, None], Data.of(y[:, None]))[:, 0]
        rmsd, r2 = _agreement(compared.prediction.values, y)
        cv_rmsd, cv_r2 = _agreement(predicted[:, held], y[held])
    measures = {"rmsd": rmsd, "r2": r2, "cv_rmsd": cv_rmsd, "cv_r2": cv_r2}
    found = compared[_KEPT].assign({name: ("model", each) for name, each in measures.items()})
    return found.assign(calibration=(~held).sum(), validation=held.sum())


def _on_scale(model: Model, y: Floats) -> Model:
    """The built-in ranges of the scale suit proportions, but it is meant for any measure."""
    if model not in (GPE, PPM1a, PPM2, PPM3) or y.max() <= 1.5:
        return model
    return model.using(None, **{model.parameters[0]: (0, float(f"{2 * y.max():.2g}"))})


def _agreement(predicted: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Each row's RMSD, and its R-squared as the paper means it: a squared correlation."""
    centred, deviations = predicted - predicted.mean(axis=1, keepdims=True), y - y.mean()
    r2 = (centred @ deviations) ** 2 / (centred**2).sum(axis=1) / (deviations @ deviations)
    varies = np.ptp(predicted, axis=1) > 1e-9 * np.abs(predicted).max(axis=1)
    return np.sqrt(((predicted - y) ** 2).mean(axis=1)), np.where(
        varies, r2, np.abs(0 * centred[:, 0])
    )
