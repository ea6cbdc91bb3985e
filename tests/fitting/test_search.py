import csv
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

import pbcm_dask as pb
from tests.examples import MEMORY, asymptote, delays, hyperbola, psychometric, synthetic
from tests.oracles import dense_search, missed

M1, M2, M3 = MEMORY


@pytest.mark.parametrize("model", [M3, hyperbola, psychometric, asymptote], ids=lambda m: m.name)
def test_fits_are_as_good_as_a_dense_search(model):
    x = delays(10)
    stack = synthetic(model, x, pb.Binomial(100), 120)
    assert not missed(
        pb.fit(model, x, stack).loss.values[0], dense_search(model, x, stack, 8000)
    ).any()


def test_a_model_with_many_basins_is_searched_harder_by_default():
    @pb.model(a=(0, 0.5), fast=(0, 3), b=(0, 0.5), slow=(0, 0.5))
    def two_stores(t, a, fast, b, slow):
        return a * np.exp(-fast * t) + b * np.exp(-slow * t)

    x = delays(20)
    stack = synthetic(two_stores, x, pb.Binomial(1000), 1000)
    usual, thorough = (pb.fit(two_stores, x, stack, fit=pb.Search(e)).loss.values for e in (1, 3))
    assert missed(usual, thorough).sum() <= 1


@given(st.lists(st.floats(-5, 5), min_size=5, max_size=5))
def test_a_linear_model_reaches_the_bounded_least_squares_solution(y):
    x = np.linspace(-1, 2, 5)
    model = pb.model(a=(-1, 1), b=(0, 3), c=(-2, 0))(lambda x, a, b, c: a + b * x + c * x**2)
    exact = optimize.lsq_linear(np.vander(x, 3, True), y, ([-1, 0, -2], [1, 3, 0]), "bvls")
    assert pb.fit(model, x, y).estimate.values[0] == pytest.approx(exact.x, abs=1e-6)


@pytest.mark.parametrize("loss", ["mse", "nll"])
@pytest.mark.parametrize("trials", [10, 1000])
def test_a_model_never_fits_worse_than_one_nested_in_it(loss, trials):
    situation = pb.Situation(delays(5), pb.Binomial(trials), loss=loss)
    losses = pb.crossfit(MEMORY, situation, 1000, seed=1).loss.compute()
    nested = losses.sel(fitter="M1", drop=True)
    assert (losses.sel(fitter=["M2", "M3"]) <= nested * (1 + 1e-6) + 1e-9).all()


@pytest.mark.parametrize("noise", [None, pb.Binomial(20)])
def test_a_corner_without_a_gradient_is_found_and_reported(noise):
    fitted = pb.fit(M3, delays(5), np.ones(5), noise)
    assert fitted.loss.item() == pytest.approx(0, abs=1e-9)
    assert "sits on a bound" in pb.summary(fitted)


def test_an_optimum_where_a_prediction_meets_certainty_is_found():
    x, noise = delays(10), pb.Binomial(50)
    stack = synthetic(pb.models.power, x, noise, 200)
    stack = stack[(stack == 1).any(axis=1)][:12]
    for y, ours in zip(stack, pb.fit(pb.models.power, x, stack, noise).loss.values[0], strict=True):

        def nll(w, y=y):
            p = np.clip(w[0] * x ** -w[1], 1e-12, 1 - 1e-12)
            return -stats.binom.logpmf(np.round(50 * y), 50, p).sum()

        best = optimize.differential_evolution(
            nll, [(0, 1.5), (0, 1)], rng=0, popsize=8, tol=1e-9, maxiter=60
        )
        assert ours <= best.fun + 1e-5


def test_where_a_model_is_not_finite_the_rest_is_searched():
    rooted = pb.model(a=(-1, 1))(lambda t, a: np.where(a > 0.9, np.inf, np.sqrt(a) * t))
    fitted = pb.fit(rooted, [1, 2], [[0.5, 1], [-1, -2], [5, 10]])
    assert fitted.estimate.values.ravel() == pytest.approx([0.25, 0, 0.9], abs=1e-3)
    assert "not finite" in pb.summary(fitted)


def test_predictions_of_exactly_0_and_1_give_a_finite_fit():
    step = pb.model(edge=(0, 4))(lambda t, edge: (t < edge) * 1.0)
    fitted = pb.fit(step, [1, 2, 3], [1, 0.9, 0], pb.Binomial(10))
    assert np.isfinite(fitted.loss.item())
    assert 2 < fitted.estimate.item() <= 3


@pytest.mark.parametrize("noise", [None, pb.Binomial(10)])
def test_a_fit_does_not_depend_on_its_batch(noise):
    x = delays(9)
    stack = synthetic(M3, x, pb.Binomial(10), 300)
    together = pb.fit([M3, pb.models.power], x, stack, noise).loss.values
    for start, stop in itertools.pairwise([0, 1, 2, 5, 40, 300]):
        apart = pb.fit([M3, pb.models.power], x, stack[start:stop], noise).loss.values
        assert apart == pytest.approx(together[:, start:stop], rel=1e-12)


def nist_problems(folder):
    with open(folder / "nist_certified.csv") as file:
        certified = list(csv.DictReader(file))
    with open(folder / "nist_models.csv") as file:
        for name, response, formula in list(csv.reader(file))[1:]:
            rows, ranges = [row for row in certified if row["dataset"] == name], {}
            for row in rows:
                known = [float(row[key]) for key in ("start1", "start2", "certified")]
                ranges[row["parameter"]] = (
                    min(known) - np.ptp(known) / 2,
                    max(known) + np.ptp(known) / 2,
                )
            y, *x = np.loadtxt(folder / "nist" / f"{name}.dat", skiprows=60).T
            arguments = ", ".join(["x"] if len(x) == 1 else ["x1", "x2"]) + ", " + ", ".join(ranges)
            function = eval(f"lambda {arguments}: {formula}", dict(vars(np)))
            y = np.log(y) if response == "log(y)" else y
            yield name, pb.model(**ranges)(function), tuple(x), y, float(rows[0]["certified_rss"])


def test_nists_certified_optima_are_reached(reference_data):
    short = [
        name
        for name, model, x, y, certified in nist_problems(reference_data)
        if not pb.fit(model, x, y).loss.item() * len(y) <= certified * (1 + 1e-6) + 1e-18
    ]
    assert not short


def test_the_flmp_reaches_its_published_likelihoods(reference_data):
    table = np.genfromtxt(reference_data / "audiovisual_speech_flmp.csv", delimiter=",", names=True)
    first = table[table["subject"] == 1]
    x = {"audio": first["audio_level"], "visual": first["visual_level"]}
    fitted = pb.fit(pb.models.FLMP, x, table["k_d"].reshape(5, -1) / 24, pb.Binomial(24))
    assert fitted.loss.values[0] == pytest.approx([47.34, 32.99, 53.38, 46.91, 42.81], abs=0.006)
