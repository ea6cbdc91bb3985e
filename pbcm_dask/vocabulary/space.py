"""A model's parameter space: the one place that knows ranges, conditions, ties and order.

A parameter set always holds real values, as users see them, with one row for each name in
`priors`. Sets stand one to a column. Three maps lead to and from them:

- `at` and `unit`: the unit cube, in which the prior is uniform.
- `from_box` and `to_box`: the box in which a fitter moves. It differs only under an order.
- `arguments`: what the model's function gets, at each row of a design.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import Flags, Floats, Integers
from .design import Design
from .levels import Levels
from .order import Order
from .priors import Prior

_INSET = 1e-13
"""Fits stay this far inside a range, whose ends are where `log(a)` and `1 / b` fail."""

type Places = Mapping[str, int | Integers]
"""For each argument, its row in a parameter set: one, or one for each row of a design."""


@dataclass(frozen=True, eq=False)
class ParameterSpace:
    priors: Mapping[str, Prior]
    sources: Mapping[str, int | Levels]
    """Where each argument that is not fixed gets its value. Tied ones share a source."""
    orders: tuple[Order, ...] = ()
    drawn_from: ParameterSpace | None = None
    """The space that generates data, if this one is only searched."""

    def __len__(self) -> int:
        return len(self.priors)

    def at(self, unit: Floats) -> Floats:
        """Map points of the unit cube to parameter values."""
        values, ordered = np.empty(unit.shape), {i for order in self.orders for i in order.rows}
        for i, (prior, row) in enumerate(zip(self.priors.values(), unit, strict=True)):
            if i not in ordered:
                values[i] = prior.at(row)
        return self._in_order(Order.at, unit, values)

    def unit(self, values: Floats) -> Floats:
        """The inverse of `at`."""
        shares = [p.share_below(row) for p, row in zip(self.priors.values(), values, strict=True)]
        return self._in_order(Order.unit, values, np.array(shares).reshape(values.shape))

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        space = self if self.drawn_from is None else self.drawn_from
        return space.at(rng.uniform(1e-16, 1, (len(self), count)))

    @cached_property
    def searched(self) -> ParameterSpace:
        """For a fitter that keeps to the unit cube, which must then span the ranges to fit in."""
        if not any(prior.fit for prior in self.priors.values()):
            return self
        priors = {name: Prior(p.fit) if p.fit else p for name, p in self.priors.items()}
        names, each = list(priors), list(priors.values())
        orders = (Order(o.rows, names, [each[i] for i in o.rows]) for o in self.orders)
        return ParameterSpace(priors, self.sources, tuple(orders), self)

    @property
    def limits(self) -> Floats:
        """Rows of lower and upper limits."""
        return np.reshape([(p.low, p.high) for p in self.priors.values()], (-1, 2)).T

    @cached_property
    def box(self) -> Floats:
        """Where a fit's coordinates may go, as rows of lower limits, upper limits and widths."""
        (low, high), width = self.limits, np.array([p.width for p in self.priors.values()])
        inset = np.maximum(_INSET * width, np.spacing(np.maximum(abs(low), abs(high))))
        return np.array([low + inset, high - inset, width])

    def from_box(self, coordinates: Floats) -> Floats:
        """The values at a fitter's coordinates."""
        if not self.orders:
            return coordinates
        return self._in_order(Order.from_box, coordinates, coordinates.copy())

    def to_box(self, values: Floats) -> Floats:
        """The inverse of `from_box`."""
        return self._in_order(Order.to_box, values, values.copy()) if self.orders else values

    def in_box_at(self, unit: Floats) -> Floats:
        """A fitter's coordinates at points of the unit cube."""
        return self.to_box(self.at(unit))

    def volume(self, values: Floats) -> Floats:
        """The Jacobian determinant of `from_box` at these values."""
        each = (order.volume(values[order.rows]) for order in self.orders)
        return np.prod([np.ones(values.shape[1]), *each], axis=0)

    @property
    def levels(self) -> dict[str, Levels]:
        """Each argument that varies by a column, with the parameters that are its levels."""
        found: dict[str, Levels] = {}
        for name, source in self.sources.items():
            if isinstance(source, Levels) and source not in found.values():  # or it is tied
                found[name] = source
        return found

    def places(self, design: Design) -> Places:
        """`values[place]` is the argument's value. Keep these where `arguments` is too slow."""
        return {k: v if isinstance(v, int) else v.rows_in(design) for k, v in self.sources.items()}

    def arguments(self, values: Floats, design: Design) -> dict[str, Floats]:
        """Each argument's value: by set, or by (row of the design, set) if it varies."""
        return {name: values[place] for name, place in self.places(design).items()}

    def present(self, design: Design) -> Flags:
        """Which parameters matter in a design. The others are levels that it lacks."""
        present = np.zeros(len(self), bool)
        for place in self.places(design).values():
            present[place] = True
        return present

    def filled(self, values: Floats) -> Floats:
        """With some allowed value in place of each NaN."""
        middle = self.limits.mean(axis=0)[:, None]
        return self._in_order(Order.filled, values, np.where(np.isnan(values), middle, values))

    def describe(self, values: Floats) -> str:
        return ", ".join(f"{n}={v:.6g}" for n, v in zip(self.priors, values, strict=True))

    def _in_order(self, way: Callable[[Order, Floats], Floats], of: Floats, into: Floats) -> Floats:
        for order in self.orders:
            into[order.rows] = way(order, of[order.rows])
        return into
