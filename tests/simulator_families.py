"""Pairs of simulators whose Bayes rule is known: linear Gaussian data under a one-to-one map."""

import inspect
from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.special import expit, logit

import pbcm_dask as pb

POINTS, SD = 16, 0.5
UNITS = np.geomspace(0.01, 1000, POINTS)


def _coupled(z, sign):
    """Every second value gains the square of its neighbour."""
    y = z.copy()
    y[..., 1::2] += sign * z[..., ::2] ** 2 / 2
    return y


MAPS = {
    "logistic": (expit, logit),
    "mixed units": (lambda z: UNITS * np.exp(z / 2), lambda y: 2 * np.log(y / UNITS)),
    "coupled": (lambda z: _coupled(z, 1), lambda y: _coupled(y, -1)),
}


class Rival(NamedTuple):
    name: str
    loadings: np.ndarray
    family: str

    @property
    def model(self):
        names, loadings = [f"p{i}" for i in range(self.loadings.shape[1])], self.loadings
        forward = MAPS[self.family][0]

        def run(point, runs, rng, **values):
            return forward(loadings @ [values[n] for n in names] + SD * rng.standard_normal(POINTS))

        arguments = "point", *names, "runs", "rng"
        run.__signature__ = inspect.Signature([inspect.Parameter(a, 1) for a in arguments])
        return pb.simulator(name=self.name, **dict.fromkeys(names, stats.norm()))(run)

    def sample(self, count, rng):
        """True values and data, one to a row."""
        truth = rng.standard_normal((count, self.loadings.shape[1]))
        latent = truth @ self.loadings.T + SD * rng.standard_normal((count, POINTS))
        return truth, MAPS[self.family][0](latent)

    @property
    def covariance(self):
        return self.loadings @ self.loadings.T + SD**2 * np.eye(POINTS)

    def log_evidence(self, y):
        """Up to the map's Jacobian, which rivals share."""
        return stats.multivariate_normal(cov=self.covariance).logpdf(MAPS[self.family][1](y))

    def posterior_mean(self, y):
        return MAPS[self.family][1](y) @ np.linalg.solve(self.covariance, self.loadings)


def rivals(family, parameters):
    rng = np.random.default_rng([parameters, len(family)])
    shared, *own = rng.standard_normal((3, POINTS, parameters)) / np.sqrt(parameters)
    return [Rival(name, shared + 0.3 * each, family) for name, each in zip("AB", own, strict=True)]
