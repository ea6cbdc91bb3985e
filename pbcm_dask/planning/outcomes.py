"""What `compare` would conclude from data that each model generates in a situation."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..binding.bound import BoundModel
from ..classifiers.learned import Cases, Learned, Trained
from ..comparison.simulated_verdicts import Batch, Rule
from ..comparison.table_rule import TableRule, table_rule
from ..comparison.verdict import Standard
from ..crossfitting import rules
from ..crossfitting.crossfit import plan
from ..crossfitting.plan import Plan
from ..execution.tasks import gather
from ..fitting.generation import Draw, generate
from ..numerics.tiles import quietly_on_one_core, tiles
from ..vocabulary.arrays import Floats, Integers
from ..vocabulary.model import Model
from ..vocabulary.situation import Situation
from ..vocabulary.streams import seed_for

_NUMBERS_IN_A_TASK = 2**17
_MOST_IN_A_TASK = 2048


class Outcomes(NamedTuple):
    chances: Floats
    """Probabilities by (generator, replicate, model)."""
    winner: Integers | None = None
    """By (generator, replicate), with -1 for "cannot say"."""

    @property
    def recovery(self) -> tuple[float, float]:
        """How often the true model is the most probable, and the error. A tie is a guess."""
        models = len(self.chances)
        choice = rules.best(self.chances.reshape(-1, models)).reshape(models, -1)
        return rules.Record.of(choice).recovery

    @property
    def rates(self) -> dict[str, Floats]:
        """Of each kind of verdict, by generator."""
        assert self.winner is not None
        right, undecided = self.winner == np.arange(len(self.winner))[:, None], self.winner < 0
        kinds = {"right": right, "wrong": ~right & ~undecided, "cannot_say": undecided}
        return {name: flags.mean(axis=1) for name, flags in kinds.items()}


def outcomes(
    models: Sequence[Model],
    situations: Sequence[Situation],
    replicates: int,
    seed: int,
    standard: Standard | None,
    pilot: Sequence[Draw] | None,
) -> list[Outcomes]:
    """Without a `standard`, only the probabilities. A rule that needs training takes half."""
    training = 0 if all(model.has_likelihood for model in models) else replicates // 2
    tasks, counts, tested = [], [], range(replicates - training)
    for situation in situations:
        planned = plan(models, situation, max(training, 1), seed)
        with quietly_on_one_core():
            bounds = planned.bound_models()
        rule = _trained(planned, bounds) if training else None
        size = max(int(bounds[0].points.max()), _NUMBERS_IN_A_TASK // _MOST_IN_A_TASK)
        own = [
            partial(
                _judge,
                bounds,
                generator,
                pilot[generator] if pilot else None,
                tested[tile],
                seed_for(seed, "verdicts", model.name, situation.experiment),
                rule,
                standard,
            )
            for generator, model in enumerate(models)
            for tile in tiles(len(tested), size, _NUMBERS_IN_A_TASK)
        ]
        tasks += own
        counts.append(len(own))
    done, found, shape = iter(gather(tasks)), [], (len(models), len(tested))
    for count in counts:
        chances, winner = map(np.concatenate, zip(*islice(done, count), strict=True))
        found.append(Outcomes(chances.reshape(*shape, -1), winner.reshape(shape)))
    return found


def _trained(planned: Plan, bounds: Sequence[BoundModel]) -> Rule:
    """As in `compare`: trees on a cross-fit, pooled with a network that learned from the tables."""
    computed = planned.dataset()[["loss", "estimate", "y"]].compute()
    fits = {str(name): variable.values for name, variable in computed.data_vars.items()}
    with quietly_on_one_core():
        network = table_rule(bounds, fits["y"], planned.study.seed)
        order = [network.names.index(bound.model.name) for bound in bounds]
        fits["network"] = np.array([_opinion(network, order, y).T for y in fits["y"]])
        return partial(_probabilities, rules.train(Learned(), fits), network, order)


def _probabilities(trained: Trained, network: TableRule, order: list[int], cases: Cases) -> Floats:
    assert cases.y is not None
    return trained.probabilities(cases._replace(network=_opinion(network, order, cases.y)))


def _opinion(rule: TableRule, order: list[int], y: Floats) -> Floats:
    return rule.network.log_probabilities(y)[:, order]


def _judge(
    bounds: Sequence[BoundModel],
    generator: int,
    draw: Draw | None,
    replicates: range,
    seed: int,
    rule: Rule | None,
    standard: Standard | None,
) -> tuple[Floats, Integers]:
    with quietly_on_one_core():
        _, data = generate(bounds[generator], seed, replicates, draw)
        batch = Batch(bounds, data, seed_for(seed, replicates.start), rule)
        if not standard:
            return batch.support, np.full(data.size, -1)
        return batch.support, batch.verdicts(standard, generator).winner
