"""Multinomial processing trees: each category's chance is the sum of its branches."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..vocabulary.categories import CategoryChances
from ..vocabulary.errors import InputError
from ..vocabulary.levels import label

type Term = float | str | tuple[Callable[[Any, Any], Any], Term, Term]
"""A number, a parameter's name, or an operator with its two sides."""


class Branch(NamedTuple):
    tree: str
    category: str
    chance: Term


class Trees(CategoryChances):
    """A multinomial processing tree, as `mpt` reads it."""

    predictors, optional = ("tree", "category"), 0

    def __init__(self, branches: Sequence[Branch], parameters: Sequence[str]) -> None:
        labels = list(dict.fromkeys(branch[:2] for branch in branches))
        self.numbered = all(category.isdecimal() for _, category in labels)
        if self.numbered:
            labels.sort(key=lambda pair: (pair[0].rjust(20), int(pair[1])))
        super().__init__(labels, parameters)
        # Branches share most of their factors, so each distinct one is computed once.
        self._known: dict[Term, int] = {name: i for i, name in enumerate(parameters)}
        self._steps: list[tuple[Callable[[Any, Any], Any], int, int] | float] = []
        self._ends = [[self._step(b.chance) for b in branches if b[:2] == each] for each in labels]

    def chances(self, /, **values: Any) -> list[Any]:
        found = [values[name] for name in self.parameters]
        for step in self._steps:
            found.append(
                step if isinstance(step, float) else step[0](found[step[1]], found[step[2]])
            )
        return [sum((found[i] for i in rest), found[first]) for first, *rest in self._ends]

    def find(self, kinds: Any, names: Any) -> list[int]:
        pairs = zip(kinds or [None] * len(names), names, strict=True)
        return [
            self._only(None if kind is None else label(kind), label(name)) for kind, name in pairs
        ]

    def columns(self, counts: Sequence[str] | None) -> dict[str, int] | None:
        """By name. Numbered categories take any columns in their order, as in MPTinR."""
        if counts is None:
            counts = [category for _, category in self.labels]
        if all(len(self._matches(None, name)) == 1 for name in counts):
            return {name: self._only(None, name) for name in counts}
        if self.numbered and len({*counts}) == len(self.labels):
            return {name: place for place, name in enumerate(counts)}
        return None

    def _step(self, term: Term) -> int:
        if term not in self._known:
            assert not isinstance(term, str)
            step = term if isinstance(term, float) else (term[0], *map(self._step, term[1:]))
            self._steps.append(step)  # type: ignore[arg-type]
            self._known[term] = len(self._known)
        return self._known[term]

    def _matches(self, tree: str | None, category: str) -> list[int]:
        for fold in str, str.casefold:
            if found := [
                place
                for place, (own, name) in enumerate(self.labels)
                if fold(name) == fold(category) and (tree is None or fold(own) == fold(tree))
            ]:
                return found
        return []

    def _only(self, tree: str | None, category: str) -> int:
        if len(found := self._matches(tree, category)) == 1:
            return found[0]
        if found:
            raise InputError(f"Several trees have the category {category!r}. Give x a tree too.")
        known = ", ".join(f"{own} {name}" for own, name in self.labels)
        where = "" if tree is None else f" in a tree {tree!r}"
        raise InputError(f"There is no category {category!r}{where}. There are: {known}.")
