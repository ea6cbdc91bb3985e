import numpy as np
import pytest
import xarray as xr
from scipy import stats

import pbcm_dask as pb
from pbcm_dask.reporting.paper_findings import findings


@pytest.fixture(scope="module")
def fits():
    return pb.paper.memory(seed=1, quick=True).sel(swaps=[100], ndp=[20]).compute()


@pytest.fixture(scope="module")
def result(fits):
    return pb.paper.analyse(fits)


@pytest.mark.parametrize("boundaries", ["estimated", "single"])
def test_each_rate_is_that_of_the_papers_classifier_on_the_first_100_differences(
    fits, result, boundaries
):
    deltas = pb.differences(fits).squeeze()
    for pair, (a, b) in zip(deltas.pair.values, deltas.values, strict=True):
        for name, rule in pb.classifiers.paper(boundaries == "single").items():
            answers = rule(a[100:], b[100:], np.array([a[:100], b[:100]])) * [[1], [-1]]
            ours = result.sel(boundaries=boundaries, classifier=name, pair=pair)
            assert ours.accuracy.item() == pytest.approx((answers[answers != 0] > 0).mean())
            assert ours.recovered.item() == pytest.approx(0.5 + answers.mean() / 2)


def test_the_tail_hypotheses_are_corrected_by_the_nested_pairs_of_all_studies():
    def synthetic(nested):
        flags = np.zeros((10, 5), bool)
        flags[:nested, 3] = True
        dims = "pair", "hypothesis"
        variables = {"nested": (dims, flags), "paper_p_value": (dims, np.full((10, 5), 0.008))}
        return xr.Dataset(variables, {"hypothesis": [1, 2, 3, 4, 5]})

    alone = pb.paper.with_papers_violations({"a": synthetic(5)})
    assert alone["a"].paper_violated[0].values.tolist() == [False] * 3 + [True] * 2
    together = pb.paper.with_papers_violations({"a": synthetic(5), "b": synthetic(2)})
    assert not together["a"].paper_violated.any()


def test_quartiles_and_their_errors_are_those_of_a_normal_sample():
    values = np.random.default_rng(1).normal(size=(2, 50, 80))
    values[0, 0], values[1] = np.nan, np.nan
    found = pb.paper.quartiles(xr.DataArray(values, dims=("classifier", "nl", "pair")))
    shares = np.array([0.25, 0.5, 0.75])
    expected = stats.norm.ppf(shares)
    se = np.sqrt(shares * (1 - shares) / (49 * 80)) / stats.norm.pdf(expected)
    np.testing.assert_allclose(found.value[0], expected, atol=0.07)
    np.testing.assert_allclose(found.se[0], se, rtol=0.35)
    assert found.value[1].isnull().all()


def test_the_findings_set_our_counts_beside_the_papers(result):
    result = result.copy(deep=True)
    result.paper_p_value[:] = 1
    result.paper_p_value.loc[{"pair": "M1-M3", "hypothesis": 2}] = 1e-9
    text = " ".join(findings(pb.paper.with_papers_violations({"memory": result})).split())
    assert "M1-M3 0 / 0 1 / 9 0 / 0 0 / 0" in text
    assert f"memory {int(result.nested.any('hypothesis').sum())} / 17" in text
