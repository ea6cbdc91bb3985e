"""A quadratic in place of a person's log-likelihood, where a population makes it matter.

A quadratic integrates against any normal population in closed form, however narrow. It is
chosen to give the person's posterior the right moments, as in expectation propagation.
"""

import numpy as np

from ..vocabulary.arrays import Floats
from .person import Normal, Person, effective, height, log_sum, normalised, pairs, terms

IMPOSSIBLE = -1e6
"""The log-likelihood of a model that is ruled out. Infinity would not cancel."""


def quadratic(person: Person, population: Normal) -> Floats:
    """The form, in the person's own coordinates."""
    k = len(person.places)
    form = np.zeros((k + 1, k + 1))
    if not person.possible:
        form[0, 0] = -2 * IMPOSSIBLE
        return form
    log_weights = person.log_weights(population)
    if k == 0:
        form[0, 0] = -2 * log_sum(log_weights)
        return form

    broad = _tempered(log_weights, 2 * len(pairs(k)[0]))
    centre, covariance = Normal.of(person.places, broad)
    whiten = np.linalg.inv(np.linalg.cholesky(covariance))
    standard = whiten @ (person.places - centre[:, None])
    below_peak = person.log_likelihood - person.log_likelihood.max()
    form[pairs(k)] = form.T[pairs(k)] = _matched(terms(standard), below_peak, log_weights, broad)
    form = _bounded(form)

    change = np.eye(k + 1)
    change[1:, 0], change[1:, 1:] = -whiten @ centre, whiten
    form = change.T @ form @ change
    excess = height(form, person.places) - person.log_likelihood
    form[0, 0] += 2 * (log_sum(log_weights + excess) - log_sum(log_weights))
    return form


def _tempered(log_weights: Floats, needed: int) -> Floats:
    """Weights flattened until enough draws count."""
    for halvings in range(10):
        weights = normalised(log_weights / 2**halvings)
        if effective(weights) >= min(needed, len(weights) / 3):
            break
    return weights


def _matched(features: Floats, target: Floats, log_weights: Floats, broad: Floats) -> Floats:
    """Least squares, then Newton steps on the divergence from the true posterior.

    Both posteriors are taken over the same draws, so a quadratic target is met exactly.
    """
    weighted = features * broad
    inverse = np.linalg.inv(weighted @ features.T + 1e-9 * np.eye(len(features)))
    weights = normalised(log_weights)

    def divergence(coefficients: Floats) -> tuple[float, Floats]:
        excess = coefficients @ features - target
        logs = log_weights + excess
        total = log_sum(logs)
        return float(total - weights @ excess), np.exp(logs - total)

    best = inverse @ (weighted @ target)
    least, implied = divergence(best)
    floor, step = log_sum(log_weights), 1.0
    for _ in range(6):
        if least - floor < 1e-3:
            break
        tried = best + step * inverse @ (features @ (weights - implied))
        value, moved = divergence(tried)
        if value >= least:
            step /= 3
            continue
        best, least, implied, gain = tried, value, moved, least - value
        if gain < 1e-4:
            break
    return best


def _bounded(form: Floats) -> Floats:
    """Bend a form down until it peaks at most a nat above 0, the best likelihood that was seen.

    Otherwise a slope that holds locally would lure a population to where no data support it.
    """
    curvatures, axes = np.linalg.eigh(form[1:, 1:])
    curvatures, slope = curvatures.clip(1e-9), form[0, 1:]
    rise = ((slope @ axes) ** 2 / curvatures).sum() / 2
    room = max(form[0, 0] / 2, 0) + 1
    bounded = form.copy()
    bounded[1:, 1:] = axes * curvatures @ axes.T
    if rise > room:
        bounded[1:, 1:] += np.outer(slope, slope) * (1 / room - 1 / rise) / 2
    return bounded
