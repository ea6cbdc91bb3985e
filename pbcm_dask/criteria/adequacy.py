"""Whether a model fits observed data as well as it fits data simulated at its own estimate.

Data from the whole prior would not do: how well a model fits depends on where in its range it is.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, fdtrc

from ..binding.bound import BoundModel, Fits
from ..fitting.search import Search
from ..numerics.tiles import CACHE, tiles
from ..vocabulary.arrays import Floats, Integers, Keys
from ..vocabulary.data import Data
from ..vocabulary.streams import drawn_keys, stream

_ROUNDS = (49, 150, 300)
"""Simulations in each round but the last, which goes on until the level is resolved."""
_SETTLED = 20
"""So many worse simulations show that the p-value is not a small one (Besag and Clifford)."""


class Adequacy(NamedTuple):
    p_value: Floats
    misfit: Floats
    """The observed deviance, or squared error, over the simulated ones' mean. NaN for 0 / 0."""


def adequacy(bound: BoundModel, data: Data, fits: Fits, seed: int, level: float) -> Adequacy:
    observed = fits.total - bound.floor(data)
    rounding = 1e-12 * np.abs(fits.total) + 1e-20 * data.total(data.y**2)
    bar, seeds = observed * (1 - 1e-6) - rounding, bound.keys(seed, "adequacy", data)
    (tried, worse), usual = np.zeros((2, data.size)), np.full(data.size, np.nan)
    most = round((20 if bound.model.has_likelihood else 10) / max(level, 1e-4))
    for number, count in enumerate((*_ROUNDS, max(most - 1 - sum(_ROUNDS), 1))):
        clear = (worse >= _SETTLED) | (bdtr(worse, tried.astype(int), level) < 0.01)
        unsettled = np.flatnonzero(np.isfinite(observed) & ~clear)
        for tile in tiles(unsettled.size, count * data.rows, 8 * CACHE):
            some = unsettled[tile]
            values = fits.values[:, some].repeat(count, axis=1)
            simulated, keys = _simulate(bound, values, data.design[some], seeds[some], number)
            least = bar[some].repeat(count) if number else None
            deviance = _deviance(bound, values, simulated, keys, least).reshape(-1, count)
            tried[some] += np.isfinite(deviance).sum(axis=1)
            worse[some] += (deviance >= bar[some, None]).sum(axis=1)
            if not number:
                usual[some] = np.nansum(deviance, axis=1) / tried[some]
    saturated = np.fmax(observed, usual) <= 1000 * rounding
    p_value = np.where(tried > 0, (worse + 1) / (tried + 1), np.nan)
    return Adequacy(p_value, np.where(saturated, np.nan, observed / usual))


def _simulate(
    bound: BoundModel, values: Floats, design: Integers, seeds: Keys, round_: int
) -> tuple[Data, Keys]:
    """An equal run of data sets for each observed one, from a stream of its own."""
    parts, keys = [], []
    for own, number, seed in zip(np.hsplit(values, len(seeds)), design, seeds, strict=True):
        rng, count = stream(int(seed), round_), own.shape[1]
        parts.append(bound.simulate(bound.near(own, rng), np.full(count, number), rng))
        keys.append(drawn_keys(rng, count))
    return Data.joined(parts), np.hstack(keys)


def _deviance(
    bound: BoundModel, truth: Floats, data: Data, keys: Keys, least: Floats | None
) -> Floats:
    """Of each best fit. That is no worse than the truth's, so one below `least` needs no fit."""
    fitter, floor = bound.situation.fit, bound.floor(data)
    if least is None or not (isinstance(fitter, Search) and bound.model.has_likelihood):
        return np.asarray(fitter(bound, data, keys).total - floor)
    deviance = bound.total(truth, data) - floor
    if (to_fit := np.flatnonzero(deviance >= least)).size:
        deviance[to_fit] = fitter(bound, data.take(to_fit), keys[to_fit]).total - floor[to_fit]
    return deviance


def better_than_constant(squares: Floats, data: Data, parameters: Integers | int) -> Floats:
    """The p-value of an F test against the mean: all that an unknown sd leaves to be tested."""
    spread = data.total((data.y - data.total(data.y) / data.points) ** 2)
    used, spare = np.maximum(parameters - 1, 1), data.points - parameters
    ratio = np.maximum(spread - squares, 0) / used / (squares / spare)
    return np.nan_to_num(fdtrc(used, spare, ratio), nan=1.0)
