import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import ndtr

import pbcm_dask as pb
from pbcm_dask.comparison.conclusions import concluded
from pbcm_dask.comparison.group import unbeaten
from pbcm_dask.reporting.export import as_json
from tests.benchmarks import population as study
from tests.examples import MURDOCK_T, MYUNG

QUICK = {"x": "x", "y": "y", "by": "participant", "replicates": 30, "criteria": [], "seed": 1}


def words(result):
    return " ".join(pb.summary(result).split())


@pytest.fixture(scope="module")
def table():
    return study.group(0.22, 30, seed=2)


@pytest.fixture(scope="module")
def result(table, tmp_path_factory):
    store = tmp_path_factory.mktemp("groups") / "store"
    models = [study.unbiased, study.biased]
    return pb.compare(models, table, noise=study.NOISE, store=store, **QUICK), store


def test_a_small_shared_bias_wins_for_the_group_though_most_people_lean_the_other_way(result):
    group, _ = result
    assert (group.probability.sel(model="biased") < 0.5).mean() > 0.6
    assert group.group_winner == "biased"
    found = pb.contrast(group, "biased", "bias")
    assert found.low < 0.22 < found["high"]
    assert group.population_right.sel(model="biased") < 0.3


def test_pooled_estimates_are_nearer_the_truth_than_each_persons_own(result):
    own = result[0].sel(model="biased", parameter="bias")
    assert abs(own.pooled_estimate - 0.22).mean() < abs(own.estimate - 0.22).mean() / 2


def test_the_benchmark_judges_a_group_as_compare_does(table, result):
    found = study.inferred(study.sampled(table, 1), 1, 1000, describe=False)
    assert_allclose(found.share.mean, result[0].share, atol=0.02)


def test_a_selection_gets_neither_the_whole_groups_verdict_nor_the_simpler_model(result):
    some = result[0].isel(participant=slice(1, None))
    again = concluded(some)
    assert again.most_common.sel(model="unbiased") > 0.9
    assert again.group_winner == "cannot say"
    assert "only by being simpler than biased" in words(some)
    assert "population_mean" not in json.loads(as_json(some))
    with pytest.raises(pb.PbcmError, match="selection"):
        pb.contrast(some, "biased", "bias")


def test_another_order_keeps_the_groups_verdict(result):
    turned = result[0].isel(participant=slice(None, None, -1), model=[1, 0])
    assert concluded(turned).group_winner == "biased"


def test_a_saved_group_gives_the_same_summary_and_contrast(result, tmp_path):
    group, store = result
    group.to_netcdf(tmp_path / "group.nc")
    group.to_zarr(tmp_path / "group.zarr", consolidated=False)
    lazy = xr.open_zarr(tmp_path / "group.zarr", consolidated=False)
    for saved in xr.load_dataset(tmp_path / "group.nc"), lazy, pb.open(store):
        assert pb.summary(saved) == pb.summary(group)
        assert pb.contrast(saved, "biased", "bias") == pb.contrast(group, "biased", "bias")


def test_doubts_withhold_the_verdict(result):
    doubted = result[0].drop_vars("cautions")
    doubted["group_doubts"] = doubted.group_doubts.copy(data=np.array("Chains disagree."))
    assert concluded(doubted).group_winner == "cannot say"
    assert "Do not rely on the populations" in words(doubted)
    with pytest.warns(UserWarning, match="Chains disagree"):
        pb.contrast(doubted, "biased", "bias")


def test_lapses_that_everyone_shares_give_the_group_no_wrong_verdict():
    rng, recall = np.random.default_rng(1), np.exp(-np.linspace(0.7, 1, 20)[:, None] * MURDOCK_T)
    y = rng.binomial(100, 0.95 * recall + 0.025) / 100
    table = {"x": np.tile(MURDOCK_T, 20), "y": y.ravel(), "participant": np.repeat(range(20), 6)}
    found = pb.compare(MYUNG, table, noise=pb.Binomial(100), min_adequacy=0, **QUICK)
    assert found.most_common.sel(model="power") > 0.9
    assert "hangs on the stated noise" in found.group_reason.item()
    assert concluded(found.isel(participant=slice(15))).group_winner == "cannot say"


