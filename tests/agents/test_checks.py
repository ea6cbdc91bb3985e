"""Free runs and traces at the estimates, and plans that vary a task."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import special, stats

import pbcm_dask as pb

LEARNER, GUESSER, BANDIT = pb.models.rescorla_wagner, pb.models.biased_random, pb.models.bandit
READING = {
    "task": BANDIT.with_options(choice=["left", "right"]),
    "by": "participant",
    "block": "run",
}


@pytest.fixture(scope="module")
def fitted():
    design, truth = {"run": np.repeat([1, 2], 40)}, {"rate": 0.3, "beta": 4}
    table = pb.simulate(
        LEARNER, design, task=READING["task"], block="run", parameters=truth, participants=3, seed=1
    )
    table = table.set_axis(table.index + 100).assign(choice=lambda t: t.choice.mask(t.index == 101))
    return table, pb.fit([LEARNER, GUESSER], data=table, **READING)


def test_a_guessers_band_is_binomial(fitted):
    (table, fits), ax = fitted, Figure().subplots()
    pb.plot.check(
        fits,
        GUESSER,
        table,
        lambda t: (t.choice == "right").sum(),
        ax=ax,
        simulations=500,
        **READING,
    )
    rights, (band,) = (table.choice == "right").sum(), ax.collections[0].get_segments()
    assert ax.lines[-1].get_ydata() == [rights]
    np.testing.assert_allclose(band[:, 1], stats.binom.interval(0.95, 239, rights / 239), atol=2.5)


def test_the_default_check_is_the_mean_reward_in_each_stretch_of_a_block(fitted):
    table, fits = fitted
    ax = pb.plot.check(fits, [LEARNER, GUESSER], table, ax=Figure().subplots(), **READING)
    learner, guesser, data = (line.get_ydata() for line in ax.lines)
    assert data[0] == pytest.approx(
        table.dropna().groupby(["participant", "run"]).head(4).reward.mean()
    )
    right = 1 - fits.estimate.sel(model="biased_random", parameter="bias").mean().item()
    np.testing.assert_allclose(guesser, 0.2 + 0.6 * right, atol=0.04)
    assert learner[0] + 0.05 < learner[-1]


def test_a_formula_is_checked_at_each_level_of_its_predictor():
    table, given = (
        pd.DataFrame({"t": [1, 3, 9, 18], "y": [0.9, 0.7, 0.3, 0.1]}),
        {"x": "t", "y": "y", "noise": pb.Binomial(100)},
    )
    fits = pb.fit(pb.models.exponential, data=table, **given)
    ax = pb.plot.check(fits, pb.models.exponential, table, ax=Figure().subplots(), **given)
    curve = pb.models.exponential(table.t, *fits.estimate.values[0])
    np.testing.assert_allclose(ax.lines[0].get_ydata(), curve, atol=0.02)


def test_a_trace_lies_under_the_tables_own_index_and_gives_back_the_loss(fitted):
    table, fits = fitted
    found = pb.trace(fits, LEARNER, table, **READING)
    assert found.index.equals(table.dropna().index)
    chosen = np.where(found.choice == "left", found["p(choice)[0]"], found["p(choice)[1]"])
    assert -np.log(chosen).sum() == pytest.approx(fits.loss.sel(model=LEARNER.name).sum().item())
    first = found[found.trial == 1]
    assert len(first) == 6
    np.testing.assert_allclose(first.error, first.reward - 0.5)
    beta = fits.estimate.sel(participant=1, model=LEARNER.name, parameter="beta").item()
    gap = found["value[1]"][100] - found["value[0]"][100]
    assert found["p(choice)[1]"][102] == pytest.approx(special.expit(beta * gap))


def test_a_result_of_other_people_is_refused(fitted):
    table, fits = fitted
    with pytest.raises(pb.PbcmError, match="no estimates of 'rescorla_wagner' for these"):
        pb.trace(fits.isel(participant=[0]), LEARNER, table, **READING)


def test_the_best_bandit_for_finding_a_learner_is_one_that_pays():
    rivals, barren = (
        [LEARNER.using(rate=0.3, beta=3, start=0), GUESSER.using(bias=0.5)],
        BANDIT.using(first=0, second=0),
    )
    found = pb.best_design(
        rivals, 30, task=barren, candidates={"second": [0, 0.9]}, replicates=480, seed=1
    )
    assert found.x.values.ravel().tolist() == [0, 0.9]
    np.testing.assert_allclose(found.recovery, [0.5, 1], atol=0.06)
