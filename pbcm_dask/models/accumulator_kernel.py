"""The race between two accumulators, with all the runs of a condition side by side.

Each step is one vectorised pass over the runs that are still going. Every run carries its own
generator, so a seed gives it the same noise whatever the parameters.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy import float32, int32, uint32, uint64

from ..numerics.kernels import kernel
from ..vocabulary.arrays import Floats, Integers
from .inline_random import FUSED, STRIDE, normals, scramble, xoroshiro

RISK = 1e-9
"""The largest chance that skipping a hopeless condition changes any of its results."""
_LANES = 16
_FINISHED = float32(np.nan)  # stays NaN in every later step, and exceeds no threshold


class Race(NamedTuple):
    """One step is x <- max(0, kept * x + input - inhibition * other + noise * z)."""

    first_input: float
    second_input: float
    kept: float
    inhibition: float
    noise: float
    threshold: float


@kernel
def quantiles(
    levels: Floats,
    runs: Integers,
    starts: Integers,
    asked: Floats,
    parameters: tuple[float, ...],
    cap: int,
    seed: Any,
) -> Floats:
    """Quantiles of the number of steps. Condition c asks for `asked[starts[c]:starts[c + 1]]`."""
    found = np.empty(len(asked))
    for c in range(len(levels)):
        first, stop, last_run = starts[c], starts[c + 1], runs[c] - 1
        lowest, highest = int(asked[first] * last_run), int(asked[stop - 1] * last_run) + 1
        ended, _ = finishes(levels[c], runs[c], parameters, cap, seed, lowest, highest)
        for point in range(first, stop):
            rank, between = divmod(asked[point] * last_run, 1.0)
            lower = _steps_at(ended, int(rank), cap)
            upper = _steps_at(ended, min(int(rank) + 1, last_run), cap)
            found[point] = lower + between * (upper - lower)
    return found


@kernel
def _steps_at(ended: Integers, rank: int, cap: int) -> int:
    for step in range(len(ended)):
        if ended[step] > rank:
            return step
    return cap


@kernel
def finishes(
    level: float,
    runs: int,
    parameters: tuple[float, ...],
    cap: int,
    seed: Any,
    lowest: int,
    highest: int,
) -> tuple[Integers, int]:
    """How many runs have ended by step 0, 1, ..., and how many of them the first unit won.

    The count goes on until the runs of rank `lowest` to `highest` (from 0) are settled.
    """
    gain, leak, inhibition, sd, threshold, size = parameters
    first_input = 0.5 + 0.5 * gain * level
    inputs = first_input * size, (1 - first_input) * size
    race = Race(*inputs, 1 - leak * size, inhibition * size, abs(sd) * math.sqrt(size), threshold)
    if _hopeless(race, runs, cap, lowest + 1):
        return np.zeros(1, np.int64), 0

    width = _padded(runs)
    x, y = np.zeros(width, float32), np.zeros(width, float32)
    low, high = np.empty(width, uint32), np.empty(width, uint32)
    x[runs:] = _FINISHED
    key = scramble(scramble(scramble(seed) + np.float64(level).view(uint64)) + uint64(runs))
    for run in range(width):
        state = scramble(key + uint64(run) * STRIDE)
        low[run], high[run] = uint32(state), uint32(state >> uint64(32))

    ended = np.empty(cap + 1, np.int64)
    ended[0] = step = won = idle = 0
    while step < cap and ended[step] < min(highest + 1, runs):
        # Closing the gaps costs about three steps, so wait until they have wasted as much.
        idle += width - _padded(runs - ended[step])
        if idle > 3 * width:
            width, idle = _close_gaps(x, y, low, high, width), 0
        crossed, first_crossed = _step(x, y, low, high, width, race)
        step += 1
        ended[step] = ended[step - 1] + crossed
        won += first_crossed
    return ended[: step + 1], won


@kernel(fastmath=FUSED)
def _step(x: Any, y: Any, low: Any, high: Any, width: int, race: Race) -> tuple[Any, Any]:
    first_input, second_input = float32(race.first_input), float32(race.second_input)
    kept, inhibition = float32(race.kept), float32(race.inhibition)
    noise, threshold, floor = float32(race.noise), float32(race.threshold), float32(0)
    crossed = won = int32(0)
    for run in range(width):
        radial, state_low, state_high = xoroshiro(low[run], high[run])
        angular, low[run], high[run] = xoroshiro(state_low, state_high)
        z_first, z_second = normals(radial, angular)
        first = first_input + kept * x[run] - inhibition * y[run] + noise * z_first
        second = second_input + kept * y[run] - inhibition * x[run] + noise * z_second
        first = floor if first < floor else first
        second = floor if second < floor else second
        over = (first if first > second else second) > threshold
        ahead = (first > second) | ((first == second) & (z_first > z_second))
        x[run], y[run] = _FINISHED if over else first, second
        crossed, won = int32(crossed + over), int32(won + (over & ahead))
    return crossed, won


@kernel
def _close_gaps(x: Any, y: Any, low: Any, high: Any, width: int) -> int:
    """Move the runs that are still going to the front, and return the width they need."""
    going = uint64(0)
    for run in range(width):
        first = x[run]
        x[going], y[going], low[going], high[going] = first, y[run], low[run], high[run]
        going += uint64(not math.isnan(first))
    width = _padded(np.int64(going))
    for run in range(np.int64(going), width):
        x[run] = _FINISHED
    return width


@kernel
def _padded(runs: Any) -> int:
    return (runs + _LANES - 1) // _LANES * _LANES


@kernel
def _hopeless(race: Race, runs: int, cap: int, needed: int) -> bool:
    """Whether the chance that `needed` runs end in time is below RISK, by Chernoff's bound."""
    chance, share = max(chance_to_end(race, cap), 1e-300), needed / runs
    if chance >= share:
        return False
    divergence = share * math.log(share / chance)
    if share < 1:
        divergence += (1 - share) * math.log((1 - share) / (1 - chance))
    return runs * divergence > -math.log(RISK)


