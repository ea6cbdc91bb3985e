from importlib import import_module
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import pbcm_dask as pb
from pbcm_dask.comparison import group
from tests.examples import MURDOCK_T, MURDOCK_Y, MYUNG, synthetic
from tests.small_study import spying

POWER, EXPONENTIAL = MYUNG
RISING = np.linspace(0.2, 0.9, 6)


def compare(models=MYUNG, data=None, **changes):
    usual = {"x": MURDOCK_T, "y": MURDOCK_Y, "noise": pb.Binomial(100), "seed": 1}
    return pb.compare(models, data, **usual | {"replicates": 300, "criteria": ["bic"]} | changes)


def words(result):
    return " ".join(pb.summary(result).split())


def crowd(stack, **changes):
    """Many synthetic participants on Murdock's design."""
    by = np.arange(len(stack)).repeat(6)
    return compare(x=np.tile(MURDOCK_T, len(stack)), y=np.ravel(stack), by=by, **changes)


def one_by_one(stack, **changes):
    """As `crowd`, without the costly parts that say nothing about a person's own probabilities."""
    module = import_module("pbcm_dask.comparison.compare")
    with patch.object(module, "with_intervals", lambda result, *_, **__: (result, {})):
        return crowd(stack, robust=False, **changes)


@pytest.fixture(scope="module")
def murdock():
    return pb.compare(MYUNG, x=MURDOCK_T, y=MURDOCK_Y, noise=pb.Binomial(100), seed=1)


def test_murdocks_data_favour_the_exponential_only_if_nobody_lapses(murdock):
    assert murdock.winner == "cannot say"
    assert "lapses" in murdock.reason.item()
    assert compare(robust=False).winner == "exponential"
    assert murdock.probability.sel(model="exponential") > 0.99
    assert murdock.adequacy.values == pytest.approx([0, 0.04], abs=0.02)
    assert (murdock.choice == "exponential").all()
    assert murdock.confusion.sum("model").values == pytest.approx(1)
    assert murdock.score.dims == ("criterion", "model")


def test_each_criterion_shows_its_direction_and_its_record(murdock):
    lines = {line.split()[0]: line for line in pb.summary(murdock).splitlines() if line.strip()}
    for criterion, direction in (("bic", "lower"), ("r2", "higher"), ("evidence", "higher")):
        assert direction in lines[criterion]
        assert f"{murdock.recovery.sel(rule=criterion).item():.1%}" in lines[criterion]
    assert "exponential" in lines["k-NN"]


def test_the_order_of_the_models_does_not_matter(murdock):
    turned = pb.compare(MYUNG[::-1], x=MURDOCK_T, y=MURDOCK_Y, noise=pb.Binomial(100), seed=1)
    kept = ["probability", "adequacy", "score", "confusion"]
    xr.testing.assert_allclose(turned[kept].reindex_like(murdock[kept]), murdock[kept], rtol=1e-9)


def test_a_prior_multiplies_the_odds():
    equal, skewed = (
        compare(prior=p).probability.values for p in (None, {"power": 9, "exponential": 1})
    )
    assert skewed[0] / skewed[1] == pytest.approx(9 * equal[0] / equal[1])


def test_one_model_under_two_names_cannot_be_told_apart():
    result = compare([EXPONENTIAL, EXPONENTIAL.using("twin")])
    assert result.winner == "cannot say"
    assert result.probability.values == pytest.approx([0.5, 0.5], abs=0.02)


@pytest.mark.parametrize(
    ("noise", "reason"),
    [
        (pb.Binomial(100), "inadequate"),
        (pb.Gaussian(0.05), "inadequate"),
        (pb.Gaussian(), "constant"),
    ],
)
def test_data_that_no_model_could_have_produced_have_no_winner(noise, reason):
    result = compare(y=RISING, noise=noise, min_probability=0)
    assert result.winner == "cannot say"
    assert reason in result.reason.item()
    assert result.probability.sum() == pytest.approx(1)
    assert reason == "constant" or (result.misfit > 10).all()


def test_an_unknown_sd_counts_as_a_parameter():
    result = compare(y=[0.95, 0.72, 0.44, 0.3, 0.18, 0.08], noise=pb.Gaussian())
    assert result.winner == "exponential"
    np.testing.assert_allclose(result.score.sel(criterion="bic"), 2 * result.loss + 3 * np.log(6))


def test_a_missing_observation_goes_with_its_count_and_is_reported():
    trials = np.array([100, 100, 50, 50, 25, 25])
    gap = compare(y=np.where(MURDOCK_T == 6, np.nan, MURDOCK_Y), noise=pb.Binomial(trials))
    x, y, n = (np.delete(each, 2) for each in (MURDOCK_T, MURDOCK_Y, trials))
    np.testing.assert_allclose(gap.probability, compare(x=x, y=y, noise=pb.Binomial(n)).probability)
    np.testing.assert_allclose(gap.score.sel(criterion="bic"), 2 * gap.loss + 2 * np.log(300))
    assert "1 missing" in words(gap)


