import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pbcm_dask.reading.observations import observe
from pbcm_dask.reading.pooling import pool_trials
from pbcm_dask.vocabulary.binomial import Binomial
from pbcm_dask.vocabulary.errors import InputError

TRIALS = {
    "who": ["7", "007", "7", "7", "7", "007"],
    "level": [2, 1, 1, 2, 2, 2],
    "correct": [1, 0, 1, 0, None, None],
}


def test_trials_become_means_and_counts_that_can_be_observed():
    pooled = pool_trials(TRIALS, x="level", y="correct", by="who")
    assert list(pooled) == ["who", "level", "correct", "trials"]
    rows = [["7", 1, 1, 1], ["7", 2, 0.5, 2], ["007", 1, 0, 1], ["007", 2, -1, 0]]
    assert pooled.fillna(-1).to_numpy().tolist() == rows
    found = observe(pooled, x="level", y="correct", noise=Binomial("trials"), by="who")
    assert [(each.label, each.dropped) for each in found] == [("7", 1), ("007", 1)]


def test_a_condition_with_an_empty_predictor_is_kept():
    data = {"a": [1, 1, None, 1], "v": [None, None, 1, 1], "y": [1, 0, 1, 0]}
    pooled = pool_trials(data, x=["a", "v"], y="y").fillna(-1)
    assert pooled.to_numpy().tolist() == [[1, 1, 0, 1], [1, -1, 0.5, 2], [-1, 1, 1, 1]]


def test_quantiles_are_interpolated_within_each_condition():
    data = {"level": [2, 1, 1, 2, 2], "rt": [5, 1, 2, 3, 9]}
    pooled = pool_trials(data, x="level", y="rt", quantiles=[0.25, 0.5])
    assert list(pooled) == ["level", "quantile", "rt", "trials"]
    assert_allclose(pooled, [[1, 0.25, 1.25, 2], [1, 0.5, 1.5, 2], [2, 0.25, 4, 3], [2, 0.5, 5, 3]])


@pytest.mark.parametrize("quantiles", [5, [], [10, 50], [0.5, 0.5]])
def test_quantiles_must_be_different_shares(quantiles):
    with pytest.raises(InputError, match="quantiles"):
        pool_trials(TRIALS, x="level", y="correct", quantiles=quantiles)


def test_a_column_is_never_overwritten():
    with pytest.raises(InputError, match="two columns 'trials'"):
        pool_trials(TRIALS, x={"trials": "level"}, y="correct")


def test_the_monkeys_response_times_match_numpy(reference_data):
    path = reference_data / "roitman_shadlen2002_trials.csv"
    pooled = pool_trials(path, x="coherence", y="rt_s", by="monkey", quantiles=[0.1, 0.9])
    times = [rows.rt_s for _, rows in pd.read_csv(path).groupby(["monkey", "coherence"])]
    assert_allclose(pooled.rt_s, np.ravel([np.quantile(each, [0.1, 0.9]) for each in times]))
    assert pooled.trials.sum() == 2 * 6149
