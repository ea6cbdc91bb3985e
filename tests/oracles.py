"""Slow, plain fits that share no code with ours."""

import itertools

import numpy as np
from scipy.optimize import least_squares


def limits(model):
    return np.array([(prior.low, prior.high) for prior in model.priors.values()]).T


def scipy_fit(model, x, y, start=None, **tolerances):
    """The usual loop's body: bounded least squares from the middle of the ranges."""
    bounds, function = limits(model), model.function
    start = bounds.mean(axis=0) if start is None else start
    return least_squares(lambda p: function(x, *p) - y, start, bounds=bounds, **tolerances)


def dense_search(model, x, stack, nodes=40_000):
    """Each row's least mean squared error: a dense grid, then a tight polish of its best node."""
    low, high = limits(model)
    # Crowded towards the bounds, where narrow basins hide.
    axis = np.sin(np.linspace(1e-4, np.pi / 2 - 1e-4, round(nodes ** (1 / len(low))))) ** 2
    grid = low + (high - low) * np.array(list(itertools.product(axis, repeat=len(low))))
    means = np.array([model(x, *node) for node in grid])
    norms, tight = (means**2).sum(axis=1), {"ftol": 1e-14, "xtol": 1e-14, "gtol": 1e-14}
    polished = (
        scipy_fit(model, x, y, grid[np.argmin(norms - 2 * means @ y)], **tight) for y in stack
    )
    return np.array([2 * fit.cost / len(x) for fit in polished])


def missed(ours, best):
    """Fits more than 1e-6 (relative) above the best. A perfect fit needs an absolute margin."""
    return ~(ours <= best * (1 + 1e-6) + 1e-14)


def binomial_evidence(model, x, stack, trials, nodes=2**17):
    """Each row's log marginal likelihood up to a constant, by the midpoint rule."""
    low, high = limits(model)
    side = min(round(nodes ** (1 / len(low))), 5000)
    axes = np.meshgrid(*[(np.arange(side) + 0.5) / side] * len(low))
    values = [a + (b - a) * axis.reshape(-1, 1) for a, b, axis in zip(low, high, axes, strict=True)]
    p = np.clip(model(x, *values), 1e-12, 1 - 1e-12)
    logs, evidence = trials * np.hstack([np.log(p), np.log(1 - p)]), []
    for part in np.array_split(np.hstack([stack, 1 - stack]), 1 + len(stack) // 32):
        likelihoods = part @ logs.T
        peak = likelihoods.max(axis=1, keepdims=True)
        relative = np.exp(np.maximum(likelihoods - peak, -80), dtype=np.float32)
        evidence.append(peak[:, 0] + np.log(relative.mean(axis=1)))
    return np.concatenate(evidence)


def calibration_error(probability, truth, bins=10):
    """The expected gap between the most probable model's probability and its hit rate."""
    confidence, right = probability.max(axis=1), probability.argmax(axis=1) == truth
    gaps = np.bincount(np.minimum(confidence * bins, bins - 1).astype(int), confidence - right)
    return np.abs(gaps).sum() / len(truth)
