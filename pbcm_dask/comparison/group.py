"""How common each model is in a group whose members may follow different ones."""

from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..vocabulary.arrays import Floats
from ..vocabulary.digests import digest
from ..vocabulary.errors import InputError
from ..vocabulary.model import CANNOT_SAY
from ..vocabulary.streams import seed_for, stream
from .verdict import CLEARLY

_SHARES = ("share", "share_low", "share_high", "most_common")
GROUP_VARIABLES = ("group_winner", "group_reason", *_SHARES)
LEVEL = 0.95
_PARTICLES = 20_000


class Shares(NamedTuple):
    """The posterior of the models' shares in the population, with one value for each model."""

    mean: Floats
    low: Floats
    high: Floats
    """With `low`, the central 95% interval."""
    most_common: Floats
    """The probability that the model has the largest share."""


def with_group_verdict(result: xr.Dataset) -> xr.Dataset:
    """A comparison with the group's variables for the participants that it holds now."""
    if not result.winner.dims:
        return result.drop_vars(GROUP_VARIABLES, errors="ignore")
    result = with_shares(result)
    top = result.isel(model=int(result.most_common.argmax("model")))
    name, needed, reason = top.model.item(), result.attrs["min_probability"], ""
    if 2 * (misfitted := int(unexplained(result).sum())) >= result.winner.size:
        reason = f"even the best model does not fit {misfitted} of them. {name} comes closest"
    elif top.most_common < needed:
        reason = (
            f"no model is clearly the most common. {name} leads, but with a probability of only "
            f"{float(top.most_common):.3f}, below {needed:g}"
        )
    return result.assign(group_winner=CANNOT_SAY if reason else name, group_reason=reason)


def of_best(result: xr.Dataset) -> xr.Dataset:
    """The tests of each participant's most probable model."""
    tests = result[["adequacy", "misfit", "against_constant", "variance_ratio", "trials", "noise"]]
    return tests.isel(model=result.probability.fillna(0).argmax("model"))


def unexplained(result: xr.Dataset) -> xr.DataArray:
    """The participants whom even their most probable model does not fit."""
    best, failed = of_best(result), result.probability.isnull().all("model")
    inadequate = best.adequacy < result.attrs["min_adequacy"]
    return inadequate | (best.against_constant > CLEARLY) | failed


def with_shares(result: xr.Dataset) -> xr.Dataset:
    # `support` has equal priors, so it is proportional to each participant's likelihoods.
    with np.errstate(divide="ignore"):
        ratios = np.log(result.support.fillna(1.0).transpose(..., "model").values)
    basis = {"basis": digest(ratios)}
    if "share" in result and result.share.attrs == basis:
        return result
    found = zip(_SHARES, shares(ratios, int(result.attrs["seed"])), strict=True)
    return result.assign({name: ("model", each, basis) for name, each in found})


def shares(log_likelihood_ratios: ArrayLike, seed: int) -> Shares:
    """Infer the shares from an array of participants by models, under a uniform Dirichlet prior.

    Only differences within a row count, and they must not include a prior over the models.
    Minus infinity rules a model out for that participant.
    """
    likelihoods = _scaled(np.asarray(log_likelihood_ratios, float))
    rng = stream(seed_for(seed, "shares"))

    # Sorting first makes the draws independent of the order of models and participants.
    order = np.lexsort(np.sort(likelihoods, axis=0))
    ordered = likelihoods[:, order]
    ordered = rng.permutation(ordered[np.lexsort(ordered.T)])

    concentrations = _concentrations(ordered, rng)
    draws = rng.standard_gamma(concentrations)
    draws /= draws.sum(axis=0)
    mean = concentrations.mean(axis=1) / sum(likelihoods.shape)
    low, high = np.quantile(draws, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=1)
    most_common = np.bincount(draws.argmax(axis=0), minlength=len(order)) / _PARTICLES
    return Shares(*(each[np.argsort(order)] for each in (mean, low, high, most_common)))


def _scaled(logs: Floats) -> Floats:
    if logs.ndim != 2 or not logs.size:
        raise InputError(
            f"log_likelihood_ratios must be participants by models, not of shape {logs.shape}."
        )
    best = logs.max(axis=1, keepdims=True)
    if (unusable := np.flatnonzero(~np.isfinite(best))).size:
        raise InputError(
            f"Row {unusable[0]} of log_likelihood_ratios is {logs[unusable[0]]}, but its largest "
            "value must be finite. Leave that participant out."
        )
    return np.exp(logs - best)


def _concentrations(likelihoods: Floats, rng: np.random.Generator) -> Floats:
    """Posterior draws of one plus each model's number of followers, as models by particles.

    Given those numbers the shares are Dirichlet. With the shares integrated out, participants
    join one by one as in Polya's urn, and the particles are resampled by how well they predicted
    each. Gibbs sampling would need hundreds of sweeps for one draw where evidence is weak.
    """
    counts = np.ones((likelihoods.shape[1], _PARTICLES))
    particles = np.arange(_PARTICLES)
    for likelihood in likelihoods:
        # Systematic resampling loses few particles where their weights are nearly equal.
        weights = np.cumsum(likelihood @ counts)
        edges = (weights / weights[-1] * _PARTICLES + rng.random()).astype(np.intp)
        counts = counts.take(particles.repeat(np.diff(edges, prepend=0))[:_PARTICLES], axis=1)
        chances = np.tril(likelihood) @ counts
        model = (chances[:-1] <= chances[-1] * rng.random(_PARTICLES)).sum(axis=0)
        counts += model == np.arange(len(counts))[:, None]
    return counts
