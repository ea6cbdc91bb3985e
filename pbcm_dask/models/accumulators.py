"""Usher and McClelland's (2001) leaky competing accumulators, and two reduced forms."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from ..vocabulary.arrays import Floats, Integers
from ..vocabulary.errors import InputError
from ..vocabulary.model import Model, simulator
from . import accumulator_kernel
from .conditions import Frozen, conditions, freeze, thaw

MOST_STEPS = 1_000_000
_PAPER_QUANTILES = {6: [0.5], 18: [0.25, 0.5, 0.75], 54: [tenth / 10 for tenth in range(1, 10)]}


@simulator(
    gain=(0, 1),
    leak=(0, 1),
    inhibition=(0, 2),
    sd=(0, 1),
    threshold=(0, 3),
    step_size=1,
    step_time=100,
    max_steps=1000,
    non_decision=0,
)
def LCA(
    level: Floats,
    quantile: Floats,
    gain: float,
    leak: float,
    inhibition: float,
    sd: float,
    threshold: float,
    step_size: float,
    step_time: float,
    max_steps: float,
    non_decision: float,
    runs: Any,
    rng: np.random.Generator,
) -> Floats:
    """The leaky competing accumulator: quantiles of the response time, both responses pooled.

    Two units start at 0, with inputs 0.5 ± 0.5 gain level. Until one passes the threshold::

        x <- max(0, x + (input - leak x - inhibition other) step_size + sd z sqrt(step_size))

    Parameters
    ----------
    level, quantile : array
        Each point's stimulus, from -1 to 1, and its quantile, as from `choice_design`.
    gain, leak, sd : 0 to 1
        How far the level separates the inputs, the leak, and the noise.
    inhibition : 0 to 2
        Of each unit by the other.
    threshold : 0 to 3
        The activation that ends a run.
    step_size, step_time : fixed at 1 and 100
        A step, as a share of the time constant and in the data's unit of time.
    max_steps, non_decision : fixed at 1000 and 0
        The cap on a run, and the time added to every response.
    runs, rng
        The number of runs, and a NumPy generator. The verbs supply both.

    References
    ----------
    Usher and McClelland (2001), as used by Schultheis and Singhaniya (2015).

    Examples
    --------
    >>> in_seconds = pb.models.LCA.using(step_size=0.1, step_time=0.01, non_decision=(0.1, 0.5))
    """
    plan = _plan(freeze(level, float), freeze(quantile, float), freeze(runs, float))
    parameters, cap = _checked(gain, leak, inhibition, sd, threshold, step_size, max_steps)
    steps = accumulator_kernel.quantiles(
        plan.levels, plan.runs, plan.starts, plan.asked, parameters, cap, rng.integers(2**63)
    )
    return steps[plan.place] * step_time + non_decision


def _reduced(name: str, words: str, without: str) -> Model:
    reduced = LCA.using(name, **{without: 0})
    about_lca = LCA.function.__doc__
    vars(reduced)["__doc__"] = f"The {words}: `LCA` with `{without}` fixed at 0.\n\n{about_lca}"
    return reduced


LA = _reduced("LA", "leaky accumulator", without="inhibition")
CA = _reduced("CA", "competing accumulator", without="leak")


class Outcomes(NamedTuple):
    """Shares of the runs, one for each level. The two responses and `capped` sum to 1."""

    first: Floats
    second: Floats
    capped: Floats


def accumulator_outcomes(
    model: Model, level: Any, *, runs: Any = 10_000, seed: Any = None, **parameters: float
) -> Outcomes:
    """How often each unit of `LCA`, `LA` or `CA` wins, and how often the step cap ends a run."""
    names = ("gain", "leak", "inhibition", "sd", "threshold", "step_size", "max_steps")
    values = {**model.constants, **parameters}
    if unknown := [name for name in parameters if name not in model.arguments]:
        raise InputError(f"Model {model.name!r} has no parameter {', '.join(unknown)}.")
    if lacking := [name for name in names if name not in values]:
        raise InputError(f"The outcomes of {model.name!r} need a value for {', '.join(lacking)}.")
    checked, cap = _checked(*(values[name] for name in names))
    level = np.atleast_1d(level)
    plan = _plan(freeze(level, float), freeze(np.zeros(len(level)), float), freeze(runs, float))
    key = np.random.default_rng(seed).integers(2**63)
    shares = []
    for each, count in zip(plan.levels, plan.runs, strict=True):
        ended, won = accumulator_kernel.finishes(each, count, checked, cap, key, 0, count)
        shares.append(np.array([won, ended[-1] - won, count - ended[-1]]) / count)
    return Outcomes(*np.repeat(shares, np.diff(plan.starts), axis=0)[plan.place].T)


def choice_design(ndp: int | None = None) -> dict[str, Floats]:
    """Schultheis and Singhaniya's 6, 18 or 54 points, or by default the union of the three."""
    if ndp is None:
        quantiles = sorted(set().union(*_PAPER_QUANTILES.values()))
    elif ndp in _PAPER_QUANTILES:
        quantiles = _PAPER_QUANTILES[ndp]
    else:
        raise InputError(f"The paper's choice designs have 6, 18 or 54 points, not {ndp!r}.")
    return {
        "level": np.repeat(np.arange(1, 7) / 6, len(quantiles)),
        "quantile": np.tile(quantiles, 6),
    }


class _Plan(NamedTuple):
    """A design, sorted by condition and then by quantile. `place` restores its order."""

    levels: Floats
    runs: Integers
    starts: Integers
    asked: Floats
    place: Integers


@functools.lru_cache(maxsize=64)
def _plan(*frozen: Frozen) -> _Plan:
    level, quantile, runs = map(thaw, frozen)
    if level.ndim != 1 or not level.size or level.shape != quantile.shape:
        raise InputError("level and quantile must each hold one value for each point.")
    if not np.isfinite(level).all():
        raise InputError("level must hold finite numbers.")
    if (wrong := quantile[~((quantile >= 0) & (quantile <= 1))]).size:
        raise InputError(f"quantile holds {wrong[0]:g}. Give shares from 0 to 1, such as 0.5.")
    groups = conditions("level", level.tolist(), runs)
    order = np.concatenate([each.points[np.argsort(quantile[each.points])] for each in groups])
    return _Plan(
        np.array([each.label for each in groups]),
        np.array([each.runs for each in groups]),
        np.cumsum([0, *(len(each.points) for each in groups)]),
        quantile[order],
        np.argsort(order),
    )


def _checked(*values: float) -> tuple[tuple[float, ...], int]:
    """The kernel's parameters, which end with the step size, and its cap."""
    *parameters, max_steps = map(float, values)
    if not math.isfinite(sum(parameters)):
        raise InputError("An accumulator's parameters must be finite numbers.")
    if parameters[-1] <= 0:
        raise InputError(f"step_size must be positive, not {parameters[-1]:g}.")
    if not 1 <= max_steps <= MOST_STEPS:
        raise InputError(f"max_steps must be from 1 to {MOST_STEPS:,}, not {max_steps:g}.")
    return tuple(parameters), round(max_steps)
