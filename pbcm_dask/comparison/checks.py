"""What the verdict asks about one model's fits, under the names that results give the answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..binding.bound import BoundModel, Fits
from ..criteria.adequacy import adequacy, against_constant
from ..criteria.assessment import Assessment
from ..criteria.patterns import Trials
from ..criteria.robustness import range_used, under_other_noises, wider_scores
from ..vocabulary.arrays import Floats
from ..vocabulary.data import Data


@dataclass(frozen=True)
class Checks:
    """Arrays start with the data sets. A check that does not apply gives NaN."""

    case: Assessment
    fits: Fits
    seed: int
    level: float
    """Adequacy resolves this p-value."""
    trials: Sequence[Trials] = ()

    def against_constant(self) -> dict[str, Floats]:
        return {"against_constant": against_constant(*self._fitted)}

    def adequacy(self) -> dict[str, Floats]:
        bound, data, _ = self._fitted
        quick = not self.case.precise
        found = adequacy(bound, data, self.fits, self.seed, self.level, self.trials, quick)
        return {"adequacy": found.p_value, "misfit": found.misfit}

    def ranges(self) -> dict[str, Floats]:
        aic, bic = wider_scores(self.case).T
        return {
            "aic_if_wider": aic,
            "bic_if_wider": bic,
            "range_used": range_used(self.case),
            "parameter_count": self.case.parameters + np.zeros(len(aic)),
        }

    def noise(self) -> dict[str, Floats]:
        return under_other_noises(self.case)

    @property
    def _fitted(self) -> tuple[BoundModel, Data, Floats]:
        """A failed fit has no estimate at which to run the model."""
        return self.case.bound, self.case.data, self.case.bound.space.filled(self.fits.values)


CHECK_OF = {
    "against_constant": Checks.against_constant,
    "adequacy": Checks.adequacy,
    "aic_if_wider": Checks.ranges,
    "bic_if_wider": Checks.ranges,
    "range_used": Checks.ranges,
    "parameter_count": Checks.ranges,
    "evidence_under": Checks.noise,
    "evidence_if_noisier": Checks.noise,
}
"""The check that finds each variable on which the verdict rests."""
