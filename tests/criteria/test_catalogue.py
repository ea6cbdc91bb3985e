import itertools

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import logsumexp

import pbcm_dask as pb
from pbcm_dask.criteria.catalogue import CRITERIA, as_criteria, assess
from pbcm_dask.models import M1, M2, M3, exponential, power
from pbcm_dask.numerics.tiles import quietly_on_one_core
from pbcm_dask.vocabulary.data import Data
from tests.criteria.cases import DELAYS, TIMES, assessment, product, synthetic

MURDOCK = np.array([0.94, 0.77, 0.40, 0.26, 0.24, 0.16])


@pb.model(p=(0, 1))
def rate(t, p):
    return p + 0 * t


@pb.simulator(p=(0, 1))
def coin(t, p, runs, rng):
    return rng.binomial(runs, p, len(t)) / runs


def score(name, model, x, noise, y, **options):
    with quietly_on_one_core():
        case = assessment(model, np.array(x), noise, np.c_[y], **options)
        found, reason = assess(case, name)
    return reason or found.value[0]


def penalty(name, model, x, noise):
    y = synthetic(model, np.array(x), noise, 1)
    if isinstance(found := score(name, model, x, noise, y), str):
        return found
    return found - score("aic", model, x, noise, y) / 2 + len(model.priors) + noise.free_parameters


@pytest.mark.parametrize(
    ("model", "nll", "squares"), [(power, 313.3652, 0.054031), (exponential, 305.3056, 0.016916)]
)
def test_murdocks_data_give_myungs_figures(model, nll, squares):
    given, nll = (model, DELAYS, pb.Binomial(100), MURDOCK), nll - 286.6391
    for loss in ("nll", "mse"):
        assert score("aic", *given, loss=loss) == pytest.approx(2 * nll + 4, abs=1e-3)
        assert score("bic", *given, loss=loss) == pytest.approx(2 * nll + 2 * np.log(600), abs=1e-3)
    assert score("rmsd", *given, loss="mse") == pytest.approx(np.sqrt(squares / 6), abs=1e-5)
    assert score("r2", *given, loss="mse") == pytest.approx(
        1 - squares / 6 / MURDOCK.var(), abs=1e-5
    )


def test_bic_counts_only_the_trials_that_were_observed():
    y, noise = np.where(DELAYS == 6, np.nan, MURDOCK), pb.Binomial([10, 20, 40, 80, 160, 320])
    found = pb.compare(
        [power, exponential],
        x=DELAYS,
        y=y,
        noise=noise,
        criteria=["aic", "bic"],
        replicates=30,
        seed=1,
    )
    aic, bic = found.score.values
    assert bic - aic == pytest.approx(2 * np.log(590) - 4)


def test_an_unknown_sd_counts_as_a_parameter():
    found = score("bic", rate, DELAYS, pb.Gaussian((0.01, 1)), MURDOCK)
    fitted = stats.norm(MURDOCK.mean(), MURDOCK.std())
    assert found == pytest.approx(-2 * fitted.logpdf(MURDOCK).sum() + 2 * np.log(6))


def fisher_integral(model, x):
    n, k = 100 * len(x), len(model.priors)
    return penalty("mdl", model, x, pb.Binomial(100)) - k / 2 * np.log(n / (2 * np.pi))


@pytest.mark.parametrize(
    ("points", "expected"),
    [(20, [0.95832, -0.92687, -1.15645]), (5, [0.91854, -0.44704, -1.21503])],
)
def test_the_fisher_integrals_of_the_memory_models_match_quadrature(points, expected):
    found = [fisher_integral(model, np.linspace(0.1, 8.1, points)) for model in (M1, M2, M3)]
    assert found == pytest.approx(expected, abs=0.005)


def test_the_fisher_integral_of_one_rate_is_pi():
    assert fisher_integral(rate, [0.0]) == pytest.approx(np.log(np.pi), abs=0.005)


def test_the_fisher_integral_of_a_normal_with_an_unknown_sd_has_a_closed_form():
    exact = np.log(6 / (2 * np.pi)) + np.log(np.sqrt(2) * (1 / 0.01 - 1 / 0.5))
    assert penalty("mdl", rate, DELAYS, pb.Gaussian((0.01, 0.5))) == pytest.approx(exact, abs=1e-3)