def test_overdispersion_is_named_and_allowing_for_it_restores_calibration():
    dispersed = pb.Binomial(100, dispersion=0.05)
    stack = np.vstack([synthetic(model, MURDOCK_T, dispersed, 60, seed=7) for model in MYUNG])
    ignored, allowed = (one_by_one(stack, noise=noise) for noise in (pb.Binomial(100), dispersed))
    assert "overdispersed" in words(ignored)

    def overconfidence(result):
        right = result.probability.values.argmax(axis=1) == np.repeat([0, 1], 60)
        return result.probability.max("model").mean() - right.mean()

    assert abs(overconfidence(allowed)) < 0.06 < overconfidence(ignored)


@pytest.mark.parametrize("truth", [(1.07, 0.13), (0.5, 0.05), (1.4, 0.6)])
def test_a_true_model_is_called_inadequate_about_as_often_as_stated(truth):
    stack = np.random.default_rng(0).binomial(100, EXPONENTIAL(MURDOCK_T, *truth), (300, 6)) / 100
    p = one_by_one(stack, min_adequacy=0.1).adequacy.sel(model="exponential")
    assert 0.04 < (p < 0.1).mean() < 0.15


def test_each_participant_is_judged_on_their_own_design_beside_one_cross_fit():
    rows = pd.DataFrame({"who": "ann", "delay": MURDOCK_T, "recall": MURDOCK_Y, "n": 100})
    table = pd.concat(
        [rows, rows.head(4).assign(who="bo", n=200), rows.assign(who="cy", recall=RISING)]
    )
    columns = {"x": "delay", "y": "recall", "noise": pb.Binomial("n")}
    group = compare(data=table, by="who", **columns)
    assert group.probability.dims == ("who", "model")
    assert group.design_number.values.tolist() == [0, 0, 0]
    for who, own in table.groupby("who"):
        alone, among = compare(data=own, **columns), group.sel(who=who)
        assert among.winner == alone.winner
        for name in ("probability", "adequacy", "score"):
            np.testing.assert_allclose(among[name], alone[name], rtol=1e-6)
    assert "hierarchical" in words(group)


def test_the_groups_shares_do_not_depend_on_the_prior():
    stack = synthetic(POWER, MURDOCK_T, pb.Binomial(100), 30)
    equal, skewed = (crowd(stack, prior=p).share for p in (None, {"power": 1, "exponential": 50}))
    assert equal.sel(model="power") > 0.9
    xr.testing.assert_equal(equal, skewed)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"noise": None}, "needs a noise"),
        ({"models": [POWER]}, "at least 2"),
        ({"models": [POWER, POWER]}, "twice"),
        ({"replicates": 0}, "replicates"),
        ({"prior": {"power": 0.9}}, "each of"),
        ({"prior": {"power": 1, "exponential": -1}}, "positive"),
        ({"min_probability": 90}, "min_probability"),
        ({"y": MURDOCK_Y * 100}, "counts="),
        ({"x": MURDOCK_T - 1}, "'power' is infinite or undefined at x=0"),
    ],
)
def test_bad_arguments_are_named(changes, message):
    with pytest.raises(pb.PbcmError, match=message):
        compare(**changes)


def test_the_summary_of_some_participants_is_about_them_alone():
    curves = [EXPONENTIAL(MURDOCK_T, 1, 0.15)] * 12 + [POWER(MURDOCK_T, 0.9, 0.6)] * 4
    everyone = crowd(np.round(curves, 2))
    assert "of 16: exponential is the most common" in words(everyone)
    assert "of 4: power is the most common" in words(everyone.isel(participant=slice(12, None)))


def test_a_transposed_result_has_the_same_summary(murdock):
    assert pb.summary(murdock.transpose()) == pb.summary(murdock)


def test_the_summary_states_a_prior(murdock):
    assert "power 0.75, exponential 0.25" in words(compare(prior={"power": 3, "exponential": 1}))
    assert "your prior" not in words(murdock)


def test_twins_are_recovered_half_of_the_time():
    assert "50.0% of the time" in words(compare([EXPONENTIAL, EXPONENTIAL.using("twin")]))


@pytest.mark.parametrize("loss", ["nll", "mse"])
def test_a_saturated_model_is_adequate_and_has_no_misfit(loss):
    result = compare(x=[1, 6], y=[0.7, 0.4], noise=pb.Binomial(1000), loss=loss)
    assert (result.adequacy == 1).all()
    assert result.misfit.isnull().all()


def test_a_summary_does_not_estimate_an_unchanged_groups_shares_again():
    everyone = crowd([MURDOCK_Y] * 2)
    with spying(group, "shares") as calls:
        pb.summary(everyone)
    assert not calls
