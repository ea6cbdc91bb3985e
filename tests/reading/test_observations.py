import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from pbcm_dask.reading.observations import observe
from pbcm_dask.vocabulary.binomial import Binomial
from pbcm_dask.vocabulary.errors import InputError
from pbcm_dask.vocabulary.gaussian import Gaussian
from pbcm_dask.vocabulary.multinomial import Multinomial
from pbcm_dask.vocabulary.noise import Runs
from pbcm_dask.vocabulary.poisson import Poisson


@pytest.mark.parametrize("gap", ["3,,50", "3,NA,NA", "3,0,0"])
def test_a_missing_count_drops_the_point_and_its_trials_but_not_its_row(saved, gap):
    path = saved("Delay,correct,trials", "1,94,100", gap, "6,4,10")
    (one,) = observe(path, x="delay", counts="correct", noise=Binomial("trials"))
    assert (one.label, one.dropped) == (None, 1)
    assert one.y.tolist() == [0.94, 0.4]
    assert one.design.columns["delay"].tolist() == [1, 3, 6]
    assert one.design.observed.tolist() == [True, False, True]
    assert one.noise.observations(one.design.points) == 110


@pytest.mark.parametrize("y", [[0.9, None, 0.4], np.ma.masked_equal([0.9, -1, 0.4], -1)])
def test_arrays_drop_a_missing_point_with_its_setting(y):
    (one,) = observe(None, x=[1, 3, 6], y=y, noise=Gaussian([0.1, 0.2, 0.3]))
    assert (one.y.tolist(), one.noise.sd.tolist(), one.dropped) == ([0.9, 0.4], [0.1, 0.3], 1)


def test_the_callers_arrays_are_left_alone():
    counts = np.array([0.0, 5.0])
    observe({"t": [1, 2], "k": counts, "n": [0, 10]}, x="t", counts="k", noise=Binomial("n"))
    assert counts.tolist() == [0, 5]


def test_participants_keep_their_order_their_rows_and_their_own_trials():
    found = observe(
        None, x=[1, 1, 3, 3, 6], counts=[9, 8, 7, 6, 5], by=[20.0, 3, 20, 3, 3],
        noise=Binomial([10, 20, 10, 20, 50], dispersion=0.1),
    )  # fmt: skip
    assert [(each.label, each.y.tolist()) for each in found] == [
        (20, [0.9, 0.7]),
        (3, [0.4, 0.3, 0.1]),
    ]
    assert (found[1].noise.trials.tolist(), found[1].noise.dispersion) == ([20, 20, 50], 0.1)


@pytest.mark.parametrize(
    ("written", "labels"),
    [
        (["007", "7"], ["007", "7"]),
        (["1.10", "1.1"], ["1.10", "1.1"]),
        (["1.0", "1"], ["1.0", "1"]),
        (["12", " 7 ", "7"], [12, 7]),
        (["<script>", "=1+1"], ["<script>", "=1+1"]),
    ],
)
def test_labels_are_kept_as_written(saved, written, labels):
    path = saved("who,t,y", *(f"{label},1,0.5" for label in written))
    found = [each.label for each in observe(path, x="t", y="y", noise=Gaussian(), by="who")]
    assert [(label, type(label)) for label in found] == [(label, type(label)) for label in labels]


def test_one_of_several_predictors_may_be_empty(saved):
    path = saved("a,v,y", "1,,0.1", ",2,0.2")
    (one,) = observe(path, x={"audio": "a", "visual": "v"}, y="y", noise=Binomial(10))
    assert_array_equal(one.design.columns["audio"], [1, np.nan])
    assert_array_equal(one.design.columns["visual"], [np.nan, 2])


def test_single_trials_keep_their_order():
    frame = pd.DataFrame({"cue": [2, 1, 2, 1], "correct": [True, False, False, True]})
    (one,) = observe(frame, x="cue", y="correct", noise=Binomial(1))
    assert (one.design.columns["cue"].tolist(), one.y.tolist()) == ([2, 1, 2, 1], [1, 0, 0, 1])


def test_poisson_counts_are_y_itself():
    assert observe(None, x=[1, 2], counts=[0, 17], noise=Poisson())[0].y.tolist() == [0, 17]


def test_multinomial_groups_are_labels_within_each_participant(saved):
    rows = [
        "a,1.1,0,3,4",
        "a,1.1,1,1,4",
        "a,1.10,0,5,10",
        "a,1.10,1,5,10",
        "b,2,0,1,1",
        "b,2,1,0,1",
    ]
    path, noise = saved("who,list,answer,k,n", *rows), Multinomial("n", groups="list")
    a, b = observe(path, x="answer", counts="k", noise=noise, by="who")
    assert (a.y.tolist(), a.noise.groups.tolist()) == ([0.75, 0.25, 0.5, 0.5], [0, 0, 1, 1])
    assert b.noise.groups.tolist() == [0, 0]


