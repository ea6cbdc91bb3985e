"""Learning to tell simulators apart from their whole tables, and more runs while those help."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from ..binding.bound import BoundModel
from ..classifiers.network import Network
from ..execution.tasks import gather
from ..numerics.tiles import quietly_on_one_core
from ..vocabulary.arrays import Floats
from ..vocabulary.streams import seed_for, stream

GROWTH = 4
_FEWEST, _MOST = 1024, 2**19
_DEFAULT_BUDGET = 16
"""As a multiple of the largest table."""
_RUNS_IN_A_TASK = 1024
_GAIN = 0.01
"""Of the true model's mean log probability. It is worth about half a point of accuracy."""


class TableRule(NamedTuple):
    network: Network
    names: list[str]
    simulations: int
    """Of each model."""
    still_rising: bool
    """Whether the budget ended them."""


def table_rule(bounds: Sequence[BoundModel], held_out: Floats, seed: int) -> TableRule:
    """`held_out` has other data sets, by (generator, replicate, point), to measure the gain on."""
    order = sorted(range(len(bounds)), key=lambda place: bounds[place].model.name)
    bounds, held_out = [bounds[place] for place in order], held_out[order]
    samples, fitter = [bound.prior_sample() for bound in bounds], bounds[0].situation.fit
    count = max(*map(len, samples), _FEWEST)
    budget = fitter.budget or (count if fitter.rows else min(_DEFAULT_BUDGET * count, _MOST))

    def trained(rows: int) -> tuple[Network, float]:
        samples[:] = [_extended(*each, rows, seed) for each in zip(bounds, samples, strict=True)]
        network = Network.trained([each[:rows] for each in samples])
        return network, _log_score(np.array([network.log_probabilities(y) for y in held_out]))

    (_, before), (network, now) = trained(count // GROWTH), trained(count)
    while now - before > _GAIN and GROWTH * count <= budget:
        count, before = GROWTH * count, now
        network, now = trained(count)
    return TableRule(network, [b.model.name for b in bounds], count, now - before > _GAIN)


def _log_score(opinions: Floats) -> float:
    """At the best temperature, since a network that has seen little is overconfident."""
    tempered = log_softmax(np.geomspace(0.1, 2, 20)[:, None, None, None] * opinions, axis=-1)
    return float(np.einsum("tgrg->tgr", tempered).mean(axis=(1, 2)).max())


def _extended(bound: BoundModel, sample: Floats, rows: int, seed: int) -> Floats:
    seed = seed_for(seed, "more runs", bound.model.name, bound.situation.experiment)
    starts = range(len(sample), rows, _RUNS_IN_A_TASK)
    return np.vstack([sample, *gather([partial(_simulated, bound, seed, at) for at in starts])])


def _simulated(bound: BoundModel, seed: int, start: int) -> Floats:
    rng, design = stream(seed, start), np.zeros(_RUNS_IN_A_TASK, int)
    with quietly_on_one_core():
        y = bound.simulate(bound.space.draw(len(design), rng), design, rng).y.T
    return y[np.isfinite(y).all(axis=1)]
