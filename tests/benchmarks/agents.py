"""Fitting agents, beside a Python loop with SciPy, Numba with SciPy, and vmapped JAX.

Run `python -m tests.benchmarks.agents`. All fit the same synthetic sessions. Numba and JAX add
random starts until they miss at most 1% of the best known optima. Compiling is not counted.
"""

import itertools
import time
from functools import cache

import jax
import numba
import numpy as np
from jax import numpy as jnp
from jax.scipy.optimize import minimize as jax_minimize
from scipy.optimize import minimize

import pbcm_dask as pb
from pbcm_dask.binding.kinds import bind
from pbcm_dask.numerics.tiles import quietly_on_one_core
from tests.benchmarks.clock import cpu

jax.config.update("jax_enable_x64", True)
SETS, MOST_STARTS, MISSED = 100, 8, 0.01
"""An optimum is missed by more than `MISSED` nats."""


@pb.agent(rate=(0, 1), beta=(0, 10))
def plain(choice, reward, rate, beta, options=2):
    value = np.full(options, 0.5)
    for t in range(len(choice)):
        yield pb.softmax(beta * value)
        value[choice[t]] += rate * (reward[t] - value[choice[t]])


@pb.agent(rate=(0, 1), beta=(0, 10), decay=(0, 0.5))
def forgetful(choice, reward, rate, beta, decay, options=2):
    value = np.full(options, 0.5)
    for t in range(len(choice)):
        yield pb.softmax(beta * value)
        value[choice[t]] += rate * (reward[t] - value[choice[t]])
        value = value + decay * (0.5 - value)


@pb.agent(rate=(0, 1), beta=(0, 10), decay=(0, 0.5), loss_rate=(0, 1), stay=(-2, 2))
def sticky(choice, reward, rate, beta, decay, loss_rate, stay, options=2):
    value, last = np.full(options, 0.5), np.zeros(options)
    for t in range(len(choice)):
        yield pb.softmax(beta * value + stay * last)
        value[choice[t]] += (rate if reward[t] else loss_rate) * (reward[t] - value[choice[t]])
        value = value + decay * (0.5 - value)
        last[:] = 0
        last[choice[t]] = 1


def in_python(p, choice, reward, options):
    value, last, loss = np.full(options, 0.5), np.zeros(options), 0.0
    for c, r in zip(choice, reward, strict=True):
        weights = np.exp(p[1] * value + p[4] * last if len(p) == 5 else p[1] * value)
        loss -= np.log(weights[c] / weights.sum())
        value[c] += (p[3] if len(p) == 5 and not r else p[0]) * (r - value[c])
        if len(p) > 2:
            value += p[2] * (0.5 - value)
        if len(p) == 5:
            last[:], last[c] = 0, 1
    return loss


@cache
def in_numba(k, options):
    """As an expert would write it: no arrays in the loop, and no exponential to spare."""

    @numba.njit(error_model="numpy")
    def loss(p, choice, reward):
        value, last, loss = np.full(options, 0.5), -1, 0.0
        for t in range(len(choice)):
            c, total = choice[t], 1.0
            for other in range(options):
                if other != c:
                    bonus = p[4] * ((other == last) - (c == last)) if k == 5 else 0.0
                    total += np.exp(p[1] * (value[other] - value[c]) + bonus)
            loss, last = loss + np.log(total), c
            value[c] += (p[3] if k == 5 and not reward[t] else p[0]) * (reward[t] - value[c])
            for each in range(options if k > 2 else 0):
                value[each] += p[2] * (0.5 - value[each])
        return loss

    return loss


def in_jax(options, low, high):
    def loss(angle, choice, reward):
        p = low + (high - low) * jnp.sin(angle) ** 2

        def trial(state, seen):
            (value, last), (chosen, r) = state, seen
            logits = p[1] * value + p[4] * last if len(p) == 5 else p[1] * value
            rate = jnp.where(r > 0, p[0], p[3]) if len(p) == 5 else p[0]
            value += chosen * rate * (r - value)
            value += p[2] * (0.5 - value) if len(p) > 2 else 0
            return (value, chosen), jnp.log(jnp.exp(logits).sum()) - logits @ chosen

        start, seen = (jnp.full(options, 0.5), jnp.zeros(options)), jnp.eye(options)[choice]
        return jax.lax.scan(trial, start, (seen, reward))[1].sum()

    def fit(unit, *session):
        start, limits = jnp.arcsin(unit**0.5), {"maxiter": 40, "gtol": 1e-3}
        return jax_minimize(loss, start, session, method="BFGS", options=limits).fun

    return jax.jit(jax.vmap(fit))


def until_matched(one_start, starts, best, longest=np.inf):
    """Seconds, starts and misses. It improves `best`, and gives up after `longest` seconds."""
    found, began = np.full(SETS, np.inf), time.process_time()
    for count, unit in enumerate(starts, 1):
        np.fmin(best, found := np.fmin(found, one_start(unit)), out=best)
        seconds, missed = time.process_time() - began, (found > best + MISSED).sum()
        if missed <= SETS / 100 or seconds > longest or count == MOST_STARTS:
            return seconds, count, missed


def report(agent, options, trials):
    task, rng = (
        pb.models.bandit if options == 2 else pb.models.drifting_bandit,
        np.random.default_rng(0),
    )
    bound = bind(agent.using(options=options), pb.Situation(trials, fit=pb.Search(), task=task))
    data = bound.simulate(bound.space.draw(SETS, rng), np.zeros(SETS, int), rng)
    choice, reward = data.y.T.astype(int, order="C"), data.columns["reward"].T.copy()
    (low, high), k = bound.space.limits, len(bound.space)
    starts, bounds = rng.uniform(0.02, 0.98, (MOST_STARTS, SETS, k)), bound.space.limits.T
    with quietly_on_one_core():
        found, ours = pb.Search()(bound, data).total, cpu(lambda: pb.Search()(bound, data), 2)
        best = np.fmin(found, pb.Search(2)(bound, data).total)
    compiled, calls = in_numba(k, options), []
    exact = bound.total(high[:, None] / 2, data.take(slice(1)))
    given = high / 2, choice[0], reward[0]
    np.testing.assert_allclose([compiled(*given), in_python(*given, options)], exact[0])

    def with_scipy(unit):
        each = zip(low + (high - low) * unit, choice, reward, strict=True)
        fits = [minimize(compiled, p, (c, r), bounds=bounds) for p, c, r in each]
        calls.extend(fit.nfev for fit in fits)
        return [fit.fun for fit in fits]

    peers = {"Numba": until_matched(with_scipy, starts, best)}
    vmapped = in_jax(options, low, high).lower(starts[0], choice, reward).compile()
    peers["JAX"] = until_matched(
        lambda unit: np.asarray(vmapped(unit, choice, reward)), starts, best, peers["Numba"][0]
    )
    # The Python loop takes the same steps, so its calls are counted and only a few are timed.
    python = 5 * np.mean(calls) * SETS * cpu(lambda: in_python(*given, options))
    print(
        f"{k} parameters, {options} options, {trials} trials: {ours / SETS * 1e3:.2f} ms a fit, "
        f"missed {(found > best + MISSED).sum()}; Python {python / ours:.0f} x",
        *(f"{n} {t / ours:.1f} x ({s} starts, missed {m})" for n, (t, s, m) in peers.items()),
        sep="; ",
        flush=True,
    )


if __name__ == "__main__":
    for case in itertools.product((plain, forgetful, sticky), (2, 4), (100, 1000)):
        report(*case)
