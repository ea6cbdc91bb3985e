"""How often the group interval holds the true share, and what it costs beside Gibbs sampling."""

import time

import numpy as np

from pbcm_dask.population.mixture import shares

EVIDENCE = {"weak": 0.7, "strong": 3.0}


def synthetic_group(participants, true_shares, strength, rng):
    """Exact log likelihoods of normal scores, one of which the true model raises by `strength`."""
    followed = rng.multinomial(1, true_shares, participants)
    return strength * (rng.standard_normal(followed.shape) + strength * followed)


def coverage(participants, share, strength, groups):
    """The share of intervals that hold the truth, their mean width, and the mean estimate."""
    rng = np.random.default_rng([participants, round(100 * share), round(100 * strength)])
    found = [
        shares(synthetic_group(participants, [share, 1 - share], strength, rng), seed)
        for seed in range(groups)
    ]
    low, high, mean = np.array([(each.low[0], each.high[0], each.mean[0]) for each in found]).T
    return np.mean((low <= share) & (share <= high)), np.mean(high - low), mean.mean()


def gibbs(logs, sweeps, rng):
    likelihoods = np.exp(logs - logs.max(axis=1, keepdims=True))
    draws = [np.ones(logs.shape[1])]
    for _ in range(sweeps):
        chances = likelihoods * draws[-1]
        followers = rng.multinomial(1, chances / chances.sum(axis=1, keepdims=True)).sum(axis=0)
        draws.append(rng.dirichlet(1 + followers))
    return np.array(draws[sweeps // 10 :])


def main():
    print("participants evidence share coverage width estimate")
    for participants, groups in [(20, 1000), (200, 200)]:
        for evidence, strength in EVIDENCE.items():
            for share in (0.5, 0.8, 1.0):
                found = coverage(participants, share, strength, groups if share < 1 else 50)
                covered = f"{found[0]:.3f}" if share < 1 else "-"
                print(participants, evidence, share, covered, f"{found[1]:.2f} {found[2]:.3f}")

    rng = np.random.default_rng(0)
    logs = synthetic_group(200, [0.5, 0.3, 0.2], EVIDENCE["weak"], rng)
    methods = {
        "shares": lambda seed: shares(logs, seed).mean,
        "Gibbs": lambda _: gibbs(logs, 2000, rng).mean(axis=0),
    }
    for name, method in methods.items():
        start = time.process_time()
        error = np.std([method(seed) for seed in range(30)], axis=0).max()
        print(f"{name}: {(time.process_time() - start) / 30:.3f} s, Monte Carlo sd {error:.4f}")


if __name__ == "__main__":
    main()
