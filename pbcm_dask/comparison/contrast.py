"""The difference between two population means."""

import itertools
import warnings
from collections.abc import Iterable, Iterator
from numbers import Real

import numpy as np
import xarray as xr

from ..population import results
from ..vocabulary.arrays import Floats
from ..vocabulary.errors import InputError
from .conclusions import concluded


def contrast(
    result: xr.Dataset, model: str, first: str, second: str | float = 0
) -> results.Contrast:
    """The population mean of one parameter, less that of another or less a number.

    Parameters
    ----------
    result : xarray.Dataset
        From ``compare(by=...)``, where it describes those who follow the model, or from
        ``fit(by=..., intervals=True)``, where everyone is taken to follow it.
    model : str
    first : str
        A parameter, such as ``"slope[drug]"``.
    second : str or float

    Returns
    -------
    named tuple
        The difference's posterior `mean`, its central 95% interval from `low` to `high`, and the
        `probability` that it is above 0.

    Examples
    --------
    >>> model, noise = pb.models.M1, pb.Binomial(50)
    >>> table = pb.simulate(model, {"t": [1, 3]}, noise, parameters={"a": 0.7}, participants=9)
    >>> fits = pb.fit(model, "t", "y", noise, data=table, by="participant", intervals=True)
    >>> pb.contrast(fits, "M1", "a", 0.5).probability > 0.95
    True
    """
    drawn = differences(result, getattr(model, "name", model), first, second)
    if doubts := result.group_doubts.item():
        warnings.warn(f"This contrast may be wrong. {doubts}", stacklevel=2)
    return results.contrast(drawn, np.zeros(1))


def differences(result: xr.Dataset, model: str, first: str, second: str | float) -> Floats:
    own = mean_draws(result, model)
    known = own.parameter.values.tolist()
    for given in (first,) if isinstance(second, Real) else (first, second):
        if given not in known:
            raise InputError(f"{model} has no parameter {given!r}. It has {', '.join(known)}.")
    other = second if isinstance(second, Real) else own.sel(parameter=second).values
    return own.sel(parameter=first).values - other


def with_population(result: xr.Dataset) -> xr.Dataset:
    """The result, if its populations were learned from the people that it holds."""
    if not isinstance(result, xr.Dataset) or "population_mean_draws" not in result:
        raise InputError(
            "This needs a group's populations. They come from compare(by=...) or fit(by=..., "
            "intervals=True), for models with parameters and a likelihood, unless informed=True."
        )
    if "model" not in result.dims or "population_mean_draws" not in (result := concluded(result)):
        raise InputError(
            "This is a selection, but its populations are those of the whole result. Pass that, "
            "or analyse these participants by themselves, with where=."
        )
    return result


def mean_draws(result: xr.Dataset, model: str) -> xr.DataArray:
    """Of one model's own parameters."""
    result = with_population(result)
    if model not in (names := result.model.values.tolist()):
        raise InputError(f"There is no model {model!r}. The result has {', '.join(names)}.")
    own = result.population_mean_draws.sel(model=model, parameter=own_parameters(result, model))
    if not own.size:
        raise InputError(f"{model} has no population, as it lacks parameters or a likelihood.")
    return own


def own_parameters(result: xr.Dataset, model: str) -> list[str]:
    """Those that have a population."""
    return result.population_mean.sel(model=model).dropna("parameter").parameter.values.tolist()


def with_a_population(result: xr.Dataset) -> list[str]:
    """The commonest model first."""
    if "population_mean" not in result:
        return []
    result = result.sortby(-result.share) if "share" in result else result
    return result.model.values[result.population_mean.notnull().any("parameter").values].tolist()


def leading(result: xr.Dataset) -> str:
    """Among the models with estimates: the most common, the most probable, or else the first."""
    merit = result.get("share", result.get("probability", 0 * result.loss)).fillna(0)
    merit = merit + result.estimate.notnull().any("parameter")
    merit = merit.mean([dim for dim in merit.dims if dim != "model"])
    return str(np.ravel(result.model)[np.argmax(merit.values)])


def families(names: Iterable[str]) -> dict[str, list[str]]:
    """Each argument's parameters: its levels, or itself."""
    found: dict[str, list[str]] = {}
    for name in names:
        found.setdefault(name.partition("[")[0], []).append(name)
    return found


def level_pairs(names: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The contrasts to show unasked: all among three levels, and neighbours among more."""
    for levels in families(names).values():
        pairs = itertools.combinations(levels, 2) if len(levels) < 4 else itertools.pairwise(levels)
        yield from ((later, earlier) for earlier, later in pairs)
