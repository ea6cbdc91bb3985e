"""How much a model could fit: the penalties of minimum description length, in nats."""

from collections.abc import Callable
from functools import wraps
from threading import Lock

import numpy as np
from scipy.special import logsumexp, softmax

from ..binding.bound import Problem
from ..binding.formula import Curve
from ..binding.table import tabulate
from ..fitting.polish import local_shape
from ..fitting.search import Search
from ..numerics.sobol import sobol
from ..numerics.tiles import joined, tiles
from ..vocabulary.arrays import Flags, Floats
from ..vocabulary.digests import digest
from ..vocabulary.gaussian import Gaussian
from ..vocabulary.losses import Data
from ..vocabulary.situation import describe
from ..vocabulary.streams import stream
from .assessment import Withheld
from .evidence import UNBIASED, log_evidence

Penalty = tuple[float, float]
"""A value and its standard error."""

_SCRAMBLES = 4
_DATA_SETS = 2048
_LEAST_EFFECTIVE = 50


def _once_per_design(penalty: Callable[[Curve], Penalty]) -> Callable[[Curve], Penalty]:
    """A penalty is the same for every chunk of replicates, and costs more than one."""
    known: dict[str, Penalty | str] = {}
    lock = Lock()

    @wraps(penalty)
    def remembered(curve: Curve) -> Penalty:
        if unbounded := [name for name, p in curve.model.priors.items() if not p.bounded]:
            raise Withheld(f"the range of {unbounded[0]} is unbounded")
        key = digest(curve.model.record(), curve.design, describe(curve.noise))
        with lock:
            if key not in known:
                try:
                    known[key] = penalty(curve)
                except Withheld as reason:
                    known[key] = str(reason)
        if isinstance(found := known[key], str):
            raise Withheld(found)
        return found

    return remembered


@_once_per_design
def fisher_penalty(curve: Curve) -> Penalty:
    """(k / 2) ln(n / 2 pi) + ln of the integral of sqrt(det I), with I for one observation.

    We integrate the whole experiment's information, which holds the factor of n already.
    """
    noise, k = curve.noise, len(curve.model.priors)
    volumes = np.array([_volume(curve, scramble) for scramble in range(_SCRAMBLES)])
    log_volume = np.log(volumes.mean())
    if isinstance(noise, Gaussian) and noise.free_parameters:
        low, high = noise.sd
        over_sd = (low**-k - high**-k) / k if k else np.log(high / low)
        log_volume += np.log(np.sqrt(2 * curve.points) * over_sd)
    error = volumes.std(ddof=1) / volumes.mean() / np.sqrt(_SCRAMBLES)
    return float(log_volume - (k + noise.free_parameters) / 2 * np.log(2 * np.pi)), float(error)


def _volume(curve: Curve, scramble: int) -> float:
    if not curve.model.priors:
        return 1.0
    _, weight, matrices = _information(curve, scramble)
    scale = np.sqrt(np.einsum("bii->bi", matrices))
    correlation = np.nan_to_num(matrices / scale[:, None] / scale[:, :, None], posinf=0, neginf=0)
    axes, box = np.sqrt(np.linalg.eigvalsh(correlation).clip(0)), weight * scale.prod(axis=1)
    # Rounding makes any matrix regular where it is tiny, so judge by the nodes that count.
    if not axes[:, 0] @ box > 1e-5 * box.sum():
        raise Withheld("its information matrix is singular: this design cannot identify it")
    return float(np.mean(axes.prod(axis=1) * box))


def _information(curve: Curve, scramble: int) -> tuple[Floats, Floats, Floats]:
    """Nodes across the ranges, their weights in an integral, and the Fisher information there.

    A node where the model is undefined has no weight.
    """
    problem, k = Problem(curve, curve.noise, None), len(curve.model.priors)
    low, high, _ = problem.box
    # Information is infinite where a probability meets 0 or 1, so crowd the nodes at the ends.
    angle = np.pi / 2 * sobol(k, 2 ** min(10 + k, 14), scramble).T
    values = np.ascontiguousarray(low + (high - low) * np.sin(angle) ** 2)
    weight = np.prod((high - low) * np.pi / 2 * np.sin(2 * angle), axis=1)

    def information(rows: slice) -> tuple[Flags, Floats]:
        which = np.arange(rows.start, rows.stop)
        unused = Data(np.zeros((curve.points, len(which))))
        total, _, matrix = local_shape(problem, curve.noise, unused, values, which)
        return np.isfinite(total), np.where(np.isfinite(total), matrix, 0.0)

    defined, matrices = joined(map(information, tiles(len(values), (k + 1) * curve.points)))
    return values.T, weight * defined, matrices.T


@_once_per_design
def normaliser(curve: Curve) -> Penalty:
    """ln of the maximum likelihood, summed over all possible data.

    That sum is the mean, over the model's own data, of maximum over marginal likelihood. It
    depends on the ranges alone, and uniform priors reach all of them.
    """
    ranges = {name: (prior.low, prior.high) for name, prior in curve.model.priors.items()}
    model, search = curve.model.using(None, **ranges), Search()
    curve = Curve(model, curve.design, curve.noise)
    problem = Problem(curve, curve.noise, tabulate(curve, search.table(model)))
    data, weight = _telling_data(problem, curve)
    fits = search(problem, data)
    evidence, _ = log_evidence(problem, data, fits, UNBIASED)
    ratios = np.log(weight) - problem.report(fits, data) - evidence
    effective = np.exp(2 * logsumexp(ratios) - logsumexp(2 * ratios))
    if not effective >= _LEAST_EFFECTIVE:
        raise Withheld(f"its normaliser rests on fewer than {_LEAST_EFFECTIVE} effective data sets")
    error = np.sqrt(max(1 / effective - 1 / _DATA_SETS, 0))
    return float(logsumexp(ratios) - np.log(_DATA_SETS)), float(error)


def _telling_data(problem: Problem, curve: Curve) -> tuple[Data, Floats]:
    """Data sets from where the model's predictions change fastest, and weights that undo that.

    Most of the sum lies there. The density is Jeffreys's, kept above 0 by the ranges' own widths.
    """
    noise, rng, width = curve.noise, stream(0), problem.box[2]
    values, prior, matrices = _information(curve, 0)
    sd, unknown_sd = np.ones(len(prior)), noise.free_parameters
    if isinstance(noise, Gaussian) and unknown_sd:
        low, high = noise.sd
        sd = rng.permutation(np.geomspace(low, high, 2 * len(sd) + 1)[1::2])
    scaled = matrices * width * width[:, None] / (2 * np.pi * sd[:, None, None] ** 2)
    log_height = np.linalg.slogdet(scaled + np.eye(len(width)))[1] / 2
    prior, jeffreys = prior / prior.sum(), softmax(log_height + np.log(prior))
    chance = 0.2 * prior + 0.8 * jeffreys
    order = np.argsort(chance)  # even steps would fall in with the rhythm of Sobol's own order
    chosen = order[
        np.searchsorted(chance[order].cumsum(), (np.arange(_DATA_SETS) + 0.5) / _DATA_SETS)
    ]
    mean = curve.expect(values[:, chosen])
    y = rng.normal(mean, sd[chosen]) if unknown_sd else noise.sample(mean, rng)
    return Data(y), prior[chosen] / chance[chosen]
