"""What a user says of parameters beyond their ranges: conditions, ties and order."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from .errors import InputError
from .levels import By, Levels, label
from .order import Order
from .priors import Prior
from .space import ParameterSpace


@dataclass(frozen=True)
class Same:
    """Tie a parameter to another, so that the two are one.

    Parameters
    ----------
    name : str
        The other one, under whose name it is reported. It may be fixed, or vary by a column.

    Examples
    --------
    >>> pb.models.M3.using("tied", b=pb.Same("a")).parameters
    ('a',)
    """

    name: str


@dataclass(frozen=True)
class Constraints:
    by: Mapping[str, By] = field(default_factory=dict)
    ties: Mapping[str, str] = field(default_factory=dict)
    orders: tuple[tuple[str, ...], ...] = ()
    levels: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    """Of every column by which some model of the study varies, once the designs are known."""

    def source(self, argument: str) -> str:
        """The argument at the end of any ties."""
        seen = [argument]
        while (argument := self.ties.get(argument, "")) and argument not in seen:
            seen.append(argument)
        if argument:
            raise InputError(f"The ties of {', '.join(seen)} form a circle. Give one a range.")
        return seen[-1]

    def labels(self, argument: str) -> tuple[str, ...]:
        """Of its levels. There are none if it does not vary, or before the designs are known."""
        if not (by := self.by.get(argument)):
            return ()
        return tuple(by.levels or map(label, self.levels.get(by.column, ())))

    def space(self, ranges: Mapping[str, Prior]) -> ParameterSpace:
        priors: dict[str, Prior] = {}
        sources: dict[str, int | Levels] = {}
        for name, prior in ranges.items():
            first = sources[name] = len(priors)
            if labels := self.labels(name):
                rows = range(first, first + len(labels))
                sources[name] = Levels(self.by[name].column, labels, rows)
            priors |= {f"{name}[{each}]": prior for each in labels} or {name: prior}
        names, each = list(priors), list(priors.values())
        chains = [rows for order in self.orders for rows in self._chains(order, sources)]
        if twice := [names[i] for i in range(len(names)) if sum(c.count(i) for c in chains) > 1]:
            raise InputError(f"{twice[0]} is ordered twice. Give it one place in one order.")
        orders = (Order(c, [names[i] for i in c], [each[i] for i in c]) for c in chains if c[1:])
        tied = {name: sources[end] for name in self.ties if (end := self.source(name)) in sources}
        return ParameterSpace(priors, sources | tied, tuple(orders))

    def describe(self, ranges: Mapping[str, Prior]) -> dict[str, str]:
        words = {name: prior.label for name, prior in ranges.items()}
        for name, by in self.by.items():
            labels = self.labels(name)
            words[name] += f" by {by.column}" + f" [{', '.join(labels)}]" * bool(labels)
        words |= {name: f"the same as {other}" for name, other in self.ties.items()}
        orders = [" < ".join(each) if each[1:] else f"{each[0]} by level" for each in self.orders]
        return words | ({"parameter order": "; ".join(orders)} if orders else {})

    def _chains(
        self, order: Sequence[str], sources: Mapping[str, int | Levels]
    ) -> Iterator[list[int]]:
        """The rows that must ascend: the levels of one parameter, or several within each level."""
        names = [name for name, _ in groupby(map(self.source, order))]
        if fixed := [name for name in names if name not in sources]:
            raise InputError(
                f"{fixed[0]} is ordered, so it must be a parameter with a range. To fix it, first "
                "drop the order with model.ordered()."
            )
        if len({(n in self.by and self.by[n].column, self.labels(n)) for n in names}) > 1:
            raise InputError(
                f"{', '.join(order)} are ordered, so all must vary by the same column, or none. "
                "Change them in one call, or first drop the order with model.ordered()."
            )
        rows = [[s] if isinstance(s := sources[name], int) else list(s.rows) for name in names]
        if len(order) > 1:
            yield from map(list, zip(*rows, strict=True))
            return
        if not (by := self.by.get(names[0])):
            raise InputError("ordered takes several parameters, or one that varies By a column.")
        if not by.levels and any(isinstance(each, str) for each in self.levels.get(by.column, ())):
            raise InputError(
                f"{order[0]} is ordered by level, but the levels of {by.column} are words. List "
                f"them from first to last: By({by.column!r}, levels={[*self.labels(names[0])]})."
            )
        yield rows[0]
