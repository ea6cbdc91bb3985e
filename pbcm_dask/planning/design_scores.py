"""How well each of several situations recovers the true model, from one cross-fit of them all."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import softmax

from ..classifiers import Learned
from ..crossfitting import rules
from ..crossfitting.crossfit import crossfit
from ..execution.tasks import gather
from ..numerics.tiles import quietly_on_one_core
from ..storage.schema import Cell
from ..vocabulary.arrays import Floats
from ..vocabulary.model import Model
from ..vocabulary.situation import Grid, Situation
from ..vocabulary.streams import seed_for


@dataclass(frozen=True)
class RecoveryEstimator:
    """The rule is the marginal likelihood where all models have one, and otherwise `Learned`."""

    models: tuple[Model, ...]
    seed: int

    @property
    def has_evidence(self) -> bool:
        return all(model.has_likelihood for model in self.models)

    def expected(self, situations: Sequence[Situation], replicates: int, round_: object) -> Floats:
        """A quick estimate. Each `round_` has data of its own.

        The best model's probability is the chance that choosing it is right, and varies far less
        than whether it was. Trees can be overconfident, so there the outcome counts too.
        """
        chances = self._chances(situations, replicates, round_, Learned(trees=20))
        confidence = chances.max(axis=-1).mean(axis=(1, 2))
        return confidence if self.has_evidence else (confidence + _recovery(chances)[0]) / 2

    def counted(self, situations: Sequence[Situation], replicates: int) -> tuple[Floats, Floats]:
        """The share of wins on data that no round has seen, and its standard error."""
        recovery, error = _recovery(self._chances(situations, replicates, "fresh", Learned()))
        return recovery, error

    def _chances(
        self, situations: Sequence[Situation], replicates: int, round_: object, rule: Learned
    ) -> Floats:
        """Probabilities by (situation, generator, replicate, model). A failed fit is a guess."""
        grid = Grid(lambda candidate: situations[candidate], candidate=range(len(situations)))
        fits = crossfit(self.models, grid, replicates, seed_for(self.seed, "design", round_))
        if self.has_evidence:
            with quietly_on_one_core():
                chances = softmax(np.moveaxis(fits.evidence.values, 2, -1), axis=-1)
        else:
            fits = fits[["loss", "estimate", "y"]].compute()
            cells = (
                {str(name): variable.values[i] for name, variable in fits.data_vars.items()}
                for i in range(len(situations))
            )
            chances = np.array(gather([partial(_learned, rule, cell) for cell in cells]))
        return np.nan_to_num(chances, nan=1 / len(self.models))


def _learned(rule: Learned, fits: Cell) -> Floats:
    """One half of the replicates trains the rule for the other."""
    models, _, replicates = fits["loss"].shape
    halves = slice(replicates // 2), slice(replicates // 2, None)
    known, unknown = (rules.among(fits, list(range(models)), half) for half in halves)
    with quietly_on_one_core():
        chances = rules.train(rule, known).probabilities(rules.cases(unknown))
    return chances.reshape(models, -1, models)


def _recovery(chances: Floats) -> Floats:
    """Rows of each situation's recovery and of its standard error."""
    choices = (rules.best(each.reshape(-1, len(each))).reshape(len(each), -1) for each in chances)
    return np.transpose([rules.Record.of(choice).recovery for choice in choices])
