"""The scorer, against counts made by hand, and the split between training and testing."""

import numpy as np
import pytest
from scipy import stats

import pbcm_dask as pb
from pbcm_dask.comparison import rule_records
from pbcm_dask.crossfitting.rules import UNDECIDED, Record, best, choose, misorders
from tests.examples import MURDOCK_T, MURDOCK_Y, MYUNG
from tests.small_study import spying

CHOICES = np.array([[0] * 6 + [1] * 2 + [UNDECIDED] * 2, [0] * 1 + [1] * 5 + [UNDECIDED] * 4])


def binomial_se(share, cases):
    return stats.binom(cases, share).std() / cases


def test_a_record_counts_decided_undecided_and_guessed_cases():
    record = Record.of(CHOICES)
    assert record.accuracy == pytest.approx((11 / 14, binomial_se(11 / 14, 14)))
    assert record.cannot_say == pytest.approx((6 / 20, binomial_se(6 / 20, 20)))
    np.testing.assert_allclose(record.guessing, [[0.7, 0.3], [0.3, 0.7]])
    assert record.recovery == pytest.approx((0.7, binomial_se(0.7, 20)))


def test_a_tie_or_a_missing_merit_is_no_decision():
    merits = np.array([[1, 2], [2, 1], [5, 5 + 1e-9], [1, np.nan], [-np.inf, -3]])
    with np.errstate(invalid="ignore"):
        assert best(merits).tolist() == [1, 0, UNDECIDED, UNDECIDED, 1]


def test_mdl_misorders_only_if_the_larger_model_pays_less():
    estimate = np.ones((2, 2, 3, 2))
    estimate[:, 0, :, 1] = np.nan
    assert misorders({"estimate": estimate, "mdl_penalty": np.array([2.0, 1.0])})
    assert not misorders({"estimate": estimate, "mdl_penalty": np.array([1.0, 2.0])})


@pytest.fixture(scope="module")
def fits():
    return pb.crossfit(MYUNG, pb.Situation(MURDOCK_T, pb.Binomial(20)), 150, seed=1).compute()


def test_recovery_reports_the_error_of_its_undecided_share(fits):
    found = pb.recovery(fits, {"shy": lambda a, b, delta: np.sign(delta) * (abs(delta) > 1)})
    share = found.cannot_say.values.item()
    assert 0.1 < share < 0.9
    assert found.cannot_say_se.values.item() == pytest.approx(binomial_se(share, 200))


def test_parameter_recovery_is_the_estimate_less_the_truth(fits):
    shifted = fits.assign(estimate=(2 * fits.truth + 0.25).broadcast_like(fits.estimate))
    found = pb.recovery(shifted, {"k-NN": pb.classifiers.KNN(10)})
    error = fits.truth + 0.25
    np.testing.assert_allclose(found.parameter_bias, error.mean("replicate"))
    np.testing.assert_allclose(found.parameter_rmse, np.sqrt((error**2).mean("replicate")))
    np.testing.assert_allclose(found.parameter_correlation, 1)


def test_recovery_never_trains_on_a_test_case(fits):
    def remembering(a, b, delta):
        return np.isin(delta, a[a != 0]) * 1 - np.isin(delta, b[b != 0])

    distinct = fits.assign(loss=fits.loss + np.random.default_rng(0).random(fits.loss.shape))
    assert pb.recovery(distinct, {"memory": remembering}, nts=50).cannot_say.values.item() == 1


def test_compare_trains_its_rules_on_other_replicates_than_it_tests():
    options = {"noise": pb.Binomial(100), "replicates": 90, "criteria": [], "seed": 1}
    with spying(rule_records, "choose") as calls, spying(rule_records, "train") as trained:
        result = pb.compare(MYUNG, x=MURDOCK_T, y=MURDOCK_Y, **options)
    _, training, tests, _ = calls[-1].args
    for seen in training, trained[0].args[1]:
        assert seen["loss"].shape[-1] == result.attrs["nbs"] == 60
        # Data with no success at all recur by chance.
        assert np.isin(tests["evidence"], seen["evidence"]).mean() < 0.3
    assert tests["loss"].shape[-1] == result.attrs["nts"] == 30


def test_among_three_models_a_rule_for_two_needs_one_that_beats_both_others():
    training = {"loss": np.zeros((3, 3, 1))}
    tests = {"loss": np.array([[[1.0, 1], [2, 1], [3, 3]]])}
    assert choose(lambda a, b, delta: np.sign(delta), training, tests, []).tolist() == [
        [0, UNDECIDED]
    ]
