"""The paper's five hypotheses, tested in every situation."""

import math
from functools import partial

import numpy as np
import xarray as xr

from ..classifiers.difference import difference
from ..classifiers.separation import Separation, separation
from ..storage.schema import Cell
from ..storage.store import Location
from ..vocabulary.errors import share, whole
from .derived import factors_of, pairs_of, per_situation, square

_UNKNOWN = np.full(5, np.nan)
_UNTESTED = Separation(_UNKNOWN, _UNKNOWN, _UNKNOWN, np.zeros(5, bool))


def hypotheses(
    fits: xr.Dataset,
    store: Location | None = None,
    *,
    alpha: float = 0.05,
    family: int | None = None,
) -> xr.Dataset:
    """Test Schultheis and Singhaniya's hypotheses 1 to 5 for each pair and situation, lazily.

    `violated` compares `p_value` with `alpha / family`. The family defaults to situations times
    pairs, and is fixed here: slicing the result does not change it. Failed fits are left out.
    """
    fits, names = square(fits)
    pairs = pairs_of(names)
    tested = len(pairs) * math.prod(fits.sizes[factor] for factor in factors_of(fits))
    settings = {
        "alpha": share("alpha", alpha),
        "family": whole("family", tested if family is None else family),
    }
    return per_situation(
        fits[["loss"]],
        partial(_test, list(pairs.values()), settings["alpha"] / settings["family"]),
        [*Separation._fields, "violated", "failed"],
        {"pair": list(pairs), "hypothesis": [1, 2, 3, 4, 5], "generator": names},
        settings,
        {"result": "hypotheses"} | settings,
        store,
    )


def _test(pairs: list[tuple[int, int]], level: float, fits: Cell) -> Cell:
    loss, results = fits["loss"], []
    for a, b in pairs:
        on_a, on_b = (both[:, ~np.isnan(both).any(axis=0)] for both in loss[np.ix_([a, b], [a, b])])
        if on_a.size and on_b.size:
            deltas = difference(*on_a), difference(*on_b)
            results.append(separation(on_a[0], on_b[0], on_a[1], on_b[1], *deltas))
        else:
            results.append(_UNTESTED)
    tests = dict(zip(Separation._fields, map(np.array, zip(*results, strict=True)), strict=True))
    return tests | {
        "violated": tests["p_value"] < level,
        "failed": np.isnan(loss).any(axis=1).sum(axis=1),
    }
