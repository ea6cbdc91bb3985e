"""Competitive Chunking, compiled.

Elements are numbered: 0 is "none", then come the letters, then the chunks in order of creation.
"""

import math
from typing import Any

import numpy as np
from numpy import uint64

from ..numerics.kernels import kernel
from ..vocabulary.arrays import Flags, Floats, Integers
from .inline_random import STRIDE, scramble, shuffle

# u < tanh(x) is settled by u's top ten bits, unless x falls between these neighbouring edges.
_EDGES = np.append(np.arctanh(np.arange(1024) / 1024), np.inf).astype(np.float32)
_JITTER = 2.0**-50
"""Scales 20 random bits to break ties, and to stay below single precision."""


@kernel
def learning_curve(
    letters: Integers,
    lengths: Integers,
    tested: Flags,
    runs: int,
    parameters: tuple[float, ...],
    seed: Any,
) -> Floats:
    """The mean number of strings recalled after each pass that is `tested`.

    `letters` has one row for each string, with letters numbered from 0.
    """
    c, d, letter_strength = parameters
    alphabet, end = letters.max() + 1, len(lengths) * len(tested) + 2
    size = alphabet + end
    # An event adds its whole decaying future to its chunk's row, so that reading is a look-up.
    decay = (np.arange(1.0, end) ** -d).astype(np.float32)
    strength = np.full((size, end), letter_strength, np.float32)
    pair = np.zeros((size, size), np.uint16)
    opening = np.zeros((size, size), np.uint16)  # the row of `triple` for two leading parts
    triple = np.zeros((size, size), np.uint16)
    last_used = np.zeros(size, np.int64)

    # A span is 2 or 3 neighbours in the percept, held as 2 * start + (parts - 2).
    room = 2 * letters.shape[1] + 1
    percept, used = np.zeros(room, np.uint16), np.zeros(room, np.uint16)
    chunk_of, spans = np.zeros(room, np.uint16), np.zeros(room, np.uint16)
    bids = np.zeros(room)
    counter = np.full(1, scramble(seed))

    def look_up(length: int) -> None:
        """Note the stored chunk, or 0, that each span of the percept would make."""
        percept[length] = 0
        for start in range(length - 1):
            first, second = percept[start], percept[start + 1]
            chunk_of[2 * start] = pair[first, second]
            chunk_of[2 * start + 1] = triple[opening[first, second], percept[start + 2]]

    def support(span: int, now: int) -> float:
        start = span >> 1
        two = np.float64(strength[percept[start], now]) + strength[percept[start + 1], now]
        return (two + (span & 1) * strength[percept[start + 2], now]) / (2 + (span & 1))

    def draw() -> Any:
        counter[0] += STRIDE
        return scramble(counter[0])

    def perceive(string: int, now: int) -> tuple[int, int]:
        """Fill `percept` and `used`, and return their lengths."""
        length, uses, fresh = lengths[string], 0, -1
        for at in range(letters.shape[1]):
            percept[at] = letters[string, at] + 1
        while True:
            look_up(length)
            # A stored span without a fresh element has had its draw, and failed.
            found = retrieved = 0
            for span in range(2 * length - 3):
                spans[uint64(found)] = span
                found += (chunk_of[span] != 0) & (_places(span) & fresh != 0)
            for each in range(found):
                span, bits = int(spans[each]), draw()
                spans[uint64(retrieved)] = span
                bids[uint64(retrieved)] = _jittered(strength[chunk_of[span], now], bits)
                retrieved += _succeeds(c * support(span, now) / 2, bits)
            if not retrieved:
                return length, uses
            taken = heads = 0
            while True:
                winner, highest = -1, -1.0
                for each in range(retrieved):
                    span = int(spans[each])
                    bid = -1.0 if _places(span) & taken else bids[each]
                    winner, highest = span if bid > highest else winner, max(bid, highest)
                if winner < 0:
                    break
                percept[winner >> 1] = used[uses] = chunk_of[winner]
                taken, heads, uses = taken | _places(winner), heads | 1 << (winner >> 1), uses + 1
            kept = fresh = 0
            for at in range(length):
                percept[uint64(kept)] = percept[at]
                fresh |= (heads >> at & 1) << kept
                kept += (heads | ~taken) >> at & 1
            length = kept
            if length == 1:
                return length, uses

    def proposal(length: int, now: int) -> int:
        """The span that becomes a new chunk, or -1."""
        winner, highest = -1, -1.0
        for span in range(2 * length - 3):
            bits, backing = draw(), support(span, now)
            proposed = (chunk_of[span] == 0) & _succeeds(c * backing / 2, bits)
            bid = _jittered(backing, bits) if proposed else -1.0
            winner, highest = span if bid > highest else winner, max(bid, highest)
        return winner

    def strengthen(chunk: int, now: int) -> None:
        if last_used[chunk] != now:
            last_used[chunk] = now
            for age in range(uint64(end - now - 1)):
                strength[chunk, uint64(now + 1) + uint64(age)] += decay[age]

    recalled = np.zeros(len(tested))
    order: Any = np.arange(len(lengths))
    for _ in range(runs):
        for table in (pair, opening, triple):
            table.fill(0)
        last_used.fill(0)
        newest, now = alphabet, 0
        for each_pass in range(len(tested)):
            counter[0] = shuffle(order, counter[0])
            for string in order:
                now += 1
                length, uses = perceive(string, now)
                span = proposal(length, now)
                for use in range(uses):
                    strengthen(used[use], now)
                if span >= 0:
                    newest += 1
                    start = span >> 1
                    first, second = percept[start], percept[start + 1]
                    if not span & 1:
                        pair[first, second] = newest
                    else:
                        opening[first, second] = opening[first, second] or newest
                        triple[opening[first, second], percept[start + 2]] = newest
                    strength[newest].fill(0)
                    strengthen(newest, now)
            if tested[each_pass]:
                for string in range(len(lengths)):
                    recalled[each_pass] += perceive(string, now + 1)[0] == 1
    return recalled / runs


@kernel(forceinline=True)
def _succeeds(x: float, bits: Any) -> bool:
    """True with probability tanh(x)."""
    edge = np.int64(bits >> uint64(54))
    if (x > _EDGES[edge]) != (x > _EDGES[edge + 1]):
        return (bits >> uint64(20)) * 2.0**-44 < math.tanh(x)
    return x > _EDGES[edge]


@kernel(forceinline=True)
def _jittered(value: float, bits: Any) -> float:
    return value * (1 + np.int64(bits & uint64(0xFFFFF)) * _JITTER)


@kernel(forceinline=True)
def _places(span: int) -> int:
    """The places in the percept that a span covers, as bits."""
    return (3 + 4 * (span & 1)) << (span >> 1)
