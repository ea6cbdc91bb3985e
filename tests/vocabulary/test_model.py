import numpy as np
import pytest
from scipy import stats

import pbcm_dask as pb
from pbcm_dask.vocabulary.design import as_design
from pbcm_dask.vocabulary.predictors import predictors


def line(t, a, b):
    return a * t + b


def test_a_model_is_still_its_function_with_constants_filled_in():
    assert pb.model(a=(0, 1), b=10)(line)(2.0, a=3) == 16


def test_using_fixes_and_frees_parameters_without_changing_the_original():
    free = pb.model(a=(0, 1), b=10)(line)
    swapped = free.using("other", a=2, b=(0, 5))
    assert (swapped.name, swapped.parameters, swapped(1.0, b=1)) == ("other", ("b",), 3)
    assert free.parameters == ("a",)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"a": (2, 1)}, r"a=\(2, 1\) is empty or reversed"),
        ({"a": (1, 1)}, "write a=1"),
        ({"a": (0, np.inf)}, "not a finite range"),
        ({"a": (0, 1, 2)}, "a must be a"),
        ({"a": stats.poisson(3)}, "continuous"),
        ({"a": stats.norm(0, -1)}, "valid"),
        ({"c": (0, 1)}, "no argument 'c'"),
    ],
)
def test_a_bad_range_is_refused_by_name(settings, message):
    with pytest.raises(pb.PbcmError, match=message):
        pb.model(**settings)(line)


@pytest.mark.parametrize(
    "distribution",
    [stats.beta(2, 5), stats.norm(3, 2), stats.lognorm(1), stats.loguniform(1e-3, 9)],
)
def test_generators_draw_from_a_scipy_prior(distribution):
    model = pb.model(a=distribution, b=0)(line)
    drawn = pb.crossfit([model], pb.Situation([1, 2], pb.Gaussian(1)), 4000, 1).truth.values.ravel()
    assert stats.kstest(drawn, distribution.cdf).pvalue > 0.01


def test_predictors_are_matched_by_name_first_and_then_in_order():
    model = pb.model(a=(0, 1))(lambda t, n, a: a * t / n)
    matched = predictors(model, as_design({"n": [1, 2], "delay": [3, 4]}))
    assert (matched["t"].tolist(), matched["n"].tolist()) == ([3, 4], [1, 2])


@pytest.mark.parametrize(
    "x", [([1, 2, 3], [4, 5, 6]), [np.arange(1, 4), np.arange(4, 7)], [[1, 4], [2, 5], [3, 6]]]
)
def test_several_predictors_may_be_arrays_in_order_or_columns(x):
    matched = predictors(pb.model(a=(0, 1))(lambda t, n, a: a * t / n), as_design(x))
    assert (matched["t"].tolist(), matched["n"].tolist()) == ([1, 2, 3], [4, 5, 6])


def test_a_parameter_without_a_range_is_named():
    with pytest.raises(pb.PbcmError, match="takes t, b from x"):
        pb.fit(pb.model(a=(0, 1))(line), [1, 2], [1, 2])
