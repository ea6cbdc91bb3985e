"""Whether a model fits observed data as well as it fits data simulated at its own estimate.

Data from the whole prior would not do: how well a model fits depends on where in its range it is.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import fdtrc

from ..fitting.problem import Fits, Problem
from ..fitting.simulation import Simulation
from ..fitting.tiles import CACHE, tiles
from ..vocabulary.arrays import Floats, Integers
from ..vocabulary.losses import Data
from ..vocabulary.streams import drawn_keys, seed_for, stream

_FIRST_ROUND = 199
_SETTLED = 20
"""So many worse simulations show that the p-value is not a small one (Besag and Clifford)."""


class Adequacy(NamedTuple):
    p_value: Floats
    misfit: Floats
    """The observed deviance, or squared error, over the mean of the simulated ones."""


def adequacy(
    problem: Problem, fitter: Any, data: Data, fits: Fits, seed: int, level: float
) -> Adequacy:
    observed = fits.total - problem.loss.floor(data)
    seeds = [seed_for(seed, "adequacy", problem.model.name, y) for y in data.y.T]
    tried, worse, summed = np.zeros((3, data.size))
    resolving = round((10 if isinstance(problem.source, Simulation) else 20) / max(level, 1e-4))
    for count in (_FIRST_ROUND, max(resolving - 1 - _FIRST_ROUND, 0)):
        unsettled = np.flatnonzero(np.isfinite(observed) & (worse < _SETTLED) & (count > 0))
        for tile in tiles(unsettled.size, count * len(data.y), 8 * CACHE):
            some = unsettled[tile]
            simulated = _deviances(problem, fitter, fits.values, seeds, some, count)
            tried[some] += np.isfinite(simulated).sum(axis=1)
            worse[some] += (
                simulated
                >= observed[some, None] * (1 - 1e-6) - 1e-12 * np.abs(fits.total[some, None])
            ).sum(axis=1)
            summed[some] += np.nansum(simulated, axis=1)
    p_value = np.where(tried > 0, (worse + 1) / (tried + 1), np.nan)
    return Adequacy(p_value, observed / (summed / tried))


def _deviances(
    problem: Problem, fitter: Any, values: Floats, seeds: list[int], which: Integers, count: int
) -> Floats:
    y, keys = [], []
    for each in which:
        rng = stream(seeds[each], count)
        y.append(problem.source.sample(_near(problem, values[:, [each] * count], rng), rng))
        keys.append(drawn_keys(rng, count))
    data = Data(np.hstack(y))
    total: Floats = fitter(problem, data, np.hstack(keys)).total - problem.loss.floor(data)
    return total.reshape(len(which), count)


def _near(problem: Problem, values: Floats, rng: np.random.Generator) -> Floats:
    """A simulator's estimate is a row of its table, but no real truth is: move off it."""
    if not isinstance(problem.source, Simulation) or problem.table is None or not len(values):
        return values
    spacing = problem.table.rows ** (-1 / len(values))
    unit = problem.model.unit(values) + spacing * rng.uniform(-0.5, 0.5, values.shape)
    return problem.model.at(1 - np.abs(1 - np.abs(unit)))


def better_than_constant(squares: Floats, y: Floats, parameters: int) -> Floats:
    """The p-value of an F test against the mean: all that an unknown sd leaves to be tested."""
    spread, spare = ((y - y.mean(axis=0)) ** 2).sum(axis=0), len(y) - parameters
    used = max(parameters - 1, 1)
    ratio = np.maximum(spread - squares, 0) / used / (squares / spare)
    return np.nan_to_num(fdtrc(used, spare, ratio), nan=1.0)
