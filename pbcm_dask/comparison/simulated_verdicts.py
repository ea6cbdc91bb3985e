"""The verdict that `compare` would give, for each of many data sets."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import softmax

from ..binding.bound import BoundModel, Fits
from ..classifiers.learned import Cases
from ..criteria.assessment import Assessment
from ..vocabulary.arrays import Flags, Floats
from ..vocabulary.data import Data
from ..vocabulary.noisier import ASSUMPTIONS
from ..vocabulary.streams import keys, seed_for, stream
from .checks import CHECK_OF, Checks
from .estimates import by_parameter
from .verdict import Standard, Verdicts

type Rule = Callable[[Cases], Floats]


class Batch:
    """Data sets fitted by every model. Each check runs only on those whose verdict it can change.

    `rule` gives the probabilities where some model has no likelihood.
    """

    def __init__(
        self, bounds: Sequence[BoundModel], data: Data, seed: int, rule: Rule | None = None
    ) -> None:
        self.bounds, self.data, self.seed = bounds, data.contiguous(), seed
        self.keys = keys(seed_for(seed, "fit"), range(data.size))
        self.fits = [bound.situation.fit(bound, self.data, self.keys) for bound in bounds]
        self.support = rule(self._cases()) if rule else self._from_evidence()

    def verdicts(self, standard: Standard, generator: int | None = None) -> Verdicts:
        """The p-value of a true model is uniform, so a known `generator`'s adequacy is drawn."""
        known: dict[tuple[str, int], Floats] = {}

        def findings(name: str, wanted: Flags) -> Floats:
            own = (len(ASSUMPTIONS),) * (name == "evidence_under")
            found = np.full(wanted.shape + own, np.nan)
            for model, flags in enumerate(wanted.T):
                if (name, model) == ("adequacy", generator):
                    found[:, model] = stream(self.seed).random(len(flags))
                elif flags.any():
                    if (name, model) not in known:
                        checks = self._checks(model, flags, standard.min_adequacy)
                        known.update({(k, model): v for k, v in CHECK_OF[name](checks).items()})
                    found[flags, model] = known[name, model]
            return found

        return standard.verdicts(self.support, findings, thrifty=True)

    def _checks(self, model: int, flags: Flags, level: float = 0.0) -> Checks:
        which, (total, values) = np.flatnonzero(flags), self.fits[model]
        fits = Fits(total[which], values[:, which])
        case = Assessment(self.bounds[model], self.data.take(which), fits.values, self.keys[which])
        return Checks(case, fits, seed_for(self.seed, "adequacy", model), level)

    def _from_evidence(self) -> Floats:
        everyone = np.ones(self.data.size, bool)
        each = [self._checks(i, everyone).case.evidence.value for i in range(len(self.bounds))]
        return np.asarray(softmax(np.transpose(each), axis=1))

    def _cases(self) -> Cases:
        each = zip(self.bounds, self.fits, strict=True)
        loss = np.column_stack([bound.report(fits.total, self.data) for bound, fits in each])
        estimate = by_parameter([b.model for b in self.bounds], [f.values for f in self.fits])
        return Cases(loss, estimate.swapaxes(0, 1), loss * np.nan, self.data.y.T)
