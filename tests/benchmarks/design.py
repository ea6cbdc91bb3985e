"""The design search against an exhaustive one, for power against exponential forgetting."""

import itertools
import time

import numpy as np
from scipy.special import softmax

import pbcm_dask as pb

MODELS = [pb.models.power, pb.models.exponential]
CANDIDATES = [1, 2, 4, 8, 16, 32, 64]
TRIALS = 10


def bayes_recovery(delays, count=6000, nodes=96):
    """By a plain grid over both priors. All designs meet the same random numbers."""
    rng, t = np.random.default_rng(0), np.array(delays, float)

    def chances(model, w1, w2):
        return np.clip(model(t, 1.5 * w1[:, None], w2[:, None]), 1e-12, 1 - 1e-12)

    # Slow decay is where long delays tell most, so the nodes of w2 crowd there.
    w1, root = (each.ravel() for each in np.meshgrid(*[(np.arange(nodes) + 0.5) / nodes] * 2))
    grids = [chances(model, w1, root**2) for model in MODELS]
    confidence = []
    for generator in MODELS:
        p = chances(generator, *rng.random((2, count)))
        hits = (rng.random((TRIALS, *p.shape)) < p).sum(axis=0)
        hits, repeats = np.unique(hits, axis=0, return_counts=True)
        counts = np.hstack([hits, TRIALS - hits]).astype(np.float32)
        logs = [np.log(np.hstack([g, 1 - g])).astype(np.float32).T for g in grids]
        evidence = np.log([np.exp(counts @ each + 30) @ root + 1e-300 for each in logs])
        confidence.append(softmax(evidence, axis=0).max(axis=0) @ repeats / count)
    return np.mean(confidence)


def main(start=(1, 2, 4, 8, 16), seeds=3):
    designs = list(itertools.combinations_with_replacement(CANDIDATES, len(start)))
    began = time.process_time()
    rough = {design: bayes_recovery(design, 1500, 40) for design in designs}
    exact = {design: bayes_recovery(design) for design in sorted(rough, key=rough.get)[-12:]}
    best = max(exact, key=exact.get)
    print(f"start {start}: {bayes_recovery(start):.2%}")
    print(f"best of {len(designs)} {best}: {exact[best]:.2%}, {time.process_time() - began:.0f} s")
    for seed in range(1, seeds + 1):
        began = time.process_time()
        found = pb.best_design(MODELS, start, pb.Binomial(TRIALS), candidates=CANDIDATES, seed=seed)
        spent, delays = time.process_time() - began, found.x.sel(design="found").values.tolist()
        print(
            f"seed {seed} tried {found.sizes['candidate']} and found {delays}: "
            f"{bayes_recovery(delays):.2%} (it reports {found.recovery.values[1]:.2%}), "
            f"{spent:.0f} s"
        )


if __name__ == "__main__":
    main()
