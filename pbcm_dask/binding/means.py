"""What formulas and simulators share: they predict a mean, which a noise's loss scores."""

import copy
from abc import abstractmethod
from collections.abc import Callable
from typing import Self

import numpy as np

from ..vocabulary.arrays import Floats, Integers, Keys
from ..vocabulary.data import Data, grouped
from ..vocabulary.losses import MeanLoss, SquaredError
from ..vocabulary.model import Model
from ..vocabulary.multinomial import Multinomial
from ..vocabulary.noise import Likelihood
from ..vocabulary.noisier import noisier
from ..vocabulary.situation import Situation
from .bound import BoundModel
from .table import MOST_NUMBERS, Table


class BoundMeans(BoundModel):
    loss: MeanLoss

    def __init__(self, model: Model, situation: Situation) -> None:
        super().__init__(model, situation)
        self.independent_points = not isinstance(situation.noise, Multinomial)
        self._set_losses(lambda each: each.objective)

    @abstractmethod
    def table(self, design: int = 0) -> Table:
        """The predictions at the table's places."""

    def under(self, loss_in: Callable[[Situation], MeanLoss]) -> Self:
        """A copy with another loss on each design."""
        made = copy.copy(self)
        made._set_losses(loss_in)
        return made

    def _set_losses(self, loss_in: Callable[[Situation], MeanLoss]) -> None:
        self.losses = [loss_in(each) for each in self.situation.each]
        self.loss = first = self.losses[0]
        if len(self.losses) > 1 and isinstance(first, Likelihood):
            self.loss = first.stacked(self.losses, self.points.max())
        self._scorers: dict[int, Callable[[Data], Floats]] = {}

    def noisier(self) -> dict[str, list[BoundModel]]:
        if not self.model.has_likelihood:
            return {}
        designs = zip(self.situation.each, self.points, strict=True)
        own = {each: noisier(each.noise, points) for each, points in designs}
        found = own[self.situation]
        if all(np.all(getattr(each.noise, "trials", 2) == 1) for each in own):
            found = {"lapses": found["lapses"]}  # one trial can be off in no other way

        def binding(name: str, degree: int) -> BoundModel:
            return self.under(lambda each: own[each][name][degree])

        return {name: [binding(name, i) for i in range(len(found[name]))] for name in found}

    def scan(self, data: Data) -> Floats:
        return self.by_design(data, lambda design, own, _: self._scorer(design)(own))

    def _scorer(self, design: int) -> Callable[[Data], Floats]:
        if not (scorer := self._scorers.get(design)):
            table = self.table(design)
            scorer = self.losses[design].against(np.where(table.valid, table.means, np.nan))
            if len(self._scorers) * table.means.size < MOST_NUMBERS // 16:
                self._scorers[design] = scorer
        return scorer

    def floor(self, data: Data) -> Floats:
        return self.by_design(data, lambda design, own, _: self.losses[design].floor(own))

    def report(self, total: Floats, data: Data) -> Floats:
        def reported(design: int, own: Data, which: Integers | slice) -> Floats:
            # What rounding leaves of a perfect fit counts as none.
            loss = self.losses[design]
            perfect = np.abs(total[which]) < 1e-22 * own.total(loss.offset(own.y))
            return loss.report(np.where(perfect, 0.0, total[which]), own)

        return self.by_design(data, reported)

    def squared_error(self, values: Floats, data: Data, keys: Keys) -> Floats:
        return self.under(squared_error).total(values, data, keys)

    def by_design(
        self, data: Data, compute: Callable[[int, Data, Integers | slice], Floats]
    ) -> Floats:
        """Call with each design, its data sets without padding, and their places in `data`."""
        if len(self.points) == 1:
            return compute(0, data, slice(None))
        places, parts = [], []
        for design, which in grouped(data.design):
            places.append(which)
            parts.append(compute(design, data.take(which).head(self.points[design]), which))
        return np.concatenate(parts, axis=-1).take(np.argsort(np.concatenate(places)), axis=-1)


def squared_error(situation: Situation) -> SquaredError:
    return SquaredError(*situation.noise.limits)
