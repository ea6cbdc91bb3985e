"""How much a model could fit: the penalties of minimum description length, in nats."""

from collections.abc import Callable
from functools import wraps
from threading import Lock

import numpy as np
from scipy.special import logsumexp

from ..fitting.curve import Curve
from ..fitting.generation import from_prior, generate
from ..fitting.polish import local_shape
from ..fitting.problem import Problem
from ..fitting.search import Search
from ..fitting.sobol import sobol
from ..fitting.table import tabulate
from ..fitting.tiles import joined, tiles
from ..vocabulary.arrays import Floats
from ..vocabulary.digests import digest
from ..vocabulary.gaussian import Gaussian
from ..vocabulary.losses import Data
from ..vocabulary.situation import describe
from .assessment import Withheld
from .evidence import log_evidence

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
    problem, k = Problem(curve, curve.noise, None), len(curve.model.priors)
    if not k:
        return 1.0
    low, high, _ = problem.box
    # Information is infinite where a probability meets 0 or 1, so crowd the points at the ends.
    angle = np.pi / 2 * sobol(k, 2 ** min(9 + k, 14), scramble).T
    values = np.ascontiguousarray(low + (high - low) * np.sin(angle) ** 2)
    weight = np.prod((high - low) * np.pi / 2 * np.sin(2 * angle), axis=1)

    def information(rows: slice) -> tuple[Floats]:
        which = np.arange(rows.start, rows.stop)
        unused = Data(np.zeros((curve.points, len(which))))
        total, _, matrix = local_shape(problem, curve.noise, unused, values, which)
        return (np.where(np.isfinite(total), matrix, 0.0),)

    matrices = joined(map(information, tiles(len(values), (k + 1) * curve.points)))[0].T
    determinant = np.maximum(np.linalg.det(matrices), 0)
    independence = np.nan_to_num(determinant / np.einsum("bii->bi", matrices).prod(axis=1))
    if independence.max() < 1e-9:
        raise Withheld("its information matrix is singular: this design cannot identify it")
    return float(np.mean(np.sqrt(determinant) * weight))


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
    data = Data(generate(curve, from_prior(model), 0, range(_DATA_SETS))[1])
    fits = search(problem, data)
    ratios = -problem.report(fits, data) - log_evidence(problem, data, fits)[0]
    effective = np.exp(2 * logsumexp(ratios) - logsumexp(2 * ratios))
    if not effective >= _LEAST_EFFECTIVE:
        raise Withheld(f"its normaliser rests on only {effective:.0f} effective data sets")
    error = np.sqrt(max(1 / effective - 1 / _DATA_SETS, 0))
    return float(logsumexp(ratios) - np.log(_DATA_SETS)), float(error)
