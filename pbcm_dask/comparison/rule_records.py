"""Each rule's choice for observed data, and its record on data that it never saw."""

import numpy as np
import xarray as xr

from ..binding.bound import BoundModel
from ..classifiers import KNN, Learned
from ..crossfitting.rules import Record, among, cases, choose, misorders, train
from ..vocabulary.arrays import Floats
from ..vocabulary.data import Data
from ..vocabulary.model import CANNOT_SAY
from .table_rule import table_rule

_MISORDERED = "with so few observations it charges a larger model less than a smaller one"


def held_out(replicates: int) -> int:
    """The first third of the replicates only ever tests the rules."""
    return replicates // 3


def with_network(fits: xr.Dataset, bounds: list[BoundModel], data: Data, seed: int) -> xr.Dataset:
    """Add what a network that learned from the tables makes of replicates and observed data."""
    y = fits.y.values[..., : data.rows]
    rule = table_rule(bounds, y[:, held_out(y.shape[1]) :], seed)
    order = [rule.names.index(bound.model.name) for bound in bounds]
    simulated = np.array([rule.network.log_probabilities(each).T[order] for each in y])
    observed = np.full((len(bounds), fits.sizes["participant"]), np.nan)
    observed[:, : data.size] = rule.network.log_probabilities(data.y.T).T[order]
    return fits.drop_vars("table_rows", errors="ignore").assign(
        network=(("generator", "fitter", "replicate"), simulated),
        network_of_observed=(("fitter", "participant"), observed),
        simulations=rule.simulations,
        still_rising=int(rule.still_rising),
    )


def choices_and_records(fits: xr.Dataset, observed: xr.Dataset, y: Floats) -> xr.Dataset:
    """Train the rules on a computed cross-fit, and put fits to observed data before them."""
    # Trees draw their cuts by position, so the order in which models were listed must go.
    fits = fits.sortby(["generator", "fitter", "parameter"])
    observed = observed.sortby(["model", "parameter"]).transpose("model", "participant", ...)
    names, criteria = fits.fitter.values.tolist(), observed.criterion.values.tolist()
    arrays = {str(name): variable.values for name, variable in fits.data_vars.items()}
    everyone, tested = list(range(len(names))), held_out(fits.sizes["replicate"])
    training = among(arrays, everyone, slice(tested, None))
    tests = among(arrays, everyone, slice(tested))
    raw = {"loss": "raw_loss", "estimate": "raw_estimate", "evidence": "evidence", "score": "score"}
    seen = tests | {name: observed[source].values[None] for name, source in raw.items()}
    seen["y"] = y.T[None]
    if "network" in fits:
        seen["network"] = arrays["network_of_observed"][None]

    learned = train(Learned(), training)
    rules = {"Learned": learned, "k-NN": KNN(10)} | {name: name for name in criteria}
    choices = [choose(rule, training, seen, criteria)[0] for rule in rules.values()]
    records = [Record.of(choose(rule, training, tests, criteria)) for rule in rules.values()]
    withheld = observed.withheld
    if "mdl" in criteria and misorders(training):
        withheld = withheld.where(withheld.criterion != "mdl", _MISORDERED)
    recovery = [
        record.recovery[0] if record.confusion.any() or name not in criteria else np.nan
        for name, record in zip(rules, records, strict=True)
    ]
    return xr.Dataset(
        {
            "support": (("participant", "model"), learned.probabilities(cases(seen))),
            "choice": (("rule", "participant"), np.array([*names, CANNOT_SAY])[np.array(choices)]),
            "recovery": ("rule", recovery),
            "confusion": (("generator", "model"), records[0].guessing),
            "withheld": withheld,
            **{name: fits[name] for name in ("simulations", "still_rising") if name in fits},
        },
        {"model": names, "generator": names, "rule": list(rules)},
    )
