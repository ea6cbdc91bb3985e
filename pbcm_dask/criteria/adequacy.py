"""Whether a model fits observed data as well as it fits data simulated at its own estimate.

Data from the whole prior would not do: how well a model fits depends on where in its range it is.
Each data set is ranked among the simulated ones on every discrepancy: the deviance, and the
patterns in its residuals. The p-value is that of its most extreme rank.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, bdtrc, fdtrc

from ..binding.bound import BoundModel, Fits
from ..fitting.best import Best
from ..fitting.search import Search
from ..numerics.sobol import sobol
from ..numerics.tiles import CACHE, tiles
from ..vocabulary.arrays import Floats, Integers, Keys
from ..vocabulary.data import Data, grouped
from ..vocabulary.streams import drawn_keys, keys, stream
from .patterns import Patterns, Trials

_ROUNDS = (49, 150, 300)
"""Simulations in each round but the last, which goes on until the level is resolved."""
_QUICK_ROUNDS = (8, 41, 150, 300)
_STEPS_FROM_THE_TRUTH = 8
_SETTLED = 20
"""So many worse simulations show that the p-value is not a small one (Besag and Clifford)."""


class Adequacy(NamedTuple):
    p_value: Floats
    misfit: Floats
    """The observed deviance, or squared error, over the simulated ones' mean. NaN for 0 / 0."""


def adequacy(
    bound: BoundModel,
    data: Data,
    fits: Fits,
    seed: int,
    level: float,
    trials: Sequence[Trials] = (),
    quick: bool = False,
) -> Adequacy:
    """`trials` are those behind each data set, if they were pooled.

    A `quick` test only settles on which side of `level` each p-value lies, and its data sets
    share random streams.
    """
    found = np.full((2, data.size), np.nan)
    seeds = keys(seed, range(data.size)) if quick else bound.keys(seed, "adequacy", data)
    for label, which in grouped(np.arange(data.size) if trials else data.design):
        patterns = Patterns(bound, data.design[which[0]], trials[label] if trials else None)
        which = which[np.isfinite(fits.total[which])]
        if which.size and (len(patterns) or not bound.noise_parameters):
            own = Fits(fits.total[which], fits.values[:, which])
            test = _Test(bound, patterns, data.take(which), own, seeds[which], quick)
            found[:, which] = test.run(level)
    return Adequacy(*found)


