"""Each fast classifier gives the answers of the paper's definition."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import stats

from pbcm_dask.classifiers import (
    KNN,
    AdaptiveSearch,
    Bin,
    EquidistantSearch,
    Kernel,
    Parametric,
    Vicinity,
    direct,
)
from tests.classifiers import transcriptions as slow

TIED = st.integers(-4, 4).map(float)
DECIMAL = st.integers(-300, 300).map(lambda n: n / 10)
HEAVY = st.sampled_from([0.0, 0.0, 0.0, 1e-6, -1e-6, 2e-6, 3e-7, 0.1, 1e10, -1e10, 3e10])


def problems(*kinds):
    """Two samples, either of which may be constant, and test differences on and between them."""

    def problem(values):
        constant = st.builds(lambda value, n: [value] * n, values, st.integers(1, 6))
        varied = st.lists(values, min_size=3, max_size=14)
        sample = st.one_of(varied, varied.map(sorted), constant)
        return st.tuples(sample, sample).map(with_tests)

    def with_tests(samples):
        seen = np.unique(np.concatenate(samples))
        tests = np.r_[seen, (seen[1:] + seen[:-1]) / 2, seen[0] - 1, seen[-1] + 1]
        return *samples, tests.tolist()

    return st.one_of(*map(problem, kinds))


ANY = problems(TIED, DECIMAL, HEAVY)
NESTED = ([-4.0, -3.0, 0.0, 2.0, 4.0], [-1.0, 0.0, 0.0, 1.0], np.arange(-5, 5, 0.25).tolist())


@given(ANY, st.integers(1, 14))
@example(([0.0, 4.0], [1.0, 5.0], [1.1, 2.3, 3.7]), 2)
@example(([1e-7], [0.0], [1e10, -1e10]), 1)
@example(([-1e10, 1e10], [-1e10], [1e-7, -1e-7]), 1)
@example(([-1e-7, 2e10], [2e10], [1e10]), 1)
def test_knn(problem, k):
    a, b, delta = problem
    k = min(k, len(a), len(b))
    assert KNN(k)(a, b, delta).tolist() == [slow.knn(a, b, x, k) for x in delta]


@given(ANY, st.sampled_from([0.02, 0.125, 0.5, 2]))
def test_vicinity(problem, width):
    a, b, delta = problem
    assert Vicinity(width)(a, b, delta).tolist() == [slow.vicinity(a, b, x, width) for x in delta]


@given(problems(TIED, DECIMAL))
@example(([-3.0, -0.1, -0.7], [3.0, 0.1, 0.7], [0.0, 1e4, -1e4]))
@example(([0.0, 0.0, 1e-6, 1e10], [0.0, 0.0, -1e-6], [0.0, 1e-6, 1e-5, 1.0]))
def test_kernel(problem):
    a, b, delta = problem
    assert Kernel()(a, b, delta).tolist() == [slow.kernel(a, b, x) for x in delta]


@given(problems(TIED))
@example(([0.0, 0.0, 1e-6, 1e10], [0.0, 0.0, -1e-6], [0.0, 1e-6, 1e-5, 1.0]))
def test_parametric(problem):
    a, b, delta = problem
    assert Parametric()(a, b, delta).tolist() == [slow.parametric(a, b, x) for x in delta]


@pytest.mark.parametrize("single", [False, True])
@given(ANY, st.integers(2, 17))
@example(NESTED, 9)
def test_equidistant_search(single, problem, points):
    fast = EquidistantSearch(points, single_boundary=single)(*problem)
    assert fast.tolist() == slow.equidistant_search(*problem, points, single).tolist()


@pytest.mark.parametrize("single", [False, True])
@given(ANY, st.integers(2, 10), st.sampled_from([5e-8, 0.5]))
@example(NESTED, 5, 5e-8)
def test_adaptive_search(single, problem, points, threshold):
    fast = AdaptiveSearch(points, threshold, single_boundary=single)(*problem)
    assert fast.tolist() == slow.adaptive_search(*problem, points, threshold, single).tolist()


@pytest.mark.parametrize("single", [False, True])
@given(ANY, st.sampled_from([1, 3, 5, 9]), st.integers(1, 20))
@example(NESTED, 1, 8)
def test_binning(single, problem, window, bins):
    fast = Bin(window, bins, single_boundary=single)(*problem)
    assert fast.tolist() == slow.binning(*problem, window, bins, single).tolist()


def test_there_is_one_bin_for_every_ten_differences():
    a, b, delta = np.random.default_rng(0).normal([[0], [1], [0.5]], size=(3, 200))
    assert Bin()(a, b, delta).tolist() == slow.binning(a, b, delta, 1, 20, False).tolist()


@pytest.mark.parametrize(("mean", "sd"), [(1, 3), (-1, 3), (2, 0.2), (-2, 0.2), (1, 1 + 1e-12)])
def test_a_single_parametric_boundary_is_the_best_cut_between_the_normals(mean, sd):
    a = np.array([-1.0, 0.0, 1.0])
    cuts = np.linspace(-10, 10, 20_001)
    lead = stats.norm.cdf(cuts, mean, sd) - stats.norm.cdf(cuts)
    best = np.abs(lead).argmax()
    delta = cuts[best] + np.array([-100, -0.002, 0.002, 100])
    decisions = Parametric(single_boundary=True)(a, mean + sd * a, delta)
    assert decisions.tolist() == (np.sign(lead[best]) * np.array([-1, -1, 1, 1])).tolist()


def test_a_single_parametric_boundary_leaves_a_point_mass_with_its_model():
    decisions = Parametric(single_boundary=True)([0, 0], [-3, -1], [-1e-9, 0, 5])
    assert decisions.tolist() == [-1, 1, 1]


@pytest.mark.parametrize("rule", [KNN(5), Kernel()], ids=repr)
def test_working_in_blocks_changes_no_answer(rule, monkeypatch):
    a, b, delta = np.random.default_rng(0).normal([[0], [1], [0.5]], size=(3, 50))
    whole = rule(a, b, delta)
    monkeypatch.setattr(direct, "BLOCK", 17)
    assert rule(a, b, delta).tolist() == whole.tolist()
