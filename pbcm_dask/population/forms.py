"""Integrals of quadratic log-likelihoods over normal populations.

A person's form starts as their log-likelihood. Once the population's spread is integrated out, it
is their log marginal likelihood as a function of the population's mean. Forms add, and the mean
integrates out of their sum.
"""

from typing import Any, NamedTuple

import numpy as np

from ..numerics.kernels import kernel
from ..vocabulary.arrays import Floats, Integers

WIDEST = 2.0
"""The largest sd of a population on the probit scale, where the stated prior has 1."""


class Terms(NamedTuple):
    """One model as the chain sees it. A spread is held as its rank, from 0 to 1, in its prior."""

    forms: Floats
    """By people."""
    directions: Floats
    """Spreads by entries of x = (1, place)."""
    errors: Floats
    """For each spread, how well one person is measured in that direction."""
    tilts: Floats
    """People by spreads: a term in each rank that mends the log marginal likelihood."""
    guide: Floats
    """Spreads by cells: roughly, the log posterior of the rank if everyone follows the model."""


@kernel
def spread(rank: Floats | float, error: Floats | float) -> Any:
    """The sd at this rank: its prior is flat below the error and log-uniform above it."""
    return error * np.sinh(rank * np.arcsinh(WIDEST / error))


@kernel
def pull_along(forms: Floats, i: int, direction: Floats, out: Floats) -> float:
    """Fill `out` with a form times a direction, and return the curvature along it."""
    n, curvature = len(direction), 0.0
    for a in range(n):
        total = 0.0
        for b in range(1, n):
            if direction[b]:
                total += forms[i, a, b]
        out[a] = total
        curvature += total * direction[a]
    return curvature


@kernel
def blur(forms: Floats, who: Integers, direction: Floats, variance: float, tilts: Floats) -> None:
    """Add a variance along a direction to these people's population."""
    n, pull = len(direction), np.empty(len(direction))
    for i in who:
        growth = 1 + variance * pull_along(forms, i, direction, pull)
        for a in range(n):
            factor = variance / growth * pull[a]
            for b in range(n):
                forms[i, a, b] -= factor * pull[b]
        forms[i, 0, 0] += np.log(growth) - 2 * tilts[i]


@kernel
def marginal(model: Terms, ranks: Floats, who: Integers) -> Floats:
    forms = model.forms.copy()
    for c, rank in enumerate(ranks):
        variance = spread(rank, model.errors[c]) ** 2
        blur(forms, who, model.directions[c], variance, model.tilts[:, c] * rank)
    return forms


@kernel
def heights_at(forms: Floats, x: Floats) -> Floats:
    heights = np.zeros(len(forms))
    for i in range(len(forms)):
        for a in range(len(x)):
            for b in range(len(x)):
                heights[i] -= 0.5 * x[a] * forms[i, a, b] * x[b]
    return heights


@kernel
def log_marginals(model: Terms, means: Floats, ranks: Floats) -> Floats:
    """Populations by people."""
    everyone, x = np.arange(len(model.forms)), np.ones(model.forms.shape[1])
    logs = np.empty((len(means), len(everyone)))
    for draw in range(len(means)):
        x[1:] = means[draw]
        logs[draw] = heights_at(marginal(model, ranks[draw], everyone), x)
    return logs


@kernel
def total_of(forms: Floats, who: Integers) -> Floats:
    """The sum of these people's forms and that of the mean's prior, a standard normal."""
    total = np.eye(forms.shape[1])
    total[0, 0] = 0
    for i in who:
        add(total, forms, i, 1.0, total)
    return total


@kernel
def add(total: Floats, forms: Floats, i: int, sign: float, out: Floats) -> None:
    for a in range(len(total)):
        for b in range(a + 1):
            out[a, b] = total[a, b] + sign * forms[i, a, b]


@kernel
def integrate(total: Floats) -> float:
    """The log integral over the mean. This leaves the form's lower triangle factorised."""
    determinant = 1.0
    for p in range(len(total) - 1, 0, -1):
        determinant *= total[p, p]
        for a in range(p):
            factor = total[p, a] / total[p, p]
            for b in range(a + 1):
                total[a, b] -= factor * total[p, b]
    return -0.5 * (total[0, 0] + np.log(determinant))


@kernel
def draw_mean(total: Floats, rng: np.random.Generator) -> Floats:
    integrate(total)
    x = np.ones(len(total))
    for p in range(1, len(total)):
        x[p] = rng.standard_normal() / np.sqrt(total[p, p])
        for a in range(p):
            x[p] -= total[p, a] / total[p, p] * x[a]
    return x
