"""What the hierarchical model needs to know of each model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from ..vocabulary.arrays import Flags, Floats, Integers
from ..vocabulary.errors import InputError


class Draws(NamedTuple):
    """Importance draws of one person's posterior under the stated prior.

    Do not resample them: draws of little weight tell where the likelihood is low. Include some
    close to the cube's faces, or the sd of a weakly measured parameter comes out a little low.
    A model without parameters has one draw, whose `unit` has the shape (0, 1).
    """

    unit: Floats
    """Places in the prior's unit cube, as coordinates by draws."""
    log_likelihood: Floats
    log_weight: Floats
    """The weights sum to the marginal likelihood, with the constants of `log_likelihood`."""

    def under(self, log_likelihood: Floats) -> Draws:
        """The same places, weighed for another likelihood."""
        with np.errstate(invalid="ignore"):
            log_weight = self.log_weight - self.log_likelihood + log_likelihood
        return Draws(self.unit, log_likelihood, log_weight)


@dataclass(frozen=True)
class Candidate:
    """One model, and what each person's data say about it."""

    people: Sequence[Draws]
    values: Callable[[Floats], Floats]
    """From places (coordinates, n) to the reported values (parameters, n)."""
    levels: Sequence[Sequence[int]] = ()
    """For each parameter that has levels, their coordinates."""
    applies: Flags | None = None
    """People by coordinates: False where the likelihood is flat, as in another group's level."""
    log_likelihood: Callable[[Floats, Integers], Floats] | None = None
    """At places (coordinates, n), each for the person at that position in `people`."""

    @property
    def coordinates(self) -> int:
        return len(self.people[0].unit)

    def check(self, name: str, people: int) -> None:
        if len(self.people) != people:
            raise InputError(f"{name} has draws of {len(self.people)} people, not of {people}.")
        k = self.coordinates
        for person, (unit, log_likelihood, log_weight) in enumerate(self.people):
            if unit.shape != (k, *log_weight.shape) or log_likelihood.shape != log_weight.shape:
                raise InputError(
                    f"Person {person} needs {k} coordinates, a log-likelihood and a log weight "
                    f"for each draw of {name}."
                )
        listed = [each for levels in self.levels for each in levels]
        if len(set(listed) & set(range(k))) != len(listed):
            raise InputError(f"The levels of {name} must be different coordinates below {k}.")
        if self.applies is not None and self.applies.shape != (people, k):
            raise InputError(f"`applies` of {name} must be {people} people by {k} coordinates.")

    def structure(self) -> tuple[Floats, Flags]:
        """The directions in which people vary, and the coordinates that count for each person.

        People vary along each coordinate, and along the sum of any levels that one person can
        have together. A level that someone lacks still counts if it correlates with one of theirs.
        """
        k = self.coordinates
        applies = np.ones((len(self.people), k), bool) if self.applies is None else self.applies
        linked = np.eye(k, dtype=bool)
        for levels in self.levels:
            linked[np.ix_(levels, levels)] = True
        count, label = connected_components(linked & (applies.T @ applies))
        blocks = label == np.arange(count)[:, None]
        directions = np.vstack([np.eye(k), blocks[blocks.sum(axis=1) > 1]])
        return directions, applies @ blocks.T @ blocks
