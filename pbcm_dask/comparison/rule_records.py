"""Each rule's choice for observed data, and its record on data that it never saw."""

import numpy as np
import xarray as xr

from ..classifiers import KNN, Learned
from ..criteria.catalogue import CRITERIA
from ..crossfitting import rules as judges
from ..vocabulary.arrays import Floats, Integers
from ..vocabulary.losses import Data
from ..vocabulary.model import CANNOT_SAY

_MISORDERED = "with so few observations it charges a larger model less than a smaller one"


def held_out(replicates: int) -> int:
    """The first third of the replicates only ever tests the rules."""
    return replicates // 3


def consult(fits: xr.Dataset, observed: xr.Dataset, data: Data) -> xr.Dataset:
    """Train the rules on a computed cross-fit, and put fits to observed data before them."""
    # Trees draw their cuts by position, so the order in which models were listed must go.
    fits = fits.sortby(["generator", "fitter", "parameter"])
    observed = observed.sortby(["model", "parameter"]).transpose("model", "participant", ...)
    names, criteria = fits.fitter.values.tolist(), observed.criterion.values.tolist()
    arrays = {str(name): variable.values for name, variable in fits.data_vars.items()}
    everyone, tested = list(range(len(names))), held_out(fits.sizes["replicate"])
    known = judges.among(arrays, everyone, slice(tested, None))
    unknown = judges.among(arrays, everyone, slice(tested))
    raw = {"loss": "raw_loss", "estimate": "raw_estimate", "evidence": "evidence", "score": "score"}
    seen = unknown | {name: observed[source].values[None] for name, source in raw.items()}
    seen["y"] = data.y.T[None]

    learned = judges.train(Learned(), known)
    rules = {"Learned": learned, "k-NN": KNN(10)} | {name: name for name in criteria}
    choices = [judges.judge(rule, known, seen, criteria)[0] for rule in rules.values()]
    records = [judges.judge(rule, known, unknown, criteria) for rule in rules.values()]
    withheld = observed.withheld
    if "mdl" in criteria and judges.misorders(known):
        withheld = withheld.where(withheld.criterion != "mdl", _MISORDERED)
    return xr.Dataset(
        {
            "support": (("participant", "model"), learned.probabilities(judges.cases(seen))),
            "choice": (("rule", "participant"), np.array([*names, CANNOT_SAY])[np.array(choices)]),
            "recovery": ("rule", list(map(_recovered, rules, records, strict=True))),
            "confusion": (("generator", "model"), _confusion(records[0])),
            "withheld": withheld,
        },
        {"model": names, "generator": names, "rule": list(rules)},
    )


def _confusion(choice: Integers) -> Floats:
    """An undecided case is shared equally among the models."""
    chosen = (choice[..., None] == np.arange(len(choice))).mean(axis=1)
    return chosen + (choice == judges.UNDECIDED).mean(axis=1, keepdims=True) / len(choice)


def _recovered(rule: str, choice: Integers) -> float:
    if rule in CRITERIA and (choice == judges.UNDECIDED).all():  # it casts no vote
        return np.nan
    return float(_confusion(choice).diagonal().mean())
