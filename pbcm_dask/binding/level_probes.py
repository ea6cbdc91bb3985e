"""Finite differences for all the levels of an argument at once, since a trial has only one.

This is the method of Curtis, Powell and Reid (1974) for sparse Jacobians.
"""

from collections.abc import Callable, Sequence

import numpy as np

from ..numerics.kernels import kernel
from ..vocabulary.arrays import Floats, Integers
from ..vocabulary.data import Data, padded
from ..vocabulary.design import Design
from ..vocabulary.space import ParameterSpace


class LevelProbes:
    def __init__(self, space: ParameterSpace, designs: Sequence[Design]) -> None:
        points = max(design.points for design in designs)
        self.block = np.arange(len(space))
        """Which move each parameter shares."""
        self.matters = np.ones((points, len(space), len(designs)), bool)
        for levels in space.levels.values():
            rows = np.asarray(levels.rows)
            self.block[rows] = rows[0]
            for number, design in enumerate(designs):
                own = levels.rows_in(design)[design.observed, None] == rows
                self.matters[:, rows, number] = padded(own, points)
        self.block = 1 + np.unique(self.block, return_inverse=True)[1]

    def __call__(
        self, predict: Callable[[Floats, Data], Floats], moved: Floats, data: Data
    ) -> Floats:
        """What `predict` gives for `finite_differences.probes`, from fewer parameter sets."""
        each, blocks = np.arange(len(moved)), moved.reshape(len(moved), -1, data.size)
        fewer = blocks[:, :1].repeat(self.block.max() + 1, axis=1)
        fewer[each, self.block] = blocks[each, each + 1]
        found = predict(fewer.reshape(len(moved), -1), data).reshape(data.rows, -1, data.size)
        return _spread(found, self.block, self.matters, data.design).reshape(data.rows, -1)


@kernel
def _spread(found: Floats, block: Integers, matters: np.ndarray, design: Integers) -> Floats:
    spread = np.empty((len(found), len(block) + 1, len(design)))
    for row in range(len(found)):
        for j in range(len(design)):
            spread[row, 0, j] = found[row, 0, j]
        for i in range(len(block)):
            for j in range(len(design)):
                spread[row, i + 1, j] = found[row, block[i] * matters[row, i, design[j]], j]
    return spread
