import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pbcm_dask as pb
from pbcm_dask.reading.observations import observe

WIDE = ["id,age,hit,miss,fa,cr", "a,20,8,2,1,19", "b,30,3,2,0,5"]
CELLS = {
    "counts": ["hit", "miss", "fa", "cr"],
    "x": {"old": [1, 1, 0, 0], "yes": [1, 0, 1, 0]},
    "noise": pb.Multinomial(groups="old"),
}
LONG = ["id,list,old,yes,k", "a,1,1,1,3", "a,1,1,0,1", "a,2,1,1,5", "a,2,1,0,5"]


def test_a_wide_table_is_compared_as_its_long_form_is(saved):
    models = [pb.models.power, pb.models.exponential]
    same = {"noise": pb.Binomial(20), "replicates": 30, "criteria": [], "seed": 1}
    wide = pb.compare(
        models, saved("k1,k3,k9", "18,12,5"), x=[1, 3, 9], counts=["k1", "k3", "k9"], **same
    )
    long = pb.compare(models, x=[1, 3, 9], counts=[18, 12, 5], **same)
    assert wide.probability.equals(long.probability)
    assert wide.loss.equals(long.loss)


def test_totals_come_from_each_persons_counts(saved):
    a, b = observe(saved(*WIDE), by="id", **CELLS)
    assert (a.y.tolist(), a.noise.trials.tolist()) == ([0.8, 0.2, 0.05, 0.95], [10, 10, 20, 20])
    assert (b.y.tolist(), b.noise.trials.tolist()) == ([0.6, 0.4, 0, 1], [5] * 4)
    assert a.noise.groups.tolist() == b.noise.groups.tolist()


def test_without_participants_each_row_keeps_its_own_groups(saved):
    (one,) = observe(saved(*WIDE), **CELLS | {"noise": pb.Multinomial(groups=[1, 1, 2, 2])})
    assert one.noise.trials.tolist() == [10, 10, 20, 20, 5, 5, 5, 5]


def test_predictors_and_trials_may_come_from_the_row_or_the_column(saved):
    x, noise = {"age": "age", "old": [1, 0]}, pb.Binomial([10, 20])
    (one,) = observe(saved(*WIDE), x=x, counts=["hit", "fa"], noise=noise, where="age < 99")
    assert one.y.tolist() == [0.8, 0.05, 0.3, 0]
    assert [v.tolist() for v in one.design.columns.values()] == [[20, 20, 30, 30], [1, 0, 1, 0]]


def test_a_group_without_trials_is_dropped(saved):
    (one,) = observe(saved(WIDE[0], "a,20,8,2,0,0"), **CELLS)
    assert (one.y.tolist(), one.dropped) == ([0.8, 0.2], 2)


@pytest.mark.parametrize(
    ("row", "change", "message"),
    [
        ("c,9,1,,1,1", {}, "line 4: 'miss' is empty.*Write 0"),
        ("c,9,1,1,0.5,1", {}, "line 4: 'fa' is 0.5, but a count"),
        ("Total,50,11,4,1,24", {}, "line 4: 'Total' seems"),
        ("", {"x": {"old": [1, 0]}}, "'old' has 2 values, but 4 columns"),
        ("", {"counts": ["hit", "hit", "fa", "cr"]}, "'hit' is listed twice"),
        ("", {"counts": None, "y": CELLS["counts"]}, "needs its trials"),
    ],
)
def test_a_doubtful_wide_table_is_refused(saved, row, change, message):
    with pytest.raises(pb.PbcmError, match=message):
        observe(saved(*WIDE, row), by="id", **CELLS | change)


def test_several_columns_make_the_groups_of_a_long_table(saved):
    (one,) = observe(
        saved(*LONG), x="yes", counts="k", noise=pb.Multinomial(groups=["list", "old"])
    )
    assert (one.y.tolist(), one.noise.trials.tolist()) == ([0.75, 0.25, 0.5, 0.5], [4, 4, 10, 10])


@pytest.mark.parametrize(
    ("rows", "groups", "message"),
    [([], "old", "line 4: .*same predictors"), (["b,1,1,1,4"], "list", "line 6: .*one category")],
)
def test_no_total_is_taken_from_a_merged_or_partial_group(saved, rows, groups, message):
    noise = pb.Multinomial(groups=groups)
    with pytest.raises(pb.PbcmError, match=message):
        observe(saved(*LONG, *rows), x="yes", counts="k", noise=noise, by="id")


def test_the_ratings_of_459_people_match_what_pandas_reads(reference_data):
    frame = pd.read_csv(path := reference_data / "roc6.csv")
    x = {"old": [1] * 6 + [0] * 6, "rating": [1, 2, 3, 4, 5, 6] * 2}
    found = observe(path, x=x, counts=frame.columns[:12], noise=CELLS["noise"], by="id")
    counts = frame.iloc[:, :12].to_numpy().reshape(-1, 2, 6)
    assert_allclose(np.ravel([e.y for e in found]), (counts / counts.sum(2, keepdims=True)).ravel())


def test_the_base_rate_totals_match_what_pandas_sums(reference_data):
    path, groups = reference_data / "broeder2009.csv", ["base_rate_level", "item"]
    noise = pb.Multinomial(groups=groups)
    found = observe(path, x=[*groups, "response"], counts="count", noise=noise, by="subject")
    totals = pd.read_csv(path).groupby(["subject", *groups])["count"].transform("sum")
    assert_allclose(np.ravel([each.noise.trials for each in found]), totals)
