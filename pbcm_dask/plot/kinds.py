"""Which plots each kind of result has, and what in it they show."""

from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from ..classifiers.difference import difference
from ..crossfitting.derived import square
from ..crossfitting.differences import differences
from ..vocabulary.errors import InputError
from .selection import labels, one_of, with_dims
from .style import literal


class Choices(NamedTuple):
    rates: xr.DataArray
    """By generator and model."""
    chooser: str
    may_abstain: bool = False


class Successes(NamedTuple):
    rates: xr.DataArray
    series: str
    measure: str
    across_factors: bool = True


class Rivals(NamedTuple):
    models: list[str]
    differences: xr.DataArray
    probability: np.ndarray
    observed: xr.DataArray | None = None


def shown(result: Any, plot: str, *options: Any) -> Any:
    """The part of a result that a plot draws."""
    kinds = [kind for kind, plots in _PLOTS.items() if plot in plots]
    if not isinstance(result, xr.Dataset) or result.attrs.get("result") not in kinds:
        raise InputError(f"plot.{plot} takes the Dataset that {' or '.join(kinds)} returns.")
    if plot == "parameters" and "parameter" not in result.coords:
        raise InputError("These models have no free parameters to plot.")
    return _PLOTS[result.attrs["result"]][plot](result, *options)


def found_rate(scores: xr.Dataset) -> xr.DataArray:
    """A recovery's accuracy over all cases: one that is undecided counts as half right."""
    return scores.accuracy.fillna(0) * (1 - scores.cannot_say) + scores.cannot_say / 2


def _simulated(result: xr.Dataset, name: str) -> xr.DataArray:
    """A comparison's simulations, of only the designs that its remaining participants had."""
    values = result[name]
    return (
        values.isel(design=np.unique(result.design_number)) if "design" in values.dims else values
    )


def _compared_rivals(result: xr.Dataset) -> Rivals:
    names = labels(result, "model")
    chances = result.probability.fillna(0).values.reshape(-1, len(names)).mean(axis=0)
    return Rivals(names, _simulated(result, "difference"), chances, result.observed_difference)


def _crossfit_rivals(fits: xr.Dataset) -> Rivals:
    names = square(fits)[1]
    return Rivals(names, differences(fits), np.zeros(len(names)))


def _chosen_by(scores: xr.Dataset, classifier: str | None) -> Choices:
    rules, nbs = labels(scores, "classifier"), max(labels(scores, "nbs"))
    rule = rules[0] if classifier is None else one_of("classifier", classifier, rules)
    rates = with_dims(scores.confusion, "classifier", "nbs").sel(classifier=rule, nbs=nbs)
    return Choices(rates, f"chosen by {literal(rule)} (NBS {nbs:,})", may_abstain=True)


def _best_fitting(fits: xr.Dataset) -> xr.DataArray:
    """Tied models share a data set. One with a failed fit is left out."""
    loss = square(fits)[0].loss
    best = xr.apply_ufunc(difference, loss.min("fitter", skipna=False), loss, dask="allowed") == 0
    winners = best.sum("fitter")
    shares = (best / winners.where(winners > 0)).sum("replicate")
    counted = (winners > 0).sum("replicate")
    return (shares / counted.where(counted > 0)).rename(fitter="model")


def _generator_fits_best(fits: xr.Dataset) -> Successes:
    best = _best_fitting(fits)
    rates = best.sel(model=best.generator).drop_vars("model")
    return Successes(rates, "generator", "true model fits best")


def _own_estimates(fits: xr.Dataset) -> list[xr.DataArray]:
    both = [name for name in labels(fits, "generator") if name in labels(fits, "fitter")]
    own = with_dims(fits.estimate, "generator", "fitter").sel(generator=both)
    truth = with_dims(fits.truth, "generator").sel(generator=both)
    return [truth, own.sel(fitter=own.generator).drop_vars("fitter")]


# `parameters` gets the true and the fitted values, or else their correlations alone.
_PLOTS: dict[str, dict[str, Any]] = {
    "compare": {
        **dict.fromkeys(("fits", "densities", "quantiles"), lambda result: result.compute()),
        "differences": _compared_rivals,
        "confusion": lambda result, _: Choices(result.confusion, "chosen"),
        "accuracy": lambda result: Successes(result.recovery, "rule", "true model found", False),
        "parameters": lambda result: [
            _simulated(result, name) for name in ("simulated_truth", "simulated_estimate")
        ],
    },
    "crossfit": {
        "differences": _crossfit_rivals,
        "confusion": lambda fits, _: Choices(_best_fitting(fits), "fits best"),
        "accuracy": _generator_fits_best,
        "parameters": _own_estimates,
    },
    "recovery": {
        "confusion": _chosen_by,
        "accuracy": lambda scores: Successes(
            found_rate(scores), "classifier", "true model of a pair found"
        ),
        "parameters": lambda scores: [scores.parameter_correlation],
    },
    "best_design": {"design": lambda result: result.compute()},
}
