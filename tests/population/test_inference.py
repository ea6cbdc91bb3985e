import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import betaln, logsumexp, ndtr, ndtri, softmax

from pbcm_dask.population.inference import FOLLOWERS, infer
from pbcm_dask.population.inputs import Candidate, Draws
from pbcm_dask.population.results import SCENARIOS, contrast
from pbcm_dask.vocabulary.errors import InputError
from tests.population.synthetic import candidate, log_evidence, measured, psychometric


def midpoints(count):
    return (np.arange(count) + 0.5) / count


def spreads(error, count):
    """Equally likely values of a population's sd."""
    return error * np.sinh(midpoints(count) * np.arcsinh(2 / error))


def coins(heads, tosses, rng, **options):
    def log_likelihood(values, person):
        return stats.binom.logpmf(heads[person], tosses, values[0] if len(values) else 0.5)

    return {
        "fair": candidate(log_likelihood, [], len(heads), rng),
        "bent": candidate(log_likelihood, [(0, 1)], len(heads), rng, **options),
    }


def coins_on_a_grid(heads, tosses, shares):
    """Sum over every mean, sd and share of bent coins, and over each person's own rate."""
    z = np.linspace(-6, 6, 1201)
    likelihood = stats.binom.pmf(heads[:, None], tosses, ndtr(z))
    own = likelihood * stats.norm.pdf(z)
    own /= own.sum(axis=1, keepdims=True)
    sds = spreads(np.sqrt(np.median(own @ z**2 - (own @ z) ** 2)), 30)
    mean, sd = (each.ravel() for each in np.meshgrid(z[200:-200:4], sds))
    density = softmax(-0.5 * ((z - mean[:, None]) / sd[:, None]) ** 2, axis=1)
    marginal = density @ likelihood.T
    bent = shares[:, None, None] * marginal
    either = bent + (1 - shares[:, None, None]) * stats.binom.pmf(heads, tosses, 0.5)
    posterior = softmax(np.log(either).sum(axis=2) - mean**2 / 2)
    follows = np.einsum("sp,spi->pi", posterior, bent / either)
    followed = posterior * ((bent / either).sum(axis=2) >= FOLLOWERS)
    return {
        "shares": posterior.sum(axis=1),
        "populations": followed.sum(axis=0) / followed.sum(),
        "rates": ndtr(mean / np.sqrt(1 + sd**2)),
        "probability": follows.sum(axis=0),
        "estimate": np.average(density * ndtr(z) @ likelihood.T / marginal, 0, follows),
    }


@pytest.mark.parametrize(
    "rates", [[0.5] * 24, [0.57] * 24, [0.5] * 16 + [0.8] * 8, [0.5] * 23 + [0.95]]
)
def test_shares_and_pooled_probabilities_match_a_grid(rates):
    rng = np.random.default_rng(1)
    heads, shares = rng.binomial(40, rates), midpoints(50)
    exact = coins_on_a_grid(heads, 40, shares)
    group = infer(coins(heads, 40, rng), seed=1, draws=4000)
    assert not group.doubts
    assert group.share.mean[1] == pytest.approx(exact["shares"] @ shares, abs=0.025)
    assert group.most_common[1] == pytest.approx(exact["shares"][25:].sum(), abs=0.04)
    assert group.pooled_probability[:, 1] == pytest.approx(exact["probability"], abs=0.04)


def test_a_population_at_ceiling_matches_a_grid():
    """A perfect score has a likelihood without a peak, which no quadratic follows."""
    rng = np.random.default_rng(2)
    heads = rng.binomial(10, rng.beta(12, 1, 40))
    exact = coins_on_a_grid(heads, 10, np.ones(1))
    model = coins(heads, 10, rng, draws=1024)["bent"]
    found = infer({"bent": model}, seed=1, draws=4000).populations["bent"]
    order = exact["rates"].argsort()
    limits = np.interp([0.025, 0.975], exact["populations"][order].cumsum(), exact["rates"][order])
    expected = [exact["populations"] @ exact["rates"], *limits]
    assert np.ravel(found.mean) == pytest.approx(expected, abs=np.ptp(limits) / 15)
    assert found.pooled_estimate[:, 0] == pytest.approx(exact["estimate"], abs=0.01)


def test_the_chain_crosses_between_two_models_that_each_explain_everyone():
    """Any split pays for a second population. The reference sums over all 1,024 splits."""
    rng, people, error = np.random.default_rng(3), 10, 0.05
    scores = 0.08 * rng.standard_normal((5, people))
    scores = {"near": scores, "far": scores + 0.6}
    splits = np.array(list(itertools.product([0, 1], repeat=people)))
    logs = betaln(1 + splits.sum(axis=1), 1 + people - splits.sum(axis=1))
    variance = error**2 + spreads(error / np.hypot(1, error), 200)[:, None, None] ** 2
    for members, own in zip((splits, 1 - splits), scores.values(), strict=True):
        n, total, squares = members.sum(axis=1), own @ members.T, own**2 @ members.T
        each = squares / variance - total**2 / (variance * (variance + n))
        each += (n - 1) * np.log(variance) + np.log(variance + n)
        logs += logsumexp(-each / 2, axis=0).sum(axis=0)
    exact = softmax(logs) @ splits
    assert 0.6 < exact.mean() < 0.8

    models = {name: measured(own, error, rng) for name, own in scores.items()}
    group = infer(models, seed=1, draws=2000)
    assert group.pooled_probability[:, 0] == pytest.approx(exact, abs=0.05)


