"""The marginal likelihood, by importance sampling.

The table is a sample from the prior, which is enough for a wide posterior. Draws around the fit
cover a narrow one. Weighing each sample against both densities (Veach and Guibas's balance
heuristic) needs no choice between the two. Fits whose error stays large get more draws, from a
proposal adapted to the last ones. All of it happens on the logits of the unit cube.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit, gammaincinv, gammaln, logit, ndtri

from ..fitting.polish import local_shape
from ..fitting.problem import Fits, Problem
from ..fitting.sobol import sobol
from ..fitting.steps import kernel
from ..fitting.tiles import CACHE, joined, tiles
from ..vocabulary.arrays import Floats
from ..vocabulary.losses import Data

_FREEDOM = 4
"""Of the t proposal, whose tails must be heavier than the posterior's."""


class Proposal(NamedTuple):
    centre: Floats
    covariance: Floats


def log_evidence(
    problem: Problem, data: Data, fits: Fits, precise: bool = False
) -> tuple[Floats, Floats]:
    """ln p(data | model) and its standard error, given maximum-likelihood `fits`."""
    assert problem.table is not None
    loss, k = problem.loss, len(problem.model.priors)
    peak = loss.energy(fits.total, data.points)
    ratio, errors = np.where(np.isfinite(peak), 1.0, np.nan), 0 * peak
    todo = np.flatnonzero(np.isfinite(peak) & (k > 0))
    error, rounds = (0.02, 4) if precise else (0.15, 3)
    for round_ in range(rounds + (k > 4)):
        if not todo.size:
            break
        draws = 2 ** (4 + (k - 1).bit_length()) * 4**round_
        some, values = data.take(todo), fits.values[:, todo]
        if not round_:
            proposal = _around(problem, some, values)
        each = max(draws * len(data.y), problem.table.rows)
        ratio[todo], errors[todo], centre, covariance = joined(
            _sample(
                problem, some.take(t), peak[todo[t]], Proposal(*(p[t] for p in proposal)), draws
            )
            for t in tiles(todo.size, each, 2 * CACHE)
        )
        unsure = ~(errors[todo] <= error)
        todo, proposal = todo[unsure], Proposal(centre.T[unsure], covariance.T[unsure])
    constant = loss.report(fits.total, data) - loss.nats(fits.total, data.points)
    # Generators never use values at which the model is undefined, so the prior is the rest.
    return np.log(ratio / problem.table.valid.mean()) - peak - constant, errors


def _around(problem: Problem, data: Data, values: Floats) -> Proposal:
    """Laplace's approximation, widened to the prior at most, and moved off any bound."""
    model, loss, k = problem.model, problem.loss, len(values)
    trial, everyone = np.ascontiguousarray(values.T), np.arange(data.size)
    total, gradient, curvature = joined(
        local_shape(problem, loss, data.take(tile), trial, everyone[tile])
        for tile in tiles(data.size, (k + 1) * len(data.y))
    )
    unit, nudge = np.clip(model.unit(values), 2e-9, 1 - 2e-9), 1e-6 * np.abs(total) + 1e-100
    stretch = (model.at(unit + 1e-9) - model.at(unit - 1e-9)) / 2e-9
    nats = (loss.nats(total + nudge, data.points) - loss.nats(total, data.points)) / nudge
    precision = (nats * curvature * stretch * stretch[:, None]).T
    diagonal = np.arange(k)
    precision[:, diagonal, diagonal] *= 1 + 1e-10
    precision[:, diagonal, diagonal] += 12 + (nats * gradient * stretch).T ** 2
    covariance, unit = np.linalg.inv(precision), unit.T
    variance = covariance[:, diagonal, diagonal]
    room = 0.8 * np.sqrt(variance)
    shift = (np.clip(unit, room, 1 - room) - unit) / variance
    unit = np.clip(unit + np.einsum("bij,bj->bi", covariance, shift), room / 2, 1 - room / 2)
    slope = 1 / (unit * (1 - unit))
    return Proposal(logit(unit), covariance * slope[:, None] * slope[:, :, None])


