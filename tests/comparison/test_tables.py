"""`fit` on a table of participants, and the tables that `simulate` makes."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pbcm_dask as pb
from pbcm_dask.cli import main
from tests.examples import MURDOCK_T, MYUNG, hyperbola
from tests.small_study import coins

COLUMNS = {"x": "t", "y": "y", "noise": pb.Binomial("trials")}


@pytest.fixture(scope="module")
def synthetic_table():
    """Four people, of whom one lacks a delay and one has other delays."""
    noise = pb.Binomial([50, 50, 40, 40, 30, 30])
    table = pb.simulate(hyperbola, {"t": MURDOCK_T}, noise, participants=4, seed=1).drop(index=7)
    return table.assign(t=np.where(table.participant == 3, 2 * table.t, table.t))


def test_people_with_their_own_designs_get_the_fits_that_they_get_alone(synthetic_table):
    criteria = ["bic", "cv", "r2", "evidence"]
    group = pb.fit(MYUNG, data=synthetic_table, **COLUMNS, by="participant", criteria=criteria)
    assert group.estimate.dims == ("participant", "model", "parameter")
    for who, own in synthetic_table.groupby("participant"):
        alone = pb.fit(MYUNG, own.t, own.y, pb.Binomial(own.trials), criteria=criteria)
        for name in "loss", "estimate", "score", "deviance", "df":
            np.testing.assert_allclose(group[name].sel(participant=who), alone[name], 1e-4, 1e-6)
    assert "G²" in pb.summary(group)


@pytest.mark.parametrize("noise", [pb.Gaussian([1, 2, 1]), pb.Binomial([9, 5, 7], 0.1)])
def test_every_noise_keeps_each_persons_own_settings(noise):
    name, y = noise.by_point[0], [0.8, 0.4, 0.2]
    people = [(np.array([1, 2, 4]), getattr(noise, name) * k) for k in (1, 5)]
    table = pd.concat(
        pd.DataFrame({"who": i, "t": t, "y": y, "own": own}).head(3 - i)
        for i, (t, own) in enumerate(people)
    )
    by_column = noise.map(lambda _: "own")
    group = pb.fit(pb.models.M1, data=table, x="t", y="y", noise=by_column, by="who")
    for who, own in table.groupby("who"):
        alone = pb.fit(pb.models.M1, own.t, own.y, noise.map(lambda _, own=own: own.own.values))
        np.testing.assert_allclose(group.loss.sel(who=who), alone.loss, 1e-8)


def test_the_deviance_is_scipys_g_test():
    counts, t = np.array([50, 25, 15, 10]), np.arange(4.0)
    found = pb.fit(pb.models.M1, t, counts=counts, noise=pb.Multinomial(100)).squeeze()
    shares = pb.models.M1(t, found.estimate.item())
    test = stats.power_divergence(counts, 100 * shares / shares.sum(), 1, lambda_=0)
    assert found.deviance == pytest.approx(test.statistic)
    assert stats.chi2.sf(found.deviance, found.df) == pytest.approx(test.pvalue)


def test_simulators_are_fitted_to_each_persons_design(synthetic_table):
    found = pb.fit(coins, data=synthetic_table, **COLUMNS, by="participant", seed=1)
    own = synthetic_table.query("participant == 2")
    alone = pb.fit(coins, data=own, **COLUMNS, seed=1)
    assert found.estimate.sel(participant=2).values.tolist() == alone.estimate.values.tolist()


def test_a_simulated_parameter_is_a_number_a_distribution_or_drawn_from_its_prior():
    given = {"middle": 4, "spread": stats.norm(1, 0.1)}
    model = pb.model(middle=(1, 7), spread=(0.2, 3), lapse=(0, 0.1))(
        lambda t, middle, spread, lapse: lapse + (t - middle) / spread
    )
    table = pb.simulate(
        model, [1, 5], pb.Gaussian(1e-9), parameters=given, participants=900, seed=1
    )
    people = table.drop_duplicates("participant")
    assert (people.middle == 4).all()
    assert stats.kstest(people.spread, given["spread"].cdf).pvalue > 0.01
    assert stats.kstest(people.lapse, stats.uniform(0, 0.1).cdf).pvalue > 0.01
    np.testing.assert_allclose(table.y, table.lapse + (table.x - 4) / table.spread, atol=1e-7)


def test_an_unknown_parameter_is_named():
    with pytest.raises(pb.PbcmError, match="no parameter 'rate'"):
        pb.simulate(hyperbola, [1], pb.Poisson(), parameters={"rate": 1})


def test_the_command_fits_a_file(synthetic_table, tmp_path, capsys):
    synthetic_table.to_csv(file := tmp_path / "synthetic.csv")
    options = "--models power --x t --y y --trials trials --by participant --criteria bic --json"
    outputs = "--csv", str(tmp_path / "fits.csv"), "--report", str(tmp_path / "fits.html")
    assert main(["fit", str(file), *options.split(), *outputs]) == 0
    expected = pb.fit(MYUNG[0], data=synthetic_table, **COLUMNS, by="participant").loss.values
    printed = json.loads(capsys.readouterr().out)["loss"]
    np.testing.assert_allclose([each["power"] for each in printed.values()], expected[:, 0])
    assert len(pd.read_csv(tmp_path / "fits.csv").score_bic) == 4


def test_levels_are_simulated_one_by_one_and_keep_their_order():
    model = hyperbola.using(k=pb.By("dose")).ordered("k")
    design, given = {"t": [1, 1], "dose": [1, 2]}, {"a": 1, "k[2]": 0.5}
    table = pb.simulate(model, design, pb.Gaussian(1e-9), parameters=given, participants=50, seed=1)
    assert table["k[1]"].between(0, 0.5).all()
    k = np.where(table.dose == 1, table["k[1]"], 0.5)
    np.testing.assert_allclose(table.y, 1 / (1 + k), atol=1e-7)
    with pytest.raises(pb.PbcmError, match="break the order"):
        pb.simulate(model, design, pb.Poisson(), parameters={"k[1]": 2, "k[2]": 1})
