"""The data that `compare` and `fit` are given, as each participant's observations."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from ..agents.agent import Agent
from ..binding.responses import shared_responses
from ..reading.category_defaults import with_defaults
from ..reading.observations import Observation, observe
from ..reading.sessions import observe_sessions
from ..reading.trials import observe_trials
from ..vocabulary.errors import InputError
from ..vocabulary.model import Model, by_columns
from ..vocabulary.noise import NEEDS_NOISE, Noise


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
    if task is not None:
        if not all(each is None for each in (y, counts, noise)):
            raise InputError("A task names the responses, so leave out y, counts and noise.")
        return observe_sessions(models, task, data, x, by, block, where)
    if block is not None or any(isinstance(model, Agent) for model in models):
        raise InputError("Agents and block= need a task, as in task=pb.models.bandit.")
    if y is None:
        x, counts, noise = with_defaults(models, data, x, counts, noise)
    also = by_columns(models)
    if noise is None:
        if y is None or counts is not None:
            raise InputError(
                f"Give y to models that return a distribution. Any other {NEEDS_NOISE}"
            )
        return observe_trials(data, x, y, by, where, also, partial(shared_responses, models))
    return observe(data, x=x, y=y, counts=counts, noise=noise, by=by, where=where, also=also)