@dataclass
class _Test:
    """Of data sets that share a design. Discrepancies run along the first axis."""

    bound: BoundModel
    patterns: Patterns
    data: Data
    fits: Fits
    seeds: Keys
    quick: bool

    def run(self, level: float) -> Adequacy:
        data, has_deviance = self.data, not self.bound.noise_parameters
        trials = self.patterns.trials
        observed = self._measure(self.fits, data, trials.y[:, None] if trials else None)
        rounding = 1e-12 * np.abs(self.fits.total) + 1e-20 * data.total(data.y**2)
        bar = observed - 1e-6 * np.abs(observed)
        bar[0] -= rounding * has_deviance
        p_value, usual = np.full((2, data.size), np.nan)
        going, simulated = np.arange(data.size), np.empty((len(bar), data.size, 0))
        rounds = _QUICK_ROUNDS if self.quick else _ROUNDS
        most = round((20 if self.bound.model.has_likelihood else 10) / max(level, 1e-4))
        for number, count in enumerate((*rounds, max(most - 1 - sum(rounds), 1))):
            near = self._worth_fitting(bar[:, going], simulated)
            rows = max(data.rows, len(trials.y) if trials else 0)
            more = [
                self._simulate(going[tile], near[:, tile], count, number)
                for tile in tiles(going.size, count * rows, 8 * CACHE)
            ]
            simulated = np.concatenate([simulated, np.concatenate(more, axis=1)], axis=2)
            tried = np.isfinite(simulated[0]).sum(axis=1)
            if has_deviance and not number:
                usual = np.nansum(simulated[0], axis=1) / tried
            worse, fewest = _worse(bar[:, going], simulated)
            p_value[going] = np.where(tried > 0, (worse + 1) / (tried + 1), np.nan)
            clear = (fewest >= _SETTLED) | (bdtr(worse, tried, level) < 0.01)
            clear |= (bdtr(fewest, tried, level) < 0.01) & (p_value[going] < level)
            if self.quick:
                clear |= bdtrc(fewest - 1, tried, level) < 0.01
            elif number:
                clear |= worse >= _SETTLED
            going, simulated = going[~clear], simulated[:, ~clear]
            if not going.size:
                break
        if self.bound.responses:  # a density has no perfect fit, and its total depends on the unit
            return Adequacy(p_value, np.exp((observed[0] - usual) / data.points))
        saturated = np.fmax(observed[0], usual) <= 1000 * rounding
        return Adequacy(p_value, np.where(saturated, np.nan, observed[0] / usual))

    def _measure(self, fits: Fits, data: Data, dealt: Floats | None) -> Floats:
        failed = ~np.isfinite(fits.total)
        values = np.where(failed, self.fits.values[:, :1], fits.values)
        found = self.patterns(values, data, dealt, observed=data is self.data)
        if not self.bound.noise_parameters:
            found = np.vstack([fits.total - self.bound.floor(data), found])
        return np.where(failed, np.nan, found)

    def _worth_fitting(self, bar: Floats, simulated: Floats) -> Floats:
        """How large a discrepancy must be at the truth for the best fit's to matter.

        A fit lowers a deviance, and seldom doubles a pattern. Only those discrepancies matter on
        which the observed data are still about the most extreme.
        """
        exact = isinstance(self.bound.situation.fit, Search) and self.bound.model.has_likelihood
        if not (exact and simulated.size) or self.bound.noise_parameters:
            return np.full(bar.shape, -np.inf)
        worse = (simulated >= bar[..., None]).sum(axis=2)
        near = np.vstack([bar[:1], bar[1:] / 2])
        return np.where(worse <= 2 * worse.min(axis=0) + 2, near, np.inf)

    def _simulate(self, which: Integers, near: Floats, count: int, round_: int) -> Floats:
        """Discrepancies by (kind, observed data set, simulation)."""
        bound, parts, drawn = self.bound, [], []
        for run in [which] if self.quick else which[:, None]:
            rng = stream(int(self.seeds[run[0]]), round_)
            truth = bound.near(self.fits.values[:, run].repeat(count, axis=1), rng)
            parts.append(bound.simulate(truth, self.data.design[run].repeat(count), rng))
            drawn.append(drawn_keys(rng, truth.shape[1]))
        data, seeds, owner = Data.joined(parts), np.hstack(drawn), which.repeat(count)
        truth = self.fits.values[:, owner]
        if bound.noise_parameters:
            data = self._with_fitted_sd(data, owner)
        dealt = self.patterns.trials.dealt(data.y, rng) if self.patterns.trials else None
        if np.isneginf(near).all():
            found = self._measure(self._refit(truth, data, seeds), data, dealt)
        else:
            found = self._measure(Fits(bound.total(truth, data), truth), data, dealt)
            if (to_fit := np.flatnonzero((found >= near.repeat(count, axis=1)).any(axis=0))).size:
                some, own = data.take(to_fit), None if dealt is None else dealt[:, to_fit]
                fits = self._refit(truth[:, to_fit], some, seeds[to_fit])
                found[:, to_fit] = self._measure(fits, some, own)
        return found.reshape(len(found), len(which), count)

    def _refit(self, truth: Floats, data: Data, seeds: Keys) -> Fits:
        """A costly model only steps downhill from the truth. Other optima are seldom better."""
        bound = self.bound
        if not (bound.costly and bound.space and isinstance(bound.situation.fit, Search)):
            return bound.situation.fit(bound, data, seeds)
        best = Best(bound, data.contiguous(), bound.space.to_box(truth), _STEPS_FROM_THE_TRUTH)
        return Fits(best.found.total, best.values)

    def _with_fitted_sd(self, data: Data, owner: Integers) -> Data:
        """Simulated data draw their sd from its whole range, and should have the observed one."""
        mean = self.bound.expect(self.fits.values, self.data)
        squares = self.data.total((self.data.y - mean) ** 2)[owner]
        errors = data.y - mean[:, owner]
        share = 1 - self.bound.present[:, data.design[0]].sum() / self.patterns.points
        y = mean[:, owner] + errors * np.sqrt(squares / share / data.total(errors**2))
        return self.bound.data({"y": y}, data.design)


def _worse(bar: Floats, simulated: Floats) -> tuple[Integers, Integers]:
    """How many simulations have as extreme a rank, and how many are worse on one discrepancy."""
    fewest = (simulated >= bar[..., None]).sum(axis=2).min(axis=0)
    ranks = (-simulated).argsort(axis=2).argsort(axis=2)
    # The observed data take a rank from each simulation that they beat.
    ranks += ~(simulated >= bar[..., None])
    extreme = (ranks <= fewest[:, None]) & np.isfinite(simulated)
    return extreme.any(axis=0).sum(axis=1), fewest


def against_constant(bound: BoundModel, data: Data, values: Floats) -> Floats:
    """Under an unknown sd, the p-value of an F test against the mean. A flat model is spared it."""
    if not bound.noise_parameters or _is_flat(bound, data):
        return np.full(data.size, np.nan)
    squares = data.total((data.y - bound.expect(values, data)) ** 2)
    spread = data.total((data.y - data.total(data.y) / data.points) ** 2)
    parameters = bound.present[:, data.design].sum(axis=0)
    used, spare = np.maximum(parameters - 1, 1), data.points - parameters
    ratio = np.maximum(spread - squares, 0) / used / (squares / spare)
    return np.nan_to_num(fdtrc(used, spare, ratio), nan=1.0)


def _is_flat(bound: BoundModel, data: Data) -> bool:
    values = bound.space.at(sobol(len(bound.space), 16))
    means = bound.expect(values, data.take(np.zeros(values.shape[1], int)))
    return not (np.ptp(means, axis=0) > 0).any()
