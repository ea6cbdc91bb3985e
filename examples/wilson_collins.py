"""Model recovery for five agents in a two-armed bandit, after Wilson and Collins (2019)."""

from scipy import stats

import pbcm_dask as pb

m = pb.models
for least in 0, 1:
    beta = pb.Prior(stats.expon(least), fit=(0, 50))
    agents = [
        m.biased_random,
        m.win_stay_lose_shift,
        m.rescorla_wagner.using(beta=beta),
        m.choice_kernel.using(kernel_beta=beta),
        m.rescorla_wagner_kernel.using(beta=beta, kernel_beta=beta),
    ]
    fits = pb.crossfit(agents, pb.Situation(1000, task=m.bandit), 101, seed=1, criteria=["bic"])
    found = pb.recovery(fits, {"BIC": "bic"}).squeeze().compute()
    for name in "confusion", "inversion", "parameter_correlation":
        print(f"\n{name}, beta ~ {least} + Exp(1)\n{found[name].to_pandas().round(2).to_string()}")
