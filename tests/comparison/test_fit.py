import numpy as np
import pytest
from scipy import optimize, stats

import pbcm_dask as pb
from tests.examples import MURDOCK_T, MURDOCK_Y, MYUNG, delays, hyperbola, synthetic


def test_myungs_maximum_likelihood_fits_are_reproduced():
    fitted = pb.fit(MYUNG, x=MURDOCK_T, y=MURDOCK_Y, noise=pb.Binomial(100))
    coefficients = 286.6391  # which Myung leaves out
    assert fitted.loss.values + coefficients == pytest.approx([313.3652, 305.3056], abs=1e-4)
    assert fitted.estimate.values.ravel() == pytest.approx(
        [0.9531, 0.4979, 1.0701, 0.1308], abs=1e-4
    )


@pytest.mark.parametrize("noise", [None, pb.Binomial(100)])
def test_myungs_least_squares_fits_are_reproduced(noise):
    fitted = pb.fit(MYUNG, x=MURDOCK_T, y=MURDOCK_Y, noise=noise, loss="mse")
    assert fitted.loss.values * 6 == pytest.approx([0.054031, 0.016916], abs=1e-6)
    assert fitted.estimate.values.ravel() == pytest.approx(
        [1.0028, 0.5106, 1.0916, 0.1411], abs=1e-4
    )


def test_a_stack_gains_a_dimension_and_parameters_are_labelled():
    models = [pb.models.M1, hyperbola]
    one, two = (pb.fit(models, MURDOCK_T, y) for y in (MURDOCK_Y, [MURDOCK_Y] * 2))
    assert (one.loss.dims, two.estimate.dims) == (("model",), ("model", "dataset", "parameter"))
    assert one.estimate.sel(parameter="k").isnull().values.tolist() == [True, False]


def test_a_stack_of_many_tasks_keeps_its_order():
    x, slopes = np.linspace(0, 1, 300), np.linspace(0, 1, 4000)
    fitted = pb.fit(pb.model(a=(0, 1))(lambda x, a: a * x), x, slopes[:, None] * x)
    assert fitted.estimate.values.ravel() == pytest.approx(slopes, abs=1e-8)


def test_a_missing_point_is_left_out_of_its_own_data_set_alone():
    stack, trials = np.tile(MURDOCK_Y, (3, 1)), np.array([100, 100, 50, 50, 25, 25])
    stack[1, 2] = stack[2] = np.nan
    fitted = pb.fit(MYUNG, MURDOCK_T, stack, pb.Binomial(trials)).loss.values
    x, y, n = (np.delete(each, 2) for each in (MURDOCK_T, MURDOCK_Y, trials))
    assert fitted[:, 0] == pytest.approx(
        pb.fit(MYUNG, MURDOCK_T, MURDOCK_Y, pb.Binomial(trials)).loss.values
    )
    assert fitted[:, 1] == pytest.approx(pb.fit(MYUNG, x, y, pb.Binomial(n)).loss.values)
    assert np.isnan(fitted[:, 2]).all()


@pytest.mark.parametrize(
    ("noise", "log_likelihood"),
    [
        (pb.Poisson(), stats.poisson.logpmf),
        (pb.Gaussian(), lambda y, m: stats.norm.logpdf(y, m, np.sqrt(np.mean((y - m) ** 2)))),
        (
            pb.Binomial(40, 0.2),
            lambda y, m: stats.betabinom.logpmf(np.round(40 * y), 40, 4 * m, 4 - 4 * m),
        ),
    ],
)
def test_other_likelihoods_are_maximised(noise, log_likelihood):
    x, model = delays(12), hyperbola.using(a=(0.3, 50) if noise.limits[1] > 1 else (0.3, 0.95))
    for y in synthetic(model, x, pb.Poisson() if noise.limits[1] > 1 else noise, 3):
        fitted = pb.fit(model, x, y, noise).isel(model=0)
        bounds = list(zip(fitted.low.values, fitted.high.values, strict=True))

        def nll(p, y=y):
            return -log_likelihood(y, model(x, *p)).sum()

        assert fitted.loss.item() == pytest.approx(nll(fitted.estimate.values))
        assert fitted.loss.item() <= optimize.minimize(nll, [0.6, 1], bounds=bounds).fun + 1e-6


def test_a_multinomial_tree_has_its_closed_form_estimate():
    @pb.model(p=(0, 1))
    def hardy_weinberg(p):
        return np.array([p**2, 2 * p * (1 - p), (1 - p) ** 2])

    fitted = pb.fit(hardy_weinberg, ["AA", "Aa", "aa"], [0.5, 0.3, 0.2], pb.Multinomial(40))
    assert fitted.estimate.item() == pytest.approx(0.65, abs=1e-7)
    assert fitted.loss.item() == pytest.approx(
        -stats.multinomial.logpmf([20, 12, 8], 40, hardy_weinberg(0.65))
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": MURDOCK_Y[:5]}, "6 points"),
        ({"y": ["high"] * 6}, "numbers"),
        ({"y": MURDOCK_Y * np.inf}, "infinite"),
        ({"loss": "nll"}, "needs a noise"),
        ({"loss": "rmse"}, "loss must be"),
        ({"fit": pb.Search}, "fit must be"),
        ({"noise": pb.Runs(10)}, "is a formula"),
        ({"models": [np.exp]}, "decorated"),
        ({"x": np.arange(100_001)}, "limit is 100,000"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(pb.PbcmError, match=message):
        pb.fit(**{"models": MYUNG, "x": MURDOCK_T, "y": MURDOCK_Y} | arguments)
