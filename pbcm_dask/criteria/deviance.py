"""G², the likelihood-ratio statistic against a model that fits every count exactly."""

import numpy as np

from ..vocabulary.arrays import Floats
from ..vocabulary.multinomial import Multinomial
from ..vocabulary.noise import Proportions
from ..vocabulary.poisson import Poisson
from ..vocabulary.situation import Situation
from .assessment import Assessment


def deviance(case: Assessment) -> dict[str, Floats]:
    """`deviance` and its degrees of freedom `df`. Without counts and a likelihood, neither."""
    situation, data = case.bound.situation, case.data
    if not (case.bound.model.has_likelihood and isinstance(situation.noise, Proportions | Poisson)):
        return {}
    totals = np.array([_totals(each) for each in situation.each])[data.design]
    return {
        "deviance": np.maximum(2 * (case.most_likely.total - case.likelihood.floor(data)), 0),
        "df": (data.points - totals - case.parameters).astype(float),
    }


def _totals(situation: Situation) -> int:
    """How many counts follow from the others."""
    noise = situation.noise
    return len({*np.ravel(noise.groups)}) if isinstance(noise, Multinomial) else 0
