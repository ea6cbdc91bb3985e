from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pbcm_dask.classifiers.separation import reaches_lower, separation
from pbcm_dask.vocabulary.errors import InputError

SAMPLE = st.lists(st.integers(-3, 3), min_size=1, max_size=12)


def of_differences(delta_a, delta_b):
    return separation([0], [0], [0], [0], delta_a, delta_b)


@given(st.tuples(*[SAMPLE] * 6))
def test_the_first_three_are_mann_whitney_tests_with_the_share_of_contrary_pairs(samples):
    a_on_a, a_on_b, b_on_a, b_on_b, delta_a, delta_b = samples
    result = separation(*samples)
    for i, (low, high) in enumerate([(a_on_a, a_on_b), (b_on_b, b_on_a), (delta_b, delta_a)]):
        expected = stats.mannwhitneyu(high, low, alternative="less").pvalue
        assert result.p_value[i] == result.paper_p_value[i] == pytest.approx(expected)
        assert result.effect[i] == pytest.approx(np.mean([x > y for x in low for y in high]))
    assert not result.nested[:3].any()


def test_models_that_fit_their_own_data_best_violate_nothing():
    small, large = np.random.default_rng(0).uniform([[0], [2]], [[1], [3]], size=(2, 50))
    good = separation(small, large, large, small, large - small, small - large)
    assert (good.p_value > 0.999).all()
    assert not good.effect.any()
    bad = separation(large, small, small, large, small - large, large - small)
    assert (bad.p_value[:3] < 1e-10).all()
    assert bad.effect[:3].tolist() == [1, 1, 1]


def test_fits_that_all_tie_violate_nothing():
    assert separation(*np.zeros((6, 100))).p_value.tolist() == [1] * 5


@pytest.mark.parametrize("critical", [1, 2, 4])
def test_the_tail_test_counts_the_relabellings_that_are_as_extreme(critical):
    inner = range(critical, critical + 4)
    outer = [rank for rank in range(10) if rank not in inner]
    expected = np.mean([min(ranks) >= critical for ranks in combinations(range(10), 4)])

    left = of_differences(outer, inner)
    assert left.nested.tolist() == [False, False, False, True, False]
    assert left.p_value[3:] == pytest.approx([expected, 1])
    assert left.effect[3:] == pytest.approx([critical / 6, 0])

    right = of_differences(-np.array(inner), -np.array(outer))
    assert right.nested.tolist() == [False, False, False, False, True]
    assert right.p_value[3:] == pytest.approx([1, expected])


def test_the_papers_worked_example():
    result = of_differences(np.r_[-2, -1, np.linspace(0, 2, 1098)], np.linspace(0, 1, 1100))
    assert result.paper_p_value[3] == pytest.approx(0.135, abs=5e-4)
    assert result.p_value[3] == pytest.approx(0.25, abs=5e-4)


def test_a_shared_end_nests_but_is_never_critical():
    assert of_differences([-2, 0, 0], [-1, 0, 0]).nested[3:].tolist() == [True, False]
    assert not of_differences([0, 0, 2], [0, 0, 1]).nested.any()
    assert not of_differences([-2, 0], [-1, 1]).nested.any()


def test_on_identical_distributions_only_the_papers_tail_test_rejects_too_often():
    samples = np.sort(np.random.default_rng(0).normal(size=(8000, 2, 100)))
    evidence = [(reaches_lower(a, b), reaches_lower(-b[::-1], -a[::-1])) for a, b in samples]
    exact, papers = (np.array(evidence)[..., :2] < 0.05).any(axis=1).mean(axis=0)
    # They reject at five and at three critical differences.
    assert exact == pytest.approx(2**-5, abs=0.008)
    assert papers == pytest.approx(2**-3, abs=0.015)


def test_on_identical_tied_distributions_the_rank_tests_keep_their_level():
    samples = np.random.default_rng(0).poisson(1, size=(400, 6, 50))
    rejected = np.mean([separation(*six).p_value[:3] < 0.05 for six in samples])
    assert rejected == pytest.approx(0.05, abs=0.02)


def test_a_failed_fit_is_refused_by_name():
    with pytest.raises(InputError, match=r"^b_on_a holds nan"):
        separation([1], [1], [np.nan], [1], [0], [0])
