"""What a fit may count on from every distribution."""

import pickle

import numpy as np
import pytest
from numba import njit
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from pbcm_dask import PbcmError
from pbcm_dask import distributions as d
from pbcm_dask.distributions import foreign
from pbcm_dask.distributions.lba import lba_logpdf, lba_rvs
from pbcm_dask.distributions.variable_precision import (
    variable_precision_logpdf,
    variable_precision_rvs,
)
from pbcm_dask.distributions.wiener import wiener_logpdf, wiener_rvs

# From a predictor and a parameter, each valid from 0.1 to 0.9. A parameter of -1 is invalid.
MAKERS = {
    "wiener": lambda x, p: d.Wiener(x * p, 2 * p, p / 3, lapse=p / 10),
    "wiener, some ranges": lambda x, p: d.Wiener(x, 2 * p, 0.3, start_range=p * (x > 0.5)),
    "wiener, both ranges": lambda x, p: d.Wiener(x, 1, 0.5, start_range=0.1, nondecision_range=p),
    "lba": lambda x, p: d.LBA([x, x * p, 1], 1 + x, 0.1, p),
    "ex-gaussian": lambda x, p: d.ExGaussian(x, p / 10, p),
    "log-normal": lambda x, p: d.ShiftedLogNormal(x, p, 0.1),
    "von mises": lambda x, p: d.VonMises(x, 9 * p),
    "variable precision": lambda x, p: d.VariablePrecision(x, 9 * p * np.ceil(20 * x), 1),
    "categorical": lambda x, p: d.Categorical([x * p, 1 - x * p]),
    "mixture": lambda x, p: d.Mixture([d.VonMises(x, 3), stats.norm(x)], [p, 1 - p]),
}
each = pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)


def responses(distribution, size=None):
    drawn = distribution.rvs(size, random_state=0)
    return drawn if isinstance(drawn, tuple) else (drawn,)


@each
@pytest.mark.parametrize(("trials", "batch"), [(300, 3), (5, 300), (70, 70), (1, 1)])
def test_a_batch_gives_what_single_calls_give(make, trials, batch):
    rng = np.random.default_rng(0)
    x, p = rng.uniform(0.1, 0.9, trials), rng.uniform(0.1, 0.9, batch)
    together = make(x[:, None], p)
    y = responses(together)
    singly = [make(x, p[k]).logpdf(*(column[:, k] for column in y)) for k in range(batch)]
    assert np.isfinite(singly).all()
    assert_allclose(together.logpdf(*y), np.transpose(singly), atol=1e-9, strict=True)


@each
def test_any_shapes_broadcast(make):
    x, p = np.linspace(0.1, 0.9, 4)[:, None, None], np.array([0.2, 0.3, 0.8])
    y = responses(make(0.5, 0.5), (2, 1))
    logs = make(x, p).logpdf(*y)
    single = make(x[3, 0, 0], p[1]).logpdf(*(column[1, 0] for column in y))
    assert logs.shape == (4, 2, 3)
    assert isinstance(single, float)
    assert logs[3, 1, 1] == pytest.approx(single)
    assert make(np.empty((0, 1)), p).logpdf(*responses(make(0.5, 0.5))).shape == (0, 3)
    assert responses(make(np.empty((0, 1)), p))[0].shape == (0, 3)


@each
def test_an_invalid_parameter_gives_nan_and_spoils_nothing_else(make):
    mixed = make(0.6, np.array([0.5, -1, np.nan, np.inf]))
    for values in (mixed.logpdf(*responses(make(0.6, 0.5))), *responses(mixed)):
        assert np.isnan(values).tolist() == [False, True, True, True]


@each
def test_a_missing_response_gives_nan(make):
    distribution = make(0.6, 0.5)
    assert np.isnan(distribution.logpdf(*responses(distribution)[:-1], np.nan))


@each
def test_a_seed_fixes_the_draws_even_after_pickling(make):
    distribution = make(0.6, 0.5)
    copy = pickle.loads(pickle.dumps(distribution))
    assert_array_equal(responses(distribution, 9), responses(copy, 9))
    assert len(responses(distribution)) == len(distribution.measures)


@pytest.mark.parametrize(
    "distribution",
    [
        d.Wiener(1, 2, 0.3),
        d.Wiener(1, 2, 0.3, start_range=0.2),
        d.Wiener(1, 2, 0.4, nondecision_range=0.2),
        d.LBA([1, 2], 1, 0.3, 0.5),
        d.Mixture([d.Wiener(1, 2, 0.3), d.Wiener(1, 2, 0.5)], [0.5, 0.5]),
    ],
)
def test_what_cannot_happen_has_a_log_density_of_minus_infinity(distribution):
    choice, rt = [1, 1, 0, 1, 1, 2, -1, 0.5], [0.3, 0, -1, np.inf, -np.inf, 1, 1, 1]
    assert (distribution.logpdf(choice, rt) == -np.inf).all()


def test_a_mixture_is_over_what_its_components_are_over():
    mixture = d.Mixture([d.LBA([1, 2, 3], 1, 0.2, 0.5), d.Guess(3)], [0.9, 0.1])
    assert (mixture.measures, mixture.options) == (("choice", "time"), 3)
    assert d.Mixture([stats.norm()], [1]).measures is None


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: d.Mixture([d.Guess(), d.VonMises(0, 1)], [0.5, 0.5]), "angle and over time"),
        (lambda: d.Mixture([d.Guess(2), d.Guess(3)], [0.5, 0.5]), "choice among 3"),
        (lambda: d.Mixture([d.Guess(), d.Guess()], [1]), "2 components but 1 weights"),
        (lambda: d.LBA([1, 2], [1, 1, 1], 0.2, 0.5), "threshold lists 3"),
        (lambda: d.Categorical(0.3), "probabilities must be a list"),
    ],
)
def test_a_distribution_put_together_wrongly_names_the_cause(build, cause):
    with pytest.raises(PbcmError, match=cause):
        build()


@pytest.mark.parametrize(
    ("distribution", "logpdf", "rvs", "pack"),
    [
        (d.Wiener(1, 2, 0.3, lapse=0.1), wiener_logpdf, wiener_rvs, tuple),
        (d.LBA([1, 2, 0], 1, 0.3, 0.5), lba_logpdf, lba_rvs, np.array),
        (d.VariablePrecision(0, 5, 1), variable_precision_logpdf, variable_precision_rvs, tuple),
    ],
)
def test_compiled_code_gets_the_same_draws_and_densities(distribution, logpdf, rvs, pack):
    parameters, y = pack([float(p) for p in distribution.parameters]), responses(distribution)
    assert_array_equal(np.ravel(rvs(np.random.default_rng(0), parameters)), y)
    compiled = njit(lambda y, parameters: logpdf(*y, parameters))
    assert compiled(y, parameters) == pytest.approx(distribution.logpdf(*y))


@pytest.mark.parametrize(
    "family",
    ["gamma", "lognorm", "invgauss", "weibull_min", "t", "exponnorm", "vonmises", "pareto"],
)
def test_a_batch_of_scipys_densities_is_what_logpdf_gives(family):
    frozen = getattr(stats, family)(
        np.array([0.5, 2, 3, -1]), np.array([0, 0.3, 1, 0]), [1, 2, 0, 1]
    )
    y = np.array([[-1], [0], [0.3], [0.7], [9], [np.nan]])
    with np.errstate(all="ignore"):
        assert_allclose(foreign.log_density(frozen, y), frozen.logpdf(y), rtol=1e-12)
