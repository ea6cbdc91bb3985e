"""What a reader should know before trusting a result."""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy.special import bdtrc

from ..binding.simulator_table import COARSE
from ..storage.schema import PATHS
from ..vocabulary.model import CANNOT_SAY
from .group import about_populations, of_best

_UNUSUAL = 0.05
_DIAGNOSES = ("path", "clipped", "undefined", "coarseness", "obstacle")
_SLOW_PATHS = {
    "compiled": "cannot take a batch, so Numba compiled it to run once per parameter set: a "
    "slower path than batched NumPy, with the same result",
    "looped": "cannot take a batch and could not be compiled, so it was called in a Python loop, "
    "once per parameter set: the slow path, with the same result",
}


def of_comparison(result: xr.Dataset) -> list[str]:
    saved = filter(None, [result.attrs.get("saved")])
    return [*about_verdict(result), *about_criteria(result), *saved, *of_fit(result)]


def of_fit(result: xr.Dataset) -> list[str]:
    by_order = result.attrs.get("matched_by_order")
    matched = [f"Columns were matched by their order, not by name: {by_order}."] * bool(by_order)
    return [*about_populations(result), *about_bounds(result), *about_models(result), *matched]


def of_crossfit(fits: xr.Dataset) -> list[str]:
    if "path" not in fits or "fitter" not in fits.dims:
        return []
    models = fits[[name for name in _DIAGNOSES if name in fits]].compute().rename(fitter="model")
    names = np.array(PATHS)[models.path.fillna(0).values.astype(int)]
    return list(about_models(models.assign(path=models.path.copy(data=names))))


def about_models(result: xr.Dataset) -> Iterator[str]:
    diagnoses = {key: result.variables[key] for key in _DIAGNOSES if key in result}
    for number, name in enumerate(result.variables["model"].values.tolist()):
        model = {k: v.values.take(number, v.dims.index("model")) for k, v in diagnoses.items()}
        for path in sorted(_SLOW_PATHS.keys() & set(np.ravel(model["path"]))):
            yield f"{name} {_SLOW_PATHS[path]}."
        for obstacle in _obstacles(model.get("obstacle", "")):
            yield f"What slowed {name}: {obstacle}."
        if share := _largest(model["clipped"]):
            yield (
                f"{name} predicts impossible values in {_percent(share)} of its prior (its "
                "parameter ranges). They were clipped."
            )
        if share := _largest(model["undefined"]):
            yield (
                f"{name} is not finite (NaN or infinite) in {_percent(share)} of its prior. No "
                "data were generated there, and no fit lies there."
            )
        if (ratio := _largest(model.get("coarseness", 0))) > COARSE:
            yield (
                f"The table of {name} was too coarse for this little noise: its data lie "
                f"{ratio:.1f} times as far from the table as from each other. "
                "Try fit=Search(effort=4)."
            )


def in_letters(codes: np.ndarray) -> str:
    """Text that a stage keeps as UTF-8."""
    return codes.astype("u1").tobytes().rstrip(b"\0").decode(errors="ignore")


def _obstacles(given: ArrayLike) -> list[str]:
    found = np.asarray(given)
    texts = (
        map(in_letters, found.reshape(-1, found.shape[-1])) if found.dtype == "u1" else found.flat
    )
    return sorted({str(text).rstrip(".") for text in texts if text})


def on_bound(result: xr.Dataset) -> xr.Variable:
    estimate = result.variables["estimate"]
    low, high = (result.variables[name].set_dims(estimate.dims).data for name in ("low", "high"))
    room = np.minimum(estimate.data - low, high - estimate.data)
    return xr.Variable(estimate.dims, room <= 1e-7 * (high - low))


def about_bounds(result: xr.Dataset) -> Iterator[str]:
    if "estimate" not in result:
        return
    bound = on_bound(result).transpose("model", "parameter", ...)
    for model, of_model in zip(result.variables["model"].values, bound.values, strict=True):
        if named := [
            f"{name} ({flags.sum():,} of {flags.size:,} fits)" if flags.size > 1 else name
            for name, flags in zip(result.variables["parameter"].values, of_model, strict=True)
            if flags.any()
        ]:
            yield (
                f"In {model}, an estimate sits on a bound of its range: {', '.join(named)}. "
                "If that bound is arbitrary, widen the range."
            )


def about_criteria(result: xr.Dataset) -> Iterator[str]:
    """Why criteria cast no vote, with those that share a reason in one sentence."""
    if "withheld" not in result:
        return
    reasons: dict[str, dict[str, None]] = {}
    given = result.withheld.transpose("criterion", "model", ...).values
    for criterion, of_models in zip(result.criterion.values, given, strict=True):
        own = [dict.fromkeys(np.ravel(each).tolist()) for each in of_models]
        for model, its_reasons in zip(result.model.values, own, strict=True):
            for reason in filter(None, its_reasons):
                key = reason if all(reason in each for each in own) else f"for {model}, {reason}"
                reasons.setdefault(key, {})[criterion] = None
    for why, criteria in reasons.items():
        yield f"No vote from {', '.join(criteria)}: {why}."


