"""Simulating replicates: parameter values, then data."""

from collections.abc import Callable

import numpy as np

from ..binding.bound import BoundModel
from ..binding.table import undefined
from ..vocabulary.arrays import Floats, Integers
from ..vocabulary.data import Data
from ..vocabulary.noise import Proportions
from ..vocabulary.streams import drawn_keys, stream

type Draw = Callable[[int, np.random.Generator], Floats]
"""Makes so many parameter sets, one to a column."""

_ATTEMPTS = 1000
_MOST_DESIGNS = 32


def designs_of(bound: BoundModel, replicates: range) -> Integers:
    """Replicates take the designs in turn. Many designs are sampled evenly."""
    used = min(len(bound.points), _MOST_DESIGNS)
    return np.arange(replicates.start, replicates.stop) % used * len(bound.points) // used


def generate(
    bound: BoundModel, seed: int, replicates: range, draw: Draw | None = None
) -> tuple[Floats, Data]:
    """The true values and the data of these replicates, one to a column.

    Replicates are always made in the same whole blocks, whichever of them are asked for.
    """
    size = bound.block
    informed = bound.situation.informed_by is not None
    draw = draw or (_from_resamples(bound) if informed else bound.space.draw)
    numbers = range(replicates.start // size, (replicates.stop - 1) // size + 1)
    designs = designs_of(bound, range(numbers.start * size, numbers.stop * size)).reshape(-1, size)
    blocks = [
        generate_block(bound, draw, design, stream(seed, number))
        for number, design in zip(numbers, designs, strict=True)
    ]
    truth, data = zip(*blocks, strict=True)
    wanted = slice(replicates.start % size, replicates.start % size + len(replicates))
    return np.hstack(truth)[:, wanted], Data.joined(data).take(wanted)


def _from_resamples(bound: BoundModel) -> Draw:
    """The data-informed PBCM: resample trials where they are known, otherwise rows, and fit."""
    situation = bound.situation
    assert situation.informed_by is not None
    observed, noise = situation.informed_by[:, None], situation.noise

    def draw(count: int, rng: np.random.Generator) -> Floats:
        y, points = observed.repeat(count, axis=1), len(observed)
        if isinstance(noise, Proportions) and noise.runs is not None and np.max(noise.runs) > 1:
            data = Data.of(noise.sample(noise.normalise(y), rng))
        else:
            data = Data.of(
                y, rng.multinomial(points, np.full(points, 1 / points), count).T.astype(float)
            )
        values: Floats = situation.fit(bound, data, drawn_keys(rng, count)).values
        return values

    return draw


def generate_block(
    bound: BoundModel, draw: Draw, design: Integers, rng: np.random.Generator
) -> tuple[Floats, Data]:
    """Values at which the model is not finite are drawn again."""
    truth = draw(len(design), rng)
    data = bound.simulate(truth, design, rng)
    for _ in range(_ATTEMPTS):
        again = np.flatnonzero(~np.isfinite(data.y).all(axis=0))
        if not again.size:
            return truth, data
        truth[:, again] = draw(again.size, rng)
        for name, column in bound.simulate(truth[:, again], design[again], rng).columns.items():
            data.columns[name][:, again] = column
    raise undefined(bound.model, bound.situation.design, data.y)
