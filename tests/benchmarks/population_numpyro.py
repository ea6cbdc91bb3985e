"""The peer of `population.py`, which runs this in another Python and talks to it in JSON."""

import json
import sys
import time

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from jax.scipy.special import expit, ndtr
from numpyro import distributions
from numpyro.infer import MCMC, NUTS

problem = {name: np.array(each) for name, each in json.load(sys.stdin).items()}
low, high = problem["ranges"].T[..., None]
errors = problem["errors"][:, None]


def model():
    mean = numpyro.sample("mean", distributions.Normal().expand([3, 1]))
    rank = numpyro.sample("rank", distributions.Uniform().expand([3, 1]))
    sd = numpyro.deterministic("sd", errors * jnp.sinh(rank * np.arcsinh(2 / errors)))
    own = numpyro.sample("own", distributions.Normal().expand([3, problem["counts"].shape[1]]))
    slope, bias, lapse = low + (high - low) * ndtr(mean + sd * own)
    p = lapse / 2 + (1 - lapse) * expit(slope * (problem["stimuli"] - bias))
    numpyro.sample("counts", distributions.Binomial(problem["trials"], p), obs=problem["counts"])


start = time.process_time()
chains = MCMC(
    NUTS(model),
    num_warmup=1000,
    num_samples=1000,
    num_chains=4,
    chain_method="sequential",
    progress_bar=False,
)
chains.run(jax.random.key(0))
draws = jax.device_get(chains.get_samples())
seconds = time.process_time() - start

nodes, weights = np.polynomial.hermite_e.hermegauss(40)
values = low + (high - low) * np.array(ndtr(draws["mean"] + draws["sd"] * nodes), float)
means = np.average(values, 2, weights)
sds = np.sqrt(np.average((values - means[..., None]) ** 2, 2, weights))
summary = np.vstack([means.mean(axis=0), np.quantile(means, [0.025, 0.975], axis=0)])
print(json.dumps({"mean": summary.tolist(), "sd": np.median(sds, 0).tolist(), "seconds": seconds}))
