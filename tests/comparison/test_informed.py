"""The data-informed PBCM, against R's pbcm and against closed forms."""

import numpy as np
import pandas as pd
import pytest

import pbcm_dask as pb


@pb.model(a=(-5, 5))
def linear(x, a):
    return a * x


@pb.model(a=(-5, 5))
def quadratic(x, a):
    return a * x**2


@pb.model(p=(0, 1))
def flat(x, p):
    return p + 0 * x


@pytest.fixture
def example(reference_data):
    return lambda name: pd.read_csv(reference_data / "r_pbcm" / f"{name}.csv")


def test_the_two_fits_match_r(example):
    data, expected = example("mockdata"), example("empirical_gof").iloc[0]
    found = pb.fit([linear, quadratic], data.x.values, data.y.values)
    assert 100 * found.loss.values == pytest.approx([expected.GoF1, expected.GoF2], abs=1e-8)
    assert found.estimate.values[:, 0] == pytest.approx([expected.a1, expected.a2], abs=1e-8)


def test_the_differences_match_r_within_sampling_error(example):
    data, summary = example("mockdata"), example("di_summary").query("nonparametric_bootstrap")
    found = pb.compare(
        [linear, quadratic], data, x="x", y="y", noise=pb.Gaussian(0.5), loss="mse",
        informed=True, criteria=[], replicates=5000, seed=1,
    )  # fmt: skip
    ours = -100 * found.difference.isel(pair=0).transpose("source", ...).values
    for delta, theirs in zip(ours, summary.itertuples(), strict=True):
        # Three standard errors of a difference between two samples of 5,000.
        error = 3 * np.sqrt(2) * theirs.se_mean
        assert delta.mean() == pytest.approx(theirs.mean, abs=error)
        assert delta.std() == pytest.approx(theirs.sd, abs=error / np.sqrt(2))
        quartiles = np.quantile(delta, [0.25, 0.5, 0.75])
        assert quartiles == pytest.approx([theirs.q25, theirs.q50, theirs.q75], abs=1.36 * error)
        assert (delta < 0).mean() == pytest.approx(theirs.p_negative, abs=0.015)


@pytest.mark.parametrize("trials_known", [True, False])
def test_generating_values_scatter_as_the_bootstrap_of_a_mean_does(trials_known):
    y = np.array([0.2, 0.3, 0.5, 0.6, 0.9])
    noise = pb.Binomial(50) if trials_known else pb.Gaussian(0.1)
    situation = pb.Situation(np.linspace(0, 1, 5), noise, informed_by=y)
    truth = pb.crossfit([flat], situation, 4000, seed=1).truth.values.ravel()
    variance = np.mean(y * (1 - y)) / 50 if trials_known else y.var()
    assert truth.mean() == pytest.approx(0.5, abs=0.006)
    assert truth.var() == pytest.approx(variance / 5, rel=0.08)
