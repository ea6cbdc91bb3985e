"""Whether a model fits observed data as well as it fits data simulated at its own estimate.

Data from the whole prior would not do: how well a model fits depends on where in its range it is.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import fdtrc

from ..binding.bound import Fits, Problem
from ..binding.formula import Curve
from ..binding.simulator import Simulation
from ..fitting.search import Search
from ..numerics.tiles import CACHE, tiles
from ..vocabulary.arrays import Floats, Integers, Keys
from ..vocabulary.losses import Data
from ..vocabulary.streams import drawn_keys, seed_for, stream

_FIRST_ROUND = 199
_SETTLED = 20
"""So many worse simulations show that the p-value is not a small one (Besag and Clifford)."""


class Adequacy(NamedTuple):
    p_value: Floats
    misfit: Floats
    """The observed deviance, or squared error, over the simulated ones' mean. NaN for 0 / 0."""


def adequacy(
    problem: Problem, fitter: Any, data: Data, fits: Fits, seed: int, level: float
) -> Adequacy:
    observed = fits.total - problem.loss.floor(data)
    rounding = 1e-12 * np.abs(fits.total) + 1e-20 * data.total(data.y**2)
    bar = observed * (1 - 1e-6) - rounding
    seeds = [seed_for(seed, "adequacy", problem.model.name, y) for y in data.y.T]
    (tried, worse), usual = np.zeros((2, data.size)), np.full(data.size, np.nan)
    resolving = round((10 if isinstance(problem.source, Simulation) else 20) / max(level, 1e-4))
    optimal = isinstance(fitter, Search) and isinstance(problem.source, Curve)
    for later, count in enumerate((_FIRST_ROUND, max(resolving - 1 - _FIRST_ROUND, 0))):
        unsettled = np.flatnonzero(np.isfinite(observed) & (worse < _SETTLED) & (count > 0))
        for tile in tiles(unsettled.size, count * len(data.y), 8 * CACHE):
            some = unsettled[tile]
            simulated, keys = _simulate(problem, fits.values, seeds, some, count)
            floor, to_fit = problem.loss.floor(simulated), np.arange(simulated.size)
            deviance: Floats = np.full(simulated.size, np.nan)
            if later and optimal:
                # The best fit is no worse than the truth, so most need no fit to be counted.
                means = problem.source.predict(fits.values[:, some]).repeat(count, axis=1)
                deviance = problem.loss.total(means, simulated) - floor
                to_fit = np.flatnonzero(deviance >= bar[some].repeat(count))
            if to_fit.size:
                found = fitter(problem, simulated.take(to_fit), keys[to_fit])
                deviance[to_fit] = found.total - floor[to_fit]
            deviance = deviance.reshape(-1, count)
            tried[some] += np.isfinite(deviance).sum(axis=1)
            worse[some] += (deviance >= bar[some, None]).sum(axis=1)
            if not later:
                usual[some] = np.nansum(deviance, axis=1) / tried[some]
    saturated = np.fmax(observed, usual) <= 1000 * rounding
    p_value = np.where(tried > 0, (worse + 1) / (tried + 1), np.nan)
    return Adequacy(p_value, np.where(saturated, np.nan, observed / usual))


def _simulate(
    problem: Problem, values: Floats, seeds: list[int], which: Integers, count: int
) -> tuple[Data, Keys]:
    y, keys = [], []
    for each in which:
        rng = stream(seeds[each], count)
        near = _near(problem, values[:, [each]].repeat(count, axis=1), rng)
        y.append(problem.source.sample(near, rng))
        keys.append(drawn_keys(rng, count))
    return Data(np.hstack(y)), np.hstack(keys)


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
