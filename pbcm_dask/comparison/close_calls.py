"""A second, thorough look at the participants whose verdict hangs on a Monte Carlo error."""

import numpy as np
import xarray as xr

from ..criteria.assessment import Assessment
from ..criteria.close_calls import too_close_to_call
from ..criteria.robustness import under_other_noises
from ..crossfitting.plan import Plan
from ..vocabulary.arrays import Flags
from ..vocabulary.data import Data
from .verdict import Standard

_ERROR_OF = {"evidence": "evidence_error", "evidence_if_noisier": "error_if_noisier"}


def with_close_calls_settled(
    computed: xr.Dataset, planned: Plan, number: int, data: Data, standard: Standard
) -> xr.Dataset:
    """The computed stages of one situation, with better marginal likelihoods where they matter."""
    if not (close := _close(computed, data.size, standard)).any():
        return computed
    own = [name for name in computed.data_vars if str(name).startswith("observed_")]
    computed = computed.assign(computed[own].copy(deep=True))
    for model, bound in enumerate(planned.bound_models((number,))):
        if not (which := np.flatnonzero(close[:, model])).size:
            continue
        at, some = {"fitter": model, "participant": which}, data.take(which)
        estimate = computed.observed_raw_estimate[at].sel(parameter=list(bound.space.priors))
        values = bound.restored(estimate.transpose("parameter", ...).values, some.design)
        keys = bound.keys(planned.study.seed, "observed", some)
        case = Assessment(bound, some, values, keys, precise=True, thorough=True)
        found = {"evidence": case.evidence.value, "evidence_error": case.evidence.error}
        for name, each in (found | (under_other_noises(case) if standard.robust else {})).items():
            computed[f"observed_{name}"][at] = each
        if "evidence" in planned.study.criteria:
            at["criterion"] = planned.study.criteria.index("evidence")
            computed.observed_score[at], computed.observed_score_error[at] = case.evidence
    return computed


def _close(computed: xr.Dataset, participants: int, standard: Standard) -> Flags:
    """By (participant, model). A simulator among the rivals has NaN, so that no call is close."""
    close = np.zeros((participants, len(standard.prior)), bool)
    for names in _ERROR_OF.items():
        value, error = (computed[f"observed_{name}"].values.T[:participants] for name in names)
        close |= too_close_to_call(value + np.log(standard.prior), error, standard.min_probability)
    return close
