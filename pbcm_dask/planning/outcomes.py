"""What `compare` would conclude from data that each model generates in a situation."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..binding.bound import BoundModel
from ..classifiers.learned import Learned, Trained
from ..comparison.simulated_verdicts import Batch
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
        trained = _trained(planned) if training else None
        with quietly_on_one_core():
            bounds = planned.bound_models()
        size = max(int(bounds[0].points.max()), _NUMBERS_IN_A_TASK // _MOST_IN_A_TASK)
        own = [
            partial(
                _judge,
                bounds,
                generator,
                pilot[generator] if pilot else None,
                tested[tile],
                seed_for(seed, "verdicts", model.name, situation.experiment),
                trained,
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


def _trained(planned: Plan) -> Trained:
    fits = planned.dataset()[["loss", "estimate", "y"]].compute()
    with quietly_on_one_core():
        return rules.train(Learned(), {str(k): v.values for k, v in fits.data_vars.items()})


def _judge(
    bounds: Sequence[BoundModel],
    generator: int,
    draw: Draw | None,
    replicates: range,
    seed: int,
    trained: Trained | None,
    standard: Standard | None,
) -> tuple[Floats, Integers]:
    with quietly_on_one_core():
        _, data = generate(bounds[generator], seed, replicates, draw)
        batch = Batch(bounds, data, seed_for(seed, replicates.start), trained)
        return batch.support, batch.verdicts(standard).winner if standard else -1 + 0 * data.design
