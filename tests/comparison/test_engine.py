"""`compare` as stages: its store, one cross-fit for a group, and single trials."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import pbcm_dask as pb
from pbcm_dask.storage.store import Store
from tests.examples import MURDOCK_T, MYUNG, delta_rule, hyperbola
from tests.small_study import coins, saved


@pytest.fixture(scope="module")
def synthetic_trials():
    """Five people, each of whom lost a few trials."""
    design, truth = {"t": np.tile(MURDOCK_T, 30)}, {"w1": 0.9, "w2": 0.15}
    table = pb.simulate(MYUNG[1], design, pb.Binomial(1), parameters=truth, participants=5, seed=1)
    return table.sample(frac=0.95, random_state=1)


def compare(table, models=MYUNG, **changes):
    usual = {"x": "t", "y": "y", "noise": pb.Binomial(1), "by": "participant", "seed": 1}
    return pb.compare(models, table, **usual | {"replicates": 60, "criteria": ["bic"]} | changes)


def test_an_interrupted_comparison_resumes_to_the_same_numbers(
    synthetic_trials, tmp_path, monkeypatch
):
    save, budget = Store.save, iter(range(9))

    def interrupted(*arguments):
        if next(budget, None) is None:
            raise OSError("the disk is full")
        save(*arguments)

    with monkeypatch.context() as patched, pytest.raises(OSError, match="full"):  # noqa: PT012
        patched.setattr(Store, "save", interrupted)
        compare(synthetic_trials, store=tmp_path, chunk=20)
    with pytest.raises(pb.PbcmError, match="unfinished"):
        pb.open(tmp_path)
    with saved() as cells:
        resumed = compare(synthetic_trials, store=tmp_path, seed=None)
    assert len(cells) == 6 + 12 + 12 + 2 + 2 - 9
    xr.testing.assert_allclose(resumed, compare(synthetic_trials), rtol=1e-6)
    xr.testing.assert_identical(pb.open(tmp_path), resumed)
    assert pb.summary(pb.open(tmp_path)) == pb.summary(resumed)


@pytest.mark.parametrize("change", ["data", "participants", "prior", "min_probability"])
def test_a_comparisons_store_refuses_another_comparison(synthetic_trials, tmp_path, change):
    pooled = pb.pool_trials(synthetic_trials, x="t", y="y", by="participant").head(6)
    compare(pooled, noise=pb.Binomial(30), store=tmp_path)
    table = {"data": pooled.assign(y=pooled.y / 2), "participants": pooled.assign(participant=9)}
    more = {"prior": {"prior": {"power": 1, "exponential": 2}}, "min_probability": {change: 0.8}}
    with pytest.raises(pb.PbcmError, match=f"was made with {change}"):
        compare(
            table.get(change, pooled), noise=pb.Binomial(30), store=tmp_path, **more.get(change, {})
        )


def test_a_damaged_verdict_is_not_read_and_is_made_again(synthetic_trials, tmp_path):
    first = compare(synthetic_trials, store=tmp_path)
    (tmp_path / "checkpoint/conclusion").write_bytes(b"cut short")
    with pytest.raises(pb.PbcmError, match="verdict is missing"):
        pb.open(tmp_path)
    xr.testing.assert_identical(compare(synthetic_trials, store=tmp_path), first)


def test_pooling_single_trials_changes_no_likelihood(synthetic_trials):
    result = compare(synthetic_trials).sel(participant=2, model="exponential")
    own = synthetic_trials.query("participant == 2")
    p = MYUNG[1](own.t.values, *result.estimate.values).clip(0, 1)
    np.testing.assert_array_equal(result.y[: len(own)], own.y)
    np.testing.assert_allclose(result.prediction[: len(own)], p)
    assert result.loss == pytest.approx(-stats.bernoulli.logpmf(own.y, p).sum())
    assert result.score.item() == pytest.approx(2 * result.loss + 2 * np.log(len(own)))
    assert result.df == 4


def test_a_model_that_learns_keeps_its_trials_in_order():
    reward, truth = np.random.default_rng(0).integers(2, size=80), {"rate": 0.4, "sharpness": 6}
    table = pb.simulate(delta_rule, {"reward": reward}, pb.Binomial(1), parameters=truth, seed=1)
    pooled = pb.fit(delta_rule, data=table, x="reward", y="y", noise=pb.Binomial(1))
    assert pooled.loss == pytest.approx(
        pb.fit(delta_rule, reward, table.y, pb.Binomial(1)).loss.item()
    )


def test_a_group_shares_one_cross_fit_but_each_person_has_their_own_penalties(synthetic_trials):
    criteria = ["mdl", "nml"]
    table = synthetic_trials.drop(synthetic_trials.query("participant == 1").index[::6])
    group = compare(table, criteria=criteria)
    assert group.sizes["design"] == 1
    for who in 1, 2:
        alone = pb.fit(
            MYUNG,
            data=table.query("participant == @who"),
            x="t",
            y="y",
            noise=pb.Binomial(1),
            criteria=criteria,
        )
        np.testing.assert_allclose(group.score.sel(participant=who), alone.score.T, atol=0.08)


def test_the_shared_cross_fit_draws_on_everyones_design():
    tables = [
        pb.simulate(MYUNG[0], {"t": MURDOCK_T}, pb.Binomial([n] * 6), seed=1).assign(participant=n)
        for n in (3, 3000)
    ]
    options = {"noise": pb.Binomial("trials"), "replicates": 600, "criteria": []}
    few, many, both = (
        compare(each, **options).recovery.sel(rule="Learned").mean().item()
        for each in (*tables, pd.concat(tables))
    )
    assert few < many - 0.2
    assert both == pytest.approx((few + many) / 2, abs=0.05)


def test_simulators_get_a_cross_fit_for_each_design():
    table = pb.simulate(hyperbola, {"t": MURDOCK_T}, pb.Binomial(30), participants=3, seed=1)
    result = compare(table.drop(index=7), [coins, hyperbola], noise=pb.Binomial(30), criteria=[])
    assert result.design_number.values.tolist() == [0, 1, 0]
    assert result.probability.notnull().all()


def test_where_all_have_a_likelihood_the_probabilities_are_bayess(synthetic_trials):
    result = compare(synthetic_trials, criteria=["evidence"])
    likelihood = np.exp(result.score.sel(criterion="evidence"))
    np.testing.assert_allclose(result.support, likelihood / likelihood.sum("model"), atol=1e-9)
