"""Each broken rule is named, with its trial."""

import numpy as np
import pytest

from pbcm_dask import models
from pbcm_dask.agents.agent import agent
from pbcm_dask.agents.simulation import Simulation
from pbcm_dask.agents.task import task
from pbcm_dask.vocabulary.errors import InputError, ModelError
from tests.agents.playing import recorded, simulated


def sessions(**changes):
    columns = {name: np.zeros((6, 9)) for name in ("choice", "reward")}
    columns["cue"] = np.zeros((6, 9), int)
    for name, value in changes.items():
        columns[name][4, 2] = value
    return columns


@agent(p=(0, 1))
def erratic(choice, reward, cue, p):
    value = np.full(2, p)
    for t in range(len(choice)):
        if cue[t] == 1:
            value[0] = reward[t]
        if cue[t] == 2 or cue[t] < 0:
            value[cue[t] ** 3] = p
        if cue[t] != 3:
            yield np.array([value[0] + (cue[t] == 4), 1 - value[0]]) + (cue[t] == 6) * np.array(
                [-2, 2]
            )
        if cue[t] == 5:
            yield np.full(2, 0.5)


FAULTS = [
    (1, 4, r"reads reward\[4\] before it is known"),
    (2, 4, "IndexError"),
    (-99_999, 4, "IndexError"),
    (3, 5, "too seldom"),
    (4, 4, "sum to 2, not 1"),
    (5, 5, "too often"),
    (6, 4, "lie from 0 to 1"),
]


@pytest.mark.parametrize(
    ("path", "cue", "row", "message"),
    [
        *((path, *fault) for path in ("lanes", "python") for fault in FAULTS),
        *(("numba", *fault) for fault in FAULTS[1:]),  # it finds early reads only when it probes
    ],
)
def test_a_fault_in_one_data_set_is_found_in_replay(path, cue, row, message):
    replay, data = recorded(erratic, models.bandit, sessions(cue=cue), path)
    assert replay.path.name == path
    with pytest.raises(ModelError, match=f"Trial {row + 1} .*'erratic'.*{message}") as error:
        replay.loss(np.full((1, 9), 0.5), data)
    assert (error.value.data_set, error.value.trial) == (2, row)


@pytest.mark.parametrize(("cue", "row", "message"), FAULTS[1:])
def test_a_fault_in_one_session_is_found_in_simulation(cue, row, message):
    simulation = Simulation(recorded(erratic, models.bandit, sessions(cue=cue))[0])
    assert simulation.path.name == "numba"
    with pytest.raises(ModelError, match=f"Trial {row + 1} .*{message}"):
        simulation(np.full((1, 9), 0.5), np.arange(9), np.random.default_rng(0))


@pytest.mark.parametrize(
    "look",
    [
        lambda c, t: c[t],
        lambda c, t: c[t - 1],
        lambda c, t: c.mean(),
        lambda c, t: (c / 2)[0],
        lambda c, t: np.sum(c),
    ],
)
def test_an_agent_cannot_see_a_response_before_it_is_made(look):
    @agent()
    def seer(choice):
        for t in range(len(choice)):
            yield look(choice, t)

    with pytest.raises(ModelError, match=r"Trial 1 of a session: Agent 'seer' reads choice"):
        recorded(seer, models.bandit, sessions())[0].path  # noqa: B018
    with pytest.raises(ModelError, match=r"Trial 1 of a session: Agent 'seer' reads choice"):
        simulated(seer, models.bandit, np.empty((0, 1)), 5)


def test_the_two_steps_reward_is_unknown_at_the_second_choice():
    @agent()
    def seer(state, reward):
        for t in range(len(state)):
            yield 0.5
            yield state[t] * reward[t]

    columns = {name: np.ones((3, 1)) for name in models.two_step.written}
    with pytest.raises(ModelError, match=r"reads reward\[0\]"):
        recorded(seer, models.two_step, columns)[0].path  # noqa: B018


def test_an_agent_must_offer_the_tasks_options():
    with pytest.raises(ModelError, match="'choice' needs 4 probabilities"):
        simulated(models.rescorla_wagner, models.drifting_bandit, [[0.5], [1]], 5)


def test_a_task_must_wait_for_every_response():
    @task(responses={"choice": 2})
    def hasty(choice):
        yield

    with pytest.raises(ModelError, match="Trial 2 of a session: Task 'hasty' yields too seldom"):
        simulated(models.biased_random, hasty, [[0.5]], 5)


def test_declarations_are_checked():
    with pytest.raises(InputError, match="must `yield`"):
        agent()(lambda choice: 0.5)
    with pytest.raises(InputError, match="each listed once"):
        task(responses={"choice": ["left", "left"]})
    with pytest.raises(InputError, match="no setting 'third'"):
        models.bandit.using(third=1)
    with pytest.raises(InputError, match="takes 'cue', but there is no such column"):
        simulated(erratic, models.bandit, [[0.5]], 5)
