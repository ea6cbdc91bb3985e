import csv

import dask
import numpy as np
import pytest
import xarray as xr
from scipy import stats

from pbcm_dask.classifiers import paper
from pbcm_dask.paper import published
from pbcm_dask.paper.artificial import artificial, beside_the_paper
from pbcm_dask.vocabulary.errors import InputError


@pytest.fixture(scope="module")
def study():
    return artificial(12, seed=1, nbs=1000, nts=400)


def test_the_typed_accuracies_are_the_papers(reference_data):
    with open(reference_data / "pbcm_paper_accuracy.csv") as file:
        expected = [(*row[:3], float(row[3])) for row in list(csv.reader(file))[1:]]
    assert expected == [
        (boundaries, name, f"S{number}", accuracy)
        for boundaries, table in published.ACCURACY.items()
        for name in paper()
        for number, accuracy in enumerate(table[name], 1)
    ]


@pytest.mark.parametrize("name", ["E-search-1000", "parametric", "kernel", "k-NN", "vicinity"])
def test_the_well_defined_classifiers_come_near_table_2(study, name):
    # The full study's margin of 2 points, widened by the noise of so few repetitions.
    ours = 100 * study.sel(boundaries="estimated", classifier=name).squeeze()
    gap = abs(ours.accuracy - published.ACCURACY["estimated"][name])
    assert (gap < 2 + 3 * ours.accuracy_se).all()


def test_a_single_boundary_gives_up_one_tail_of_a_nested_pair(study):
    accuracy = study.accuracy.sel(classifier="E-search-1000", pair="S1").squeeze()
    np.testing.assert_allclose(accuracy.sel(boundaries=["estimated", "single"]), [1, 0.75], 0.02)


def test_smooth_beats_knn(study):
    mean = study.accuracy.mean(["boundaries", "pair", "nbs", "nts"])
    assert mean.sel(classifier="Smooth") > mean.sel(classifier="k-NN")


def test_the_standard_error_is_binomial_where_the_boundary_is_known(study):
    cell = study.sel(boundaries="estimated", classifier="parametric", pair="S2").squeeze()
    best = stats.norm.cdf(0.5)
    error = np.sqrt(best * (1 - best) / (12 * 800))
    assert float(cell.accuracy_se) == pytest.approx(error, rel=0.5)
    assert float(cell.accuracy) == pytest.approx(best, abs=3 * error)
    assert cell.cannot_say == cell.cannot_say_se == 0


def test_runtime_is_normalised_to_the_slowest_cell(study):
    assert study.normalised_runtime.max() == 1


def test_a_recorded_seed_repeats_a_cell_whatever_the_scheduler_and_the_other_cells():
    first = artificial(1, nbs=20, nts=50)
    with dask.config.set(scheduler="synchronous"):
        again = artificial(1, first.attrs["seed"], nbs=[10, 20], nts=50)
    xr.testing.assert_equal(first.accuracy, again.accuracy.sel(nbs=[20]))
    assert first.accuracy_se.isnull().all()


def test_the_text_sets_our_figures_beside_the_papers(study):
    text = beside_the_paper(study)
    ours = study.sel(classifier="E-search-1000", pair="S3").squeeze()
    for boundaries, accuracy, runtime in ("estimated", 96.96, 0.89), ("single", 89.48, 0.0016):
        cell = ours.sel(boundaries=boundaries)
        assert f"{100 * float(cell.accuracy):.2f}/{accuracy}" in text
        assert f"{float(cell.normalised_runtime):.1e}/{runtime:.1e}" in text
    assert text.count("\nSmooth ") == 4


@pytest.mark.parametrize(
    ("name", "value"),
    [("repetitions", 0), ("seed", -1), ("nbs", 9), ("nbs", [20, 20]), ("nts", []), ("nts", 2.5)],
)
def test_unusable_settings_are_refused_by_name(name, value):
    with pytest.raises(InputError, match=f"^{name} "):
        artificial(**{name: value})
