"""How much a model could fit: the penalties of minimum description length, in nats."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from threading import Lock

import numpy as np
from scipy.special import logsumexp, softmax

from ..binding.bound import BoundModel
from ..binding.fingerprint import cache_key
from ..binding.kinds import bind
from ..fitting.search import Search
from ..numerics.sobol import sobol
from ..numerics.tiles import tiles
from ..vocabulary.arrays import Floats, Integers
from ..vocabulary.data import Data
from ..vocabulary.streams import stream
from .assessment import Withheld
from .evidence import UNBIASED, log_evidence

type Penalty = tuple[float, float]
"""A value and its standard error."""
type Penalties = Callable[[BoundModel, Integers], tuple[Floats, Floats]]

_SCRAMBLES = 4
_DATA_SETS = 2048
_LEAST_EFFECTIVE = 50
_ALIKE = 0.25
"""Designs share a penalty if their log volumes lie this near, and their difference is added."""
_lock = Lock()


def _by_design(*, ridge: bool) -> Callable[[Callable[[BoundModel], Penalty]], Penalties]:
    """A penalty is the same for every chunk of replicates, and costs more than one."""

    def decorate(penalty: Callable[[BoundModel], Penalty]) -> Penalties:
        known: dict[str, list[Penalty | str]] = {}

        @wraps(penalty)
        def of_designs(bound: BoundModel, design: Integers) -> tuple[Floats, Floats]:
            if unbounded := [name for name, p in bound.space.priors.items() if not p.bounded]:
                raise Withheld(f"the range of {unbounded[0]} is unbounded")
            key = cache_key(bound.model, bound.situation)
            with _lock:
                if key not in known:
                    known[key] = _of_each_design(penalty, bound, ridge)
            if all(isinstance(known[key][each], str) for each in np.unique(design)):
                raise Withheld(known[key][design[0]])
            found = [(np.nan, np.nan) if isinstance(each, str) else each for each in known[key]]
            value, error = np.array(found)[design].T
            return value, error

        return of_designs

    return decorate


def _of_each_design(
    penalty: Callable[[BoundModel], Penalty], bound: BoundModel, ridge: bool
) -> list[Penalty | str]:
    """People who lost a few trials have nearly one penalty, and a rough volume gives the rest."""
    by_levels: dict[tuple[str, ...], dict[float, Penalty | str]] = {}
    found: list[Penalty | str] = []
    for number, situation in enumerate(bound.situation.each):
        model = bound.model.only_on(situation.design)
        alone = replace(situation, others=(), fit=Search(), loss="nll", informed_by=None)
        own_levels = (bound, number) if model is bound.model else (bind(model, alone), 0)
        volume = _rough_volume(*own_levels, ridge) if bound.situation.others else 0.0
        computed = by_levels.setdefault(model.parameters, {})
        nearest = next((each for each in computed if abs(each - volume) <= _ALIKE), volume)
        if nearest not in computed:
            try:
                computed[nearest] = penalty(bind(model, alone))
            except Withheld as reason:
                computed[nearest] = str(reason)
        own, shift = computed[nearest], np.nan_to_num(volume - nearest)
        found.append(own if isinstance(own, str) else (own[0] + shift, np.hypot(own[1], shift / 4)))
    return found


def _rough_volume(bound: BoundModel, design: int, ridge: bool) -> float:
    _, weight, matrices = _information(bound, design, 0, nodes=256)
    if bound.noise_parameters:  # an unknown sd has its own information
        weight, ridge = weight * np.sqrt(bound.points[design]), False
    return float(logsumexp(_log_heights(bound, matrices, ridge), b=weight))


def _log_heights(bound: BoundModel, matrices: Floats, ridge: bool) -> Floats:
    """Of Jeffreys's density. The ridge keeps it above 0, by the ranges' own widths."""
    width = bound.space.box[2]
    scaled = matrices * width * width[:, None] / (2 * np.pi)
    return np.linalg.slogdet(scaled + ridge * np.eye(len(width)))[1] / 2


@_by_design(ridge=False)
def fisher_penalty(bound: BoundModel) -> Penalty:
    """(k / 2) ln(n / 2 pi) + ln of the integral of sqrt(det I), with I for one observation.

    We integrate the whole experiment's information, which holds the factor of n already.
    """
    k = len(bound.space)
    volumes = np.array([_volume(bound, scramble) for scramble in range(_SCRAMBLES)])
    log_volume = np.log(volumes.mean())
    if bound.noise_parameters:
        low, high = bound.situation.noise.sd
        over_sd = (low**-k - high**-k) / k if k else np.log(high / low)
        log_volume += np.log(np.sqrt(2 * bound.points[0]) * over_sd)
    error = volumes.std(ddof=1) / volumes.mean() / np.sqrt(_SCRAMBLES)
    return float(log_volume - (k + bound.noise_parameters) / 2 * np.log(2 * np.pi)), float(error)


def _volume(bound: BoundModel, scramble: int) -> float:
    if not bound.space:
        return 1.0
    _, weight, matrices = _information(bound, 0, scramble)
    scale = np.sqrt(np.einsum("bii->bi", matrices))
    correlation = np.nan_to_num(matrices / scale[:, None] / scale[:, :, None], posinf=0, neginf=0)
    axes, box = np.sqrt(np.linalg.eigvalsh(correlation).clip(0)), weight * scale.prod(axis=1)
    # Rounding makes any matrix regular where it is tiny, so judge by the nodes that count.
    if not axes[:, 0] @ box > 1e-5 * box.sum():
        raise Withheld("its information matrix is singular: this design cannot identify it")
    return float(np.mean(axes.prod(axis=1) * box))


def _information(
    bound: BoundModel, design: int, scramble: int, nodes: int | None = None
) -> tuple[Floats, Floats, Floats]:
    """Nodes across the ranges, their weights in an integral, and the Fisher information there.

    A node where the model is undefined has no weight.
    """
    k, (low, high, _) = len(bound.space), bound.space.box[:, :, None]
    # Information is infinite where a probability meets 0 or 1, so crowd the nodes at the ends.
    angle = np.pi / 2 * sobol(k, nodes or 2 ** min(10 + k, 14), scramble)
    values = bound.space.from_box(low + (high - low) * np.sin(angle) ** 2)
    weight = np.prod((high - low) * np.pi / 2 * np.sin(2 * angle), axis=0)
    batches = tiles(len(weight), (k + 1) * bound.points.max())
    matrices = np.concatenate([bound.information(values[:, b], design).T for b in batches])
    return values, weight * ~np.isnan(matrices).any(axis=(1, 2)), np.nan_to_num(matrices)


@_by_design(ridge=True)
def normaliser(bound: BoundModel) -> Penalty:
    """ln of the maximum likelihood, summed over all possible data.

    That sum is the mean, over the model's own data, of maximum over marginal likelihood. It
    depends on the ranges alone, and uniform priors reach all of them.
    """
    ranges = {name: (prior.low, prior.high) for name, prior in bound.model.ranges.items()}
    bound = bind(bound.model.using(None, **ranges), bound.situation)
    data, weight = _telling_data(bound)
    fits = bound.situation.fit(bound, data)
    evidence, _ = log_evidence(bound, data, fits, UNBIASED)
    ratios = np.log(weight) - bound.report(fits.total, data) - evidence
    effective = np.exp(2 * logsumexp(ratios) - logsumexp(2 * ratios))
    if not effective >= _LEAST_EFFECTIVE:
        raise Withheld(f"its normaliser rests on fewer than {_LEAST_EFFECTIVE} effective data sets")
    error = np.sqrt(max(1 / effective - 1 / _DATA_SETS, 0))
    return float(logsumexp(ratios) - np.log(_DATA_SETS)), float(error)


def _telling_data(bound: BoundModel) -> tuple[Data, Floats]:
    """Data sets from where the model's predictions change fastest, and weights that undo that."""
    values, in_box, matrices = _information(bound, 0, 0)
    prior = in_box * bound.space.volume(values)
    rng, sd = stream(0), np.ones(len(prior))
    if bound.noise_parameters:
        low, high = bound.situation.noise.sd
        sd = rng.permutation(np.geomspace(low, high, 2 * len(sd) + 1)[1::2])
    log_height = _log_heights(bound, matrices / sd[:, None, None] ** 2, ridge=True)
    prior, jeffreys = prior / prior.sum(), softmax(log_height + np.log(in_box))
    chance = 0.2 * prior + 0.8 * jeffreys
    order = np.argsort(chance)  # even steps would fall in with the rhythm of Sobol's own order
    chosen = order[
        np.searchsorted(chance[order].cumsum(), (np.arange(_DATA_SETS) + 0.5) / _DATA_SETS)
    ]
    data = bound.simulate(values[:, chosen], np.zeros(_DATA_SETS, int), rng)
    if bound.noise_parameters:
        data = Data.of(rng.normal(bound.expect(values[:, chosen], data), sd[chosen]))
    return data, prior[chosen] / chance[chosen]
