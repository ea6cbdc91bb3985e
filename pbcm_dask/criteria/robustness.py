"""How a model fares if the data are noisier than was stated, or its ranges are off."""

import numpy as np
from scipy.special import logsumexp, softmax

from ..binding.bound import Fits
from ..binding.kinds import bind
from ..vocabulary.arrays import Floats
from ..vocabulary.errors import PbcmError
from ..vocabulary.model import Model
from ..vocabulary.noisier import ASSUMPTIONS
from .assessment import Assessment
from .evidence import PRECISE, USUAL, log_evidence

_NOISIER = USUAL._replace(draws=128, in_all=256, error=0.05)
"""For observed data. Each of these figures is one of several in a mean."""
_CLOSE_CALL = PRECISE._replace(draws=512, error=0.015, most_rounds=3)
_NEAR_A_BOUND = 0.02
STATED_WEIGHT = 2 / 3
"""Of the stated noise in the mixture. The assumptions that apply share the rest."""


def under_other_noises(case: Assessment) -> dict[str, Floats]:
    """The log marginal likelihood under each assumption, and under their mixture with its error."""
    under, errors = _evidence_under(case)
    stated, error = case.evidence if case.bound.model.has_likelihood else (under[:, 0], 0)
    mixed = mixed_evidence(stated, under)
    # All meet the same draws, so their errors may well point the same way.
    shifted = mixed_evidence(stated + error, under + errors)
    return {
        "evidence_under": under,
        "evidence_if_noisier": mixed,
        "error_if_noisier": shifted - mixed,
    }


def _evidence_under(case: Assessment) -> Floats:
    """Values and errors by (data set, assumption). NaN where one does not apply."""
    found, data = np.full((2, case.data.size, len(ASSUMPTIONS)), np.nan), case.data
    if not case.bound.model.has_likelihood:
        return found
    effort = _CLOSE_CALL if case.thorough else _NOISIER if case.precise else USUAL
    values = case.most_likely.values
    for name, bindings in case.likelihood.noisier().items():
        # The integration climbs from the stated noise's fit to each peak by itself.
        fits = (Fits(bound.total(values, data), values) for bound in bindings)
        each = [log_evidence(b, data, fit, effort) for b, fit in zip(bindings, fits, strict=True)]
        degrees, errors = np.swapaxes(each, 0, 1)
        mean, error = logsumexp(degrees, axis=0), (softmax(degrees, axis=0) * errors).sum(axis=0)
        found[..., ASSUMPTIONS.index(name)] = mean - np.log(len(degrees)), error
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
