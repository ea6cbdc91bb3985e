import numpy as np
import pytest

import pbcm_dask as pb
from tests.benchmarks.simulator_rules import measure
from tests.simulator_families import POINTS, rivals


def test_simulators_on_mixed_scales_are_told_apart_nearly_as_by_bayess_rule():
    shares, result = measure("mixed units", 2, tests=400)
    assert shares["ours"] == pytest.approx(shares["Bayes"], abs=0.04)
    assert shares["k-NN"] < shares["Bayes"] - 0.1
    assert result.simulations > 1024


def test_the_summary_says_when_the_budget_ended_the_simulations():
    pair = rivals("logistic", 2)
    y, fit = pair[0].sample(1, np.random.default_rng(0))[1][0], pb.Search(budget=1024)
    options = {"noise": pb.Runs(1), "replicates": 900, "criteria": [], "seed": 1, "fit": fit}
    models = [each.model for each in pair]
    result = pb.compare(models, x=np.arange(POINTS), y=y, **options)
    assert "still improving at 1,024 runs" in result.cautions.item()
    turned = pb.compare(models[::-1], x=np.arange(POINTS), y=y, **options)
    np.testing.assert_allclose(turned.probability[::-1], result.probability, rtol=1e-9)
