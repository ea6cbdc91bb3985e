"""What a tree, or a model of ratings, lets a user leave unsaid about counts."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..vocabulary.categories import CategoryModel
from ..vocabulary.errors import InputError
from ..vocabulary.model import Model, by_columns
from ..vocabulary.multinomial import Multinomial


def with_defaults(
    models: Sequence[Model], data: Any, x: Any, counts: Any, noise: Any
) -> tuple[Any, Any, Any]:
    """`x`, `counts` and `noise`. Each kind of trial, in each condition, is one multinomial."""
    model = next((each for each in models if isinstance(each, CategoryModel)), None)
    if model is None or not (noise is None or isinstance(noise, Multinomial)):
        return x, counts, noise
    x = _by_name(x)
    kind, category = model.function.predictors
    given = {name.casefold(): value for name, value in x.items()}
    if category not in given:
        named = None if data is None or isinstance(counts, str) else model.function.columns(counts)
        if named is None:
            raise InputError(
                f"Model {model.name!r} must know which {category} each count belongs to. Give x "
                f"the {kind} and the {category}: their columns, or a value for each count, as in "
                f"x={model.categories}."
            )
        counts, labels = list(named), [model.function.labels[place] for place in named.values()]
        x |= dict(zip((kind, category), map(list, zip(*labels, strict=True)), strict=True))
    elif kind not in given and not isinstance(given[category], str):
        places = model.function.find(None, tuple(given[category]))
        x[kind] = [model.function.labels[place][0] for place in places]
    if noise is None:
        others = {name: value for name, value in x.items() if name.casefold() != category}
        noise = Multinomial(groups=_groups(others, by_columns(models), data))
    return x, counts, noise


def _by_name(x: Any) -> dict[str, Any]:
    if x is None or hasattr(x, "keys"):
        return {} if x is None else {name: x[name] for name in x}
    names = x if isinstance(x, list | tuple) else [x]
    return {name: name for name in names} if all(isinstance(n, str) for n in names) else {"x": x}


def _groups(predictors: Mapping[str, Any], varied_by: Sequence[str], data: Any) -> Any:
    if data is None:
        return np.unique(np.array([*predictors.values()], str), axis=1, return_inverse=True)[1]
    columns = [value if isinstance(value, str) else name for name, value in predictors.items()]
    columns += [column for column in varied_by if column not in predictors]
    return list(dict.fromkeys(columns)) or None
