"""The verdict that `compare` would reach for a simulated group."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ..binding.bound import BoundModel
from ..classifiers.learned import Learned, Trained
from ..comparison.candidates import inferred, most_common_if_noisier
from ..comparison.estimates import by_parameter
from ..comparison.group import unbeaten
from ..comparison.intervals import Sampled
from ..comparison.table_rule import TableRule, table_rule
from ..criteria.posterior import posteriors
from ..crossfitting import rules
from ..execution.tasks import gather
from ..fitting.generation import generate
from ..numerics.tiles import quietly_on_one_core
from ..population.mixture import shares
from ..storage.schema import Cell
from ..vocabulary.data import Data
from ..vocabulary.streams import keys, seed_for

type Judge = Callable[[Data, int], int]
"""From a group's data and a seed to the place of the model that is named, or `UNDECIDED`."""

_TRAINING = 1000
_DRAWS = 400
_PRECISION = 0.5
"""Fewer draws than a real group gets. What that adds to a verdict's chance averages out."""


def judge(bounds: Sequence[BoundModel], needed: float, robust: bool, seed: int) -> Judge:
    """It leaves out the test of adequacy, which half of a true model's followers never fail."""
    if all(bound.model.has_likelihood for bound in bounds):
        return partial(_by_hierarchy, bounds, needed, robust)
    parts = gather([partial(_training, bounds, generator, seed) for generator in bounds])
    with quietly_on_one_core():
        known = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        tables = table_rule(bounds, known["y"], seed)
        rule = rules.train(Learned(), _with_network(known, bounds, tables))
    return partial(_by_mixture, bounds, needed, tables, rule)


def _by_hierarchy(
    bounds: Sequence[BoundModel], needed: float, robust: bool, data: Data, seed: int
) -> int:
    sampled = {}
    for bound in bounds:
        values = bound.situation.fit(bound, data, keys(seed, range(data.size))).values
        drawn = posteriors(bound.likelihood(), data, values, seed, _PRECISION)
        sampled[bound.model.name] = Sampled(bound.likelihood(), data, drawn)
    group = inferred(sampled, seed, _DRAWS, describe=False)
    if group.doubts or group.most_common[leader := int(group.most_common.argmax())] < needed:
        return rules.UNDECIDED
    if robust and most_common_if_noisier(sampled, seed)[leader] < needed:
        return rules.UNDECIDED
    return leader


def _by_mixture(
    bounds: Sequence[BoundModel],
    needed: float,
    tables: TableRule,
    rule: Trained,
    data: Data,
    seed: int,
) -> int:
    fits = _with_network(_fits(bounds, data, seed), bounds, tables)
    support = np.nan_to_num(rule.probabilities(rules.cases(fits)), nan=1)
    most_common = shares(np.log(support), seed).most_common
    leader = int(most_common.argmax())
    clear = most_common[leader] >= needed and unbeaten(fits["loss"][0].T, support, leader) is None
    return leader if clear else rules.UNDECIDED


def _with_network(fits: Cell, bounds: Sequence[BoundModel], tables: TableRule) -> Cell:
    order = [tables.names.index(bound.model.name) for bound in bounds]
    opinions = [tables.network.log_probabilities(each).T[order] for each in fits["y"]]
    return fits | {"network": np.array(opinions)}


def _training(bounds: Sequence[BoundModel], generator: BoundModel, seed: int) -> Cell:
    seed = seed_for(seed, "training", generator.model.name)
    with quietly_on_one_core():
        return _fits(bounds, generate(generator, seed, range(_TRAINING))[1], seed)


def _fits(bounds: Sequence[BoundModel], data: Data, seed: int) -> Cell:
    """As those of a cross-fit with one generator."""
    fits = [bound.situation.fit(bound, data, keys(seed, range(data.size))) for bound in bounds]
    loss = [bound.report(own.total, data) for bound, own in zip(bounds, fits, strict=True)]
    estimate = by_parameter([bound.model for bound in bounds], [own.values for own in fits])
    return {"loss": np.array([loss]), "estimate": estimate[None], "y": data.y.T[None]}
