"""The marginal likelihood of one data set whose posterior is far from a few ellipses.

Chains are fitted to ever sharper powers of the likelihood, so that they close in on the posterior
from outside and leave none of its arms uncovered. Fresh draws from the last few give the estimate.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import expit, logit, logsumexp

from ..binding.bound import BoundModel
from ..fitting.starts import scan
from ..numerics.tiles import tiles
from ..vocabulary.arrays import Floats
from ..vocabulary.data import Data
from .chain import Chain
from .laplace import Proposals, climb
from .weights import mixture_density, scatter, student

_POWERS = (0.1, 0.2, 0.35, 0.5, 0.7, 0.7, 1.0)
_OTHER_STARTS = 16


class Proposal(Protocol):
    def draw(self, count: int, variant: int) -> Floats: ...
    def log_density(self, places: Floats) -> Floats: ...


class _Mixture(NamedTuple):
    """Of t distributions, in equal shares."""

    centre: Floats
    root: Floats

    def draw(self, count: int, variant: int) -> Floats:
        parts, k = self.centre.shape
        standard = student(k, parts * -(-count // parts), variant)
        return scatter(self.centre[None], self.root[None], standard)[:, 0]

    def log_density(self, places: Floats) -> Floats:
        return np.log(mixture_density(np.ascontiguousarray(places), self.centre, self.root))


def annealed(bound: BoundModel, data: Data, known: Proposals, draws: int) -> tuple[float, float]:
    """The log of the mean likelihood and its standard error, from 16 times `draws` evaluations."""
    peaks = _with_other_peaks(bound, data, known)
    made: list[Proposal] = [_Mixture(peaks.centre, peaks.root / 2)]
    places, (likelihood, mixed) = np.empty((len(bound.space), 0)), np.empty((2, 0))
    for done, power in enumerate(_POWERS):
        new = made[-1].draw(draws, 10 + done)
        mixed = np.append(np.logaddexp(mixed, made[-1].log_density(places)), _summed(made, new))
        places = np.hstack([places, new])
        likelihood = np.append(likelihood, _log_likelihood(bound, data, new))
        wanted = min(draws / 4, 20 * len(places) * (done + 1))
        weight = _flattened(power * likelihood + _log_prior(places) - mixed, wanted)
        kept = weight > 0.05 / len(weight)
        made.append(Chain.fitted(places[:, kept], weight[kept] / weight[kept].sum()))

    final = [peaks, *made[-4:]]
    parts = [each.draw(2 * draws, 20 + number) for number, each in enumerate(final)]
    places, counts = np.hstack(parts), np.array([part.shape[1] for part in parts])
    log_weight = _log_likelihood(bound, data, places) + _log_prior(places)
    log_weight -= logsumexp([p.log_density(places) for p in final], 0, counts[:, None])
    mean = logsumexp(log_weight)
    shares = np.split(np.exp(log_weight - mean), counts.cumsum()[:-1])
    return float(mean), float(np.sqrt(sum(len(each) * each.var() for each in shares)))


def _with_other_peaks(bound: BoundModel, data: Data, known: Proposals) -> _Mixture:
    """Climb from good rows all over the table, and keep the peaks that hold some mass."""
    _, rows = scan(bound, data, _OTHER_STARTS)
    starts = logit(bound.table_unit[:, rows[:, 0]]).T
    other = climb(bound, data, np.zeros(len(starts), int), starts, 0 * starts)
    centre, root = (np.concatenate(each) for each in zip(known, other, strict=True))
    height = _log_likelihood(bound, data, centre.T) + _log_prior(centre.T)
    mass = height - np.log(np.diagonal(root, axis1=1, axis2=2)).sum(axis=1)
    kept = ~(mass < np.nanmax(mass) - 10) & np.isfinite(mass)
    kept[0] = True
    return _Mixture(centre[kept], root[kept])


def _summed(proposals: Sequence[Proposal], places: Floats) -> Floats:
    return np.logaddexp.reduce([each.log_density(places) for each in proposals])


def _log_likelihood(bound: BoundModel, data: Data, places: Floats) -> Floats:
    values = bound.space.at(expit(np.clip(places, -35, 35)))
    owner = np.zeros(places.shape[1], int)
    totals = [bound.total(values[:, t], data.take(owner[t])) for t in tiles(owner.size, data.rows)]
    nll = bound.loss.marginal_nll(np.hstack(totals), data.points)
    return np.where(nll < np.inf, -nll, -np.inf)


def _log_prior(places: Floats) -> Floats:
    size = np.abs(places)
    return -(size + 2 * np.log1p(np.exp(-size))).sum(axis=0)


def _flattened(log_weight: Floats, effective: float) -> Floats:
    """Weights that sum to 1, raised to a power that leaves them worth so many samples."""
    for power in 0.8 ** np.arange(60):
        weight = np.exp(power * (log_weight - log_weight.max()))
        weight /= weight.sum()
        if weight @ weight <= 1 / effective:
            break
    return np.asarray(weight)