def test_models_without_parameters_give_dirichlet_shares():
    def model(followers):
        logs = np.where(followers, 0.0, -np.inf)[:, None]
        return Candidate([Draws(np.empty((0, 1)), each, each) for each in logs], lambda unit: unit)

    follows = np.repeat([0, 1, 2], [7, 3, 0])
    group = infer({str(m): model(follows == m) for m in range(3)}, seed=1, draws=4000)
    exact = stats.beta([8, 4, 1], [5, 9, 12])
    expected = np.array([exact.mean(), *exact.interval(0.95)])
    assert np.array(group.share) == pytest.approx(expected, abs=0.025)
    assert group.populations["0"].mean_draws.shape == (4000, 0)
    assert group.populations["0"].pooled_estimate.shape == (10, 0)


@pytest.mark.parametrize("width", [3, 9])
def test_a_small_shared_bias_shows_though_most_people_alone_speak_against_it(width):
    models = psychometric(np.full(60, 0.3), np.random.default_rng(4), width)
    assert np.median(np.diff(log_evidence(models))) < 0
    assert infer(models, seed=1).most_common[1] > 0.99


def test_correlated_levels_give_the_paired_interval():
    rng = np.random.default_rng(5)
    scores = 0.7 * rng.standard_normal(30) + rng.normal([[0.1], [0]], 0.1, (2, 30))
    group = infer({"m": measured(scores, 0.06, rng, levels=[(0, 1)])}, seed=1)
    found = contrast(*group.populations["m"].mean_draws.T)
    paired = stats.ttest_rel(*scores).confidence_interval()
    assert (found.low, found.high) == pytest.approx(paired, abs=0.015)
    assert found.probability > 0.975


def test_levels_of_different_people_give_the_unpaired_interval():
    rng = np.random.default_rng(6)
    applies = np.repeat(np.eye(2, dtype=bool), 25, axis=0)
    scores = np.where(applies.T, rng.normal([[0.5], [0]], [[0.5], [0.2]], (2, 50)), np.nan)
    model = measured(scores, 0.1, rng, levels=[(0, 1)], applies=applies)
    population = infer({"m": model}, seed=1).populations["m"]
    found = contrast(*population.mean_draws.T)
    welch = stats.ttest_ind(*scores, equal_var=False, nan_policy="omit").confidence_interval()
    assert (found.low, found.high) == pytest.approx(welch, abs=0.04)
    assert population.sd == pytest.approx(np.sqrt(np.nanvar(scores, 1, ddof=1) - 0.01), rel=0.1)


def test_new_people_resemble_the_old():
    rng = np.random.default_rng(7)
    scores = rng.multivariate_normal([0.5, -0.5], [[0.3, 0.2], [0.2, 0.3]], 150).T
    population = infer({"m": measured(scores, 0.05, rng, levels=[(0, 1)])}, 1).populations["m"]
    new = ndtri(population.scenarios.people(rng.integers(SCENARIOS, size=10_000), rng))
    assert new.mean(axis=1) == pytest.approx(scores.mean(axis=1), abs=0.03)
    assert np.cov(new) == pytest.approx(np.cov(scores), abs=0.03)


def test_the_order_of_people_and_models_changes_nothing():
    rng = np.random.default_rng(8)
    models, order = psychometric(np.repeat([0, 0.8], 6), rng, draws=64), rng.permutation(12)
    shuffled = {
        name: replace(
            model,
            people=[model.people[i] for i in order],
            log_likelihood=lambda unit, i, model=model: model.log_likelihood(unit, order[i]),
        )
        for name, model in reversed(models.items())
    }
    first, second = infer(models, 1, 200), infer(shuffled, 1, 200)
    assert (first.share_draws == second.share_draws[:, ::-1]).all()
    assert (first.pooled_probability[order] == second.pooled_probability[:, ::-1]).all()
    a, b = first.populations["biased"], second.populations["biased"]
    assert (a.pooled_estimate[order] == b.pooled_estimate).all()
    assert (first.share_draws != infer(models, 2, 200).share_draws).any()


def test_a_population_too_narrow_for_the_draws_is_drawn_again_or_doubted():
    rng = np.random.default_rng(9)
    scores = 0.2 * rng.standard_normal((12, 40))
    model = measured(scores, 0.2, rng, draws=300)
    assert "too narrow" in infer({"m": replace(model, log_likelihood=None)}, 1, 200).doubts[0]
    group = infer({"m": model}, 1, 400)
    assert not group.doubts
    assert group.populations["m"].mean.mean == pytest.approx(scores.mean(axis=1), abs=0.01)


def test_draws_can_be_weighed_for_another_likelihood():
    draws = coins(np.array([7]), 10, np.random.default_rng(10), draws=4000)["bent"].people[0]
    other = draws.under(stats.binom.logpmf(3, 5, draws.unit[0]))
    assert np.exp(other.log_weight).sum() == pytest.approx(1 / 6, rel=0.03)


def test_someone_whom_a_model_rules_out_does_not_follow_it():
    models = coins(np.array([30, 33, 20, 31]), 40, np.random.default_rng(11))
    people = list(models["bent"].people)
    people[2] = people[2].under(np.full(256, -np.inf))
    group = infer(models | {"bent": replace(models["bent"], people=people)}, seed=1)
    assert group.pooled_probability[2] == pytest.approx([1, 0])
    assert np.isnan(group.populations["bent"].pooled_estimate[:, 0]).tolist() == [0, 0, 1, 0]
    with pytest.raises(InputError, match="person 2"):
        infer({"bent": replace(models["bent"], people=people)}, seed=1)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"levels": [(0, 1)]}, "levels of bent"), ({"applies": np.ones((2, 1), bool)}, "3 people")],
)
def test_a_structure_that_does_not_fit_the_draws_is_refused(change, message):
    model = coins(np.array([3, 4, 5]), 10, np.random.default_rng(12))["bent"]
    with pytest.raises(InputError, match=message):
        infer({"bent": replace(model, **change)}, seed=1)
