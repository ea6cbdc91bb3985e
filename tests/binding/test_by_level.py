import math

import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng
from scipy import optimize, stats

import pbcm_dask as pb
from pbcm_dask.binding.kinds import bind
from pbcm_dask.vocabulary.data import Data

X = {"t": [1.0, 2, 3, 1, 2, 3], "drug": ["on", "on", "on", "off", "off", "off"]}
T, B = np.array(X["t"]), np.array([0.7, 0.7, 0.7, 0.2, 0.2, 0.2])
VALUES = np.array([[0.9], [0.2], [0.7]])  # a, b[off], b[on]
by_drug = pb.model(a=(0, 1), b=pb.By("drug", (0, 1)))


@pb.model(a=(0, 1), b=(0, 1))
def decay(t, a, b):
    return a * np.exp(-b * t)


def stacked(t, a, b):
    return a * np.exp(-t * np.stack([b, b]).mean(axis=0))


def looping(t, a, b):
    out = np.empty(len(t))
    for i in range(len(t)):
        out[i] = a * math.exp(-b * t[i])
    return out


def in_python(t, a, b):
    return [a * math.exp(-float(repr(float(b))) * each) for each in t]


def of_six_points(t, a, b):
    return a * np.exp(-float(b) * np.array([1, 2, 3, 1, 2, 3]))


def predicted(function, x=X):
    bound = bind(by_drug(function), pb.Situation(x, pb.Gaussian(1)))
    return bound.path, bound.predict(VALUES.repeat(3, axis=1), Data({}, np.zeros(3, int)))[:, 1]


@pytest.mark.parametrize(
    ("function", "path"),
    [
        (decay.function, "batched"),
        (stacked, "batched"),
        (looping, "compiled"),
        (in_python, "looped"),
        (of_six_points, "compiled"),
    ],
)
def test_each_point_gets_its_level_on_the_usual_path(function, path):
    found, means = predicted(function)
    np.testing.assert_allclose(means, 0.9 * np.exp(-B * T))
    assert found == path


def test_what_carries_over_between_levels_gets_the_value_at_each_trial():
    def vectorised(t, a, b):
        return a * np.cumsum(b * t)

    def indexed(t, a, b):
        out, total = np.empty(len(t)), 0.0
        for i in range(len(t)):
            total += b[i] * t[i]
            out[i] = a * total
        return out

    def unindexed(t, a, b):
        return a * float(b) * np.cumsum(t)

    for function in vectorised, indexed:
        np.testing.assert_allclose(predicted(function)[1], 0.9 * np.cumsum(B * T))
    with pytest.raises(pb.PbcmError, match=r"write b\[t\]"):
        predicted(unindexed)


@pytest.mark.parametrize("as_given", [np.asarray, float])
def test_a_simulator_runs_each_point_at_its_level(as_given):
    @pb.simulator(a=(0, 1), b=pb.By("drug", (0, 1)))
    def sampled(t, a, b, runs, rng):
        return rng.binomial(runs, a * np.exp(-as_given(b) * t)) / runs

    bound = bind(sampled, pb.Situation(X, pb.Binomial(10**6)))
    y = bound.simulate(VALUES, np.zeros(1, int), default_rng(0)).y[:, 0]
    np.testing.assert_allclose(y, 0.9 * np.exp(-B * T), atol=0.003)


def patients_and_controls():
    rng, t = default_rng(1), np.array([0.5, 1, 2, 4, 8])
    people = [
        pd.DataFrame(
            {"who": who, "delay": t, "group": group, "k": rng.binomial(80, 0.9 * np.exp(-b * t))}
        )
        for who, (group, b) in enumerate([("patient", 0.6), ("control", 0.2)] * 2)
    ]
    return {"data": pd.concat(people), "x": "delay", "counts": "k", "noise": pb.Binomial(80)}


def test_a_level_that_a_person_lacks_has_no_estimate_and_costs_nothing():
    models = [decay, decay.using("by group", b=pb.By("group"))]
    criteria = ["aic", "bic", "cv", "mdl", "nml", "evidence"]
    fits = pb.fit(models, **patients_and_controls(), by="who", criteria=criteria, seed=1)
    plain, varying = fits.sel(model="decay"), fits.sel(model="by group")
    own = varying.estimate.sel(parameter=["b[patient]", "b[control]"]).values
    assert np.isnan(own).tolist() == [[False, True], [True, False]] * 2
    np.testing.assert_allclose(np.nansum(own, axis=1), plain.estimate.sel(parameter="b"), 1e-4)
    np.testing.assert_allclose(varying.score, plain.score, atol=0.06)
    assert (varying.df == 3).all()


def test_compare_finds_that_groups_which_lack_levels_fit_alike():
    models = [decay, decay.using("by group", b=pb.By("group"))]
    result = pb.compare(models, **patients_and_controls(), by="who", replicates=60, seed=1)
    np.testing.assert_allclose(result.probability, 0.5, atol=0.03)
    assert (
        result.estimate.sel(model="by group").notnull().sum("parameter").values.tolist() == [2] * 4
    )


def test_an_ordered_fit_is_isotonic_regression():
    @pb.model(level=pb.By("dose", (-5, 5)))
    def steps(level):
        return level

    y = np.linspace(-1, 1, 6) + default_rng(0).normal(size=(200, 6))
    fits = pb.fit(steps.ordered("level"), {"dose": np.arange(6)}, y, pb.Gaussian(1))
    expected = [optimize.isotonic_regression(each).x for each in y]
    np.testing.assert_allclose(fits.estimate.values[0], expected, atol=1e-4)


def test_an_order_doubles_the_evidence_where_it_clearly_holds_and_halves_the_volume():
    free = decay.using("free", a=0.9, b=pb.By("drug", levels=["off", "on"]))
    models, y = [free, free.using("rising").ordered("b")], np.round(0.9 * np.exp(-B * T), 2)
    fits = pb.fit(models, X, y, pb.Binomial(100), criteria=["evidence", "mdl", "nml"])
    evidence, mdl, nml = fits.score.diff("model").values.ravel() / np.log(2)
    assert evidence == pytest.approx(1, abs=0.08)
    assert mdl == pytest.approx(-1, abs=0.03)
    assert -1 < nml < -0.6  # fits that end in a tie add to the half


def test_a_fit_goes_where_the_prior_does_not():
    model = decay.using(a=0.9, b=pb.Prior(stats.expon(1), fit=(0, 5)))
    for fitter in pb.Search(), pb.Metropolis(2000):
        fits = pb.fit(model, T, 0.9 * np.exp(-0.3 * T), pb.Gaussian(0.01), fit=fitter, seed=1)
        assert fits.estimate.item() == pytest.approx(0.3, abs=0.01)


def test_words_need_their_order_spelled_out():
    with pytest.raises(pb.PbcmError, match=r"levels=\['off', 'on'\]"):
        pb.fit(decay.using(b=pb.By("drug")).ordered("b"), X, T / 4)


@pytest.mark.parametrize(
    "changed",
    [decay.using(b=pb.By("drug")), decay.using(b=pb.Same("a")), decay.ordered("b", "a")],
)
def test_a_store_refuses_other_constraints(changed, tmp_path):
    rival = decay.using("rival", a=pb.By("drug"))
    situation = pb.Situation(X, pb.Binomial(20))
    pb.crossfit([decay, rival], situation, 4, seed=1, store=tmp_path / "store")
    with pytest.raises(pb.PbcmError, match=r"decay's (b|parameter order)"):
        pb.crossfit([changed, rival], situation, 4, seed=1, store=tmp_path / "store")
