import numpy as np
import pytest
import xarray as xr
from scipy import stats

import pbcm_dask as pb
from pbcm_dask.classifiers import KNN, Learned
from tests.examples import MEMORY, delays
from tests.small_study import study

GRID = pb.Grid(lambda nl: pb.Situation(delays(5), pb.Binomial(nl), loss="mse"), nl=[10, 1000])


@pytest.fixture(scope="module")
def fits():
    return pb.crossfit(MEMORY, GRID, 400, seed=1, criteria=["bic"]).compute()


def naive(a, b, delta):
    return np.sign(delta)


def test_a_difference_is_positive_where_the_first_model_fits_better(fits):
    delta = pb.differences(fits)
    assert delta.dims == ("nl", "pair", "source", "replicate")
    assert delta.pair.values.tolist() == ["M1-M2", "M1-M3", "M2-M3"]
    loss = fits.loss.sel(generator="M3")
    expected = loss.sel(fitter="M3") - loss.sel(fitter="M2")
    np.testing.assert_allclose(delta.sel(pair="M2-M3", source="B"), expected, atol=1e-8)


def test_two_fits_at_one_optimum_differ_by_exactly_nothing(fits):
    at_m1 = fits.estimate.sel(generator="M1", fitter="M2", parameter="b") < 1 + 1e-9
    assert at_m1.mean() > 0.4
    assert (pb.differences(fits).sel(pair="M1-M2", source="A").values[at_m1] == 0).all()


def test_recovery_is_what_the_rule_gives_by_hand(fits):
    scores = pb.recovery(fits, {"k-NN": KNN(10), "mine": naive}, nbs=[50, 300], nts=100).compute()
    assert scores.accuracy.dims == ("nl", "classifier", "nbs", "pair")
    a, b = pb.differences(fits).sel(nl=10, pair="M1-M2").values
    for name, rule in (("k-NN", KNN(10)), ("mine", naive)):
        right = np.r_[rule(a[100:150], b[100:150], a[:100]), -rule(a[100:150], b[100:150], b[:100])]
        found = scores.sel(nl=10, classifier=name, nbs=50, pair="M1-M2")
        decided = right[right != 0] > 0
        assert found.accuracy == pytest.approx(decided.mean())
        assert found.accuracy_se == pytest.approx(stats.sem(decided, ddof=0))
        assert found.cannot_say == pytest.approx((right == 0).mean())
        assert found.runtime > 0


def test_confusion_and_inversion_count_a_criterions_choices(fits):
    scores = pb.recovery(fits, {"BIC": "bic"}, nts=300).compute().sel(nl=1000).squeeze()
    chosen = fits.score.sel(nl=1000, criterion="bic", replicate=slice(299)).argmin("fitter").values
    counts = np.array([np.bincount(row, minlength=3) for row in chosen])
    np.testing.assert_allclose(scores.confusion, counts / 300, atol=0.01)
    np.testing.assert_allclose(scores.inversion, counts / counts.sum(axis=0), atol=0.01)


def test_parameter_recovery_matches_numpy(fits):
    found = pb.recovery(fits, {"mine": naive}).compute().sel(nl=10, generator="M3", parameter="b")
    own = fits.sel(nl=10, generator="M3", fitter="M3", parameter="b")
    assert found.parameter_correlation == pytest.approx(np.corrcoef(own.truth, own.estimate)[0, 1])
    assert found.parameter_rmse == pytest.approx(np.sqrt(((own.truth - own.estimate) ** 2).mean()))


def test_a_pair_is_judged_the_same_without_the_other_models(fits):
    rules, two = {"k-NN": KNN(10), "Learned": Learned()}, ["M1", "M3"]
    alone = pb.recovery(fits.sel(nl=10, generator=two, fitter=two), rules).accuracy
    xr.testing.assert_equal(alone, pb.recovery(fits, rules).accuracy.sel(nl=10, pair=["M1-M3"]))


