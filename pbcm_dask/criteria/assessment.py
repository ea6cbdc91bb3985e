"""One model's fits to a batch of data sets, with what criteria need to know about them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..binding.bound import BoundModel, Fits
from ..binding.kinds import with_rows
from ..fitting.search import Search
from ..vocabulary.arrays import Floats, Integers, Keys
from ..vocabulary.data import Data
from .evidence import PRECISE, THOROUGH, USUAL, log_evidence


class Withheld(Exception):
    """A criterion does not apply here. The message says why."""


class Score(NamedTuple):
    value: Floats
    error: Floats | float = 0.0
    """The Monte Carlo standard error."""


class Criterion(NamedTuple):
    measure: Callable[[Assessment], Score]
    larger_is_better: bool = False


@dataclass(frozen=True)
class Assessment:
    """Shared work is done once, and only if some criterion asks for it."""

    bound: BoundModel
    data: Data
    values: Floats
    """The estimates of the situation's own fitter."""
    keys: Keys
    precise: bool = False
    """Spend much more on Monte Carlo figures, as a few observed data sets deserve."""
    thorough: bool = False
    """Spend yet more on the marginal likelihood, because a verdict hangs on its error."""
    total: Floats | None = None
    """The loss at `values`, if it is at hand."""

    @property
    def parameters(self) -> Integers:
        """How many each data set has."""
        return self.bound.present.sum(axis=0)[self.data.design] + self.bound.noise_parameters

    @property
    def search(self) -> Search:
        fitter = self.bound.situation.fit
        return fitter if isinstance(fitter, Search) else Search()

    @cached_property
    def likelihood(self) -> BoundModel:
        if not self.bound.model.has_likelihood:
            raise Withheld("a simulator has no likelihood")
        bound = self.bound.likelihood()
        return with_rows(bound, self.search.table(bound.model)) if bound.unit is None else bound

    @property
    def is_most_likely(self) -> bool:
        situation = self.bound.situation
        return situation.loss == "nll" and isinstance(situation.fit, Search)

    @cached_property
    def most_likely(self) -> Fits:
        """Likelihood criteria need the true maximum, whatever was minimised, and how loosely."""
        if self.is_most_likely:
            bound, known = self.likelihood, self.total
            return Fits(
                bound.total(self.values, self.data) if known is None else known, self.values
            )
        return self.search(self.likelihood, self.data)

    @cached_property
    def nll(self) -> Floats:
        return self.likelihood.report(self.most_likely.total, self.data)

    @cached_property
    def evidence(self) -> Score:
        effort = THOROUGH if self.thorough else PRECISE if self.precise else USUAL
        return Score(*log_evidence(self.likelihood, self.data, self.most_likely, effort))

    @cached_property
    def squared_error(self) -> Floats:
        """The sum of squares at the estimate. A simulator is run again, with fresh seeds."""
        squares = self.bound.squared_error(self.values, self.data, ~self.keys)
        if not self.bound.loss.has_floor and np.isnan(squares).all():
            raise Withheld("it predicts a whole distribution, and no single mean")
        return squares