def _sample(
    problem: Problem, data: Data, peak: Floats, proposal: Proposal, draws: int
) -> tuple[Floats, ...]:
    """The mean likelihood over its peak, its relative error, and a better proposal."""
    table, loss, (centre, covariance) = problem.table, problem.loss, proposal
    n, k = centre.shape
    assert table is not None
    root = np.linalg.cholesky(covariance * (1 + 1e-9 * np.eye(k)))
    logits = (centre[:, :, None] + root @ _student(k, draws)).transpose(1, 2, 0)
    unit = expit(np.clip(logits, -30, 30), order="C")
    means = np.hstack(
        [
            problem.source.predict(problem.model.at(unit.reshape(k, -1)[:, tile]))
            for tile in tiles(draws * n, len(data.y), 4 * CACHE)
        ]
    )
    near = loss.total(means, Data(np.tile(data.y, draws))).reshape(draws, n)
    sums = np.zeros((n, 2)), np.zeros((n, k)), np.zeros((n, k, k))
    density = np.exp(gammaln((_FREEDOM + k) / 2) - gammaln(_FREEDOM / 2))
    density = density / (_FREEDOM * np.pi) ** (k / 2) / np.einsum("bii->bi", root).prod(axis=1)
    shape = np.ascontiguousarray(centre), root.astype(float), density * draws / table.rows
    for totals, places, where in (
        (problem.against_table(data), table.unit[..., None], logit(table.unit)[..., None]),
        (near, unit, logits),
    ):
        energy = loss.energy(totals, data.points)
        _weigh(energy, np.array(places, order="C"), np.array(where, order="C"), peak, *shape, *sums)
    weight, variance = sums[0].T
    drift = np.nan_to_num(sums[1] / weight[:, None])
    spread = np.nan_to_num(sums[2] / weight[:, None, None]) - drift[:, None] * drift[:, :, None]
    error = np.sqrt(np.maximum(variance, 0)) / weight
    trust = np.nan_to_num(1 / (1 + (k + 2) * np.maximum(error, 0.05) ** 2))[:, None, None]
    better = trust * spread + (1 - trust) * covariance
    return weight / table.rows, error, (centre + drift).T, better.T


@kernel
def _weigh(
    energy: Floats,
    unit: Floats,
    logits: Floats,
    peak: Floats,
    centre: Floats,
    root: Floats,
    height: Floats,
    sums: Floats,
    first: Floats,
    second: Floats,
) -> None:
    """Add one sample's weights, their variance and their moments about the proposal's centre."""
    (samples, n), k = energy.shape, len(unit)
    away, standard, own = np.empty(k), np.empty(k), np.zeros(n)
    for s in range(samples):
        for b in range(n):
            if not energy[s, b] - peak[b] < 12 + 2 * k:
                continue
            column, prior, distance = b if unit.shape[2] > 1 else 0, 1.0, 0.0
            for i in range(k):
                prior *= unit[i, s, column] * (1 - unit[i, s, column])
                away[i] = standard[i] = logits[i, s, column] - centre[b, i]
                for j in range(i):
                    standard[i] -= root[b, i, j] * standard[j]
                standard[i] /= root[b, i, i]
                distance += standard[i] ** 2
            falloff, proposed = 1 / np.sqrt(1 + distance / _FREEDOM), height[b]
            for _ in range(_FREEDOM + k):
                proposed *= falloff
            weight = np.exp(peak[b] - energy[s, b]) * prior / (prior + proposed)
            own[b] += weight
            sums[b, 1] += weight**2
            for i in range(k):
                first[b, i] += weight * away[i]
                for j in range(k):
                    second[b, i, j] += weight * away[i] * away[j]
    for b in range(n):
        sums[b, 0] += own[b]
        sums[b, 1] -= own[b] ** 2 / samples


@lru_cache(maxsize=32)
def _student(k: int, draws: int) -> Floats:
    unit = sobol(k + 1, draws, 2)
    return ndtri(unit[:k]) / np.sqrt(2 * gammaincinv(_FREEDOM / 2, unit[k]) / _FREEDOM)
