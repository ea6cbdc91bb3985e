"""Files as experiments and people leave them, through the public functions."""

import pandas as pd
import pytest

import pbcm_dask as pb

TRIALS = ["who,delay,correct", "Anna,1,1", "Anna,3,0", "Ben,1,1", "Ben,3,1"]
POOLED = [[1, 1, 2], [3, 0.5, 2]]


def pool(data, **more):
    return pb.pool_trials(data, x="delay", y="correct", **more)


def compare(data, **more):
    arguments = {"y": "correct", "noise": pb.Binomial(1), "replicates": 30, "criteria": []} | more
    models = [pb.models.power, pb.models.exponential]
    return pb.compare(models, data, x="delay", seed=1, **arguments)


@pytest.mark.parametrize("codes", [(1, 2), (-1, 1), ("left", "right")])
def test_other_codes_for_choices_get_a_message_about_coding(saved, codes):
    with pytest.raises(pb.PbcmError, match=r"line \d: 'correct' is .*Code choices as 1"):
        compare(saved("delay,correct", *(f"3,{code}" for code in codes)))


def test_pooled_codes_of_1_and_2_get_a_message_about_coding(saved):
    with pytest.raises(pb.PbcmError, match="coded 1 and 2"):
        compare(pool(saved("delay,correct", "3,1", "3,2")), noise=pb.Binomial("trials"))


@pytest.mark.parametrize("row", ["Anna,,", "Anna", "Anna,NULL,NULL", "End of block,,"])
def test_a_row_that_holds_only_the_participant_is_skipped(saved, row):
    found = pool(saved(*TRIALS[:2], row, *TRIALS[2:]), by="who")
    assert found.delay.tolist() == [1, 3, 1, 3]
    assert found.attrs["dropped"] == {"Anna": 0, "Ben": 0}


@pytest.mark.parametrize("by", [None, "who"])
def test_every_dropped_trial_is_counted_whether_pooled_or_not(saved, by):
    rows = ["a,1,1,1", "a,2,1,", "a,3,3,0", "a,4,3,1", "a,,,", "a,5,,", "a,6,6,0", "a,7,1,1"]
    path = saved("who,trial,delay,correct", *rows)
    assert compare(path, by=by).dropped.sum() == 2
    assert compare(pool(path, by=by), by=by, noise=pb.Binomial("trials")).dropped.sum() == 2


@pytest.mark.parametrize("word", ["NULL", "null", "None"])
def test_null_and_none_are_missing_numbers(saved, word):
    assert pool(saved(*TRIALS, f"Ben,3,{word}")).to_numpy().tolist() == POOLED


@pytest.mark.parametrize("read", [str, pd.read_csv])
def test_the_extra_headings_of_qualtrics_are_skipped(saved, read):
    ids = ",".join(f'"{{""ImportId"":""QID{i}""}}"' for i in range(3))
    path = saved(TRIALS[0], "Your name,How long?,Was it there?", ids, *TRIALS[1:])
    assert pool(read(path)).to_numpy().tolist() == POOLED


@pytest.mark.parametrize("read", [str, pd.read_csv])
@pytest.mark.parametrize("by", [None, "who"])
@pytest.mark.parametrize(
    "closing",
    [["Mean,2,1", "SD,1,0"], ["Mean,1,1", "Mean,3,0"], ["Average:,2,1", "S.D.,1,0", "N,4,4"]],
)
def test_closing_summaries_are_refused_with_their_line(saved, closing, by, read):
    with pytest.raises(pb.PbcmError, match=r"(line 6|index 4): '(Mean|Average:)' seems to sum up"):
        pool(read(saved(*TRIALS, *closing)), by=by)


def test_a_summary_is_found_in_the_last_column_and_among_numbered_people(saved):
    with pytest.raises(pb.PbcmError, match="line 4: 'SD' seems"):
        pool(saved("delay,correct,who", "1,1,1", "1,0,2", "0,0.7,SD"), by="who")


def test_leaving_out_the_mean_does_not_let_the_sd_in(saved):
    path = saved(*TRIALS, "Mean,2,1", "SD,1,0")
    with pytest.raises(pb.PbcmError, match="line 7: 'SD' seems"):
        pool(path, where="who != 'Mean'")
    assert pool(path, where="who not in ('Mean', 'SD')").to_numpy().tolist() == POOLED


def test_people_and_conditions_may_resemble_summaries(saved):
    assert len(pool(saved(*TRIALS, "Max,1,1", "SD,1,0"), by="who")) == 6
    path = saved("task,correct", "size,1", "size,0", "mean,1", "mean,1")
    assert pb.pool_trials(path, x="task", y="correct").correct.tolist() == [1, 0.5]


@pytest.mark.parametrize("separator", [";", "\t"])
def test_what_may_be_thousands_is_refused(saved, separator):
    rows = ["delay correct", "100 1", "1.000 1", "10.000 0"]
    with pytest.raises(pb.PbcmError, match=r"line 3: 'delay' is 1\.000.*thousands"):
        pool(saved(*(row.replace(" ", separator) for row in rows)))


def test_another_number_settles_that_a_point_is_decimal(saved):
    assert pool(saved("delay;correct", "0.5;1", "1.000;1", "2;0")).delay.tolist() == [0.5, 1, 2]


@pytest.mark.parametrize("name", ["Anna.", "\uff21\uff4e\uff4e\uff41", "An na", "Anna\u200b"])
def test_a_slip_in_a_name_makes_no_new_person(saved, name):
    with pytest.raises(pb.PbcmError, match=r"line 6: 'who' is .*earlier 'Anna'"):
        pool(saved(*TRIALS, f"{name},6,1"), by="who")


@pytest.mark.parametrize("delays", ["1s|3s", "500 ms|2 min", "10%|20%", "0:30|1:00", "0|1d|7d"])
def test_a_predictor_with_units_is_refused_by_name(saved, delays):
    with pytest.raises(pb.PbcmError, match=r"'delay' is '.*', not a number"):
        pool(saved("delay,correct", *(f"{each},1" for each in delays.split("|"))))


def test_labels_may_begin_with_a_digit(saved):
    assert pool(saved("delay,correct", "1back,1", "2back,0")).delay.tolist() == ["1back", "2back"]
