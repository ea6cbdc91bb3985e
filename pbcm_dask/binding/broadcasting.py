"""Calling a NumPy function on a whole batch of parameter sets."""

from collections.abc import Callable, Mapping, Sequence
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..vocabulary.arrays import Floats
from ..vocabulary.categories import CategoryChances
from ..vocabulary.functions import attributes, names, outer_values
from ..vocabulary.model import Model
from ..vocabulary.space import Places

PROBES = 37
"""The size of the batch that a call is tried on. Watching tells axes apart by this length."""

Batched = Callable[[Floats], Floats]
"""Parameters by sets in, points by sets out."""


def along_columns(
    model: Model, predictors: Mapping[str, NDArray[Any]], rows: int, places: Places
) -> Batched:
    """Predictors run down and parameter sets across: the fastest way for NumPy."""

    def call(values: Floats) -> Floats:
        given = {name: column[..., None].copy() for name, column in predictors.items()}
        result = model(**given, **{name: values[at].copy() for name, at in places.items()})
        return _filled(np.asarray(result, float).reshape(-1, values.shape[1]), rows)

    return call


def along_rows(
    model: Model, predictors: Mapping[str, NDArray[Any]], rows: int, places: Places
) -> Batched:
    """Predictors stay as they are, for functions that index them or reduce over `axis=-1`."""

    def call(values: Floats) -> Floats:
        given = {name: column.copy() for name, column in predictors.items()}
        result = model(**given, **{k: values.T[:, np.atleast_1d(at)] for k, at in places.items()})
        return _filled(np.asarray(result, float).reshape(values.shape[1], -1).T, rows)

    return call


def stays_watched(function: Any, modules: Sequence[ModuleType] = ()) -> bool:
    """Whether a function calls nothing but NumPy's elementwise ones, which `Watched` follows.

    It may also make one of the distributions in `modules`, which keep their arguments apart.
    """
    if not isinstance(function, FunctionType):
        return isinstance(function, CategoryChances)  # which is written for batches
    code, found = function.__code__, outer_values(function)
    used = [found.get(name) for name in names(code, "LOAD_GLOBAL", "IMPORT_NAME") | {*found}]
    used += [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    for name in attributes(code) - {"where", "clip"}:
        offered = (getattr(module, name) for module in modules if hasattr(module, name))
        used.append(vars(np).get(name) if name in vars(np) else next(offered, None))
    used = [each for each in used if not (modules and _is_family(each, modules))]
    return all(each is np or isinstance(each, np.ufunc | float | int) for each in used)


def _is_family(found: Any, modules: Sequence[ModuleType]) -> bool:
    is_class = isinstance(found, type) and hasattr(found, "logpdf")
    home = getattr(found if is_class else type(found), "__module__", "")
    if is_class or hasattr(found, "freeze"):
        return home.startswith(("pbcm_dask.", "scipy.stats.")) and "multivariate" not in home
    return any(found is module for module in modules)


def spot_checked(call: Batched, plain: Callable[[Floats], Floats]) -> Batched:
    """Refuse any batch in which two parameter sets differ from their plain calls.

    `Watched` is lost in `np.asarray`, and so in SciPy. What then mixes a batch shifts all of its
    sets, but for the one that is the cause.
    """

    def checked(values: Floats) -> Floats:
        return unmixed(call(values), lambda column: plain(values[:, column]))

    return checked


def unmixed(batch: Floats, plain: Callable[[int], Floats]) -> Floats:
    """A batch's result, if two of its columns are what `plain` gives for them."""
    sets = batch.shape[1]
    # Not the ends: a table has its corners there, where predictions are often just 0.
    for column in (sets // 3, 2 * sets // 3) if sets > 1 else ():
        got, expected = batch[:, column], plain(column)
        miss = got - expected
        if not miss @ miss <= 1e-20 * (got @ got) < np.inf and not np.allclose(
            got, expected, rtol=1e-10, atol=0, equal_nan=True
        ):
            raise TypeError("the function mixes parameter sets")
    return batch


def _filled(result: Floats, rows: int) -> Floats:
    if len(result) != rows:
        result = np.broadcast_to(result, (rows, result.shape[1])).copy()
    return np.ascontiguousarray(result)


class Watched(np.ndarray):
    """An array that refuses to be reduced across the batch.

    Comparing results is not enough: `p / max(1, p.max())` mixes up a batch only when it holds
    a rare parameter set, but it takes the maximum every time.
    """

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__":
            shape, axis = np.array(np.shape(inputs[0]), int), options.get("axis", 0)
            if PROBES in (shape if axis is None else shape[np.atleast_1d(axis)]):
                raise TypeError("the function reduces across parameter sets")
        if "out" in options:
            options["out"] = tuple(map(_plain, options["out"]))
        return _watched(getattr(ufunc, method)(*map(_plain, inputs), **options))

    def __array_function__(self, func: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return _watched(super().__array_function__(func, types, args, kwargs))


def _plain(value: Any) -> Any:
    return value.view(np.ndarray) if isinstance(value, Watched) else value


def _watched(value: Any) -> Any:
    return value.view(Watched) if type(value) is np.ndarray else value
