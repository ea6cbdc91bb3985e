"""Random streams, named by what they are for and never by a position."""

import secrets

import numpy as np

from .arrays import Keys
from .digests import digest
from .errors import whole


def settle_seed(seed: int | None) -> int:
    """The given seed, or a fresh one for the caller to record."""
    return secrets.randbelow(2**31) if seed is None else whole("seed", seed, 0, 2**63 - 1)


def seed_for(*labels: object) -> int:
    """A seed of its own for whatever the labels name."""
    return int(digest(*labels)[:15], 16)


def stream(seed: int, *counters: int) -> np.random.Generator:
    """The generator for one numbered part of a job."""
    return np.random.default_rng([seed, *counters])


def keys(seed: int, replicates: range) -> Keys:
    """One seed for each replicate, for methods that walk many data sets at once."""
    return np.uint64(seed) + np.arange(replicates.start, replicates.stop, dtype=np.uint64)


def drawn_keys(rng: np.random.Generator, count: int) -> Keys:
    return np.asarray(rng.integers(2**63, size=count), np.uint64)
