import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, ndtr

import pbcm_dask as pb
from pbcm_dask.binding.kinds import bind
from pbcm_dask.comparison.simulated_verdicts import Batch
from pbcm_dask.comparison.verdict import Standard
from pbcm_dask.numerics.tiles import quietly_on_one_core
from pbcm_dask.vocabulary.data import Data
from tests.examples import MURDOCK_T, MURDOCK_Y, MYUNG, synthetic

POWER, EXPONENTIAL = MYUNG


def compare(models=MYUNG, **changes):
    usual = {"x": MURDOCK_T, "y": MURDOCK_Y, "noise": pb.Binomial(100), "seed": 1}
    return pb.compare(models, **usual | {"replicates": 30, "criteria": ()} | changes)


def words(result):
    return " ".join(pb.summary(result).split())


@pb.model(middle=(-1, 1), slope=(0.2, 5))
def logistic(x, middle, slope):
    return expit(slope * (x - middle))


@pb.model(middle=(-1, 1), slope=(0.2, 5))
def probit(x, middle, slope):
    return ndtr(slope * (x - middle))


@pb.model(level=(0, 1))
def flat(t, level):
    return level + 0 * t


def test_the_probability_if_noisier_is_that_of_a_sum_over_a_grid():
    w1, w2 = np.meshgrid((np.arange(100) + 0.5) / 100 * 1.5, (np.arange(200) + 0.5) / 200)
    k, evidence = np.round(100 * MURDOCK_Y)[:, None], []
    for model in MYUNG:
        p = model(MURDOCK_T[:, None], w1.ravel(), w2.ravel()).clip(1e-12, 1 - 1e-12)
        stated = stats.binom.pmf(k, 100, p)
        parts = [(6, stated), (1, 0.98 * stated + 0.02 / 101)]
        for rate, rho in zip((0.005, 0.016, 0.05), (0.002, 0.01, 0.054), strict=True):
            parts.append((1 / 3, stats.binom.pmf(k, 100, p + rate * (0.5 - p))))
            parts.append(
                (1 / 3, stats.betabinom.pmf(k, 100, *np.array([p, 1 - p]) * (1 / rho - 1)))
            )
        evidence.append(sum(weight * each.prod(axis=0).mean() for weight, each in parts))
    result = compare()
    assert result.probability_if_noisier == pytest.approx(evidence[1] / sum(evidence), abs=0.01)
    constant = np.diff(result.evidence_if_noisier.values - np.log(evidence))
    assert constant == pytest.approx(0, abs=0.05)


def test_the_headline_gives_the_lowest_probability_that_was_checked():
    result = compare(min_probability=0.7)
    assert result.probability.max() > 0.99 > 0.9 > result.probability_if_noisier
    assert f"exponential, with probability {float(result.probability_if_noisier):.3f}." in words(
        result
    )


def test_by_default_a_probability_of_four_in_five_names_no_winner():
    result = compare([EXPONENTIAL, EXPONENTIAL.using("twin")], prior={"exponential": 4, "twin": 1})
    assert result.winner == "cannot say"
    assert "only 0.800, below 0.9" in result.reason.item()


def test_lapses_do_not_hand_the_exponentials_data_to_the_power_law():
    y = np.round(0.97 * EXPONENTIAL(MURDOCK_T, 0.8, 0.8) + 0.02, 2)
    assert compare(y=y, robust=False).winner == "power"
    assert "lapses" in compare(y=y).reason.item()


@pytest.mark.parametrize(
    ("truth", "rate"), [(0.3, (0, 500)), (1.0, (0, 0.55))], ids=["far too wide", "just too narrow"]
)
def test_a_rivals_range_does_not_win_the_verdict(truth, rate):
    y = np.round(POWER(MURDOCK_T, 0.9, truth), 3)
    models, noise = [POWER.using(w2=rate), EXPONENTIAL], pb.Gaussian(0.1)
    assert compare(models, y=y, noise=noise, robust=False).winner == "exponential"
    assert "owes its lead to the ranges" in compare(models, y=y, noise=noise).reason.item()


def test_a_model_that_fails_beyond_its_range_is_judged_within_it():
    @pb.model(w1=(0, 1.5), w2=(0, 0.3))
    def strict(t, w1, w2):
        if np.any(w2 > 0.3):
            raise ValueError
        return w1 * t**-w2

    assert compare([strict, EXPONENTIAL]).winner == "exponential"


