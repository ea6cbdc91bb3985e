"""Models of counts in categories that they know by name, as trees and models of ratings do."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from .arrays import Floats, Integers
from .design import Design
from .errors import InputError
from .model import Formula


class CategoryChances(ABC):
    """A model's function. Its two predictors name each point's kind of trial, and its category."""

    predictors: tuple[str, str]
    optional: int
    """Which of the two may be left out."""

    def __init__(self, labels: Sequence[tuple[Any, Any]], parameters: Sequence[str]) -> None:
        self.labels, self.parameters = tuple(labels), tuple(parameters)

    @abstractmethod
    def chances(self, **values: Any) -> Sequence[Any]:
        """Of each category within its kind of trial, in the order of `labels`."""

    @abstractmethod
    def find(self, kinds: tuple[Any, ...] | None, names: tuple[Any, ...] | None) -> list[int]:
        """Where each point stands in `labels`."""

    def columns(self, counts: Sequence[str] | None) -> dict[str, int] | None:
        """Where each column of a wide table stands in `labels`, if its name says so."""
        return None

    @property
    def __signature__(self) -> inspect.Signature:
        names, optional = self.predictors + self.parameters, self.predictors[self.optional]
        kind, empty = inspect.Parameter.KEYWORD_ONLY, inspect.Parameter.empty
        return inspect.Signature(
            [inspect.Parameter(n, kind, default=None if n == optional else empty) for n in names]
        )

    def __call__(self, /, **values: Any) -> Floats:
        given = [values.pop(name, None) for name in self.predictors]
        if any(np.ndim(each) >= np.ndim(given[1 - self.optional]) > 0 for each in values.values()):
            raise TypeError("each parameter must be one number")
        rows = _found(self, *(x if x is None else tuple(np.ravel(x).tolist()) for x in given))
        chances = self.chances(**values)
        table = np.empty((len(rows), *max(map(np.shape, values.values()), default=())))
        for row, category in enumerate(rows):
            table[row] = chances[category]
        return table


@lru_cache(maxsize=256)
def _found(function: CategoryChances, kinds: Any, names: Any) -> Integers:
    return np.array(function.find(kinds, names))


class CategoryModel(Formula):
    """A formula whose predictions sum to 1 for each kind of trial. It needs no `noise`."""

    function: CategoryChances

    @property
    def categories(self) -> dict[str, list[Any]]:
        """A design with one point for each category."""
        columns = zip(*self.function.labels, strict=True)
        return dict(zip(self.function.predictors, map(list, columns), strict=True))

    def check_groups(
        self, predictors: Mapping[str, Any], design: Design, groups: Sequence[Integers]
    ) -> None:
        """Scaling each group to a sum of 1 would hide that it is not one kind of trial."""
        function = self.function
        given = (predictors.get(name) for name in function.predictors)
        try:
            rows = _found(function, *(x if x is None else tuple(x.tolist()) for x in given))
        except InputError as error:
            raise InputError(f"Model {self.name!r}: {error}") from None
        for points in groups:
            own = sorted(rows[design.observed][points].tolist())
            kind = function.labels[own[0]][0]
            if own != [i for i, label in enumerate(function.labels) if label[0] == kind]:
                names = ", ".join(str(name) for each, name in function.labels if each == kind)
                raise InputError(
                    f"For model {self.name!r}, one Multinomial group holds each category of the "
                    f"{function.predictors[0]} {kind!r} once ({names}), and nothing else. Give "
                    "every category a count, and name all that tells the groups apart in groups=."
                )
