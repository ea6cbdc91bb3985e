"""The marginal likelihood, by importance sampling.

A table is a sample from the prior, which is enough for a wide posterior. Draws around the peak
cover a narrow one. Weighing each sample against all the densities (Veach and Guibas's balance
heuristic) needs no choice between them. Where the error stays large, the next round adds proposals
at the heaviest samples, and so follows a curved ridge or finds another peak. What is left
after that is annealed.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from ..binding.bound import BoundModel, Fits
from ..binding.table import MOST_NUMBERS
from ..numerics.sobol import sobol
from ..numerics.tiles import CACHE, joined, tiles
from ..vocabulary.arrays import Flags, Floats
from ..vocabulary.data import Data
from .annealing import annealed
from .laplace import FARTHEST, Proposals, climb
from .weights import Samples, scatter, student, weigh

_FEW = 3
"""So many parameters are few enough for a table, and for a mixture that follows every bend."""


class Effort(NamedTuple):
    draws: int
    """From each proposal, if that is more than 12 for each parameter."""
    in_all: int
    """The fewest draws of a round."""
    rows: int
    """Of later rounds' tables, as a multiple of the first."""
    error: float
    """Small enough to stop, with up to three parameters. It grows in step with any more."""
    least_rounds: int
    most_rounds: int
    """With more than a few parameters, there are at most three, or two before annealing."""
    annealed: int = 0
    """The draws for each parameter and step of annealing, which is tried if the rounds fail."""


USUAL = Effort(draws=32, in_all=32, rows=1, error=0.2, least_rounds=1, most_rounds=4)
UNBIASED = USUAL._replace(in_all=256, error=0.25, most_rounds=3)
"""All data sets meet the same draws, so a mean over many keeps the small bias of those."""
PRECISE = Effort(128, in_all=128, rows=16, error=0.03, least_rounds=2, most_rounds=5, annealed=128)
THOROUGH = PRECISE._replace(draws=1024, error=0.005, most_rounds=4, annealed=768)
"""For a verdict that hangs on the error."""


def log_evidence(
    bound: BoundModel, data: Data, fits: Fits, effort: Effort = USUAL
) -> tuple[Floats, Floats]:
    """ln p(data | model) and its standard error, given maximum-likelihood `fits`."""
    loss, k = bound.loss, len(fits.values)
    peak = loss.marginal_nll(fits.total, data.points)
    mean, error = -peak, 0 * peak
    enough = effort.error * max(k / 3, 1)
    # Draws say nothing of the arms that they miss, and each further parameter can add some.
    allowance = 1 + max(k - _FEW, 0) / 3
    todo = np.flatnonzero(np.isfinite(peak) & (k > 0))
    starts = logit(bound.space.unit(fits.values[:, todo])).T[:, None]
    starts = np.where(np.abs(starts) < FARTHEST, starts, 4 * np.sign(starts))  # off any bound
    proposals = Proposals(np.empty((todo.size, 0, k)), np.empty((todo.size, 0, k, k)))
    astray, draws = np.zeros(todo.size, bool), 2 ** (max(effort.draws, 12 * k) - 1).bit_length()
    for done in range(effort.most_rounds if k <= _FEW else 2 if effort.annealed else 3):
        if not todo.size:
            break
        some = data.take(todo)
        proposals = _with_more(proposals, starts, astray, bound, some)
        fresh = _with_table(bound, effort.rows, done)
        standard = student(k, max(draws * 4**done, effort.in_all), done)
        mean[todo], error[todo], astray, starts = joined(
            _sample(fresh, some.take(t), peak[todo[t]], proposals.take(t), standard)
            for t in tiles(todo.size, standard.size + fresh.table_unit.shape[1], 2 * CACHE)
        )
        error[todo] *= allowance
        unsure = ~(error[todo] <= enough) | (done + 1 < effort.least_rounds + astray)
        todo, astray, starts = todo[unsure], astray[unsure], starts.T[unsure]
        proposals = proposals.take(unsure)
    for place, each in enumerate(todo if effort.annealed else ()):
        own, known = data.take(slice(each, each + 1)), Proposals(*(p[place] for p in proposals))
        found, spread = annealed(bound, own, known, effort.annealed * max(k, 4))
        if k > _FEW or not error[each] < spread:
            mean[each], error[each] = found, allowance * spread
    constant = bound.report(fits.total, data) - loss.profile_nll(fits.total, data.points)
    designs, which = np.unique(data.design, return_inverse=True)
    return mean - constant - np.log([bound.defined(each) for each in designs])[which], error


def _with_more(
    proposals: Proposals, starts: Floats, astray: Flags, bound: BoundModel, data: Data
) -> Proposals:
    """The more proposals there are, the shorter the new ones, and the nearer to their starts."""
    n, more, k = starts.shape
    tether = np.zeros((n, more, k))
    if known := proposals.centre.shape[1]:
        variance = (np.linalg.inv(proposals.root[:, 0]) ** 2).sum(axis=1)
        tether += 0.2 * ((known + more) ** (2 / k) - 1) / variance[:, None]
        tether[astray, 0] = 0  # free to climb another peak
    owner = np.arange(n).repeat(more)
    centre, root = climb(bound, data, owner, starts.reshape(-1, k), tether.reshape(-1, k))
    return Proposals(
        np.hstack([proposals.centre, centre.reshape(n, more, k)]),
        np.hstack([proposals.root, root.reshape(n, more, k, k)]),
    )


def _sample(
    bound: BoundModel, data: Data, peak: Floats, proposals: Proposals, standard: Floats
) -> tuple[Floats, Floats, Flags, Floats]:
    """Turn these `standard` t deviates into draws, and weigh them with the table's rows."""
    loss, (k, draws) = bound.loss, standard.shape
    places = scatter(*proposals, standard)
    unit = 1 / (1 + np.exp(-np.clip(places, -35, 35)))
    values, owner = bound.space.at(unit.reshape(k, -1)), np.arange(data.size).repeat(draws)
    totals = [bound.total(values[:, t], data.take(owner[t])) for t in tiles(owner.size, data.rows)]
    table = bound.table_unit[:, None]

    def samples(totals: Floats, places: Floats, unit: Floats) -> Samples:
        nll, prior = loss.marginal_nll(totals, data.points).T, (unit * (1 - unit)).prod(axis=0)
        return Samples(*(np.ascontiguousarray(each) for each in (nll, places, prior)))

    drawn = samples(np.hstack(totals).reshape(-1, draws).T, places, unit)
    return weigh(drawn, samples(bound.scan(data), logit(table), table), peak, *proposals)


def _with_table(bound: BoundModel, multiple: int, done: int) -> BoundModel:
    """Proposals sit on the last round's samples, so using those rows again would bias the mean."""
    k, rows = bound.table_unit.shape
    if k > _FEW:  # hardly a row would come near the peak
        rows = 128
    elif not done:
        return bound
    most = max(rows, MOST_NUMBERS // 8 // int(bound.points.max()))
    return bound.with_table(sobol(k, min(rows * multiple if done else rows, most), done))
