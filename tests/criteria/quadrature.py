"""Marginal likelihoods by brute force, sharing nothing with the package but a model's formula."""

import numpy as np
from scipy import stats
from scipy.special import expit, gammaln, log_expit, logsumexp, xlog1py, xlogy

import pbcm_dask as pb


def log_likelihood(noise, y, mean):
    """Points run along the last axis of `mean`. Predictions are clipped, as for drawing data."""
    if isinstance(noise, pb.Gaussian):
        squares = ((y - mean) ** 2).sum(axis=-1)[..., None]
        sd = np.atleast_1d(noise.sd)
        if isinstance(noise.sd, tuple):
            sd = np.geomspace(*noise.sd, 129)[1::2]
        each = -squares / (2 * sd**2) - len(y) * np.log(sd * np.sqrt(2 * np.pi))
        return logsumexp(each, axis=-1) - np.log(len(sd))
    if isinstance(noise, pb.Poisson):
        rate = np.maximum(mean, 1e-12)
        return (xlogy(y, rate) - rate - gammaln(y + 1)).sum(axis=-1)
    n, hits = noise.trials, np.round(y * noise.trials)
    if isinstance(noise, pb.Multinomial):
        shares = mean / mean.sum(axis=-1, keepdims=True)
        return gammaln(n + 1) + (xlogy(hits, shares) - gammaln(hits + 1)).sum(axis=-1)
    p = np.clip(mean, 1e-12, 1 - 1e-12)
    if noise.dispersion:
        size = 1 / noise.dispersion - 1
        return stats.betabinom.logpmf(hits, n, p * size, (1 - p) * size).sum(axis=-1)
    ways = gammaln(n + 1) - gammaln(hits + 1) - gammaln(n - hits + 1)
    return (ways + xlogy(hits, p) + xlog1py(n - hits, -p)).sum(axis=-1)


def log_integral(log_height, shape=(), zooms=2, nodes=64):
    """Over (0, 1), for an array of functions at once, closing in on where each has its mass."""
    low, high = np.zeros((*shape, 1)), np.full((*shape, 1), np.pi / 2)
    for count in [24] * zooms + [nodes]:
        step = (high - low) / count
        angle = low + step * (np.arange(count) + 0.5)
        terms = log_height(np.sin(angle) ** 2) + np.log(np.sin(2 * angle) * step)
        matters = terms >= terms.max(axis=-1, keepdims=True) - 14
        low = np.maximum(np.where(matters, angle, 9).min(axis=-1, keepdims=True) - step, low)
        high = np.minimum(np.where(matters, angle, -9).max(axis=-1, keepdims=True) + step, high)
    return logsumexp(terms, axis=-1)


def by_quadrature(model, x, noise, y, priors=None, **effort):
    """For one or two parameters. `priors` holds the SciPy distributions of any that have one."""
    quantiles = [
        (priors or {}).get(name, stats.uniform(prior.low, prior.high - prior.low)).ppf
        for name, prior in model.priors.items()
    ]

    def log_height(*unit):
        values = [quantile(u)[..., None] for quantile, u in zip(quantiles, unit, strict=True)]
        with np.errstate(all="ignore"):
            return np.nan_to_num(log_likelihood(noise, y, model(x, *values)), nan=-1e300)

    if len(quantiles) == 1:
        return log_integral(log_height, **effort)
    return log_integral(
        lambda outer: log_integral(lambda u: log_height(u, outer[:, None]), outer.shape, **effort),
        **effort,
    )


def flmp_by_quadrature(y, trials, nodes=18):
    """Given the visual supports, the five auditory integrals are apart, so a 5-D grid will do.

    `y` is a 6 x 6 table without its first cell. Row and column 0 lack that modality.
    """
    hits = np.round(np.append(0, y) * trials).reshape(6, 6)

    def height(i, j, logit):
        return np.exp(stats.binom.logpmf(hits[i, j], trials, expit(logit)))

    def prior(logit):
        return np.exp(log_expit(logit) + log_expit(-logit)) * (logit[1] - logit[0])

    audio, ends = np.linspace(-11, 11, 111), np.tile([-10.0, 10.0], (5, 1))
    for count in (12, 12, nodes):
        visual = np.linspace(*ends.T, count).T
        joint = 1.0
        for j, grid in enumerate(visual):
            joint = np.multiply.outer(joint, height(0, j + 1, grid) * prior(grid))
        for i in range(1, 6):
            both = [height(i, j + 1, audio[:, None] + grid) for j, grid in enumerate(visual)]
            left = np.einsum("a,ab,ac->bca", height(i, 0, audio) * prior(audio), *both[:2])
            right = np.einsum("ad,ae,af->adef", *both[2:]).reshape(len(audio), -1)
            joint *= (left.reshape(-1, len(audio)) @ right).reshape(joint.shape)
        for j, grid in enumerate(visual):
            margin = np.moveaxis(joint, j, 0).reshape(count, -1).sum(axis=1)
            kept = grid[margin > 1e-3 * margin.max()]
            ends[j] = kept[0] - (grid[1] - grid[0]), kept[-1] + (grid[1] - grid[0])
    return np.log(joint.sum())
