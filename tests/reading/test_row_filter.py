import numpy as np
import pandas as pd
import pytest

import pbcm_dask as pb

FRAME = pd.DataFrame(
    {
        "row": range(6),
        "phase": ["practice", "test", "test", "test", "test", None],
        "rt (s)": np.float32([0.5, 0.1, 0.4, np.nan, 2.5, 0.3]),
        "key.corr": [True, False, True, True, False, True],
        "shift": [-1, 0, 1, -1, 0, 1],
        "y": 1,
    }
)


def kept(data, where):
    return pb.pool_trials(data, x="row", y="y", where=where).row.tolist()


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("Phase == 'test'", [1, 2, 3, 4]),
        ('phase != "practice"', [1, 2, 3, 4, 5]),
        ("phase == ''", [5]),
        ("0.1 < `rt (s)` <= 0.5", [0, 2, 5]),
        ("`rt (s)` == 0.1", [1]),
        ("key.corr == True and not (shift == -1 or row >= 5)", [2]),
        ("shift in [-1, 1] and phase not in ('practice', '')", [2, 3]),
    ],
)
def test_a_filter_keeps_the_same_rows_of_a_frame_and_its_file(where, rows, tmp_path):
    FRAME.to_csv(tmp_path / "trials.csv")
    assert kept(FRAME, where) == kept(tmp_path / "trials.csv", where) == rows


def test_rows_that_are_left_out_cause_no_error(saved):
    lines = ["phase,who,row,rt,y", "intro,,Welcome!,soon,space", "test,a,1,0.5,1", "fixation,A"]
    path = saved(*lines, "test,a,2,0.6,0", 'end,Mean,"1,500",#DIV/0!,Inf')
    pooled = pb.pool_trials(path, x="row", y="y", by="who", where="rt > 0.2 and phase == 'test'")
    assert pooled.to_numpy().tolist() == [["a", 1, 1, 1], ["a", 2, 0, 1]]
    assert pooled.attrs["dropped"] == {"a": 0}


@pytest.mark.parametrize(
    ("row", "where", "message"),
    [
        ("test,2,0.6s,1", "rt > 0.2", "line 3: 'rt' is '0.6s', which where= cannot compare"),
        ("Test,2,0.6,1", "phase == 'test'", "line 3: 'phase' is 'Test', nearly as in where="),
        ("test,2", "phase == 'test'", "line 3: 'test,2' does not match"),
        ("practice,2,0.6,1", "phase != 'practise'", "never 'practise', but it is 'practice'"),
        ("test,2,0.6,1", "rt > 200", "No row of recall.csv meets"),
        ("test,2,0.6,1", "block == 1", "no column is called 'block'"),
    ],
)
def test_no_row_is_lost_to_a_slip(saved, row, where, message):
    with pytest.raises(pb.PbcmError, match=message):
        kept(saved("phase,row,rt,y", "test,1,0.5,1", row), where)


@pytest.mark.parametrize(
    "where",
    ["", "phase = 'test'", "phase == test", "row", "row > 'a'", "row + 1 > 2", "row is 1", 7],
)
def test_anything_but_comparisons_is_refused(where):
    with pytest.raises(pb.PbcmError, match="phase == 'test'"):
        kept(FRAME, where)


def test_a_filter_is_never_run(tmp_path):
    with pytest.raises(pb.PbcmError, match="Cannot read where"):
        kept(FRAME, f"row == open({str(tmp_path / 'ran')!r}, 'w').write('')")
    assert not list(tmp_path.iterdir())
