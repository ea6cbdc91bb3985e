import math

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import pbcm_dask as pb
from pbcm_dask.binding.curve import Curve
from pbcm_dask.vocabulary.design import as_design
from tests.examples import MURDOCK_T, MURDOCK_Y, delta_rule

T = np.array([1.0, 2, 4, 8])


def squash(x):
    return expit(x)


def with_math(t, a):
    return [math.exp(-a * each) for each in t]


def with_a_branch(t, a):
    return squash(a * t) if a > 0.5 else a / t


def rarely_rescaled(t, a):
    p = a * 1.0001 / t  # above 1 for one parameter value in 10,000
    return p / max(1.0, p.max())


def changes_its_input(t, a):
    t += 1
    return t**-a


def beyond_numba(t, a):
    return np.array([stats.norm.cdf(float(a) * each) for each in t])


WAYS = {
    "plain": (lambda t, a: t**-a, "batched"),
    "max of t": (lambda t, a: a * t / t.max(), "batched"),
    "first of t": (lambda t, a: a * t[0] / t, "batched"),
    "cumsum of t": (lambda t, a: a / np.cumsum(t), "batched"),
    "last axis": (lambda t, a: t**a / (t**a).sum(axis=-1, keepdims=True), "batched"),
    "scipy.stats": (lambda t, a: stats.norm.cdf(a * t), "batched"),
    "no predictor used": (lambda t, a: a, "batched"),
    "in place": (changes_its_input, "batched"),
    "normalised": (lambda t, a: t**a / (t**a).sum(), "compiled"),
    "math.exp": (with_math, "compiled"),
    "if": (with_a_branch, "compiled"),
    "rarely rescaled": (rarely_rescaled, "compiled"),
    "beyond Numba": (beyond_numba, "looped"),
}


@pytest.mark.parametrize(("function", "path"), WAYS.values(), ids=WAYS)
@pytest.mark.parametrize("sets", [1, 4, 50])
def test_a_batch_gives_what_one_call_for_each_parameter_set_gives(function, path, sets):
    curve = Curve(pb.model(a=(0, 1))(function), as_design(T))
    values = np.linspace(1, 0, sets)
    expected = [np.broadcast_to(function(T.copy(), a), 4) for a in values]
    assert pytest.approx(np.array(expected), rel=1e-12) == curve(values[None]).T
    assert curve.path == path


def test_a_trial_by_trial_loop_is_compiled_and_recovers_its_parameters():
    reward = np.tile([1.0, 1, 0, 1, 0, 0, 0], 6)
    fitted = pb.fit(delta_rule, reward, delta_rule(reward, 0.3, 4))
    assert fitted.estimate.values[0] == pytest.approx([0.3, 4], rel=1e-6)
    assert fitted.path.item() == "compiled"


def test_the_summary_names_the_slow_path():
    fitted = pb.fit(pb.model(a=(0, 1))(beyond_numba), T, stats.norm.cdf(0.3 * T))
    assert fitted.estimate.item() == pytest.approx(0.3)
    assert "slow path" in " ".join(pb.summary(fitted).split())


@pytest.mark.parametrize("dtype", [np.float32, np.int8, np.int64, np.uint16])
def test_the_type_of_the_times_does_not_matter(dtype):
    inverse = pb.model(a=(0, 1), b=(0, 1))(lambda t, a, b: a * t**-1 + b * t**2 / 400)
    assert (
        pb.fit(inverse, MURDOCK_T.astype(dtype), MURDOCK_Y).loss
        == pb.fit(inverse, MURDOCK_T * 1.0, MURDOCK_Y).loss
    )


def test_whole_numbers_can_be_indices():
    by_level = pb.model(a=(0, 1), b=(0, 1))(lambda level, a, b: np.array([a, b])[level])
    fitted = pb.fit(by_level, [0, 1, 1], [0.2, 0.5, 0.7])
    assert fitted.estimate.values[0] == pytest.approx([0.2, 0.6])


@pytest.mark.parametrize("above", [0.5, 0.999])
def test_a_model_that_raises_is_named_with_its_values_and_cause(above):
    @pb.model(a=(0, 1))
    def fragile(t, a):
        if a > above:
            raise ArithmeticError("too steep")
        return a * t

    with pytest.raises(pb.PbcmError, match=r"'fragile' failed at a=[01].*Error: too steep"):
        pb.fit(fragile, T, T)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda t, a: a * t[:2], r"shape \(2,\)"),
        (lambda t, a: None, "real numbers"),
        (lambda t, a: a * np.random.default_rng().random(4), "another result each time"),
        (lambda t, a: a / (t - 1), "infinite or undefined at x=1 for every"),
    ],
)
def test_what_is_no_prediction_is_refused(function, message):
    with pytest.raises(pb.PbcmError, match=message):
        pb.fit(pb.model(a=(0, 1))(function), T, T)


@pytest.mark.parametrize("rare", [1.0001, 1.02])
def test_a_reduction_that_scipy_hides_does_not_mix_up_a_batch(rare):
    @pb.model(a=(0, 1))
    def rescaled(t, a):
        p = stats.uniform.cdf(a * rare / t, scale=2) * 2
        return p / max(1.0, p.max())

    curve = Curve(rescaled, as_design(T))
    for values in np.linspace(0, 1, 50), np.array([1, 0.5, 0.3]):
        expected = np.array([rescaled(T, a) for a in values])
        assert pytest.approx(expected, rel=1e-12) == curve(values[None]).T
