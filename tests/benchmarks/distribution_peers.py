"""SciPy's loop, and the peers that `distributions.py` runs in an environment of their own."""

import json
import logging
import sys
import time
from importlib import import_module

import numpy as np
from scipy import optimize

STARTS, STRAY = 4, 1e-4


def looped(log_likelihood, y, limits, onset):
    """For each start: the estimate for each data set, and the milliseconds that one took.

    The onset is kept below the fastest time, or L-BFGS-B would often stop at that wall.
    """
    rng, found = np.random.default_rng(0), []
    for _ in range(STARTS):
        began, estimates = time.process_time(), []
        for own in y.swapaxes(0, 1):
            low, high = np.array(limits)
            high[onset] = np.clip(own[-1].min() - 1e-6, low[onset], high[onset])
            start = low + (high - low) * rng.uniform(0.3, 0.7, len(low))
            best = optimize.minimize(
                lambda p, *y: -log_likelihood(p, *y), start, (*own,), bounds=np.c_[low, high]
            )
            estimates.append(best.x.tolist())
        found.append((estimates, 1e3 * (time.process_time() - began) / len(estimates)))
    return found


def by_hddm(y, limits):
    like = import_module("hddm_wfpt").wfpt.wiener_like

    def log_likelihood(p, signed, _):
        return like(signed, p[0], 0, p[1], 0.5, 0, p[2], 0, 1e-6, p_outlier=STRAY)

    return looped(log_likelihood, np.array([y[1] * (2 * y[0] - 1), y[1]]), limits, 2)


def by_pyddm(y, limits):
    """One data set, at PyDDM's default settings. Its bound is half of ours."""
    pyddm, (choice, rt), half = import_module("pyddm"), y[:, 0], np.array([1, 0.5, 1])
    pyddm.set_log_level(logging.ERROR)
    sample = pyddm.Sample.from_numpy_array(np.column_stack([rt, choice]), [])
    ranges = dict(zip("vBu", map(tuple, (half * limits).T.tolist()), strict=True))
    settings = {"bound": "B", "nondecision": "u", "T_dur": float(np.ceil(rt.max()))}
    model = pyddm.gddm("v", mixture_coef=STRAY, parameters=ranges, **settings)
    began = time.process_time()
    model.fit(sample, verbose=False)
    estimate = np.array(model.get_model_parameters(), float) / half
    return [([estimate.tolist()], 1e3 * (time.process_time() - began))]


if __name__ == "__main__":
    y, limits = map(np.array, json.load(sys.stdin))
    print(json.dumps({"hddm-wfpt's density": by_hddm(y, limits), "PyDDM": by_pyddm(y, limits)}))
