"""Compiling a function that cannot take a batch, such as a trial-by-trial loop."""

import warnings
from collections.abc import Callable, Mapping
from threading import Lock
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaWarning
from numpy.typing import NDArray

from ..numerics.callees import with_callees
from ..numerics.sobol import sobol
from ..vocabulary.arrays import Floats
from ..vocabulary.digests import digest
from ..vocabulary.model import Model
from ..vocabulary.sources import normalised_source
from ..vocabulary.space import Places
from .broadcasting import Batched

type Loop = Callable[..., None]

_compile = numba.njit(nogil=True, boundscheck=True, error_model="numpy")
_loops: dict[object, list[Loop | None]] = {}
_lock = Lock()

# Numba cannot spread a variable list of keywords, so the call is written out. Only the
# function's own argument names enter the text.
_LOOP = """
def loop(fixed, places, values, out):
    for column in range(values.shape[1]):
        own = values[:, column]
        result = function({arguments})
        for row in range(out.shape[1]):
            out[column, row] = result[row]
"""


def compiled(
    model: Model, predictors: Mapping[str, NDArray[Any]], rows: int, places: Places
) -> Batched:
    """One compiled call for each parameter set. Raises if Numba cannot take the function."""
    defaults = {k: a.default for k, a in model.arguments.items() if a.default is not a.empty}
    given = {k: v for k, v in defaults.items() if k not in places}
    given |= {**model.fixed, **{name: _read_only(v) for name, v in predictors.items()}}
    fixed, rows_of = (*given.values(), None), (*places.values(), None)

    def called(loop: Loop) -> Batched:
        def call(values: Floats) -> Floats:
            out = np.empty((values.shape[1], rows))
            loop(fixed, rows_of, np.array(values, order="C"), out)
            return np.ascontiguousarray(out.T)

        return call

    # As in a store, a model is known by its source and by what it does. Numba freezes what a
    # function reads, so a loop with the same source may still be another model's.
    signature = digest(list(places), list(given), str(numba.typeof((fixed, rows_of))))
    key = getattr(model.function, "__code__", None), digest(normalised_source(model)), signature
    probes = model.space.at(sobol(len(model.space), 16))
    expected = np.column_stack([model.evaluate(predictors, each, places) for each in probes.T])
    size = np.where(np.isfinite(expected), np.abs(expected), 0).max(axis=0)
    with _lock:
        known = _loops.setdefault(key, [])
        if None in known:  # failing is slow too
            raise TypeError("Numba cannot compile the function")
        for call in map(called, filter(None, known)):
            if np.allclose(call(probes), expected, rtol=1e-10, atol=1e-13 * size, equal_nan=True):
                return call
        known.append(None)
        known[-1] = loop = _loop(model, list(given), fixed, places)
    return called(loop)


def _loop(model: Model, names: list[str], fixed: tuple[Any, ...], places: Places) -> Loop:
    arguments = [f"{name}=fixed[{i}]" for i, name in enumerate(names)]
    arguments += [f"{name}=own[places[{i}]]" for i, name in enumerate(places)]
    scope = {"function": with_callees(model.function, _compile)}
    exec(_LOOP.format(arguments=", ".join(arguments)), scope)
    loop: Loop = _compile(scope["loop"])
    with warnings.catch_warnings(action="ignore", category=NumbaWarning):
        loop(fixed, (*places.values(), None), np.empty((0, 0)), np.empty((0, 0)))
    return loop


def _read_only(column: NDArray[Any]) -> NDArray[Any]:
    frozen = column.copy()
    frozen.flags.writeable = False
    return frozen
