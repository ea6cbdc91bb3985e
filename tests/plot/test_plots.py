import io
from functools import cache

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import pbcm_dask as pb
from tests.plot import results


def drawn(plot, result, **options):
    ax = Figure().subplots()
    assert plot(result, ax, **options) is ax
    return ax


def words(ax):
    return [text.get_text() for text in ax.findobj(Text) if text.get_text()]


def dots(ax):
    """The observed data, which are drawn last."""
    return ax.lines[-1].get_xydata().T


@pb.model(a=(0, 1))
def flat(cue, a):
    return a + 0 * (cue == "word")


@pb.model(a=(0, 1), b=(0, 1))
def cued(cue, a, b, t=0):
    return np.where(cue == "word", a, b)


@cache
def synthetic_cues(timed):
    x = {"cue": ["word", "a, b=c"] * 4} | ({"t": np.repeat([2, 1, np.nan, 1], 2)} if timed else {})
    y = [1, 0, 1, 0, 1, 1, 0, 0]
    return pb.compare([flat, cued], x=x, y=y, noise=pb.Binomial(1), **results.QUICK)


def test_fits_show_the_data_and_each_models_own_formula():
    result = results.murdock()
    ax = drawn(pb.plot.fits, result)
    np.testing.assert_allclose(dots(ax), [[1, 3, 6, 9, 12, 18], result.y])
    for line, model in zip(ax.lines, [pb.models.power, pb.models.exponential], strict=False):
        t, curve = line.get_data()
        np.testing.assert_allclose(curve, model(t, *result.estimate.sel(model=model.name).values))
    assert ax.lines[0].get_linestyle() != ax.lines[1].get_linestyle()  # not by colour alone


def test_participants_with_the_same_conditions_are_averaged():
    both = results.group().isel(who=[0, 1])
    np.testing.assert_allclose(dots(drawn(pb.plot.fits, both))[1], both.y.mean("who"))


def test_participants_with_different_conditions_are_set_against_their_predictions():
    result = results.group()
    predicted, observed = dots(drawn(pb.plot.fits, result))
    np.testing.assert_allclose(observed, results.synthetic_people()["y$$"])
    np.testing.assert_allclose(predicted, result.prediction.isel(model=1).values.ravel()[:-1])


def test_single_trials_of_a_text_predictor_become_a_mean_for_each_level():
    ax = drawn(pb.plot.fits, synthetic_cues(timed=False))
    assert dots(ax)[1].tolist() == [0.75, 0.25]
    assert "word" in ax.get_xticklabels()[0].get_text()


def test_a_second_predictor_makes_blocks_and_an_absent_level_comes_last():
    place, y = dots(drawn(pb.plot.fits, synthetic_cues(timed=True)))
    assert y[np.argsort(place)].tolist() == [0.5, 1, 1, 0, 0, 1]


def test_differences_mark_the_observed_one_in_the_participants_cross_fit():
    one = results.group().isel(who=2)
    ax = drawn(pb.plot.differences, one)
    assert ax.lines[-1].get_xdata()[0] == pytest.approx(one.loss[1] - one.loss[0])
    shares, edges, _ = ax.patches[0].get_data()
    own = one.difference.isel(design=one.design_number.item(), pair=0, source=0).values
    assert shares[edges[:-1] >= 0].sum() == pytest.approx(np.mean(own > 0))


def test_ties_are_counted_apart_and_nothing_is_lost():
    fits = results.crossfit().sel(nl=10)
    ties = float((pb.differences(fits).sel(pair="M1-M2", source="A") == 0).mean())
    ax = drawn(pb.plot.differences, fits, pair="M1-M2")
    assert ties > 0.3
    assert f"{ties:.0%} of them tied" in words(ax)
    assert ax.patches[0].get_data().values.sum() == pytest.approx(1 - ties)


def test_heavy_tails_leave_the_bulk_of_the_differences_spread_out():
    result = results.murdock()
    synthetic = np.random.default_rng(0).standard_cauchy(result.difference.shape) ** 3
    ax = drawn(
        pb.plot.differences, result.assign(difference=result.difference.copy(data=synthetic))
    )
    shares = ax.patches[0].get_data().values
    assert shares.sum() == pytest.approx(1)
    assert shares.max() < 0.35


def test_nothing_but_ties_is_still_drawn():
    result = results.murdock()
    ax = drawn(pb.plot.differences, result.assign(difference=0 * result.difference))
    ax.figure.savefig(io.BytesIO(), format="svg")
    assert words(ax).count("100% of them tied") == 2


