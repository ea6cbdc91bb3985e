"""One model's fits to a batch of data sets, with what criteria need to know about them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from ..binding.bound import Fits, Problem
from ..binding.formula import Curve
from ..binding.table import tabulate
from ..fitting.search import Search
from ..vocabulary.arrays import Floats, Keys
from ..vocabulary.losses import Data, SquaredError
from ..vocabulary.situation import Situation
from .evidence import PRECISE, USUAL, log_evidence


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

    problem: Problem
    situation: Situation
    data: Data
    values: Floats
    """The estimates of the situation's own fitter."""
    keys: Keys
    precise: bool = False
    """Spend much more on Monte Carlo figures, as a few observed data sets deserve."""

    @property
    def curve(self) -> Curve:
        if not isinstance(self.problem.source, Curve):
            raise Withheld("a simulator has no likelihood")
        return self.problem.source

    @property
    def parameters(self) -> int:
        return len(self.curve.model.priors) + self.curve.noise.free_parameters

    @property
    def observations(self) -> float:
        return self.curve.noise.observations(len(self.data.y))

    @property
    def search(self) -> Search:
        return self.situation.fit if isinstance(self.situation.fit, Search) else Search()

    @cached_property
    def likelihood(self) -> Problem:
        table = self.problem.table or tabulate(self.curve, self.search.table(self.curve.model))
        return replace(self.problem, loss=self.curve.noise, table=table)

    @cached_property
    def most_likely(self) -> Fits:
        """Likelihood criteria need the true maximum, whatever was minimised, and how loosely."""
        if self.situation.loss == "nll" and isinstance(self.situation.fit, Search):
            return Fits(self.likelihood.total_at(self.values, self.data), self.values)
        return self.search(self.likelihood, self.data)

    @cached_property
    def nll(self) -> Floats:
        return self.likelihood.report(self.most_likely, self.data)

    @cached_property
    def evidence(self) -> Score:
        effort = PRECISE if self.precise else USUAL
        return Score(*log_evidence(self.likelihood, self.data, self.most_likely, effort))

    @cached_property
    def squared_error(self) -> Floats:
        """The sum of squares at the estimate. A simulator is run again, with fresh seeds."""
        loss = SquaredError(*self.situation.noise.limits)
        return replace(self.problem, loss=loss).total_at(self.values, self.data, ~self.keys)
