"""Every criterion by name. A new one is a function and a line in `CRITERIA`."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..vocabulary.arrays import Floats
from ..vocabulary.errors import InputError
from . import cross_validation
from .assessment import Assessment, Criterion, Score, Withheld
from .description_length import fisher_penalty, normaliser


def rmsd(case: Assessment) -> Score:
    return Score(np.sqrt(case.squared_error / case.data.points))


def r2(case: Assessment) -> Score:
    """The share of the variance explained. Constant data have none to explain."""
    data = case.data
    spread = data.total((data.y - data.total(data.y) / data.points) ** 2)
    varies = data.total(1.0 * (data.y != data.y[0])) > 0
    return Score(np.where(varies, 1 - case.squared_error / spread, np.nan))


def aic(case: Assessment) -> Score:
    return Score(2 * case.nll + 2 * case.parameters)


def bic(case: Assessment) -> Score:
    return Score(2 * case.nll + case.parameters * np.log(case.bound.observations(case.data)))


def mdl(case: Assessment) -> Score:
    penalty, error = fisher_penalty(case.likelihood, case.data.design)
    return Score(case.nll + penalty, error)


def nml(case: Assessment) -> Score:
    penalty, error = normaliser(case.likelihood, case.data.design)
    return Score(case.nll + penalty, error)


def evidence(case: Assessment) -> Score:
    return case.evidence


CRITERIA = {
    "rmsd": Criterion(rmsd),
    "r2": Criterion(r2, larger_is_better=True),
    "aic": Criterion(aic),
    "bic": Criterion(bic),
    "cv": Criterion(cross_validation.alternate),
    "cv_forward": Criterion(cross_validation.forward),
    "cv_kfold": Criterion(cross_validation.k_fold),
    "mdl": Criterion(mdl),
    "nml": Criterion(nml),
    "evidence": Criterion(evidence, larger_is_better=True),
}


def as_criteria(given: str | Iterable[str]) -> tuple[str, ...]:
    """Check a user's list of names. `"all"` stands for every one."""
    names = [given.lower()] if isinstance(given, str) else [str(name).lower() for name in given]
    if names == ["all"]:
        return tuple(CRITERIA)
    if unknown := [name for name in names if name not in CRITERIA]:
        raise InputError(f"criteria has {unknown[0]!r}. Choose from {', '.join(CRITERIA)}.")
    return tuple(dict.fromkeys(names))


def assess(case: Assessment, name: str) -> tuple[Score, str]:
    """A criterion's score, or NaN and the reason why it does not apply."""
    try:
        return CRITERIA[name].measure(case), ""
    except Withheld as reason:
        return Score(np.full(case.data.size, np.nan), np.nan), str(reason)


def assess_all(case: Assessment, names: Sequence[str]) -> tuple[Floats, Floats, list[str]]:
    """Scores and their errors by (data set, criterion), and each criterion's reason, if any."""
    (scores, errors), reasons = np.empty((2, case.data.size, len(names))), []
    for place, name in enumerate(names):
        (scores[:, place], errors[:, place]), reason = assess(case, name)
        reasons.append(reason)
    return scores, errors, reasons
