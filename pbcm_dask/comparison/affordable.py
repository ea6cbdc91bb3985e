"""Defaults that keep a comparison to minutes where each evaluation of a model is costly.

The probabilities then come from marginal likelihoods, which no replicate changes. The cross-fit
only measures how often each rule is right, so it is the part that can shrink.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..binding.kinds import kind_of
from ..vocabulary.model import Model, in_study
from .samples import Sample

DEFAULT_CRITERIA = ("rmsd", "r2", "aic", "bic", "cv", "mdl", "nml", "evidence")
_FREE_CRITERIA = ("aic", "bic", "evidence")
"""The verdict's own work gives these."""
_MOST, _FEWEST = 1500, 150
_WORK = 6e6
"""Replicates times generators times all the fitters' parameters times trials."""


class Scope(NamedTuple):
    replicates: int
    criteria: Iterable[str]
    note: str
    """What was saved, for the cautions."""


def affordable(
    models: Sequence[Model],
    samples: Sequence[Sample],
    replicates: int | None,
    criteria: Iterable[str] | None,
) -> Scope:
    """Fill in whichever of the two the user left open."""
    situation, usual, notes = samples[0].situation, _MOST, []
    costly = any(kind_of(model, situation).costly for model in models)
    if costly and replicates is None:
        parameters = sum(len(model.space) for model in in_study(models, situation.designs))
        trials = sum(np.mean(sample.data.points) for sample in samples)
        steps = _WORK // (len(models) * max(parameters, 1) * trials * _FEWEST)
        if (usual := int(np.clip(steps * _FEWEST, _FEWEST, _MOST))) < _MOST:
            notes.append(
                f"The rates of recovery rest on {usual} replicates, to save time. More "
                "(replicates=) would sharpen those rates, but not the probabilities."
            )
    if costly and criteria is None:
        notes.append(
            "No vote from cv, mdl, nml: with these models each can cost more than the verdict. "
            "Name them in criteria= to have them."
        )
    default = _FREE_CRITERIA if costly else DEFAULT_CRITERIA
    return Scope(
        usual if replicates is None else replicates,
        default if criteria is None else criteria,
        " ".join(notes),
    )
