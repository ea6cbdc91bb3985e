"""A Markov chain over followers, shares and populations, for quadratic log-likelihoods."""

from collections.abc import Sequence

import numpy as np

from ..numerics.kernels import kernel
from ..vocabulary.arrays import Floats, Integers
from .forms import Terms, draw_mean, heights_at, integrate, marginal, total_of
from .moves import choose, move_people, move_shares, move_spreads, two_of


@kernel
def _guided(model: Terms, who: Integers, rng: np.random.Generator) -> Floats:
    """Ranks that suit so many followers."""
    cells, power = model.guide.shape[1], len(who) / len(model.forms)
    fresh = np.empty(len(model.guide))
    for c in range(len(fresh)):
        fresh[c] = (choose(power * model.guide[c], rng) + rng.random()) / cells
    return fresh


@kernel
def _worth(model: Terms, forms: Floats, ranks: Floats, who: Integers) -> float:
    """The log posterior of these followers and ranks, less the log density of `_guided`."""
    cells, power = model.guide.shape[1], len(who) / len(model.forms)
    worth = integrate(total_of(forms, who))
    for c, rank in enumerate(ranks):
        logs = power * model.guide[c]
        worth -= logs[min(int(rank * cells), cells - 1)] - np.log(np.exp(logs).mean())
    return worth


@kernel
def _swap(
    models: Sequence[Terms],
    forms: list[Floats],
    ranks: list[Floats],
    follows: Integers,
    rng: np.random.Generator,
) -> None:
    """Let two models trade all their followers.

    Between "all follow this" and "all follow that" lie states that pay for two populations,
    which people who move one at a time would hardly ever cross.
    """
    a, b = two_of(len(models), rng)
    of_a, of_b = np.flatnonzero(follows == a), np.flatnonzero(follows == b)
    gain, fresh = 0.0, []
    for m, now, then in ((a, of_a, of_b), (b, of_b, of_a)):
        tried = _guided(models[m], then, rng)
        gain += _worth(models[m], marginal(models[m], tried, then), tried, then)
        gain -= _worth(models[m], forms[m], ranks[m], now)
        fresh.append(tried)
    if np.log(rng.random()) < gain:
        for i in range(len(follows)):
            if follows[i] == a or follows[i] == b:
                follows[i] = a + b - follows[i]
        for side, m in enumerate((a, b)):
            ranks[m] = fresh[side]
            forms[m] = marginal(models[m], ranks[m], np.arange(len(follows)))


@kernel
def walk(
    models: Sequence[Terms], follows: Integers, sweeps: int, rng: np.random.Generator
) -> tuple[Floats, list[Floats], list[Floats], Floats]:
    """Shares, each model's means and ranks, and log marginal likelihoods, all by sweeps."""
    count, everyone = len(models), np.arange(len(follows))
    ranks = [_guided(model, everyone, rng) for model in models]
    forms = [marginal(models[m], ranks[m], everyone) for m in range(count)]
    shares, logs = np.ones((sweeps, count)), np.zeros((sweeps, len(follows), count))
    all_means = [np.empty((sweeps, model.forms.shape[1] - 1)) for model in models]
    all_ranks = [np.empty((sweeps, len(model.errors))) for model in models]
    for sweep in range(sweeps):
        for m in range(count):
            who = np.flatnonzero(follows == m)
            x = draw_mean(total_of(forms[m], who), rng)
            move_spreads(models[m], forms[m], ranks[m], x, who, rng)
            forms[m] = marginal(models[m], ranks[m], everyone)
            all_means[m][sweep], all_ranks[m][sweep] = x[1:], ranks[m]
            logs[sweep, :, m] = heights_at(forms[m], x)
        if count > 1:
            shares[sweep] = move_shares(logs[sweep], follows, rng)
            move_people(forms, follows, rng)
            _swap(models, forms, ranks, follows, rng)
    return shares, all_means, all_ranks, logs
