"""Synthetic groups, and a simple importance sampler in place of the engine."""

import numpy as np
from scipy.special import expit, log_expit, logsumexp, ndtr, ndtri, softmax

from pbcm_dask.population.inputs import Candidate, Draws


def candidate(log_likelihood, ranges, people, rng, draws=256, **structure):
    """A model with uniform priors, whose `log_likelihood(values, person)` broadcasts."""
    low, high = np.array(ranges, float).reshape(-1, 2).T[..., None]
    k, everyone = len(low), np.arange(people)

    def values(unit):
        return low + unit * (high - low)

    def at(unit, person):
        return log_likelihood(values(unit), person)

    if not k:
        logs = at(np.empty((0, people)), everyone)[:, None]
        return Candidate([Draws(np.empty((0, 1)), each, each) for each in logs], values)

    # Adapt a normal to each posterior on the probit scale. An eighth of the draws are the prior's.
    mean, root, wide = np.zeros((people, k, 1)), np.tile(np.eye(k), (people, 1, 1)), draws // 8
    for _ in range(3 + k):
        z = rng.standard_normal((people, k, draws))
        z[..., wide:] = mean + root @ z[..., wide:]
        prior = -0.5 * (z**2).sum(axis=1)
        bell = -0.5 * ((np.linalg.inv(root) @ (z - mean)) ** 2).sum(axis=1)
        bell -= np.linalg.slogdet(root)[1][:, None]
        unit = ndtr(z).clip(1e-12, 1 - 1e-12)
        logs = at(np.hstack(list(unit)), everyone.repeat(draws)).reshape(people, draws)
        log_weight = logs + prior - np.logaddexp(prior + np.log(wide), bell + np.log(draws - wide))
        weights = softmax(log_weight, axis=1)[:, None]
        trust = 1 / (1 + k * (weights**2).sum(axis=2, keepdims=True))
        mean = (z * weights).sum(axis=2, keepdims=True)
        covariance = 1.7 * ((z - mean) * weights) @ (z - mean).mT
        root = np.linalg.cholesky(trust * covariance + (1 - trust) * 0.7 * root @ root.mT)
    found = list(map(Draws, unit, logs, log_weight, strict=True))
    return Candidate(found, values, log_likelihood=at, **structure)


def log_evidence(candidates):
    """People by models, with the ranges as priors."""
    return np.array([[logsumexp(p.log_weight) for p in c.people] for c in candidates.values()]).T


def binomial(log_odds, successes, trials):
    """Summed over the first axis."""
    return (trials * log_expit(log_odds) - (trials - successes) * log_odds).sum(axis=0)


STIMULI = np.linspace(-3, 3, 7)[:, None]
TRIALS = 30


def psychometric(biases, rng, width=3, **options):
    """Logistic curves at 7 levels of 30 trials, whose slopes are log-normal around 1.2."""
    people = len(biases)
    slopes = 1.2 * np.exp(0.25 * rng.standard_normal(people))
    counts = rng.binomial(TRIALS, expit(slopes * (STIMULI - biases)))

    def curve(values, person):
        bias = values[1] if len(values) > 1 else 0
        return binomial(values[0] * (STIMULI - bias), counts[:, person], TRIALS)

    return {
        "unbiased": candidate(curve, [(0.1, 5)], people, rng, **options),
        "biased": candidate(curve, [(0.1, 5), (-width, width)], people, rng, **options),
    }


def measured(scores, error, rng, **options):
    """Scores (coordinates, people) with normal errors, whose true values have standard normal
    priors. A NaN was not measured."""
    k, people = scores.shape

    def log_likelihood(unit, person):
        return -0.5 * np.nansum(((ndtri(unit) - scores[:, person]) / error) ** 2, axis=0)

    found = candidate(log_likelihood, [(0, 1)] * k, people, rng, **options)
    return Candidate(found.people, ndtri, found.levels, found.applies, found.log_likelihood)
