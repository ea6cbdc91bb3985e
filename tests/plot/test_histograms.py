"""Comparisons of models that return a distribution, and their plots."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import pbcm_dask as pb
from pbcm_dask.distributions import VonMises, Wiener
from pbcm_dask.plot.trials import trials_of


@pb.model(drift=(0, 3), bound=(1, 2))
def diffusion(drift, bound):
    return Wiener(drift, bound, 0.3)


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    by_kind = diffusion.using("by kind", drift=pb.By("kind"))
    truth = {"drift[easy]": 2.5, "drift[hard]": 0.3, "bound": 1.5}
    table = pb.simulate(by_kind, {"kind": ["easy", "hard"] * 50}, parameters=truth, seed=1)
    store = tmp_path_factory.mktemp("store") / "run"
    options = {"replicates": 30, "seed": 1, "store": store, "criteria": ["bic", "r2"]}
    return table, pb.compare([diffusion, by_kind], table, y=["choice", "rt"], **options), store


def test_a_model_that_ignores_a_condition_loses_and_is_inadequate(compared):
    _, result, _ = compared
    assert result.winner == "by kind"
    assert result.adequacy.sel(model="diffusion") < 0.01 < result.adequacy.sel(model="by kind")
    assert "No vote from r2: it predicts a whole distribution" in result.cautions.item()


def test_a_store_keeps_all_that_the_report_plots(compared, tmp_path):
    page = pb.report(pb.open(compared[2]), tmp_path / "report.html").read_text()
    assert "quantiles 0.1 to 0.9" in page


def test_each_curve_is_its_models_density_with_option_0_to_the_left(compared):
    _, result, _ = compared
    ax = pb.plot.densities(result, Figure().subplots())
    assert [label.get_text() for label in ax.get_yticklabels()] == ["kind=hard", "kind=easy"]
    x, height = ax.lines[1].get_data()
    drift, bound = result.estimate.sel(model="by kind", parameter=["drift[hard]", "bound"]).values
    density = np.exp(Wiener(drift, bound, 0.3).logpdf(x > 0, abs(x)))
    assert np.corrcoef(height, density)[0, 1] > 0.95


def test_the_dots_are_the_quantiles_of_each_choice_at_its_probability(compared):
    table, result, _ = compared
    share, median = pb.plot.quantiles(result, Figure().subplots()).lines[-3].get_data()
    hard = table.query("kind == 'hard'")
    assert_allclose(share[-1], hard.choice.mean())
    assert_allclose(median[-1], hard.query("choice == 1").rt.median())


def test_an_angle_is_shown_as_its_error():
    model = pb.model(kappa=(5, 20))(lambda target, kappa: VonMises(target, kappa))
    table = pb.simulate(model, {"target": np.linspace(-3, 3, 30)}, seed=1)
    models = [model.using("free"), model.using("fixed", kappa=9)]
    result = pb.compare(models, table, x="target", y="y", replicates=30, seed=1)
    trials = trials_of(result, "densities", None)
    assert_allclose(np.sin(trials.recorded[0]), np.sin(table.y - table.target))
    assert trials.replicated.std() < 0.5
    with pytest.raises(pb.PbcmError, match="a choice and its time"):
        pb.plot.quantiles(result)