def test_a_simulator_may_give_more_values_than_there_are_conditions():
    (one,) = observe(None, x=range(6), y=np.arange(54), noise=Runs([10, 20, 30, 40, 50, 60]))
    assert (one.design.points, len(one.y), len(one.noise.n)) == (6, 54, 6)


@pytest.mark.parametrize(
    ("row", "response", "message"),
    [
        ("a,3,104,100", "counts", r"^recall.csv, line 3: 'correct' is 104 but 'trials' is 100\.$"),
        ("a,3,0.77,100", "counts", "line 3: 'correct' is 0.77.*as y="),
        ("a,3,-1,100", "counts", "line 3: 'correct' is -1"),
        ("a,3,77,100", "y", "line 3: 'correct' is 77.*percentages by 100.*counts="),
        ("a,3,0.5,1", "y", "line 3: .*a single trial gives 0 or 1"),
        ("a,3,1,", "y", "line 3: 'trials' is empty"),
        ("a,3,1,2.5", "y", "line 3: 'trials' is 2.5"),
        ("a,,1,100", "y", "line 3: .*no value for 'delay'"),
        (",3,1,100", "y", "line 3: 'who' is empty"),
        ("A,3,1,100", "y", "line 3: 'who' is 'A', and earlier 'a'"),
        ("b,3,,100", "y", "recall.csv, who 'b': Every 'correct' is missing"),
    ],
)
def test_an_impossible_row_is_refused_with_its_line(saved, row, response, message):
    path = saved("who,delay,correct,trials", "a,1,1,100", row)
    with pytest.raises(InputError, match=message):
        observe(path, x="delay", noise=Binomial("trials"), by="who", **{response: "correct"})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": None}, "either y="),
        ({"counts": [1, 2]}, "not both"),
        ({"y": None, "counts": [1, 2], "noise": Gaussian()}, "counts= needs"),
        ({"noise": Binomial}, "noise must be"),
        ({"noise": Binomial("n")}, "names a column"),
        ({"noise": Binomial([5, 5, 5])}, "trials has 3 values"),
        ({"noise": Multinomial(10)}, "sum to 0.9"),
        ({"noise": Poisson()}, "index 0: 'y' is 0.5, but a count"),
        ({"y": "recall"}, "names a column"),
        ({"y": [0.5, np.inf]}, "index 1: 'y' is inf"),
        ({"y": [np.nan, np.nan]}, "no values"),
        ({"y": [0.5] * 4}, "x has 2 values, but y has 4"),
        ({"y": [0.5, 0.5, np.nan], "noise": Runs(5)}, "index 2: y is missing"),
        ({"y": np.ones((2, 2))}, "by="),
        ({"by": [1]}, "one length"),
        ({"data": {"t": [1, 2]}}, "leave data out"),
    ],
)
def test_arguments_that_do_not_fit_together_are_refused(change, message):
    arguments = {"data": None, "x": [1, 2], "y": [0.5, 0.4], "noise": Binomial(10)} | change
    with pytest.raises(InputError, match=message):
        observe(**arguments)


def test_the_limit_on_rows_holds_for_each_participant():
    data = {"t": np.ones(100_002), "y": np.ones(100_002), "who": np.arange(100_002) % 2}
    assert len(observe(data, x="t", y="y", noise=Binomial(1), by="who")) == 2
    with pytest.raises(InputError, match=r"limit is 100,000.*pool_trials"):
        observe(data, x="t", y="y", noise=Binomial(1))


def test_the_audiovisual_counts_match_what_pandas_reads(reference_data):
    path, x = reference_data / "audiovisual_speech_flmp.csv", ["audio_level", "visual_level"]
    found = observe(path, x=x, counts="k_d", noise=Binomial("n"), by="subject")
    for one, (label, rows) in zip(found, pd.read_csv(path).groupby("subject"), strict=True):
        assert one.label == label
        assert_array_equal(one.y, rows.k_d / 24)
        assert_array_equal(list(one.design.columns.values()), rows[x].T)


def test_further_columns_become_predictors_after_those_of_x(saved):
    path = saved("Load,t,y", "low,1,0.9", "high,3,0.4")
    (one,) = observe(path, x={"lag": "t"}, y="y", noise=Gaussian(), also=["load", "lag"])
    found = {name: column.tolist() for name, column in one.design.columns.items()}
    assert list(found.items()) == [("lag", [1, 3]), ("load", ["low", "high"])]


def test_a_further_column_needs_a_value_beside_each_response(saved):
    with pytest.raises(InputError, match="line 3: 'load' is empty"):
        observe(saved("load,t,y", "a,1,1", ",3,1"), x="t", y="y", noise=Gaussian(), also=["load"])
