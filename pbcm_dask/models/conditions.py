"""Sorting a simulator's points into conditions, each of which is run once."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..vocabulary.arrays import Integers
from ..vocabulary.errors import InputError

MOST_RUNS = 10_000_000


class Condition(NamedTuple):
    label: Any
    runs: int
    points: Integers


Frozen = tuple[bytes, str, tuple[int, ...]]


def freeze(values: Any, dtype: type) -> Frozen:
    """An array as a cache key. A fit asks for one design thousands of times."""
    array: np.ndarray = np.asarray(values, dtype)
    return array.tobytes(), array.dtype.str, array.shape


def thaw(frozen: Frozen) -> np.ndarray:
    content, dtype, shape = frozen
    return np.frombuffer(content, dtype).reshape(shape)


def conditions(name: str, labels: Sequence[Hashable], runs: np.ndarray) -> list[Condition]:
    """Group the points that have the same label and the same number of runs.

    `runs` is one number, one for each point, or one for each label in order of first appearance.
    """
    distinct = list(dict.fromkeys(labels))
    if runs.ndim > 1 or runs.size not in (1, len(labels), len(distinct)):
        raise InputError(
            f"runs has {runs.size} values. Give one, one for each of the {len(labels)} points, "
            f"or one for each of the {len(distinct)} distinct values of {name}."
        )
    if (wrong := runs[~((runs >= 1) & (runs <= MOST_RUNS) & (runs == np.round(runs)))]).size:
        raise InputError(f"runs must be whole numbers from 1 to {MOST_RUNS:,}, not {wrong[0]:g}.")
    if runs.size == len(distinct):
        by_label = dict(zip(distinct, runs.flat, strict=True))
        runs = np.array([by_label[label] for label in labels])
    groups: dict[tuple[Hashable, int], list[int]] = {}
    for point, count in enumerate(np.broadcast_to(runs, len(labels))):
        groups.setdefault((labels[point], int(count)), []).append(point)
    return [Condition(label, count, np.array(points)) for (label, count), points in groups.items()]