def about_verdict(result: xr.Dataset) -> Iterator[str]:
    best = of_best(result)

    def whom(flags: xr.DataArray) -> str:
        return "" if flags.all() else f" for {int(flags.sum())} of {flags.size} participants"

    if np.ptp(result.prior.values):
        weights = zip(result.model.values, result.prior.values, strict=True)
        listed = ", ".join(f"{name} {weight:.3g}" for name, weight in weights)
        yield (
            f"Probabilities and verdicts use your prior: {listed}. "
            "The rules' choices, their rates and any group's shares do not."
        )
    if dropped := int(result.dropped.sum()):
        yield (
            f"{dropped} missing {'observation was' if dropped == 1 else 'observations were'} "
            "dropped, with any trial count."
        )
    if "still_rising" in result and result.still_rising.any():
        runs = int(result.simulations.where(result.still_rising).max())
        yield (
            f"The rule was still improving at {runs:,} runs of each model, where its budget "
            f"ended. Its probabilities hold, but fit=Search(budget={4 * runs}) could sharpen them."
        )
    if failed := int(result.failed.max()):
        yield (
            f"{failed:,} fits of simulated data failed. They trained no rule, and count as "
            "undecided."
        )
    if (untested := best.against_constant.notnull() & best.adequacy.isnull()).any():
        yield (
            f"Adequacy is untested{whom(untested)}, because an unknown sd excuses any misfit. "
            "A winner must fit clearly better than a constant instead."
        )
    if (wide := _overdispersed(result, best)).any():
        ratio = float(best.variance_ratio.where(wide).median())
        yield (
            f"The data look overdispersed{whom(wide)}: around the best model they vary {ratio:.1f} "
            f"times as much as the noise allows. If that is noise and not misfit, state it"
            f"{_remedy(best, ratio)}."
        )
    fragile = result.probability_if_wider < result.attrs["min_probability"]
    # A saved result may be older than the check of ranges.
    if "aic_if_wider" not in result and (fragile := fragile & (result.winner != CANNOT_SAY)).any():
        yield (
            f"The verdict hangs on the ranges{whom(fragile)}: were each of the winner's twice as "
            "wide, its probability could fall to "
            f"{float(result.probability_if_wider.where(fragile).min()):.2f}."
        )
    margin = 0.01 if result.attrs["loss"] == "nll" else 0.01 * result.loss
    of_winner = result.loss.where(result.model == result.winner).min("model")
    closer = result.loss < of_winner - margin
    for rival in result.model.values[closer.any(result.winner.dims).values]:
        yield (
            f"{rival} fits better than the winner{whom(closer.sel(model=rival))}, and loses on its "
            "ranges, most of which predict other data. If theory allows narrower ones, compare "
            "again with those."
        )


def _overdispersed(result: xr.Dataset, best: xr.Dataset) -> xr.DataArray:
    """Those who vary too much, where that cost a verdict or is common in a group."""
    wide = (best.variance_ratio > 1.5) & ~(best.trials <= 1)
    if result.winner.dims:
        wide &= best.adequacy < _UNUSUAL
        return wide & _beyond_chance(best.adequacy.values[wide.values], wide.size)
    if np.isnan(noisier := float(result.get("probability_if_noisier", np.nan))):
        return wide & (best.adequacy < _UNUSUAL)
    fell = noisier < result.attrs["min_probability"] <= result.probability.max()
    return wide & ((best.adequacy < result.attrs["min_adequacy"]) | fell)


def _beyond_chance(p_values: np.ndarray, tested: int) -> bool:
    """In a large group a few look unusual by chance: ask for too many, or for one far out."""
    if not p_values.size:
        return False
    too_many = bdtrc(p_values.size - 1, tested, _UNUSUAL) < _UNUSUAL
    return bool(too_many or p_values.min() < _UNUSUAL / tested)


def _remedy(best: xr.Dataset, ratio: float) -> str:
    noises, trials = set(np.ravel(best.noise.values)), float(best.trials.mean())
    if (
        all(n.startswith("Binomial") and "dispersion" not in n for n in noises)
        and ratio < trials / 2
    ):
        rho = f"{(ratio - 1) / (trials - 1):.2g}"
        return f": try Binomial(trials, dispersion={rho}), or --dispersion {rho}"
    return ""


def _percent(share: float) -> str:
    return "under 1%" if share < 0.005 else f"{share:.0%}"


def _largest(values: ArrayLike) -> float:
    return float(np.nan_to_num(values).max())
