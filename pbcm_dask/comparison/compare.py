"""Which model produced these data?"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from tqdm.auto import tqdm

from ..crossfitting.crossfit import plan
from ..reading.observations import Observation, observe
from ..vocabulary.errors import InputError, whole
from ..vocabulary.gaussian import Gaussian
from ..vocabulary.model import Model, as_models
from ..vocabulary.noise import Noise
from ..vocabulary.situation import Situation, describe
from ..vocabulary.streams import settle_seed
from .comparison import against_crossfit
from .conclusions import concluded
from .fit import fit as fit_models
from .rule_records import held_out
from .verdict import Standard, as_prior

DEFAULT_CRITERIA = ("rmsd", "r2", "aic", "bic", "cv", "mdl", "nml", "evidence")
_SAME_FOR_EVERYONE = ["low", "high", "prior"]


def compare(
    models: Sequence[Model],
    data: Any = None,
    *,
    x: Any,
    y: Any = None,
    counts: Any = None,
    noise: Noise | None = None,
    by: Any = None,
    where: str | None = None,
    prior: Mapping[str, float] | None = None,
    loss: str | None = None,
    fit: Any = None,
    criteria: Iterable[str] = DEFAULT_CRITERIA,
    informed: bool = False,
    replicates: int = 1500,
    seed: int | None = None,
    min_probability: float = 0.9,
    min_adequacy: float = 0.01,
    progress: bool = False,
) -> xr.Dataset:
    """Decide which model produced the data, by a cross-fit of their own design.

    `x`, `y` (or `counts` of successes) and `by` are arrays, or columns of `data`: a file, a
    DataFrame or an xarray Dataset. The winner is "cannot say" unless the most probable model
    reaches `min_probability`, and its adequacy `min_adequacy`. Of each model's `replicates`, two
    thirds train the rules and one third tests them. `informed` simulates near the observed data
    instead of across the priors. With `by`, each participant gets a verdict, and the group gets
    each model's `share`.
    """
    models = as_models(models, least=2)
    if noise is None:
        raise InputError(
            "compare needs a noise: Binomial(trials) for proportions, Gaussian() if the scatter "
            "is unknown, Poisson(), Multinomial(trials), or Runs(n) for simulators."
        )
    standard = Standard(as_prior(prior, [m.name for m in models]), min_probability, min_adequacy)
    replicates, seed = whole("replicates", replicates, 30, 10**6), settle_seed(seed)
    criteria = criteria if isinstance(criteria, str) else list(criteria)
    everyone = observe(data, x=x, y=y, counts=counts, noise=noise, by=by, where=where)
    if isinstance(noise, Gaussian) and noise.sd is None:
        shared = Gaussian(_sd_range(models, everyone))
        everyone = [replace(each, noise=shared) for each in everyone]

    designs: dict[str, tuple[Situation, list[int]]] = {}
    for number, each in enumerate(everyone):
        situation = Situation(
            each.design, each.noise, fit, loss, informed_by=each.y if informed else None
        )
        designs.setdefault(str(situation.record), (situation, []))[1].append(number)
    parts: list[xr.Dataset] = []
    simulations = []
    for situation, members in tqdm(
        designs.values(), unit="design", leave=False, disable=not progress
    ):
        planned = plan(models, situation, replicates, seed, criteria)
        found, simulated = against_crossfit(planned, [everyone[i] for i in members], min_adequacy)
        found = standard.decide(found.assign(design_number=len(parts)))
        parts.append(found.assign_coords(participant=members))
        simulations.append(simulated)

    varying = [str(name) for name in parts[0].data_vars if name not in _SAME_FOR_EVERYONE]
    result = xr.concat(parts, "participant", varying, join="outer", fill_value={"condition": ""})
    result = result.sortby("participant").transpose("participant", ...)
    result.attrs |= {
        "result": "compare",
        "seed": seed,
        "loss": situation.loss,
        "fit": describe(planned.places[()].situation.fit),
        "informed": int(informed),
        "nbs": replicates - held_out(replicates),
        "nts": held_out(replicates),
        "min_probability": min_probability,
        "min_adequacy": min_adequacy,
        "where": where or "",
        "response": next((name for name in (y, counts) if isinstance(name, str)), "y"),
    }
    if by is None:
        result = result.isel(participant=0, drop=True).drop_vars("design_number")
        result = result.assign(simulations[0])
    else:
        result = result.assign(xr.concat(simulations, "design"))
        result = _named(result.assign_coords(participant=[each.label for each in everyone]), by)
    # netCDF cannot read back a dimension of length 0.
    return concluded(result.drop_dims([dim for dim, size in result.sizes.items() if not size]))


def _named(result: xr.Dataset, by: Any) -> xr.Dataset:
    """Participants go by their column's name, unless the result already uses it."""
    free = isinstance(by, str) and by not in {*result.variables, *result.dims}
    name = by if free else "participant"
    return result.rename(participant=name).assign_attrs(by=name)


def _sd_range(models: Sequence[Model], everyone: list[Observation]) -> tuple[float, float]:
    """From 1% of the data's spread to all of it, and lower if the best fits come closer."""
    spread = float(np.concatenate([each.y for each in everyone]).std())
    if not spread:
        raise InputError("y is the same everywhere, so it cannot show an unknown sd. Give one.")
    sample = everyone[:: 1 + len(everyone) // 8]
    errors = [fit_models(models, each.design, each.y, seed=0).loss.min() for each in sample]
    low = np.clip(
        np.sqrt(np.nan_to_num(np.median(errors), nan=np.inf)) / 3, spread / 1e6, spread / 100
    )
    return float(f"{low:.2g}"), float(f"{spread:.2g}")
