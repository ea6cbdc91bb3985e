"""An agent's probabilities and variables in each trial, at the estimates."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ..agents import tracing
from ..agents.replay import Replay
from ..reading.sessions import observe_sessions
from ..vocabulary.data import Data
from ..vocabulary.model import Model, as_models, in_study
from .free_runs import as_table, estimates_of


def trace(
    result: xr.Dataset,
    agent: Model,
    data: Any,
    *,
    task: Any,
    x: Any = None,
    by: str | None = None,
    block: Any = None,
    where: str | None = None,
) -> pd.DataFrame:
    """Replay each participant at their estimates, and keep what the agent computed.

    Parameters
    ----------
    result : xarray.Dataset
        From `fit` or `compare`.
    agent : agent
    data, task, x, by, block, where
        As they were given to make the result.

    Returns
    -------
    pandas.DataFrame
        A row for each trial with a response, under its index in `data`. ``p(choice)[1]`` is the
        probability that the agent gave option 1 of the response `choice`. Each of its numeric
        variables, such as ``error`` or ``value[0]``, is as it stood at the trial's end.

    Examples
    --------
    >>> agent, task = pb.models.rescorla_wagner, pb.models.bandit
    >>> table = {"choice": [0, 1, 1, 1], "reward": [0, 1, 0, 1]}
    >>> pb.trace(pb.fit(agent, data=table, task=task), agent, table, task=task).error[0].item()
    -0.5
    """
    everyone = observe_sessions(as_models(agent), task, data, x, by, block, where)
    designs = [each.design for each in everyone]
    (agent,) = in_study([agent], designs)
    replay, values = Replay(agent, task, designs, "python"), estimates_of(result, agent, everyone)
    parts = []
    for number, own in enumerate(everyone):
        recorded = dict(zip(task.written, np.array([own.y, *own.more])[..., None], strict=True))
        with np.errstate(all="ignore"):
            found = tracing.trace(replay, values[:, number], Data(recorded, np.array([number])))
        columns = {
            n: task.spelled(n, recorded[n][:, 0])
            for n in task.written
            if n in task.responses or n in agent.arguments
        }
        for name, each in found.items():
            for cell in np.ndindex(each.shape[1:]):
                columns[name + str(list(cell)) * bool(cell)] = each[:, *cell]
        parts.append(pd.DataFrame(columns))
    table = as_table(everyone).assign(**pd.concat(parts, ignore_index=True))
    rows = np.concatenate([each.rows for each in everyone])
    table = table.set_axis(rows).sort_index()
    return table.set_axis(data.index[table.index]) if isinstance(data, pd.DataFrame) else table
