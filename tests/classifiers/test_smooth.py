from itertools import pairwise, product

import numpy as np
from scipy.special import beta

from pbcm_dask.classifiers import KNN, Smooth
from pbcm_dask.classifiers.smooth import STEPS, step_chance


def test_the_step_estimate_is_the_mean_over_all_step_functions():
    in_a, in_b, base = np.array([3.0, 0, 1, 5, 0, 2]), np.array([0.0, 2, 1, 1, 4, 2]), 0.4
    chances, weights = [], []
    for steps in product([False, True], repeat=5):
        chance, weight = np.empty(6), 1.0
        for start, end in pairwise([0, *np.flatnonzero(steps) + 1, 6]):
            a, b = in_a[start:end].sum() + base, in_b[start:end].sum() + 1 - base
            chance[start:end] = a / (a + b)
            weight *= beta(a, b) / beta(base, 1 - base) * STEPS / 6
        chances.append(chance)
        weights.append(weight)
    np.testing.assert_allclose(step_chance(in_a, in_b, base), np.average(chances, 0, weights))


def test_it_follows_several_crossings():
    rng = np.random.default_rng(0)
    a, b = rng.normal(2 * rng.integers(4, size=(2, 500)) + [[0], [1]], 0.3)
    assert Smooth()(a, b, np.arange(8)).tolist() == [1, -1] * 4


def test_exact_zeros_are_judged_apart_from_their_neighbours():
    rng = np.random.default_rng(0)
    a = np.r_[np.zeros(600), rng.normal(size=400)]
    b = np.r_[np.zeros(200), rng.normal(size=800)]
    assert Smooth()(a, b, [-0.3, 0, 0.3]).tolist() == [-1, 1, -1]
    assert KNN(10)(a, b, 0) == 0


def test_stretching_the_tails_changes_no_answer_at_the_samples():
    a, b = np.random.default_rng(0).normal([[0], [1]], size=(2, 200))
    plain = Smooth()(a, b, [a, b])
    a, b = np.exp(20 * a), np.exp(20 * b)
    assert Smooth()(a, b, [a, b]).tolist() == plain.tolist()


def test_the_larger_sample_is_not_favoured():
    rng = np.random.default_rng(0)
    a, b = rng.normal(1, size=3000), rng.normal(0, size=300)
    assert Smooth()(a, b, [0, 1]).tolist() == [-1, 1]


def test_two_constant_samples_are_split_halfway():
    assert Smooth()([1], [0], [-5, 0.4, 0.5, 0.6, 5]).tolist() == [-1, -1, 0, 1, 1]
