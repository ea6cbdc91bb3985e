"""The verdict for a group whose members may follow different models.

It rests on the hierarchical model if that was learned from just the people and models that a
result holds. Otherwise it rests on a mixture of each person's own support.
"""

import hashlib

import numpy as np
import xarray as xr

from ..population.mixture import shares
from ..vocabulary.digests import digest
from ..vocabulary.model import CANNOT_SAY
from .verdict import CLEARLY

SHARES = ("share", "share_low", "share_high", "most_common")
GROUP_VARIABLES = (
    *("group_winner", "group_reason", *SHARES, "most_common_if_noisier", "pooled_probability"),
    *(f"population_{name}" for name in ("mean", "mean_low", "mean_high", "sd", "of_everyone")),
    *("pooled_estimate", "population_right", "population_wrong", "population_cannot_say"),
)
DRAWS = (
    "population_mean_draws",
    *(f"probit_{n}" for n in ("mean", "sd", "shared_sd", "first_level")),
)
"""What `contrast` and `participants_needed` work from."""


def of_these_people(result: xr.Dataset, found: xr.Dataset) -> xr.Dataset:
    """Add what the hierarchical model found, and mark from whom it was learned."""
    marked = found.group_doubts.assign_attrs(basis=_basis(result))
    return result.assign(found.assign(group_doubts=marked).data_vars)


def without_other_groups(result: xr.Dataset) -> xr.Dataset:
    """A selection keeps nothing that was learned from people or models that it lacks."""
    if "group_doubts" not in result or result.group_doubts.attrs.get("basis") == _basis(result):
        return result
    return result.drop_vars([*GROUP_VARIABLES, *DRAWS, "group_doubts"], errors="ignore")


def is_hierarchical(result: xr.Dataset) -> bool:
    return "pooled_probability" in result


def about_populations(result: xr.Dataset) -> list[str]:
    doubts = result.group_doubts.item() if "group_doubts" in result else ""
    return [f"Do not rely on the populations. {doubts}"] * bool(doubts)


def with_group_verdict(result: xr.Dataset) -> xr.Dataset:
    """A comparison with the group's variables for the participants that it holds now."""
    if not result.winner.dims:
        return result.drop_vars(GROUP_VARIABLES, errors="ignore")
    result = result if is_hierarchical(result) else with_shares(result)
    top = result.isel(model=int(result.most_common.argmax("model")))
    reason = _objection(result, top)
    return result.assign(
        group_winner=CANNOT_SAY if reason else top.model.item(), group_reason=reason
    )


def _objection(result: xr.Dataset, top: xr.Dataset) -> str:
    name, needed = top.model.item(), result.attrs["min_probability"]
    if 2 * (misfitted := int(unexplained(result).sum())) >= result.winner.size:
        return f"even the best model does not fit {misfitted} of them. {name} comes closest"
    if is_hierarchical(result) and (doubts := result.group_doubts.item()):
        return f"the populations could not be learned reliably. {doubts.removesuffix('.')}"
    if top.most_common < needed:
        return (
            f"no model is clearly the most common. {name} leads, but with a probability of only "
            f"{float(top.most_common):.3f}, below {needed:g}"
        )
    if (noisier := float(top.get("most_common_if_noisier", np.nan))) < needed:
        return (
            f"the lead of {name} hangs on the stated noise. If people may also have lapses, "
            f"overdispersion or outliers, its probability of being the most common is {noisier:.3f}"
        )
    if not is_hierarchical(result):
        loss, support = (result[v].transpose(..., "model").values for v in ("loss", "support"))
        if (rival := unbeaten(loss, support, int(result.most_common.argmax("model")))) is not None:
            return (
                f"{name} leads only by being simpler than {result.model.values[rival]}, which fits "
                "as well or better. People's separate verdicts would miss a small effect that "
                "they all share, and no population was learned from just these people"
            )
    return ""


def unbeaten(loss: np.ndarray, support: np.ndarray, leader: int) -> int | None:
    """A rival that fits at least as well for half of those who favour the leader, if there is one.

    Each of them has charged that rival for its whole ranges, which a group should do only once.
    """
    own = loss[np.nan_to_num(support).argmax(axis=1) == leader]
    as_well = (own <= own[:, [leader]] + 1e-7 * np.abs(own)).sum(axis=0)
    as_well[leader] = -1
    return int(as_well.argmax()) if 2 * as_well.max() >= len(own) else None


def of_best(result: xr.Dataset, by: str = "probability") -> xr.Dataset:
    """The tests of each participant's most probable model."""
    tests = result[["adequacy", "misfit", "against_constant", "variance_ratio", "trials", "noise"]]
    return tests.isel(model=result[by].fillna(0).argmax("model"))


def unexplained(result: xr.Dataset, alone: bool = False) -> xr.DataArray:
    """The participants whom even their most probable model does not fit."""
    by = "pooled_probability" if is_hierarchical(result) and not alone else "probability"
    best, failed = of_best(result, by), result.probability.isnull().all("model")
    inadequate = best.adequacy < result.attrs["min_adequacy"]
    return inadequate | (best.against_constant > CLEARLY) | failed


def with_shares(result: xr.Dataset) -> xr.Dataset:
    # `support` has equal priors, so it is proportional to each participant's likelihoods.
    with np.errstate(divide="ignore"):
        ratios = np.log(result.support.fillna(1.0).transpose(..., "model").values)
    basis = {"basis": digest(ratios)}
    if "share" in result and result.share.attrs == basis:
        return result
    seed = int(result.attrs["seed"])
    if "evidence_if_noisier" in result and not result.attrs["informed"]:
        logs = result.evidence_if_noisier.transpose(..., "model").values
        if (known := np.isfinite(logs).all(axis=1)).any():
            noisier = shares(logs[known], seed).most_common
            result = result.assign(most_common_if_noisier=("model", noisier))
    found = zip(SHARES, shares(ratios, seed), strict=True)
    return result.assign({name: ("model", each, basis) for name, each in found})


def _basis(result: xr.Dataset) -> str:
    """The same in any order of people and models, and after saving and loading."""
    names = np.ravel(result.model)
    loss = result.loss.transpose(..., "model", missing_dims="ignore").values
    loss = np.nan_to_num(loss).reshape(-1, len(names))[:, names.argsort()]
    return hashlib.sha256(loss[np.lexsort(loss.T)].astype("<f8").tobytes()).hexdigest()[:16]