@pytest.mark.parametrize("rule", [KNN(10), Learned(), "bic", lambda a, b, d: np.ones(len(d))])
def test_a_failed_fit_is_counted_and_never_becomes_a_decision(fits, rule):
    broken = fits.sel(nl=1000, generator=["M2", "M3"]).copy(deep=True)
    broken.loss.loc["M2", "M3", [*range(40), 200]] = np.nan
    scores = pb.recovery(broken, {"rule": rule}).compute()
    assert scores.failed.values.tolist() == [41, 0]
    assert 0.2 <= scores.cannot_say.item() < 0.25


def test_a_missing_situation_gives_no_score(fits):
    scores = pb.recovery(fits.where(fits.nl == 10), {"k-NN": KNN(10)}).compute()
    assert scores.cannot_say.isnull().all(["classifier", "nbs", "pair"]).values.tolist() == [
        False,
        True,
    ]


def test_stored_scores_are_not_computed_again_unless_their_fits_change(fits, tmp_path, monkeypatch):
    calls, support = [], KNN.support
    monkeypatch.setattr(KNN, "support", lambda *given: calls.append(1) or support(*given))

    def scores(of, rule=KNN(10)):  # noqa: B008
        return pb.recovery(of, {"k-NN": rule}, store=tmp_path / "scores.zarr")

    scores(fits).sel(nl=10).compute()
    each = len(calls)
    first = scores(fits).compute()
    assert len(calls) == 2 * each > 0
    xr.testing.assert_identical(pb.run(scores(fits), progress=False).compute(), first)
    xr.testing.assert_identical(pb.open(tmp_path / "scores.zarr").compute(), first)
    assert len(calls) == 2 * each
    assert not scores(fits.assign(loss=fits.loss**0.5)).accuracy.equals(first.accuracy)
    with pytest.raises(pb.PbcmError, match="the rule k-NN"):
        scores(fits, KNN(5))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"nbs": 301}, "nbs=301 and nts=100"),
        ({"nbs": 5}, "k=10"),
        ({"nbs": 2.5}, "nbs"),
        ({"nts": 0}, "nts"),
        ({"classifiers": [KNN()]}, "map names"),
        ({"classifiers": {"k": KNN}}, "must be a rule"),
        ({"classifiers": {"AIC": "aic"}}, r"criteria=\['aic'\]"),
        ({"classifiers": {"odd": lambda a, b, delta: delta}}, r"\+1, -1 or 0"),
    ],
)
def test_bad_arguments_are_named(fits, arguments, message):
    with pytest.raises(pb.PbcmError, match=message):
        pb.recovery(fits, **{"classifiers": {"k-NN": KNN(10)}} | arguments).compute()


def test_a_lazy_recovery_keeps_the_rule_that_it_was_planned_with(fits):
    cut = {"at": 0}
    planned = pb.recovery(fits, {"own": lambda a, b, delta: np.sign(delta - cut["at"])})
    expected = planned.accuracy.values
    cut["at"] = 1e9
    assert planned.accuracy.values == pytest.approx(expected)
    assert expected.mean() > 0.55


def test_false_is_not_taken_for_cannot_say(fits):
    with pytest.raises(pb.PbcmError, match="must answer"):
        pb.recovery(fits, {"own": lambda a, b, delta: delta > 0}).compute()


def test_a_store_of_scores_holds_neither_gaps_nor_two_sets_of_replicates(fits, tmp_path):
    rules, store = {"k-NN": KNN(10)}, tmp_path / "scores"
    pb.recovery(fits.isel(replicate=slice(200)), rules, store=store)
    with pytest.raises(pb.PbcmError, match="replicates"):
        pb.recovery(fits.isel(replicate=slice(200, 400)), rules, store=store)

    study(tmp_path / "fits", replicates=40).sel(points=3).compute()
    half = pb.open(tmp_path / "fits", partial=True)
    with pytest.raises(pb.PbcmError, match="partial=True"):
        pb.recovery(half, rules, nts=20, store=tmp_path / "more")
    assert "1 of 2 results are left out" in pb.summary(pb.recovery(half, rules, nts=20))
