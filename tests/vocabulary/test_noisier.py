import numpy as np
import pytest
from scipy import stats

import pbcm_dask as pb
from pbcm_dask.vocabulary.data import Data
from pbcm_dask.vocabulary.noisier import noisier

P, K = np.array([0.1, 0.3, 0.6]), np.array([9, 4, 7])
SIZE = 1 / 0.054 - 1
BINOMIAL, MULTINOMIAL, POISSON = pb.Binomial(20), pb.Multinomial(20), pb.Poisson()
GAUSSIAN = pb.Gaussian(0.05)


def contaminated(usual, broad):
    return 0.98 * usual + 0.02 * broad


CASES = [
    (BINOMIAL, "lapses", stats.binom.pmf(K, 20, 0.95 * P + 0.025)),
    (BINOMIAL, "overdispersion", stats.betabinom.pmf(K, 20, P * SIZE, (1 - P) * SIZE)),
    (BINOMIAL, "an outlier", contaminated(stats.binom.pmf(K, 20, P), 1 / 21)),
    (MULTINOMIAL, "lapses", stats.multinomial.pmf(K, 20, 0.95 * P + 0.05 / 3)),
    (MULTINOMIAL, "overdispersion", stats.dirichlet_multinomial.pmf(K, P * SIZE, 20)),
    (POISSON, "overdispersion", stats.nbinom.pmf(K, 1 / 0.054, 1 / (1 + 0.054 * 20 * P))),
    (POISSON, "an outlier", contaminated(stats.poisson.pmf(K, 20 * P), 0.1 / (K + 1))),
    (GAUSSIAN, "overdispersion", stats.norm.pdf(K / 20, P, 0.125)),
    (GAUSSIAN, "an outlier", contaminated(*stats.norm.pdf(K / 20, P, [[0.05], [0.5]]))),
]


@pytest.mark.parametrize(("stated", "assumption", "density"), CASES)
def test_a_noisier_likelihood_is_scipys_and_its_slope_is_its_own(stated, assumption, density):
    noise, scale = noisier(stated, 3)[assumption][-1], 20 if stated is POISSON else 1
    mean, data = P[:, None] * scale, Data.of(K[:, None] / 20 * scale)
    total = noise.total(mean, data)
    assert noise.report(total, data) == pytest.approx(-np.log(density).sum())
    assert noise.against(mean)(data)[0] == pytest.approx(total)
    rise = (noise.terms(mean + 1e-6, data.y) - noise.terms(mean - 1e-6, data.y)) / 2e-6
    assert noise.derivatives(mean, data.y)[0] == pytest.approx(rise, rel=1e-4, abs=1e-6)


def test_under_an_unknown_sd_the_farthest_point_has_ten_times_the_sd():
    (noise,) = noisier(pb.Gaussian((0.01, 1)), 3)["an outlier"]
    data, sd = Data.of(K[:, None] / 20), np.geomspace(0.01, 1, 20_001)[:, None]
    density = 0.02 * stats.norm.pdf(K / 20, P, sd * [10, 1, 1]).prod(axis=1).mean()
    nll = noise.marginal_nll(noise.total(P[:, None], data), 3) + noise.constant(data.y).sum()
    assert nll == pytest.approx(-np.log(density), abs=1e-3)
