"""Simulating replicates: parameter values, then data."""

from collections.abc import Callable

import numpy as np

from ..binding.bound import Problem
from ..binding.formula import Curve
from ..binding.simulator import Simulation
from ..binding.table import undefined
from ..vocabulary.arrays import Floats
from ..vocabulary.losses import Data
from ..vocabulary.model import Model
from ..vocabulary.noise import Proportions
from ..vocabulary.situation import Situation
from ..vocabulary.streams import drawn_keys, stream

Draw = Callable[[int, np.random.Generator], Floats]
"""Makes so many parameter sets, one to a column."""

_ATTEMPTS = 1000


def from_prior(model: Model) -> Draw:
    return lambda count, rng: model.at(rng.uniform(1e-16, 1, (len(model.priors), count)))


def from_resamples(problem: Problem, situation: Situation) -> Draw:
    """The data-informed PBCM: resample trials where they are known, otherwise rows, and fit."""
    assert situation.informed_by is not None
    observed, noise = situation.informed_by[:, None], situation.noise

    def draw(count: int, rng: np.random.Generator) -> Floats:
        y, points = observed.repeat(count, axis=1), len(observed)
        if isinstance(noise, Proportions) and noise.runs is not None and np.max(noise.runs) > 1:
            data = Data(noise.sample(noise.normalise(y), rng))
        else:
            data = Data(
                y, rng.multinomial(points, np.full(points, 1 / points), count).T.astype(float)
            )
        values: Floats = situation.fit(problem, data, drawn_keys(rng, count)).values
        return values

    return draw


def generate(
    source: Curve | Simulation, draw: Draw, seed: int, replicates: range
) -> tuple[Floats, Floats]:
    """The true values and the data of these replicates, one to a column.

    Replicates are always made in the same whole blocks, whichever of them are asked for.
    """
    first, last = replicates.start // source.block, (replicates.stop - 1) // source.block
    blocks = [_block(source, draw, stream(seed, block)) for block in range(first, last + 1)]
    skipped = replicates.start - first * source.block
    truth, y = (
        np.hstack(each)[:, skipped:][:, : len(replicates)] for each in zip(*blocks, strict=True)
    )
    return truth, y


def _block(
    source: Curve | Simulation, draw: Draw, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Values at which the model is not finite are drawn again."""
    truth = draw(source.block, rng)
    y = source.sample(truth, rng)
    for _ in range(_ATTEMPTS):
        again = np.flatnonzero(~np.isfinite(y).all(axis=0))
        if not again.size:
            return truth, y
        truth[:, again] = draw(again.size, rng)
        y[:, again] = source.sample(truth[:, again], rng)
    raise undefined(source.model, source.design, y)
