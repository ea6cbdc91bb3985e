"""Each built-in agent, task and choice formula is held to a plain statement of it."""

import math

import numpy as np
import pytest

from pbcm_dask import models
from tests.agents.playing import recorded, simulated


def luce(scores, chosen):
    return math.exp(scores[chosen]) / sum(map(math.exp, scores))


def biased(rows, bias):
    for choice, _ in rows:
        yield (bias, 1 - bias)[choice]


def win_stay(rows, noise):
    yield 0.5
    for (last, won), (choice, _) in zip(rows, rows[1:], strict=False):  # noqa: RUF007
        yield 1 - noise / 2 if (choice == last) == won else noise / 2


def learner(rows, rate=0, beta=0, kernel_rate=0, kernel_beta=0, bad=None, options=2):
    value, kernel = [0.5] * options, [0] * options
    for c, r in rows:
        yield luce([beta * value[i] + kernel_beta * kernel[i] for i in range(options)], c)
        value[c] += (rate if bad is None or r > value[c] else bad) * (r - value[c])
        kernel = [k + kernel_rate * ((i == c) - k) for i, k in enumerate(kernel)]


def two_rates(rows, positive_rate, negative_rate, beta):
    return learner(rows, positive_rate, beta, bad=negative_rate, options=4)


def kalman(rows, drift, beta):
    mean, variance = [0.5] * 4, [0.09] * 4
    for c, r in rows:
        yield luce([beta * m for m in mean], c)
        precision = 1 / variance[c] + 4
        mean[c], variance[c] = (mean[c] / variance[c] + 4 * r) / precision, 1 / precision
        mean, variance = [0.9 * m + 0.05 for m in mean], [0.81 * v + drift**2 for v in variance]


def hybrid(rows, rate, beta, weight, eligibility, stickiness):
    free, final, last = [0, 0], [[0, 0], [0, 0]], None
    for a, b, s, r in rows:
        plan = [0.7 * max(final[i]) + 0.3 * max(final[1 - i]) for i in (0, 1)]
        net = [weight * plan[i] + (1 - weight) * free[i] + stickiness * (i == last) for i in (0, 1)]
        yield luce([beta * q for q in net], a)
        yield luce([beta * q for q in final[s]], b)
        free[a] += rate * (final[s][b] - free[a])
        free[a] += rate * eligibility * (r - final[s][b])
        final[s][b] += rate * (r - final[s][b])
        last = a


def pavlovian(rows, rate, sensitivity, go_bias, pavlovian, lapse):
    q, v = [[0, 0] for _ in range(4)], [0] * 4
    for go, s, r in rows:
        yield luce([q[s][0], q[s][1] + go_bias + pavlovian * v[s]], go) * (1 - lapse) + lapse / 2
        q[s][go] += rate * (sensitivity * r - q[s][go])
        v[s] += rate * (sensitivity * r - v[s])


def valence(rows, rate, shape, loss_aversion, consistency):
    expected = [0] * 4
    for deck, x in rows:
        yield luce([(3**consistency - 1) * e for e in expected], deck)
        utility = (x / 100) ** shape if x >= 0 else -loss_aversion * (-x / 100) ** shape
        expected[deck] += rate * (utility - expected[deck])


@pytest.mark.parametrize(
    ("agent", "task", "plain"),
    [
        (models.biased_random, models.bandit, biased),
        (models.win_stay_lose_shift, models.bandit, win_stay),
        (models.rescorla_wagner, models.bandit, learner),
        (models.choice_kernel, models.bandit, learner),
        (models.rescorla_wagner_kernel, models.bandit, learner),
        (models.two_rates.using(options=4), models.drifting_bandit, two_rates),
        (models.kalman_filter.using(options=4, decay=0.9), models.drifting_bandit, kalman),
        (models.two_step_hybrid, models.two_step, hybrid),
        (models.pavlovian_learner, models.go_no_go, pavlovian),
        (models.prospect_valence, models.iowa, valence),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_a_built_in_agent_is_its_plain_loop(agent, task, plain):
    values = agent.space.at(np.random.default_rng(0).uniform(0, 0.7, (len(agent.parameters), 3)))
    columns = simulated(agent, task, values, 60, "python")
    replay, data = recorded(agent, task, columns)
    assert replay.path.name == "lanes"
    for i, found in enumerate(replay.chances(values, data).reshape(-1, 3).T):
        rows = [*zip(*(columns[n][:, i].astype(k) for n, k in task.written.items()), strict=True)]
        given = dict(zip(agent.parameters, values[:, i], strict=True))
        np.testing.assert_allclose(found, [*plain(rows, **given)], rtol=1e-9)


def played(task, trials=40_000):
    """Columns from a player who guesses."""
    rng = np.random.default_rng(0)
    columns = {name: np.zeros(trials, kind) for name, kind in task.written.items()}
    columns |= {n: rng.integers(len(each), size=trials) for n, each in task.responses.items()}
    assert sum(1 for _ in task.function(**columns, **task.constants, rng=rng)) == trials
    return columns


def means(values, groups):
    return np.bincount(groups, values) / np.bincount(groups)


def test_tasks_pay_what_they_state():
    arms, cued, decks = map(played, (models.bandit.using(first=0.4), models.go_no_go, models.iowa))
    np.testing.assert_allclose(means(arms["reward"], arms["choice"]), [0.4, 0.8], atol=0.02)
    stated = [0.2, 0.8, -0.8, -0.2, 0.8, 0.2, -0.2, -0.8]
    np.testing.assert_allclose(
        means(cued["reward"], 2 * cued["cue"] + cued["go"]), stated, atol=0.03
    )
    np.testing.assert_allclose(means(decks["payoff"], decks["deck"]), [-25, -25, 25, 25], atol=12)


def test_a_drifting_arm_forgets_its_past():
    columns = played(models.drifting_bandit)
    paid = columns["reward"][columns["choice"] == 0]
    near, far = (np.corrcoef(paid[lag:], paid[:-lag])[0, 1] for lag in (1, 500))
    assert near == pytest.approx(1 / 3, abs=0.06)  # a uniform chance has a third of the variance
    assert abs(far) < 0.08


def test_choice_formulas_give_even_odds_at_their_points_of_indifference():
    k = math.log(0.1)
    weight = 0.1**0.61 / (0.1**0.61 + 0.9**0.61) ** (1 / 0.61)
    for formula, even, richer in [
        (models.hyperbolic_discounting, (25, 100, 30, k, 1), 1),
        (models.exponential_discounting, (100 / math.e, 100, 10, k, 1), 1),
        (models.expected_utility, (100, 0, 0.5, 25, 0.5, 1), 0),
        (models.prospect_theory, (20, -10, 0.5, 0, 1, 2, 0.61, 1), 0),
        (models.prospect_theory, (100, 0, 0.1, 100 * weight ** (1 / 0.88), 0.88, 2, 0.61, 1), 0),
    ]:
        assert formula(*even) == pytest.approx(0.5)
        assert formula(*np.add(even, np.arange(len(even)) == richer)) > 0.5
