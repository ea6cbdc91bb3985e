"""What the PBCM paper does with a cross-fit: classify, test the hypotheses, take quartiles."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from ..classifiers import Learned
from ..crossfitting.hypotheses import hypotheses
from ..crossfitting.recovery import recovery
from ..execution.run import run
from ..storage.store import Location, local
from .artificial import RULES
from .crossfits import NBS, NTS

ALPHA = 0.05
FAMILY = 7 * 27
"""The paper's divisor for hypotheses 1 to 3: its pairs times its situations."""
_RESAMPLES = 200


def analyse(fits: xr.Dataset, store: Location | None = None, progress: bool = False) -> xr.Dataset:
    """Compute the paper's measures for a cross-fit.

    Parameters
    ----------
    fits : xarray.Dataset
        A cross-fit, such as `memory()` or a selection of it.
    store : path, optional
        A folder for checkpoints, apart from the cross-fit's own.
    progress : bool, default False
        Show a progress bar.

    Returns
    -------
    xarray.Dataset
        `accuracy`, `cannot_say`, `recovered` and `runtime` by boundaries, classifier, factors, nbs
        and pair, with the variables of `hypotheses`. `recovered` counts an undecided case as half
        right.

    Examples
    --------
    >>> fits = pb.paper.memory(seed=1, quick=True).isel(swaps=[0], ndp=[0], nl=[0])
    >>> pb.paper.analyse(fits).pair.values.tolist()
    ['M1-M2', 'M1-M3', 'M2-M3']
    """
    fits = run(fits, progress)
    scored, tested = (store and local(store) / f"{n}.zarr" for n in ("recovery", "hypotheses"))
    rules: dict[str, dict[str, Any]] = {k: v | {"Learned": Learned()} for k, v in RULES.items()}
    # A direct rule has no boundaries, so it runs once for both modes.
    labels = {
        rule: f"{name}, {mode}" for mode in reversed(rules) for name, rule in rules[mode].items()
    }
    nbs = [NBS[0], *(size for size in NBS[1:] if size + NTS <= fits.sizes["replicate"])]
    rates = recovery(fits, {label: rule for rule, label in labels.items()}, nbs, NTS, scored)
    rates = run(rates, progress)[["accuracy", "cannot_say", "runtime"]].compute()
    tests = run(hypotheses(fits, tested, alpha=ALPHA, family=FAMILY), progress).compute()

    wanted = xr.DataArray(
        [[labels[rule] for rule in each.values()] for each in rules.values()],
        {"boundaries": list(rules), "name": list(rules["single"])},
    )
    rates = rates.sel(classifier=wanted).drop_vars("classifier").rename(name="classifier")
    rates["recovered"] = rates.accuracy.fillna(0) * (1 - rates.cannot_say) + rates.cannot_say / 2
    result = rates.assign(tests.drop_dims("generator")).transpose("boundaries", "classifier", ...)
    return result.drop_encoding().assign_attrs(result="paper")


def with_papers_violations(results: Mapping[str, xr.Dataset]) -> dict[str, xr.Dataset]:
    """Add `paper_violated` to some results of `analyse`.

    For hypotheses 4 and 5 the paper has its own tail test, and divides alpha by the number of
    nested pairs that it found in all of its studies. So this needs all the results at once.

    Parameters
    ----------
    results : mapping
        From each study's name to what `analyse` returned.

    Examples
    --------
    >>> fits = pb.paper.memory(seed=1, quick=True).isel(swaps=[0], ndp=[0], nl=[0])
    >>> results = pb.paper.with_papers_violations({"memory": pb.paper.analyse(fits)})
    >>> results["memory"].paper_violated.dtype
    dtype('bool')
    """
    nested = sum(int(each.nested.any("hypothesis").sum()) for each in results.values())
    return {
        name: each.assign(
            paper_violated=each.paper_p_value
            < ALPHA / xr.where(each.hypothesis > 3, max(nested, 1), FAMILY)
        ).assign_attrs(nested_family=nested)
        for name, each in results.items()
    }


def quartiles(measure: xr.DataArray) -> xr.Dataset:
    """Each classifier's three quartiles over all else, and their bootstrap standard errors.

    Parameters
    ----------
    measure : xarray.DataArray
        With a dimension `classifier`, such as the `accuracy` from `analyse`.

    Examples
    --------
    >>> import xarray as xr
    >>> rates = xr.DataArray([[60, 70, 80]], {"classifier": ["k-NN"], "nl": [10, 100, 1000]})
    >>> pb.paper.quartiles(rates).value.values
    array([[65., 70., 75.]])
    """
    rng, shares = np.random.default_rng(0), [0.25, 0.5, 0.75]
    found = np.full((2, measure.sizes["classifier"], 3), np.nan)
    for row, values in enumerate(measure.transpose("classifier", ...).values):
        if (known := values[~np.isnan(values)]).size:
            again = np.quantile(rng.choice(known, (_RESAMPLES, known.size)), shares, axis=1)
            found[:, row] = np.quantile(known, shares), again.std(axis=1, ddof=1)
    dims = "classifier", "quartile"
    return xr.Dataset(
        {"value": (dims, found[0]), "se": (dims, found[1])},
        {"classifier": measure.classifier.values, "quartile": [1, 2, 3]},
    )


def normalised(runtime: xr.DataArray) -> xr.DataArray:
    """Runtimes as shares of the typical one of the paper's slowest classifier."""
    twelve = runtime.drop_sel(classifier=["Smooth", "Learned"])
    return runtime / quartiles(twelve).value.sel(quartile=2).max()
