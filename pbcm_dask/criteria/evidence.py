"""The marginal likelihood, by importance sampling.

A table is a sample from the prior, which is enough for a wide posterior. Draws around the peak
cover a narrow one. Weighing each sample against all the densities (Veach and Guibas's balance
heuristic) needs no choice between them. Where the error stays large, the next round adds bells at
the heaviest samples, and so follows a curved ridge or finds another peak.
"""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import gammaincinv, logit, ndtri

from ..binding.bound import Fits, Problem
from ..binding.table import MOST_NUMBERS, Table
from ..numerics.sobol import sobol
from ..numerics.tiles import CACHE, joined, tiles
from ..vocabulary.arrays import Flags, Floats
from ..vocabulary.losses import Data
from .laplace import Bells, climb
from .weights import FREEDOM, Samples, scatter, weigh


class Effort(NamedTuple):
    draws: int
    """From each bell, if that is more than 16 for each parameter."""
    in_all: int
    """The fewest draws of a round."""
    rows: int
    """Of later rounds' tables, as a multiple of the fitter's."""
    error: float
    """Small enough to stop."""
    least_rounds: int
    most_rounds: int


USUAL = Effort(draws=32, in_all=32, rows=1, error=0.2, least_rounds=1, most_rounds=4)
UNBIASED = USUAL._replace(in_all=256, error=0.25, most_rounds=3)
"""All data sets meet the same draws, so a mean over many keeps the small bias of those."""
PRECISE = Effort(draws=128, in_all=128, rows=16, error=0.03, least_rounds=2, most_rounds=5)


def log_evidence(
    problem: Problem, data: Data, fits: Fits, effort: Effort = USUAL
) -> tuple[Floats, Floats]:
    """ln p(data | model) and its standard error, given maximum-likelihood `fits`."""
    loss, k = problem.loss, len(fits.values)
    peak = loss.energy(fits.total, data.points)
    mean, error = -peak, 0 * peak
    todo = np.flatnonzero(np.isfinite(peak) & (k > 0))
    starts = logit(problem.model.unit(fits.values[:, todo])).T[:, None]
    starts = np.where(np.abs(starts) < 14, starts, 4 * np.sign(starts))  # off any bound
    bells = Bells(np.empty((todo.size, 0, k)), np.empty((todo.size, 0, k, k)))
    astray, draws = np.zeros(todo.size, bool), 2 ** (max(effort.draws, 16 * k) - 1).bit_length()
    for done in range(effort.most_rounds):
        if not todo.size:
            break
        some = data.take(todo)
        bells = _with_more(bells, starts, astray, problem, some)
        # Bells sit on the last round's samples, so using those again would bias the mean.
        fresh = _with_new_table(problem, effort.rows, done) if done else problem
        standard = _student(k, max(draws * 4**done, effort.in_all), done)
        mean[todo], error[todo], astray, starts = joined(
            _sample(fresh, some.take(t), peak[todo[t]], bells.take(t), standard)
            for t in tiles(todo.size, standard.size + _table(fresh).rows, 2 * CACHE)
        )
        unsure = ~(error[todo] <= effort.error) | (done + 1 < effort.least_rounds + astray)
        todo, astray, starts = todo[unsure], astray[unsure], starts.T[unsure]
        bells = bells.take(unsure)
    constant = loss.report(fits.total, data) - loss.nats(fits.total, data.points)
    return mean - constant - np.log(_defined(problem)), error


def _with_more(bells: Bells, starts: Floats, astray: Flags, problem: Problem, data: Data) -> Bells:
    """The more bells there are, the shorter the new ones, and the nearer to their starts."""
    n, more, k = starts.shape
    tether = np.zeros((n, more, k))
    if known := bells.centre.shape[1]:
        variance = (np.linalg.inv(bells.root[:, 0]) ** 2).sum(axis=1)
        tether += 0.2 * ((known + more) ** (2 / k) - 1) / variance[:, None]
        tether[astray, 0] = 0  # free to climb another peak
    owner = np.arange(n).repeat(more)
    centre, root = climb(problem, data, owner, starts.reshape(-1, k), tether.reshape(-1, k))
    return Bells(
        np.hstack([bells.centre, centre.reshape(n, more, k)]),
        np.hstack([bells.root, root.reshape(n, more, k, k)]),
    )


def _sample(
    problem: Problem, data: Data, peak: Floats, bells: Bells, standard: Floats
) -> tuple[Floats, Floats, Flags, Floats]:
    """Draw from the bells by these `standard` t deviates, and weigh them with the table's rows."""
    loss, (k, draws) = problem.loss, standard.shape
    places = scatter(*bells, standard)
    unit = 1 / (1 + np.exp(-np.clip(places, -35, 35)))
    values, owner = problem.model.at(unit.reshape(k, -1)), np.arange(data.size).repeat(draws)
    totals = [
        loss.total(problem.source.predict(values[:, t]), data.take(owner[t]))
        for t in tiles(owner.size, len(data.y))
    ]
    table = _table(problem).unit[:, None]

    def samples(totals: Floats, places: Floats, unit: Floats) -> Samples:
        energy, prior = loss.energy(totals, data.points).T, (unit * (1 - unit)).prod(axis=0)
        return Samples(*(np.ascontiguousarray(each) for each in (energy, places, prior)))

    drawn = samples(np.hstack(totals).reshape(-1, draws).T, places, unit)
    return weigh(drawn, samples(problem.against_table(data), logit(table), table), peak, *bells)


def _table(problem: Problem) -> Table:
    assert problem.table is not None
    return problem.table


def _with_new_table(problem: Problem, multiple: int, variant: int = 0) -> Problem:
    points, rows = _table(problem).means.shape
    rows = min(rows * multiple, max(rows, MOST_NUMBERS // 8 // points))
    unit = sobol(len(problem.model.priors), rows, variant)
    return replace(problem, table=Table(unit, problem.source.predict(problem.model.at(unit))))


def _defined(problem: Problem) -> float:
    """The share of the prior that generates data: values without a prediction are drawn again."""
    if _table(problem).valid.all():
        return 1.0
    return float(_table(_with_new_table(problem, 32)).valid.mean())


@lru_cache(maxsize=32)
def _student(k: int, draws: int, round_: int) -> Floats:
    unit = sobol(k + 1, draws, 3 + round_)
    return ndtri(unit[:k]) / np.sqrt(2 * gammaincinv(FREEDOM / 2, unit[k]) / FREEDOM)
