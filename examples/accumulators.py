"""Compare the three accumulators on a file of single trials.

    python examples/accumulators.py                 (on synthetic trials, made by CA)
    python examples/accumulators.py trials.csv --level coherence --rt rt_s --by monkey

The file has one row for each trial, with a stimulus level from 0 to 1 and a response time in
seconds. Conditions may have unequal numbers of trials: each is simulated with its own.
"""

import argparse

import numpy as np
import pandas as pd

import pbcm_dask as pb

QUANTILES = [0.1, 0.3, 0.5, 0.7, 0.9]
# Steps of 20 ms for at most 3 s, and ranges that suit decisions of about half a second.
SHARED = {
    "step_size": 0.1,
    "step_time": 0.02,
    "max_steps": 150,
    "non_decision": (0.05, 0.45),
    "gain": (0, 4),
    "sd": (0.1, 0.8),
    "threshold": (0.5, 2.5),
}
LCA = pb.models.LCA.using(**SHARED, leak=(0, 0.5), inhibition=(0, 1))
LA, CA = LCA.using("LA", inhibition=0), LCA.using("CA", leak=0)


def synthetic_trials():
    """Evenly spaced quantiles of n runs are the n response times themselves."""
    rng = np.random.default_rng(1)
    truth = {"gain": 2, "inhibition": 0.7, "sd": 0.3, "threshold": 1.5, "non_decision": 0.25}
    counts = {0.0: 220, 0.05: 180, 0.1: 200, 0.2: 150, 0.4: 120}
    times = [
        CA(np.full(n, level), np.linspace(0, 1, n), **truth, runs=n, rng=rng)
        for level, n in counts.items()
    ]
    levels = np.repeat(list(counts), list(counts.values()))
    return pd.DataFrame({"level": levels, "rt": np.concatenate(times)})


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("file", nargs="?", help="default: synthetic trials")
    parser.add_argument("--level", default="level", help="the column of stimulus levels")
    parser.add_argument("--rt", default="rt", help="the column of response times")
    parser.add_argument("--by", help="the column of participants")
    parser.add_argument("--rows", type=int, default=2**14, help="the size of each model's table")
    parser.add_argument("--replicates", type=int, default=1500)
    options = parser.parse_args()

    if not options.file:
        print("These trials are synthetic: CA made them.\n")
    trials = options.file or synthetic_trials()
    pooled = pb.pool_trials(
        trials, x=options.level, y=options.rt, by=options.by, quantiles=QUANTILES
    )
    result = pb.compare(
        [LCA, LA, CA],
        pooled,
        x={"level": options.level, "quantile": "quantile"},
        y=options.rt,
        by=options.by,
        noise=pb.Runs("trials"),
        fit=pb.Search(rows=options.rows),
        replicates=options.replicates,
        seed=1,
    )
    print(pb.summary(result))


if __name__ == "__main__":
    main()
