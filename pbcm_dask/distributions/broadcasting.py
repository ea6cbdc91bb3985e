"""Applying a scalar density to arrays that broadcast, in loops that vectorise."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

from ..numerics.kernels import kernel
from ..vocabulary.arrays import Floats

_STRIP = 256


def broadcast(table: Callable[..., None], *arguments: Any) -> Floats:
    """Call a kernel `table(matrices, out)` on arguments of any shapes that broadcast."""
    arrays = [np.asarray(argument, float) for argument in arguments]
    shape = np.broadcast_shapes(*{array.shape for array in arrays})
    out = np.empty((math.prod(shape[:-1]), shape[-1] if shape else 1))
    if out.size:
        table(tuple(_matrix(array, shape) for array in arrays), out)
    return out.reshape(shape)[()]


def _matrix(array: Floats, shape: tuple[int, ...]) -> Floats:
    """Two axes, each of full length or of length 1, in the one layout that we compile for."""
    columns = array.shape[-1] if array.ndim else 1
    if len(shape) > 2 and array.size > columns:
        array = np.broadcast_to(array, (*shape[:-1], columns))
    array = array.reshape(-1, columns)
    return array if array.flags.carray else array.copy()


# Inlined before typing, because Numba cannot cache a function that is handed another.
@njit(inline="always")
def in_strips(
    density: Callable[..., None], matrices: tuple[Floats, ...], out: Floats, wide: float = 64
) -> None:
    """Fill `out` by calls of `density(x, result)`, where x[k, i] is argument k of result[i].

    Strips run along the longer axis, or along the rows if there are `wide` columns or more.
    """
    across = out.shape[1] >= min(out.shape[0], wide)
    lines, length = out.shape if across else out.shape[::-1]
    x, result = np.empty((len(matrices), _STRIP)), np.empty(_STRIP)
    for first in range(0, length, _STRIP):
        count = min(_STRIP, length - first)
        for line in range(lines):
            for k in range(len(matrices)):
                # What is the same on every line is copied once.
                if line == 0 or matrices[k].shape[0 if across else 1] > 1:
                    _load(matrices[k], across, line, first, x[k, :count])
            if across:
                density(x, out[line, first : first + count])
            else:
                density(x, result[:count])
                for i in range(count):
                    out[first + i, line] = result[i]


@kernel
def _load(matrix: Floats, across: bool, line: int, first: int, strip: Floats) -> None:
    lines, length = matrix.shape if across else matrix.shape[::-1]
    line = min(line, lines - 1)
    if length == 1:
        strip[:] = matrix[line, 0] if across else matrix[0, line]
    elif across:
        row = matrix[line, first:]
        for i in range(len(strip)):
            strip[i] = row[i]
    else:
        column = matrix[first:, line]
        for i in range(len(strip)):
            strip[i] = column[i]
