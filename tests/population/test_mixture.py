import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from pbcm_dask.population.mixture import shares
from pbcm_dask.vocabulary.errors import InputError
from tests.benchmarks.group import EVIDENCE, coverage, synthetic_group


def test_decisive_evidence_gives_the_dirichlet_of_the_counts():
    followers = np.array([7, 3, 0])
    found = shares(np.where(np.eye(3).repeat(followers, axis=0), 0, -np.inf), seed=1)
    exact = stats.beta(1 + followers, 12 - followers)
    assert_allclose(found.mean, exact.mean())
    assert_allclose([found.low, found.high], exact.interval(0.95), atol=0.01)


def test_no_evidence_leaves_the_uniform_prior():
    found = shares(np.zeros((200, 2)), seed=1)
    assert_allclose([found.mean, found.most_common], 0.5, atol=0.015)
    assert_allclose([found.low, found.high], [[0.025] * 2, [0.975] * 2], atol=0.01)


@pytest.mark.parametrize("strength", [0.3, 0.7, 3])
def test_three_models_agree_with_integration_over_the_simplex(strength):
    logs = synthetic_group(100, [0.45, 0.4, 0.15], strength, np.random.default_rng(2))
    grid = stats.qmc.Sobol(2, seed=0).random(2**15)
    grid = np.diff(np.sort(grid), prepend=0, append=1)
    density = np.log(grid @ np.exp(logs).T).sum(axis=1)
    weights = np.exp(density - density.max())
    interval = np.quantile(grid, [0.025, 0.975], axis=0, weights=weights, method="inverted_cdf")

    found = shares(logs, seed=1)
    assert_allclose(found.mean, np.average(grid, 0, weights), atol=0.01)
    assert_allclose([found.low, found.high], interval, atol=0.02)
    assert_allclose(
        found.most_common, np.bincount(grid.argmax(1), weights) / weights.sum(), 0, 0.02
    )


@pytest.mark.parametrize("evidence", EVIDENCE)
@pytest.mark.parametrize("share", [0.5, 0.8])
def test_the_interval_covers_the_true_share(share, evidence):
    covered, width, _ = coverage(20, share, EVIDENCE[evidence], groups=60)
    assert covered >= stats.binom.ppf(0.005, 60, 0.95) / 60
    assert width < {"weak": 0.8, "strong": 0.45}[evidence]


def test_the_share_approaches_one_where_counting_winners_does_not():
    logs = synthetic_group(400, [1, 0], EVIDENCE["weak"], np.random.default_rng(3))
    assert np.mean(logs.argmax(axis=1) == 0) < 0.75
    assert shares(logs, seed=1).mean[0] > 0.93


def test_the_order_of_models_and_participants_changes_nothing():
    logs = synthetic_group(20, [0.5, 0.3, 0.2], 1, np.random.default_rng(4))
    first, second = shares(logs, seed=5), shares(logs[::-1, [2, 0, 1]], seed=5)
    for name, values in first._asdict().items():
        assert_array_equal(values[[2, 0, 1]], getattr(second, name))


def test_only_differences_within_a_participant_count():
    logs = np.array([[0.0, 1], [2, 0]])
    assert_array_equal(shares(logs, 1).mean, shares(logs + np.c_[[-5000, 5000]], 1).mean)


@pytest.mark.parametrize("logs", [[[0, np.nan]], [[0, np.inf]], [[-np.inf] * 2], [0, 1], [[]]])
def test_unusable_likelihoods_are_refused(logs):
    with pytest.raises(InputError, match="log_likelihood_ratios"):
        shares(logs, seed=1)
