import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

import pbcm_dask as pb
from pbcm_dask.criteria.evidence import PRECISE, THOROUGH, USUAL, log_evidence
from pbcm_dask.fitting.generation import generate
from pbcm_dask.models import M3
from pbcm_dask.numerics.tiles import quietly_on_one_core
from tests.criteria.cases import CASES, TIMES, Case
from tests.criteria.hard import HARD, estimated
from tests.criteria.quadrature import log_likelihood
from tests.fitting.shifted import Shifted, exponential


@pytest.mark.parametrize("name", CASES)
def test_the_evidence_matches_brute_force_within_its_stated_error(name):
    case = CASES[name]
    y = case.data(2 if name in ("FLMP", "dispersion", "unknown sd", "1,000 trials") else 5)
    exact = case.exact(y)
    for precise, most in ((False, 0.7), (True, 0.05)):
        value, error = case.estimated(y, precise)
        assert (np.abs(value - exact) < np.minimum(4 * error + 0.02, most)).all()


@pytest.mark.parametrize("name", ["5 ridges", "5 clipped curves", "step, 100 trials", "tiny rate"])
def test_the_stated_error_holds_for_many_parameters_steps_and_tiny_rates(name):
    case = HARD[name]()
    y = case.data(2)
    exact = case.exact(y)
    for effort, most in ((USUAL, 1.5), (PRECISE, 0.15)):
        value, error = estimated(case, y, effort)
        assert (np.abs(value - exact) < np.minimum(3.5 * error, most)).all()


def test_the_evidence_holds_where_the_likelihood_drops_from_its_peak_to_zero():
    bound, mean = Shifted(exponential, 200), np.linspace(-4, 0, 4001)[1::2, None]
    with quietly_on_one_core():
        _, data = generate(bound, 1, range(8))
        value, error = log_evidence(bound, data, pb.Search()(bound, data), PRECISE)
    # The integral over the delay has a closed form.
    rate, longest = 200 * np.exp(-mean), data.y.min(axis=0).clip(max=1)
    over_delay = np.log(-np.expm1(-rate * longest) / rate) - rate * (data.y.mean(axis=0) - longest)
    exact = logsumexp(over_delay - 200 * mean, axis=0) - np.log(len(mean))
    assert (np.abs(value - exact) < np.minimum(3.5 * error, 0.1)).all()


def test_a_thorough_effort_is_right_to_a_hundredth_of_a_nat():
    case = HARD["3 ridges"]()
    y = case.data(1)
    assert estimated(case, y, THOROUGH)[0] == pytest.approx(case.exact(y), abs=0.01)


def test_the_precise_evidence_counts_both_of_two_narrow_peaks():
    both = Case(CASES["two modes"].model, TIMES, pb.Gaussian(1e-4))
    y = both.data(10)
    one = both._replace(model=both.model.using(a=(0, 1)))
    assert both.estimated(y, True).value == pytest.approx(one.estimated(y, True).value, abs=0.05)


def test_without_parameters_the_evidence_is_the_likelihood():
    case = Case(M3.using(a=0.5, b=1), TIMES, pb.Binomial(20))
    y = case.data(4)
    exact = stats.binom.logpmf(np.round(20 * y.T), 20, (1 + TIMES) ** -0.5).sum(axis=1)
    assert case.estimated(y).value == pytest.approx(exact)


@pytest.mark.parametrize(
    ("noise", "y", "peer"),
    [
        (pb.Binomial(10), [0.2, 0.7], lambda p: stats.binom.logpmf([2, 7], 10, p).sum()),
        (pb.Multinomial(10), [0.3, 0.7], lambda p: stats.multinomial.logpmf([3, 7], 10, p)),
        (pb.Poisson(), [0, 2], lambda p: stats.poisson.logpmf([0, 2], p).sum()),
        (pb.Gaussian(0.3), [0, 2], lambda p: stats.norm.logpdf([0, 2], p, 0.3).sum()),
    ],
)
def test_the_oracles_likelihoods_are_scipys(noise, y, peer):
    mean = np.array([0.4, 0.6])
    assert log_likelihood(noise, np.array(y), mean) == pytest.approx(peer(mean))
