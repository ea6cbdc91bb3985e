"""The data that `compare` and `fit` are given, as each participant's observations."""

from collections.abc import Sequence
from typing import Any

from ..reading.observations import Observation, observe
from ..vocabulary.errors import InputError
from ..vocabulary.model import Model, by_columns
from ..vocabulary.noise import Noise


def read_participants(
    models: Sequence[Model],
    data: Any,
    x: Any,
    y: Any,
    counts: Any,
    noise: Noise | None,
    task: Any,
    by: Any,
    block: str | None,
    where: str | None,
) -> list[Observation]:
    if noise is None:
        raise InputError(
            "This needs a noise: Binomial(trials) for proportions, Gaussian() if the scatter "
            "is unknown, Poisson(), Multinomial(trials), or Runs(n) for simulators."
        )
    also = by_columns(models)
    return observe(data, x=x, y=y, counts=counts, noise=noise, by=by, where=where, also=also)
