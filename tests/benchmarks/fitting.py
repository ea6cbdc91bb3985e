"""`pb.fit` beside its peers: python -m tests.benchmarks.fitting [speed|quality|walk|loop]."""

import sys
import warnings
from functools import partial

import numpy as np
import xarray as xr

import pbcm_dask as pb
from tests.benchmarks.clock import cpu
from tests.examples import asymptote, delays, delta_rule, hyperbola, psychometric, synthetic
from tests.oracles import dense_search, limits, missed, scipy_fit

MODELS = [pb.models.M3, hyperbola, psychometric, asymptote]
COUNT = 10_000
NOISE = pb.Binomial(100)


def scipy_loop(model, x, stack):
    return lambda: [2 * scipy_fit(model, x, y).cost / len(x) for y in stack]


def xarray_curvefit(model, x, stack):
    data = xr.DataArray(stack, {"t": x}, ("dataset", "t"))
    bounds = dict(zip(model.parameters, limits(model).T, strict=True))
    return lambda: data.curvefit("t", model.function, bounds=bounds, errors="ignore")


def lmfit_loop(model, x, stack):
    import lmfit

    fitter = lmfit.Model(model.function)
    ranges = zip(model.parameters, *limits(model), strict=True)
    start = fitter.make_params(
        **{k: {"value": (a + b) / 2, "min": a, "max": b} for k, a, b in ranges}
    )
    return lambda: [fitter.fit(y, start, t=x) for y in stack]


def jax_bfgs(model, x, stack):
    """Vmapped, with sine-transformed bounds. Its compilation is not counted."""
    import jax
    import optimistix

    jax.config.update("jax_enable_x64", True)
    low, high = limits(model)
    function = type(model.function)(model.function.__code__, {"np": jax.numpy})

    def loss(angles, y):
        return (
            (function(x, *(low + (high - low) * (1 + jax.numpy.sin(angles)) / 2)) - y) ** 2
        ).sum()

    def one(y):
        solver, start = optimistix.BFGS(1e-8, 1e-8), jax.numpy.zeros(len(low))
        return optimistix.minimise(loss, solver, start, y, max_steps=256, throw=False).value

    compiled = jax.jit(jax.vmap(one))
    compiled(stack).block_until_ready()
    return lambda: compiled(stack).block_until_ready()


PEERS = {scipy_loop: 300, xarray_curvefit: 300, lmfit_loop: 300, jax_bfgs: 2000}


def speed():
    print("model, points: microseconds of CPU for each fit, and each peer's time over ours")
    for model in MODELS:
        for points in (5, 10, 20, 100):
            x = delays(points)
            stack = synthetic(model, x, NOISE, COUNT)
            ours = cpu(partial(pb.fit, model, x, stack), 5) / COUNT
            ratios = {
                p.__name__: cpu(p(model, x, stack[:n]), 1) / n / ours for p, n in PEERS.items()
            }
            shown = "  ".join(f"{name} {ratio:5.0f}" for name, ratio in ratios.items())
            print(f"{model.name:12} {points:3} {ours * 1e6:5.1f}  {shown}", flush=True)


def quality():
    print(f"model, points: of {COUNT:,} fits, how many lie more than 1e-6 above a dense search")
    for model in MODELS:
        for points in (5, 20):
            x = delays(points)
            stack = synthetic(model, x, NOISE, COUNT, seed=2)
            best, ours = dense_search(model, x, stack), pb.fit(model, x, stack).loss.values[0]
            usual = missed(np.array(scipy_loop(model, x, stack[:500])()), best[:500]).mean()
            print(
                f"{model.name:12} {points:3} ours {missed(ours, best).sum():3}  "
                f"better than it {missed(best, ours).sum():3}  the SciPy loop {usual:.1%}",
                flush=True,
            )


def walk():
    print("model, points, loss: Metropolis(1000) over the model evaluations that it needs")
    for model in (pb.models.M3, psychometric):
        for points, loss in ((5, "mse"), (20, "mse"), (100, "mse"), (20, "nll")):
            x, count = delays(points), 2**16 // points
            stack = synthetic(model, x, NOISE, count)
            values = (
                np.random.default_rng(0)
                .uniform(*limits(model), (count, len(model.priors)))
                .T.copy()
            )
            needed = cpu(lambda: [model(x[:, None], *values)[0, 0] for _ in range(1000)])  # noqa: B023
            ours = cpu(partial(pb.fit, model, x, stack, NOISE, loss, pb.Metropolis(1000)))
            print(f"{model.name:12} {points:3} {loss} {ours / needed:.2f}", flush=True)


def loop():
    print("trials: the SciPy loop's time over ours, for a trial-by-trial model")
    for trials in (50, 200):
        reward = (np.random.default_rng(0).random(trials) < 0.7) * 1.0
        stack = synthetic(delta_rule, reward, pb.Binomial(1), COUNT)
        ours = cpu(partial(pb.fit, delta_rule, reward, stack)) / COUNT
        print(f"{trials:3} {cpu(scipy_loop(delta_rule, reward, stack[:100]), 1) / 100 / ours:.0f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name in sys.argv[1:] or ["speed", "walk", "loop", "quality"]:
        globals()[name]()