@kernel
def chance_to_end(race: Race, cap: int) -> float:
    """An upper bound on the chance that a run ends within `cap` steps.

    A unit that crosses at some step either left the floor k <= K steps earlier, or has been off
    it for K steps, starting no higher than the threshold. Its rival was at 0 or more. Over such a
    stretch the unit stays below the same race without floors, and below that race without
    inhibition too. Both are linear, hence normal. Summing their tails over k, the steps and the
    two units gives a bound for each K, of which we take the least.
    """
    if race.kept < 0 or race.inhibition < 0 or race.threshold <= 0:
        return 1.0
    own, rival = race.first_input, race.second_input
    return _chance_for_unit(race, own, rival, cap) + _chance_for_unit(race, rival, own, cap)


@kernel
def _chance_for_unit(race: Race, own: float, rival: float, cap: int) -> float:
    # Without floors, the units' sum and difference evolve apart, as does a unit left alone.
    # Each is held as its mean, its variance, and the share of its start that remains.
    total = difference = alone = (0.0, 0.0, 1.0)
    variance = race.noise**2
    from_floor, least = 0.0, 1.0
    for _ in range(cap):
        total = _advanced(total, race.kept - race.inhibition, own + rival, 2 * variance)
        difference = _advanced(difference, race.kept + race.inhibition, own - rival, 2 * variance)
        alone = _advanced(alone, race.kept, own, variance)
        paired = (
            (total[0] + difference[0]) / 2,
            (total[1] + difference[1]) / 4,
            (total[2] + difference[2]) / 2,
        )
        top = race.threshold
        from_floor += cap * min(_tail(alone, 0.0, top), _tail(paired, 0.0, top))
        from_top = cap * min(_tail(alone, top, top), _tail(paired, top, top))
        least = min(least, from_floor + from_top)
        if from_floor >= least or least < 1e-30:
            return least
    return min(least, from_floor)


@kernel
def _advanced(state: Any, kept: float, drift: float, variance: float) -> Any:
    return kept * state[0] + drift, kept**2 * state[1] + variance, kept * state[2]


@kernel
def _tail(state: Any, start: float, threshold: float) -> float:
    """The chance that a linear unit, from this start, is above the threshold."""
    mean, variance, remains = state
    # The margin covers single-precision rounding where there is little or no noise.
    gap = threshold * (1 - 1e-4) - mean - remains * start
    if not (gap > 0 and variance < math.inf):
        return 1.0
    return 0.5 * math.erfc(gap / math.sqrt(2 * variance)) if variance else 0.0
