"""How a model fares if the data are noisier than was stated, or its ranges are off."""

import numpy as np
from scipy.special import logsumexp

from ..binding.bound import Fits
from ..binding.kinds import bind
from ..vocabulary.arrays import Floats
from ..vocabulary.errors import PbcmError
from ..vocabulary.model import Model
from ..vocabulary.noisier import ASSUMPTIONS
from .assessment import Assessment
from .evidence import USUAL, log_evidence

_NOISIER = USUAL._replace(draws=128, in_all=256, error=0.05)
"""For observed data. Each of these figures is one of several in a mean."""
_NEAR_A_BOUND = 0.02
STATED_WEIGHT = 2 / 3
"""Of the stated noise in the mixture. The assumptions that apply share the rest."""


def evidence_under(case: Assessment) -> Floats:
    """The log marginal likelihood by (data set, assumption). NaN where one does not apply."""
    found, data = np.full((case.data.size, len(ASSUMPTIONS)), np.nan), case.data
    if not case.bound.model.has_likelihood:
        return found
    values, effort = case.most_likely.values, _NOISIER if case.precise else USUAL
    for name, bindings in case.likelihood.noisier().items():
        # The integration climbs from the stated noise's fit to each peak by itself.
        degrees = [
            log_evidence(bound, data, Fits(bound.total(values, data), values), effort)[0]
            for bound in bindings
        ]
        found[:, ASSUMPTIONS.index(name)] = logsumexp(degrees, axis=0) - np.log(len(degrees))
    return found


def mixed_evidence(stated: Floats, under: Floats) -> Floats:
    count = (~np.isnan(under)).sum(axis=-1)
    others = logsumexp(np.where(np.isnan(under), -np.inf, under), axis=-1) - np.log(count.clip(1))
    mixed = np.logaddexp(stated + np.log(STATED_WEIGHT), others + np.log(1 - STATED_WEIGHT))
    return np.where(count > 0, mixed, stated)


def wider_scores(case: Assessment) -> Floats:
    """AIC and BIC by data set, which charge nothing for a range, of a fit that may leave it."""
    if not case.bound.model.has_likelihood:
        return np.full((case.data.size, 2), np.nan)
    bound, nll = case.likelihood, case.nll.copy()
    (low, high), values = bound.space.limits[..., None], case.most_likely.values
    near = _NEAR_A_BOUND * (high - low)
    held = (values < low + near) & (low != 0) | (values > high - near) & (high != 0)
    if (which := np.flatnonzero(held.any(axis=0))).size:
        some = case.data.take(which)
        try:
            wider = bind(_widened(bound.model), bound.situation)
            wider = Assessment(wider, some, values[:, which], case.keys[which]).likelihood
            nll[which] = np.fmin(nll[which], wider.report(case.search(wider, some).total, some))
        except PbcmError:  # the model promised nothing beyond its ranges
            pass
    charges = 2, np.log(bound.observations(case.data))
    return np.column_stack([2 * nll + case.parameters * charge for charge in charges])


def range_used(case: Assessment) -> Floats:
    """The least share of a range that lies between an estimate and the allowed value nearest 0."""
    space = case.bound.space
    shares = np.abs(case.values.T - np.clip(0, *space.limits)) / space.box[2]
    return shares.min(axis=1, initial=1.0, where=case.bound.present[:, case.data.design].T)


def _widened(model: Model) -> Model:
    """Each end moves out by the range's width, but never to another sign."""
    ranges = {}
    for name, prior in model.ranges.items():
        low, high, width = prior.low, prior.high, prior.high - prior.low
        if prior.bounded:
            ranges[name] = (
                max(low - width, low / 4) if low >= 0 else low - width,
                min(high + width, high / 4) if high <= 0 else high + width,
            )
    return model.using(model.name, **ranges)
