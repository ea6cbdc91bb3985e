"""CPU time of one call of each simulator, beside its plain version, over uniform parameter draws.

Run as `python -m tests.benchmarks.simulators`.
"""

from functools import partial
from random import Random
from time import process_time

import numpy as np
from scipy.stats import qmc

from pbcm_dask import models
from tests.models import plain

RNG = np.random.default_rng(0)


def milliseconds(call, model, draws):
    table = model.space.at(qmc.Sobol(len(model.parameters), seed=0).random(draws).T)
    start = process_time()
    for values in table.T:
        call(**model.constants, **dict(zip(model.parameters, values, strict=True)))
    return (process_time() - start) / draws * 1000


def plain_choice(runs, step_time, non_decision, **parameters):
    design = models.choice_design()
    for level in np.unique(design["level"]):
        steps, _ = plain.race(level, runs=runs, rng=RNG, **parameters)
        np.quantile(steps * step_time + non_decision, np.unique(design["quantile"]))


def plain_grammar(learner, runs, **parameters):
    for strings in models.MILLER_LISTS.values():
        plain.curves(learner, strings, 15, runs, Random(0), **parameters)


def report(model, design, peer, levels, draws, peer_draws):
    """The peer is slow, so it is timed at the middle level, and on fewer draws."""
    calls = [partial(model, **design, runs=runs, rng=RNG) for runs in levels]
    milliseconds(calls[0], model, 1)  # compile
    times = [
        f"{runs:,} runs {milliseconds(call, model, draws):.2f} ms"
        for runs, call in zip(levels, calls, strict=True)
    ]
    theirs = milliseconds(partial(peer, runs=levels[1]), model, peer_draws)
    ratio = theirs / milliseconds(calls[1], model, peer_draws)
    print(f"{model.name:7}{', '.join(times)}; {ratio:.0f} times plain at {levels[1]:,} runs")


if __name__ == "__main__":
    for model in (models.LCA, models.LA, models.CA):
        report(model, models.choice_design(), plain_choice, (150, 1500, 15_000), 2048, 64)
    for model, learner in ((models.CC, plain.Chunker), (models.PARSER, plain.Parser)):
        report(
            model, models.grammar_design(), partial(plain_grammar, learner), (5, 30, 100), 128, 4
        )
