"""Replays and simulations of synthetic columns, which are trials x data sets."""

import numpy as np

from pbcm_dask.agents.replay import Replay
from pbcm_dask.agents.simulation import Simulation
from pbcm_dask.vocabulary.data import Data
from pbcm_dask.vocabulary.design import Design
from pbcm_dask.vocabulary.model import in_study


def recorded(agent, task, columns, path="lanes", lengths=None):
    """Each data set has a design of its own, made of the columns that the task does not write."""
    rows, size = next(iter(columns.values())).shape
    fixed = {name: column for name, column in columns.items() if name not in task.written}
    designs = [
        Design({name: column[:length, i] for name, column in fixed.items()}, np.ones(length, bool))
        for i, length in enumerate([rows] * size if lengths is None else lengths)
    ]
    data = Data({name: 1.0 * columns[name] for name in task.written}, np.arange(size))
    return Replay(*in_study([agent], designs), task, designs, path), data


def simulated(agent, task, values, trials, path="numba", **design):
    designs, values = [Design(design, np.ones(trials, bool))], np.array(values, float)
    simulation = Simulation(Replay(*in_study([agent], designs), task, designs, path))
    assert simulation.path.name == path, simulation.path.obstacle
    return simulation(values, np.zeros(values.shape[1], int), np.random.default_rng(0))
