"""Planning an experiment: how often to measure."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from ..vocabulary.arrays import Floats, Integers
from ..vocabulary.design import MOST_POINTS, Design
from ..vocabulary.errors import InputError, share, whole
from ..vocabulary.gaussian import Gaussian
from ..vocabulary.model import Model
from ..vocabulary.noise import Noise, OwnNoise, Proportions, Runs
from ..vocabulary.situation import Situation, describe
from .plans import QUICK_SHARE, described, has_learner, prepared, trials_of
from .trial_search import fewest_trials

_MOST_TRIALS = 100_000
_MOST_ROWS = 5000
"""Unless `most` says otherwise. Each row is simulated and fitted, so rows cost more than trials."""


class _Growth(NamedTuple):
    """How an experiment grows with its trials."""

    where: str
    situation: Callable[[int], Situation]
    given: int
    most: int
    limit: int
    each: Callable[[int], Integers] = np.asarray


def trials_needed(
    models: Sequence[Model],
    x: Any,
    noise: Noise | None = None,
    recovery: float | None = None,
    *,
    power: float | None = None,
    pilot: Any = None,
    task: Any = None,
    most: int | None = None,
    fit: Any = None,
    replicates: int = 4000,
    seed: int | None = None,
) -> xr.Dataset:
    """Find how many trials it takes to tell the models apart.

    Where a model learns, that is the length of a session, which runs through the rows of `x` again
    and again. Otherwise it is the trials at each point of `x`.

    Parameters
    ----------
    models : list of models
    x : array or mapping
        The design. For a task without columns, a number of trials to start from.
    noise : noise, optional
        Its trials or runs keep their proportions. A `Gaussian`'s sd is that of one trial, and a
        point is the mean of its trials. Without a noise, each row of `x` is one trial.
    recovery : float, optional
        How often the true model must be the most probable. Without `power`, 0.9.
    power : float, optional
        Instead of `recovery`: how often the default verdict of `compare` must name the true
        model, for the generator that fares worst.
    pilot : xarray.Dataset or dict, optional
        Simulate at the estimates of a `compare` or `fit`, or at ``{model: {parameter: value}}``,
        instead of across the priors.
    task : task, optional
        For agents.
    most : int, optional
        Where to give up: by default at 100,000 trials at a point, or at 5,000 rows in all.
    fit : Search or Metropolis, optional
    replicates : int
        Fresh data sets from each model, on which the answer is then judged.
    seed : int, optional

    Returns
    -------
    xarray.Dataset
        `trials`, with their `recovery` and `power`, and how often the verdict is `right`, `wrong`
        or `cannot_say` for each generator. If `reached` is False, it describes `most` trials.

    Examples
    --------
    >>> models = [pb.models.M1.using("slow", a=0.5), pb.models.M1.using("fast", a=1)]
    >>> plan = pb.trials_needed(models, [1, 3], pb.Binomial(10), power=0.8, replicates=480, seed=1)
    >>> 10 < int(plan.trials) < 40
    True
    """
    scorer, start = prepared(models, x, noise, task, fit, pilot, replicates, seed)
    goal, target = _goal(recovery, power, len(scorer.models))
    growth = _growth(scorer.models, start)
    most = growth.most if most is None else whole("most", most, 1, growth.limit)

    def measure(counts: list[int], length: int) -> Floats:
        situations, size = [*map(growth.situation, counts)], length * replicates // QUICK_SHARE
        if goal == "power":  # which costs far more
            return scorer.power(situations, size // 2, length)
        return scorer.recovery(situations, size, length)

    needed, tried = fewest_trials(target, measure, growth.given, most)
    found, each = growth.situation(needed or most), growth.each(needed or most)
    result = described("trials_needed", scorer, found.noise, *scorer.counted([found], replicates))
    result = result.assign_coords(tried=list(tried)).assign_attrs(target=target)
    return result.assign(
        {
            "trials": (("point",) * each.ndim, each, {"where": growth.where}),
            "reached": needed is not None,
            f"tried_{goal}": ("tried", list(tried.values())),
        }
    )


def _goal(recovery: float | None, power: float | None, models: int) -> tuple[str, float]:
    if power is None:
        if (
            not 1 / models
            < (target := share("recovery", 0.9 if recovery is None else recovery))
            <= 0.999
        ):
            raise InputError(
                f"recovery must lie above guessing (1 in {models}) and be at most 0.999, not "
                f"{recovery}."
            )
        return "recovery", target
    if recovery is not None:
        raise InputError("Give either power or recovery, not both.")
    if not 0.05 <= share("power", power) <= 0.98:
        raise InputError(
            f"power must lie from 0.05 to 0.98, not {power}: one true model in a hundred is called "
            "inadequate, however many the trials."
        )
    return "power", power


def _growth(models: Sequence[Model], start: Situation) -> _Growth:
    noise, rows = start.noise, start.design.rows
    if has_learner(models, start):
        most = max(rows, _MOST_ROWS)
        return _Growth("in a session", partial(_with_rows, start), rows, most, MOST_POINTS)
    if isinstance(noise, OwnNoise):
        most, limit = max(_MOST_ROWS // rows, 1), MOST_POINTS // rows
        return _Growth("at each point", lambda n: _with_rows(start, n * rows), 16, most, limit)
    if not isinstance(noise, Proportions | Runs | Gaussian):
        raise InputError(f"{describe(noise)} has no trials. Repeat points of x instead.")
    return _Growth(
        "at each point",
        lambda n: replace(start, noise=_with_trials(noise, n)),
        int(np.max(trials_of(noise))),
        _MOST_TRIALS,
        10**9,
        partial(_scaled, noise),
    )


def _with_rows(start: Situation, rows: int) -> Situation:
    which = np.arange(rows) % start.design.rows
    columns = {name: column[which] for name, column in start.design.columns.items()}
    design = Design(columns, np.ones(rows, bool))
    return replace(start, x=design, noise=start.noise.map(lambda setting: setting[which]))


def _scaled(noise: Noise, most: int) -> Integers:
    return np.asarray(np.round(most * trials_of(noise) / np.max(trials_of(noise))).clip(1), int)


def _with_trials(noise: Any, most: int) -> Any:
    if isinstance(noise, Gaussian):
        if noise.sd is None:
            return noise  # which says that it needs an sd
        sd = np.divide(noise.sd, np.sqrt(most))
        return Gaussian(tuple(sd.tolist()) if noise.free_parameters else sd)
    return replace(noise, **{noise.by_point[0]: _scaled(noise, most)})
