"""How well each of several situations recovers the true model, from one cross-fit of them all."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import softmax

from ..classifiers import Learned
from ..crossfitting import rules as judges
from ..crossfitting.crossfit import crossfit
from ..execution.tasks import gather
from ..numerics.tiles import quietly_on_one_core
from ..storage.schema import Cell
from ..vocabulary.arrays import Floats
from ..vocabulary.model import Formula, Model
from ..vocabulary.situation import Grid, Situation
from ..vocabulary.streams import seed_for


@dataclass(frozen=True)
class Contest:
    """The rule is the marginal likelihood where all models have one, and otherwise `Learned`."""

    models: tuple[Model, ...]
    seed: int

    @property
    def has_evidence(self) -> bool:
        return all(isinstance(model, Formula) for model in self.models)

    def expected(self, situations: Sequence[Situation], replicates: int, heat: object) -> Floats:
        """A quick estimate. Each `heat` has data of its own.

        The best model's probability is the chance that choosing it is right, and varies far less
        than whether it was. Trees can be overconfident, so there the outcome counts too.
        """
        chances = self._chances(situations, replicates, heat, Learned(trees=20))
        confidence = chances.max(axis=-1).mean(axis=(1, 2))
        return confidence if self.has_evidence else (confidence + _won(chances).mean((1, 2))) / 2

    def counted(self, situations: Sequence[Situation], replicates: int) -> tuple[Floats, Floats]:
        """The share of wins on data that no heat has seen, and its standard error."""
        won = _won(self._chances(situations, replicates, "fresh", Learned()))
        return won.mean(axis=(1, 2)), np.sqrt(won.var(axis=2).mean(axis=1) / won[0].size)

    def _chances(
        self, situations: Sequence[Situation], replicates: int, heat: object, rule: Learned
    ) -> Floats:
        """Probabilities by (situation, generator, replicate, model). A failed fit is a guess."""
        grid = Grid(lambda entrant: situations[entrant], entrant=range(len(situations)))
        fits = crossfit(self.models, grid, replicates, seed_for(self.seed, "design", heat))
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
    known, unknown = (judges.among(fits, list(range(models)), half) for half in halves)
    with quietly_on_one_core():
        chances = judges.train(rule, known).probabilities(judges.cases(unknown))
    return chances.reshape(models, -1, models)


def _won(chances: Floats) -> Floats:
    """Whether the generator was chosen. Models that tie share the win."""
    chosen = chances == chances.max(axis=-1, keepdims=True)
    return np.asarray(np.einsum("sgrg->sgr", chosen / chosen.sum(axis=-1, keepdims=True)))