def test_only_a_rival_that_fits_as_well_for_the_leaders_own_people_is_unbeaten():
    support = np.array([[0.9, 0.1]] * 3 + [[0.1, 0.9]] * 2)
    assert unbeaten(np.array([[5.0, 7]] * 3 + [[9, 4]] * 2), support, 0) is None
    assert unbeaten(np.array([[5.0, 5]] * 3 + [[9, 4]] * 2), support, 0) == 1


def test_groups_of_people_are_contrasted_as_by_welchs_test():
    model = pb.model(level=pb.By("group", (-10, 10)))(lambda x, level: level + 0 * x)
    scores = np.random.default_rng(1).normal([[0], [1]], 0.7, (2, 25))
    table = {"x": np.zeros(50), "y": scores.ravel(), "group": np.repeat(["a", "b"], 25)}
    table["who"] = np.arange(50)
    fits = pb.fit(model, "x", "y", pb.Gaussian(0.1), seed=1, data=table, by="who", intervals=True)
    found = pb.contrast(fits, model.name, "level[b]", "level[a]")
    welch = stats.ttest_ind(scores[1], scores[0], equal_var=False).confidence_interval()
    assert_allclose([found.low, found.high], welch, atol=0.08)
    for name in "estimate_low", "pooled_estimate":
        assert_array_equal(fits[name].isnull(), fits.estimate.isnull())


def test_vibration_makes_the_psychometric_function_shallower(reference_data):
    table = pd.read_csv(reference_data / "vibro_exp3.csv").eval("n = faster + slower")
    same = pb.model(slope=(0.01, 1.5), pse=(4, 13))(lambda x, slope, pse: ndtr(slope * (x - pse)))
    models = [same.using("same"), same.using("varies", slope=pb.By("vibration"))]
    columns = {"x": "speed", "y": None, "counts": "faster", "by": "subject"}
    found = pb.compare(models, table, noise=pb.Binomial("n"), **QUICK | columns)
    assert pb.contrast(found, "varies", "slope[32]", "slope[0]").high < 0
    assert "slope[32] - slope[0]" in words(found)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(("other", "bias"), "There is no model"), (("biased", "bias", "Slope"), "It has slope, bias")],
)
def test_a_contrast_names_what_it_could_take(result, arguments, message):
    with pytest.raises(pb.PbcmError, match=message):
        pb.contrast(result[0], *arguments)


def test_the_plots_draw_the_results_own_numbers(result):
    group, axes = result[0], Figure().subplots(3)
    own = group.sel(model="biased", parameter="bias")
    pb.plot.population(group, axes[0], parameter="bias")
    ends = axes[0].collections[0].get_segments()[0][:, 1]
    assert_allclose(ends, [own.population_mean_low, own.population_mean_high])
    pb.plot.intervals(group, axes[1], parameter="bias")
    assert_allclose(axes[1].lines[0].get_ydata(), np.sort(own.estimate))
    pb.plot.contrast(group, "biased", "bias", ax=axes[2])
    assert_allclose(axes[2].lines[0].get_xdata(), ends)


def test_a_pilot_plans_for_each_model_and_must_have_their_ranges(result):
    plan = {"population": result[0], "most": 3, "groups": 20, "seed": 1}
    found = pb.participants_needed(
        [study.unbiased, study.biased], study.STIMULI, study.NOISE, **plan
    )
    assert not found.reached
    assert_allclose(found.right + found.wrong + found.cannot_say, [1, 1])
    assert "Even 3 participants do not give 80% power" in words(found)
    wider = [study.unbiased, study.biased.using(bias=(-9, 9))]
    with pytest.raises(pb.PbcmError, match="with these ranges"):
        pb.participants_needed(wider, study.STIMULI, study.NOISE, **plan)
