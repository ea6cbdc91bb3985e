"""A model that reads the responses which it predicts cannot be simulated on a fixed design."""

from collections.abc import Sequence

import numpy as np

from ..binding.kinds import kind_of
from ..reading.observations import Observation
from ..vocabulary.errors import InputError
from ..vocabulary.model import Model, in_study
from ..vocabulary.predictors import match
from ..vocabulary.situation import Situation


def refuse_own_response(models: Sequence[Model], everyone: Sequence[Observation]) -> None:
    """Simulated responses would change nothing that such a model then learns."""
    situation = Situation(everyone[0].design, everyone[0].noise)
    for name in situation.design.columns:
        if not all(_recodes(each.design.at_points()[name], each.y) for each in everyone):
            continue
        for model in in_study(models, [each.design for each in everyone]):
            by_name, by_order = match(model, situation.design)
            takes_it = name in (by_name | by_order).values()
            if takes_it and kind_of(model, situation).learns(model, situation.design):
                raise InputError(
                    f"Model {model.name!r} learns from the column {name!r}, which is the response "
                    "that it predicts, so its data cannot be simulated as a formula's are. Write "
                    "it with @pb.agent and give a task=. pb.fit can fit it as it is."
                )


def _recodes(column: np.ndarray, y: np.ndarray) -> bool:
    """Whether a column holds the responses, or two codes that stand for them."""
    if column.shape != y.shape:
        return False
    if len(np.unique(column)) == len(np.unique(y)) <= 2:
        return np.array_equal(column == column[0], y == y[0])
    return np.array_equal(column, y)