def test_a_rival_that_fits_better_and_loses_on_its_ranges_is_named():
    models = [pb.models.M1, pb.models.M3.using(b=(0, 20))]
    result = compare(models, y=pb.models.M3(MURDOCK_T, 0.5, 1.3), noise=pb.Gaussian(0.02))
    assert result.winner == "M1"
    assert "M3 fits better than the winner, and loses on its ranges" in words(result)


def test_the_f_test_against_a_constant_is_that_of_a_regression():
    @pb.model(a=(-2, 2), b=(-1, 1))
    def line(t, a, b):
        return a + b * t

    y = [0.6, 0.4, 0.55, 0.35, 0.45, 0.3]
    result = compare([line, POWER], y=y, noise=pb.Gaussian())
    exact = stats.linregress(MURDOCK_T, y).pvalue
    assert result.against_constant.sel(model="line") == pytest.approx(exact, rel=1e-4)
    assert "constant" in result.reason.item()


def test_a_flat_model_can_win_under_an_unknown_sd_but_not_on_rising_data():
    t, errors = np.linspace(1, 18, 12), np.random.default_rng(0).normal(0, 0.03, 12)
    options = {"x": t, "noise": pb.Gaussian()}
    assert compare([flat, EXPONENTIAL], y=0.5 + errors, **options).winner == "flat"
    rising = compare([flat, EXPONENTIAL], y=0.2 + t / 30 + errors, **options)
    assert "inadequate" in rising.reason.item()


def test_replicates_show_a_misfit_under_an_unknown_sd():
    means = EXPONENTIAL(MURDOCK_T, 1, 0.13) + 0.05 * np.array([1, -1, 1, -1, 1, -1])
    y = np.tile(means, 5) + np.random.default_rng(0).normal(0, 0.02, 30)
    result = compare(x=np.tile(MURDOCK_T, 5), y=y, noise=pb.Gaussian())
    assert "inadequate" in result.reason.item()


@pytest.mark.parametrize("jitter", [0, 0.2], ids=["few conditions", "each trial its own"])
def test_single_trials_with_many_lapses_fit_no_model_without_them(jitter):
    rng = np.random.default_rng(0)
    x = np.tile(np.linspace(-4, 4, 8), 60) + rng.uniform(-jitter, jitter, 480)
    y = rng.binomial(1, 0.8 * logistic(x, 0, 4) + 0.1)
    assert (compare([logistic, probit], x=x, y=y, noise=pb.Binomial(1)).adequacy < 0.01).all()


def test_drift_shows_in_trials_that_were_pooled_unless_they_are_sorted_by_response():
    rng = np.random.default_rng(0)
    x = np.tile(np.linspace(-2, 2, 6), 80)
    y = rng.binomial(1, logistic(x, np.linspace(-0.7, 0.7, 480), 1.5))

    def adequacy(order):
        result = compare([logistic, probit], x=x[order], y=y[order], noise=pb.Binomial(1))
        return result.adequacy.max()

    assert adequacy(np.arange(480)) < 0.01
    assert adequacy(rng.permutation(480)) > 0.05
    assert adequacy(np.lexsort([y, x])) > 0.05


def test_a_batch_gets_the_verdicts_of_compare():
    noise = pb.Binomial(100)
    y = np.vstack([synthetic(model, MURDOCK_T, pb.Binomial(100, 0.02), 40) for model in MYUNG])
    result = compare(x=np.tile(MURDOCK_T, 80), y=y.ravel(), by=np.arange(80).repeat(6))
    with quietly_on_one_core():
        bounds = [bind(model, pb.Situation(MURDOCK_T, noise, pb.Search())) for model in MYUNG]
        winner = Batch(bounds, Data.of(y.T), 1).verdicts(Standard(np.full(2, 0.5))).winner
    names = np.array(["power", "exponential", "cannot say"])[winner]
    assert len(set(names)) == 3
    assert (names == result.winner.values).mean() > 0.93


def test_a_formula_that_learns_from_its_own_response_is_pointed_to_agents():
    @pb.model(stay=(0, 1))
    def repeating(choice, stay):
        return np.where(np.roll(choice, 1) == 2, stay, 1 - stay)

    y = np.random.default_rng(0).integers(2, size=40)
    with pytest.raises(pb.PbcmError, match=r"'choice'.*pb\.agent"):
        compare(
            [repeating, repeating.using("coin", stay=0.5)],
            x={"choice": y + 1},
            y=y,
            noise=pb.Binomial(1),
        )
