"""PARSER, compiled.

Every unit is a substring of the list, and is known by its number. Units with the same set of
letters (the same kind) suffer the same forgetting and interference, so a step charges each kind
once: a unit's weight is its own credit less its kind's debt.
"""

from typing import Any

import numpy as np

from ..numerics.kernels import kernel
from ..vocabulary.arrays import Flags, Floats, Integers
from .inline_random import STRIDE, below, scramble, shuffle

TOLERANCE = 1e-9


@kernel
def learning_curve(
    substrings: Integers,
    lengths: Integers,
    kinds: Integers,
    letter_sets: Any,
    tested: Flags,
    runs: int,
    parameters: tuple[float, ...],
    seed: Any,
) -> Floats:
    """The mean number of strings learned after each pass that is `tested`.

    `substrings[string, start, stop]` numbers the units, `kinds` has the kind of each unit, and
    `letter_sets` has the letters of each kind as bits.
    """
    m, f, i, t = parameters
    credit, debt = np.zeros(len(kinds)), np.zeros(len(letter_sets))
    read = np.zeros(3, np.int64)
    shaping = max(t - TOLERANCE, np.nextafter(TOLERANCE, 1))
    learned = np.zeros(len(tested))
    order: Any = np.arange(len(lengths))
    counter = scramble(seed)

    def shapes(unit: int) -> bool:
        return credit[unit] - debt[kinds[unit]] >= shaping

    for _ in range(runs):
        credit.fill(0)
        debt.fill(0)
        for each_pass in range(len(tested)):
            counter = shuffle(order, counter)
            for string in order:
                at, length = 0, lengths[string]
                while at < length:
                    counter += STRIDE
                    start, units, wanted = at, 0, 1 + below(scramble(counter), 3)
                    while (units < wanted) & (at < length):
                        stop = at + 1
                        for longer in range(at + 2, length + 1):
                            stop = longer if shapes(substrings[string, at, longer]) else stop
                        read[units] = substrings[string, at, stop]
                        at, units = stop, units + 1
                    percept = substrings[string, start, at]
                    learn(credit, debt, kinds, letter_sets, read, units, percept, m, f, i)
            if tested[each_pass]:
                for string in range(len(lengths)):
                    learned[each_pass] += shapes(substrings[string, 0, lengths[string]])
    return learned / runs


@kernel(inline="always")
def learn(
    credit: Floats,
    debt: Floats,
    kinds: Integers,
    letter_sets: Any,
    read: Integers,
    units: int,
    percept: int,
    m: float,
    f: float,
    i: float,
) -> None:
    """Update memory after a percept made of the first `units` entries of `read`."""
    kind = kinds[percept]
    weight = credit[percept] - debt[kind]
    if units > 1:
        for part in range(units):
            unit = read[part]
            repeated = ((part > 0) & (unit == read[0])) | ((part > 1) & (unit == read[1]))
            # A unit that gains is spared the interference that its kind is about to be charged.
            gains = (credit[unit] - debt[kinds[unit]] > TOLERANCE) & (not repeated)
            credit[unit] += (m + i) * gains
    present = letter_sets[kind]
    for other in range(len(debt)):
        debt[other] += f + i if letter_sets[other] & present else f
    if weight > TOLERANCE:
        credit[percept] += m + i
    elif units > 1:
        credit[percept] = debt[kind] + 1
