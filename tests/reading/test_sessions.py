"""A table of trials reaches agents as the task describes it."""

import numpy as np
import pandas as pd
import pytest

import pbcm_dask as pb
from pbcm_dask.reading.sessions import observe_sessions

TASK = pb.models.bandit.with_options(choice=["left", "right"])
FILE = """who,run,key,reward,start
ann,1,left,1,9
ann,1,,,9
ann,2, Right ,0,9
bob,1,right,1,9
bob,1,NA,0,9
bob,1,left,0,9
"""


def read(tmp_path, text=FILE, agent=pb.models.rescorla_wagner, task=TASK, block="run"):
    (file := tmp_path / "synthetic.csv").write_text(text)
    return observe_sessions([agent], task, file, {"choice": "key"}, "who", block, None)


def test_options_are_read_as_spelled_and_missed_trials_are_dropped_and_counted(tmp_path):
    ann, bob = read(tmp_path)
    assert (ann.label, ann.y.tolist(), ann.more[0].tolist()) == ("ann", [0, 1], [1, 0])
    assert (bob.y.tolist(), ann.dropped, bob.dropped) == ([1, 0], 1, 1)
    # The column `start` does not replace the agent's default of that name.
    assert {k: v.tolist() for k, v in ann.design.columns.items()} == {"block number": [0, 1]}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("bob,1,left", "bob,1,up", "line 7: 'key' is 'up', but the task's options are 'left'"),
        ("left,0", "left,", "line 7: 'reward' is empty. Fill it in"),
        ("bob,1,left", "ann,1,left", "line 7: 'run' is 1 again"),
        ("bob,1,left", "bob,,left", "line 7: 'run' is empty"),
        ("bob,1,NA", "cy,1,NA", "who 'cy': Every 'key' is missing"),
    ],
)
def test_bad_records_are_refused_with_their_place(tmp_path, old, new, message):
    with pytest.raises(pb.PbcmError, match=message):
        read(tmp_path, FILE.replace(old, new))


def test_an_agents_fault_names_the_participant_and_the_line(tmp_path):
    @pb.agent()
    def greedy(choice, reward):
        last = 0.0
        for t in range(len(choice)):
            yield np.array([0.5, 0.5 + (last > 1)])
            last = reward[t]

    with pytest.raises(pb.PbcmError, match=r"line 7, who 'bob': Agent 'greedy' .* sum to 2"):
        read(tmp_path, FILE.replace("right,1", "right,2"), greedy)


def test_an_empty_cue_that_leaves_the_agent_undefined_is_found():
    @pb.agent(slope=(0, 1))
    def cued(cue, slope):
        for each in cue:
            yield slope * each

    table = pd.DataFrame({"choice": [0, 1, 1], "cue": [0.5, np.nan, 1]})
    with pytest.raises(pb.PbcmError, match="index 1: Agent 'cued' yields NaN"):
        pb.fit(cued, data=table, task=pb.models.bandit)


def test_only_simulating_needs_the_tasks_own_columns(tmp_path):
    @pb.task(responses=TASK.responses, outcomes=["reward"])
    def scheduled(choice, reward, chance, rng):
        for t in range(len(choice)):
            yield
            reward[t] = rng.random() < chance[t]

    assert len(read(tmp_path, task=scheduled)) == 2
    with pytest.raises(pb.PbcmError, match="takes 'chance', but there is no such column"):
        pb.simulate(pb.models.rescorla_wagner, 10, task=scheduled)
