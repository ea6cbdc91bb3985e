import numpy as np
import pytest
from scipy import stats

import pbcm_dask as pb
from pbcm_dask.criteria.adequacy import adequacy
from pbcm_dask.fitting.fitter import Fitter
from pbcm_dask.numerics.tiles import quietly_on_one_core
from tests.criteria.cases import DELAYS, assessment


@pb.model(a=(-9, 9), b=(-9, 9))
def line(t, a, b):
    return a + b * t


def adequacy_of_bends(fitter):
    """A line, fitted to data that bend ever more away from one."""
    y = np.outer(np.sin(DELAYS), np.linspace(1, 5, 12))
    case = assessment(line, DELAYS, pb.Gaussian(1), y, fit=fitter)
    with quietly_on_one_core():
        fits = case.most_likely
        return 2 * fits.total, adequacy(case.bound, case.data, fits, 1, 0.001)


def test_a_lines_adequacy_is_the_chi_square_test():
    squares, found = adequacy_of_bends(pb.Search())
    exact = stats.chi2.sf(squares, len(DELAYS) - 2)
    assert exact.min() < 0.01 < 0.5 < exact.max()
    # A test stops once 20 simulations are worse, which leaves a relative error of 22%.
    assert np.abs(np.log(found.p_value / exact)).max() < 3 / np.sqrt(20)
    assert found.misfit == pytest.approx(squares / (len(DELAYS) - 2), rel=0.2)


def test_skipping_the_fits_that_cannot_count_changes_no_p_value():
    class Unknown(Fitter):
        def __call__(self, *arguments):
            return pb.Search()(*arguments)

    _, every_fit = adequacy_of_bends(Unknown())
    assert adequacy_of_bends(pb.Search())[1].p_value.tolist() == every_fit.p_value.tolist()