@pytest.mark.parametrize(("rival", "least"), [(M2, 273), (M3, 432)])
def test_mdl_votes_only_above_its_minimum_sample_size(rival, least):
    def undecided(trials):
        situation = pb.Situation(np.linspace(0.1, 8.1, 20), pb.Binomial(trials))
        fits = pb.crossfit([M1, rival], situation, 20, seed=1, criteria=["mdl"])
        return pb.recovery(fits, {"mdl": "mdl"}, nts=10).cannot_say.values.item()

    assert (undecided(least // 20), undecided(least // 20 + 1)) == (1, 0)


@pytest.mark.parametrize("prior", [(0, 1), stats.beta(20, 20)])
@pytest.mark.parametrize("trials", [1, 100, 10_000])
def test_nml_of_one_rate_is_a_finite_sum_whatever_the_prior(prior, trials):
    hits = np.arange(trials + 1)
    exact = logsumexp(stats.binom.logpmf(hits, trials, hits / trials))
    found = penalty("nml", rate.using(p=prior), [0.0], pb.Binomial(trials))
    assert found == pytest.approx(exact, abs=0.02)


@pytest.mark.parametrize("model", [M3, power])
def test_nml_matches_a_sum_over_every_possible_data_set(model):
    x, hits = np.array([1.0, 4, 12]), np.array(list(itertools.product(range(9), repeat=3)))
    grid = np.meshgrid(*(np.linspace(p.low, p.high, 150) for p in model.priors.values()))
    p = np.clip(model(x, *(each.reshape(-1, 1) for each in grid)), 1e-12, 1 - 1e-12)
    best = (hits @ np.log(p).T + (8 - hits) @ np.log1p(-p).T).max(axis=1)
    exact = logsumexp(best + np.log(2**8 * stats.binom.pmf(hits, 8, 0.5)).sum(axis=1))
    assert penalty("nml", model, x, pb.Binomial(8)) == pytest.approx(exact, abs=0.04)


def test_nml_with_a_wide_range_of_sd_matches_an_integral_over_mean_and_spread():
    n, (low, high) = 26, (0.003, 0.3)
    squares = np.geomspace(1e-6, 30, 2000)
    outside = np.append(0, np.geomspace(1e-6, 3, 1000))[:, None]
    total = squares + n * outside**2
    variance = np.clip(total / n, low**2, high**2)
    best = np.sqrt(n / (2 * np.pi * variance)) * np.exp(-n * outside**2 / (2 * variance))
    best *= stats.chi2.pdf(squares, n - 1, scale=variance)
    by_mean = np.trapezoid(best, squares)
    exact = np.log(by_mean[0] + 2 * np.trapezoid(by_mean, outside[:, 0]))
    found = penalty("nml", rate, np.arange(n), pb.Gaussian((low, high)))
    assert found == pytest.approx(exact, abs=0.04)


@pytest.mark.parametrize("model", [M3, exponential])
def test_nml_holds_where_a_sliver_of_the_ranges_makes_nearly_all_distinct_data(model):
    x, noise = np.repeat([7.0, 35, 70, 350], [6, 7, 6, 7]), pb.Gaussian((0.003, 0.3))
    assert penalty("nml", model, x, noise) == pytest.approx(penalty("mdl", model, x, noise), abs=1)


FOLDS = {"cv": [[1, 3, 5]], "cv_forward": [[3, 4, 5]], "cv_kfold": [[0, 5], [1], [2], [3], [4]]}


@pytest.mark.parametrize("name", FOLDS)
@pytest.mark.parametrize("kind", ["binomial", "mse", "unknown sd"])
def test_cross_validation_matches_a_scipy_loop_in_any_order_of_points(name, kind):
    def loss(values, points):
        mean, y = M1(DELAYS[points], values), MURDOCK[points]
        if kind == "binomial":
            return -stats.binom.logpmf(np.round(100 * y), 100, mean).sum()
        return ((y - mean) ** 2).sum()

    expected = 0
    for held in FOLDS[name]:
        rest = np.setdiff1d(range(6), held)
        fit = optimize.minimize_scalar(loss, bounds=(0, 2), args=(rest,), options={"xatol": 1e-9})
        expected += loss(fit.x, held)
    expected /= sum(map(len, FOLDS[name])) if kind != "binomial" else 1
    noise = pb.Gaussian((0.001, 1)) if kind == "unknown sd" else pb.Binomial(100)
    order, options = [3, 0, 5, 1, 4, 2], {"loss": "mse" if kind == "mse" else "nll"}
    found = score(name, M1, DELAYS[order], noise, MURDOCK[order], **options)
    assert found == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("name", "model", "x", "noise", "reason"),
    [
        ("mdl", product, TIMES, pb.Binomial(50), "singular"),
        ("mdl", M3, [2.0], pb.Binomial(50), "singular"),
        ("mdl", M1.using(a=stats.expon()), TIMES, pb.Binomial(50), "range of a is unbounded"),
        ("nml", M1.using(a=stats.expon()), TIMES, pb.Binomial(50), "range of a is unbounded"),
        ("cv", M3, [1.0, 2.0], pb.Binomial(50), "too few points"),
        ("cv_kfold", M1, TIMES, pb.Multinomial(50), "not independent"),
    ],
)
def test_a_criterion_that_does_not_apply_says_why(name, model, x, noise, reason):
    assert reason in score(name, model, x, noise, synthetic(model, np.array(x), noise, 1))


def test_a_simulator_is_scored_by_fit_and_cross_validation_alone():
    found = pb.compare(
        [coin, M1],
        x=DELAYS,
        y=MURDOCK,
        noise=pb.Binomial(100),
        criteria="all",
        replicates=30,
        seed=1,
    )
    reasons, scores = (found[name].sel(model="coin").to_series() for name in ("withheld", "score"))
    assert set(scores.dropna().index) == {"rmsd", "r2", "cv", "cv_forward", "cv_kfold"}
    assert set(reasons[scores.isna()]) == {"a simulator has no likelihood"}
    assert found.choice.sel(rule="bic") == "cannot say"


@pytest.mark.parametrize("noise", [pb.Binomial(1000), pb.Gaussian((0.003, 0.3))])
def test_a_score_does_not_depend_on_its_batch(noise):
    y = synthetic(M3, TIMES, noise, 300)

    def scores(columns):
        with quietly_on_one_core():
            case = assessment(M3, TIMES, noise, Data.of(np.ascontiguousarray(y[:, columns])))
            return np.array([assess(case, name)[0].value for name in CRITERIA])

    parts = [scores(each) for each in (slice(1), slice(1, 8), slice(8, None))]
    np.testing.assert_allclose(np.hstack(parts), scores(slice(None)), rtol=1e-9, atol=1e-9)


def test_an_unknown_criterion_is_refused_with_the_choices():
    with pytest.raises(pb.PbcmError, match=r"'dic'. Choose from rmsd"):
        as_criteria(["BIC", "dic"])
