"""The chain's small steps: of spreads, of shares, and of one person at a time."""

import numpy as np

from ..numerics.kernels import kernel
from ..vocabulary.arrays import Floats, Integers
from .forms import Terms, add, blur, integrate, pull_along, spread, total_of


@kernel
def choose(logs: Floats, rng: np.random.Generator) -> int:
    top, total, chosen = logs.max(), 0.0, 0
    for option in range(len(logs)):
        weight = np.exp(logs[option] - top)
        total += weight
        if rng.random() * total < weight:
            chosen = option
    return chosen


@kernel
def move_spreads(
    model: Terms, forms: Floats, ranks: Floats, x: Floats, who: Integers, rng: np.random.Generator
) -> None:
    """Metropolis steps of several sizes for each spread, given the mean."""
    pull, curvature, slope = np.empty(len(x)), np.empty(len(who)), np.zeros(len(who))
    for c in range(len(ranks)):
        direction, tilt = model.directions[c], 0.0
        for row, i in enumerate(who):
            curvature[row], slope[row] = pull_along(forms, i, direction, pull), 0.0
            for a in range(len(x)):
                slope[row] += pull[a] * x[a]
            tilt += model.tilts[i, c]
        first, before, level = ranks[c], spread(ranks[c], model.errors[c]) ** 2, 0.0
        for size in (4.0, 1.5, 0.6):
            rank = ranks[c] + size * rng.standard_normal() / np.sqrt(1 + len(who))
            rank = abs((rank + 1) % 2 - 1)
            change = spread(rank, model.errors[c]) ** 2 - before
            tried = tilt * (rank - first)
            for row in range(len(who)):
                growth = 1 + change * curvature[row]
                tried += 0.5 * (change * slope[row] ** 2 / growth - np.log(growth))
            if np.log(rng.random()) < tried - level:
                ranks[c], level = rank, tried
        change = spread(ranks[c], model.errors[c]) ** 2 - before
        blur(forms, who, direction, change, model.tilts[:, c] * (ranks[c] - first))


@kernel
def move_shares(logs: Floats, follows: Integers, rng: np.random.Generator) -> Floats:
    """Draw the shares, move them with the followers summed out, and draw the followers again.

    Where evidence is weak, shares and followers would otherwise hold each other in place.
    """
    people, models = logs.shape
    shares = np.array([rng.standard_gamma(1.0 + (follows == m).sum()) for m in range(models)])
    shares /= shares.sum()
    odds = np.empty_like(logs)
    for i in range(people):
        top = logs[i].max()
        for m in range(models):
            odds[i, m] = np.exp(logs[i, m] - top)
    for _ in range(models):
        a, b = two_of(models, rng)
        moved = rng.random() * (shares[a] + shares[b]) - shares[a]
        gain = 0.0
        for i in range(people):
            now = 0.0
            for m in range(models):
                now += odds[i, m] * shares[m]
            gain += np.log1p(moved * (odds[i, a] - odds[i, b]) / now)
        if np.log(rng.random()) < gain:
            shares[a] += moved
            shares[b] -= moved
    log_shares, row = np.log(shares), np.empty(models)
    for i in range(people):
        for m in range(models):
            row[m] = logs[i, m] + log_shares[m]
        follows[i] = choose(row, rng)
    return shares


@kernel
def two_of(models: int, rng: np.random.Generator) -> tuple[int, int]:
    first = int(rng.random() * models)
    return first, (first + 1 + int(rng.random() * (models - 1))) % models


@kernel
def move_people(forms: list[Floats], follows: Integers, rng: np.random.Generator) -> None:
    """Offer each person another model, with shares and means integrated out.

    A model without followers then predicts as its prior does, and so can regain some.
    """
    models = len(forms)
    totals = [total_of(forms[m], np.flatnonzero(follows == m)) for m in range(models)]
    work = [total.copy() for total in totals]
    levels = np.array([integrate(each) for each in work])
    counts = np.bincount(follows, minlength=models)
    for i in range(len(follows)):
        a = follows[i]
        b = (a + 1 + int(rng.random() * (models - 1))) % models
        add(totals[a], forms[a], i, -1.0, work[a])
        add(totals[b], forms[b], i, 1.0, work[b])
        left, joined = integrate(work[a]), integrate(work[b])
        if rng.random() * counts[a] < (counts[b] + 1) * np.exp(
            left + joined - levels[a] - levels[b]
        ):
            add(totals[a], forms[a], i, -1.0, totals[a])
            add(totals[b], forms[b], i, 1.0, totals[b])
            follows[i], levels[a], levels[b] = b, left, joined
            counts[a] -= 1
            counts[b] += 1
