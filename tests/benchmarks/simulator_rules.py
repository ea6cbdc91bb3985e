"""`compare` on simulators against Bayes's rule: `python -m tests.benchmarks.simulator_rules`."""

import sys
import time
from unittest.mock import patch

import numpy as np

import pbcm_dask as pb
from pbcm_dask.classifiers.learned import Trained
from tests.simulator_families import MAPS, POINTS, rivals

TESTS = 1500


def measure(family, parameters, tests=TESTS):
    """The probabilities that `compare` gives its own test cases, beside the exact ones."""
    pair, calls, probabilities = rivals(family, parameters), [], Trained.probabilities

    def recording(rule, cases):
        calls.append((cases.y, found := probabilities(rule, cases)))
        return found

    y = pair[0].sample(1, np.random.default_rng(0))[1][0]
    options = {"noise": pb.Runs(1), "replicates": 3 * tests, "criteria": [], "seed": 1}
    with patch.object(Trained, "probabilities", recording):
        result = pb.compare([each.model for each in pair], x=np.arange(POINTS), y=y, **options)
    y, found = next(call for call in calls if len(call[0]) == 2 * tests)
    truth = np.repeat([0, 1], tests)
    right, sure = found.argmax(axis=1) == truth, found.max(axis=1)
    bins = np.array_split(np.argsort(sure), 5)
    return {
        "Bayes": np.mean((pair[1].log_evidence(y) > pair[0].log_evidence(y)) == truth),
        "ours": right.mean(),
        "k-NN": result.recovery.sel(rule="k-NN").item(),
        "right at 0.9": np.mean(right & (sure >= 0.9)),
        "calibration error": np.mean([abs(right[b].mean() - sure[b].mean()) for b in bins]),
    }, result


if __name__ == "__main__":
    for family in sys.argv[1:] or MAPS:
        for parameters in 2, 5, 8, 12:
            start = time.process_time()
            shares, result = measure(family, parameters)
            figures = ", ".join(f"{name} {100 * share:.1f}" for name, share in shares.items())
            spent = f"{result.simulations.item():,} runs, {time.process_time() - start:.0f} s"
            print(f"{family}, {parameters} parameters: {figures}; {spent}", flush=True)
