"""What holds for every classifier of differences."""

import subprocess
import sys
from dataclasses import FrozenInstanceError

import numpy as np
import pytest

from pbcm_dask.classifiers import (
    KNN,
    AdaptiveSearch,
    Bin,
    EquidistantSearch,
    Smooth,
    Vicinity,
    paper,
)
from pbcm_dask.vocabulary.errors import InputError

RULES = dict.fromkeys([*paper().values(), *paper(single_boundary=True).values(), Smooth()])
every_rule = pytest.mark.parametrize("rule", RULES, ids=repr)
A, B = np.random.default_rng(0).normal([[2], [-2]], size=(2, 400))


@every_rule
def test_answers_have_the_shape_of_delta(rule):
    assert rule(A, B, [[2, -2, 2], [-2, -2, 2]]).tolist() == [[1, -1, 1], [-1, -1, 1]]
    assert rule(A.tolist(), B.tolist(), -2).tolist() == -1
    assert rule(A, B, []).shape == (0,)


@every_rule
@pytest.mark.parametrize("sample", [A, np.zeros(20), np.r_[np.zeros(20), 1e-6, 1e10]])
def test_identical_samples_decide_nothing(rule, sample):
    assert not rule(sample, sample[::-1], [-1, 0, 1e-6, 0.3, 2, 1e10]).any()


@every_rule
def test_swapping_the_models_flips_every_answer(rule):
    delta = np.linspace(-8, 8, 41)
    assert rule(A, 4 * B + 9, delta).tolist() == (-rule(4 * B + 9, A, delta)).tolist()


@every_rule
@pytest.mark.parametrize("unit", [1e-200, 1e290])
def test_extreme_units_neither_overflow_nor_vanish(rule, unit):
    assert rule(A * unit, B * unit, [2 * unit, -2 * unit]).tolist() == [1, -1]


@pytest.mark.parametrize(
    ("a", "b", "delta", "message"),
    [
        ([], B, 0, "a is empty"),
        (A, [], 0, "b is empty"),
        (np.r_[A, np.inf], B, 0, "a holds inf"),
        (A, np.r_[B, np.nan], 0, "b holds nan"),
        (A, B, np.nan, "delta holds nan"),
        (A, B, [0, -np.inf], "delta holds -inf"),
        (A, B, 1e301, "delta holds 1e"),
        (A, B, "left", "delta must be an array of numbers"),
        (A.reshape(2, -1), B, 0, "a must be one-dimensional"),
        (A, B[:9], 0, "k is 10, but a sample holds only 9"),
    ],
)
def test_unusable_differences_are_refused_by_name(a, b, delta, message):
    with pytest.raises(InputError, match=f"^{message}"):
        KNN(10)(a, b, delta)


@pytest.mark.parametrize(
    ("kind", "name", "values"),
    [
        (KNN, "k", [2.5, 0, True, "10"]),
        (Vicinity, "width", [0, -1, np.nan, np.inf, None]),
        (Bin, "window", [2, 0, 3.0]),
        (Bin, "bins", [0, 1.5, 10**9]),
        (Bin, "single_boundary", ["no"]),
        (EquidistantSearch, "points", [1, 2.5, 10**9]),
        (AdaptiveSearch, "points", [1]),
        (AdaptiveSearch, "threshold", [0, np.nan]),
    ],
)
def test_unusable_settings_are_refused_by_name(kind, name, values):
    for value in values:
        with pytest.raises(InputError, match=f"^{name} "):
            kind(**{name: value})


def test_a_classifier_is_immutable_and_leaves_its_arguments_alone():
    a = A.copy()
    KNN()(a, B, a)
    assert a.tolist() == A.tolist()
    with pytest.raises(FrozenInstanceError):
        KNN().k = 3


def test_importing_the_classifiers_loads_no_slow_library():
    code = "import sys, pbcm_dask.classifiers; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy.stats", "scipy.signal", "sklearn"} & set(loaded)