def test_confusion_has_generators_in_rows_and_a_column_for_undecided_cases():
    cells = drawn(pb.plot.confusion, results.murdock()).collections[0].get_array()
    np.testing.assert_allclose(cells, results.murdock().confusion.transpose("generator", "model"))
    mute = drawn(pb.plot.confusion, results.recovery(), classifier="mute")
    assert mute.collections[0].get_array()[:, -1].tolist() == [1, 1, 1]
    assert "cannot say" in words(mute)


def test_a_crossfits_confusion_shares_ties_and_skips_failed_fits():
    fits = results.crossfit().sel(nl=10).isel(generator=[0, 1], fitter=[0, 1], replicate=range(3))
    synthetic = [[[1, 1, np.nan], [2, 1, 1]], [[2, 2, 2], [1, 1, 1]]]
    ax = drawn(pb.plot.confusion, fits.assign(loss=fits.loss.copy(data=synthetic)))
    assert ax.collections[0].get_array().tolist() == [[0.75, 0.25], [0, 1]]


def test_accuracy_sorts_a_factor_and_counts_undecided_cases_as_half_right():
    scores = results.recovery()
    knn, mute = drawn(pb.plot.accuracy, scores, across="nl").lines
    assert list(knn.get_xdata()) == [10, 1000]
    assert knn.get_ydata()[1] > knn.get_ydata()[0] > 0.5
    assert list(mute.get_ydata()) == [0.5, 0.5]


def test_a_comparisons_accuracy_ranks_its_rules():
    widths = [bar.get_width() for bar in drawn(pb.plot.accuracy, results.murdock()).patches]
    assert widths == sorted(results.murdock().recovery.values, reverse=True)


def test_one_parameter_is_plotted_against_its_truth_on_its_models_own_data():
    fits = results.crossfit().sel(nl=1000)
    ax = drawn(pb.plot.parameters, fits, model="M3", parameter="b")
    own = fits.sel(generator="M3", fitter="M3", parameter="b")
    np.testing.assert_allclose(ax.lines[0].get_xydata().T, [own.truth, own.estimate])


@pytest.mark.parametrize("result", [results.crossfit, results.recovery])
def test_each_model_has_a_row_for_only_its_own_parameters(result):
    rows = [label.get_text() for label in drawn(pb.plot.parameters, result()).get_yticklabels()]
    assert rows == ["M1: a", "M2: a", "M2: b", "M3: a", "M3: b"]


@pytest.mark.parametrize("plot", ["fits", "differences", "confusion", "parameters"])
def test_labels_are_drawn_as_written(plot):
    ax, svg = drawn(getattr(pb.plot, plot), results.group().isel(who=0)), io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg, format="svg")
    assert results.MODELS[1] in svg.getvalue()


@pytest.mark.parametrize(
    ("plot", "result", "options", "message"),
    [
        ("fits", results.crossfit, {}, "that compare returns"),
        ("differences", results.crossfit, {"pair": "M2-M1"}, "pair must be one of .*M1-M2"),
        ("accuracy", results.recovery, {"across": "ndp"}, "across must be one of .*nl"),
        ("parameters", results.crossfit, {"model": "M1", "parameter": "b"}, "M1 has no estim"),
    ],
)
def test_what_a_result_does_not_hold_is_refused(plot, result, options, message):
    with pytest.raises(pb.PbcmError, match=message):
        drawn(getattr(pb.plot, plot), result(), **options)


def test_a_design_search_shows_every_point_even_where_they_coincide(tmp_path):
    models, noise = [pb.models.power, pb.models.exponential], pb.Binomial(20)
    found = pb.best_design(models, [1, 2, 3], noise, candidates=[1, 12], replicates=480, seed=1)
    ax = drawn(pb.plot.design, found)
    for row, places in zip(ax.collections, found.x.values, strict=True):
        assert row.get_offsets()[:, 0].tolist() == places.tolist()
        assert len(np.unique(row.get_offsets(), axis=0)) == 3
    assert f"{float(found.recovery[1]):.1%}" in ax.get_yticklabels()[1].get_text()
    assert "designs tried" in pb.report(found, tmp_path / "design.html").read_text(encoding="utf-8")


def test_without_axes_a_plot_makes_its_own():
    from matplotlib import pyplot

    figure = pb.plot.accuracy(results.crossfit()).figure
    assert figure.number in pyplot.get_fignums()
    pyplot.close(figure)
