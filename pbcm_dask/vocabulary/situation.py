"""One modelling situation, and a grid of them."""

import dataclasses
import inspect
import itertools
import math
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from .arrays import Floats
from .design import BLOCK, Design, as_design, without_predictors
from .digests import digest
from .errors import InputError, whole
from .losses import MeanLoss, SquaredError
from .noise import Likelihood, Noise, OwnNoise

MOST_SITUATIONS = 100_000


@dataclass(frozen=True, eq=False)
class Situation:
    """Where an experiment measures, how noisy it is, and how models are fitted to it.

    `fit` defaults to `Search()`. `loss` is `"nll"` where the noise has a likelihood, else `"mse"`.
    """

    x: Any
    noise: Any = None
    fit: Any = None
    loss: str | None = None
    _: KW_ONLY
    task: Any = None
    """The experiment's script, for agents. `x` may then be a number of trials."""
    block: str | None = None
    """The column of `x` at whose every change agents and their task restart."""
    informed_by: Floats | None = None
    """Observed data. Generators then take their parameters from fits to resamples of them."""
    others: tuple[Situation, ...] = ()
    """Further designs with their noises, as a group has. Replicates take all designs in turn."""
    by_time: bool = False
    """Whether cross-validation follows the order of the rows, as it must if some model learns."""

    def __post_init__(self) -> None:
        counted = isinstance(self.x, int | np.integer) and self.noise is None
        object.__setattr__(self, "x", (without_predictors if counted else as_design)(self.x))
        if self.task is not None or self.block is not None:
            self._settle_task()
        object.__setattr__(self, "noise", OwnNoise() if self.noise is None else self.noise)
        if not isinstance(self.noise, Noise):
            raise InputError(
                "noise must be Binomial(trials), Gaussian(sd), Poisson(), Multinomial(trials) "
                f"or, for simulators, Runs(n); not {self.noise!r}."
            )
        if self.fit is not None and (isinstance(self.fit, type) or not hasattr(self.fit, "table")):
            raise InputError(f"fit must be Search() or Metropolis(swaps), not {self.fit!r}.")
        has_likelihood = isinstance(self.noise, Likelihood | OwnNoise)
        if self.loss is None:
            object.__setattr__(self, "loss", "nll" if has_likelihood else "mse")
        if self.loss not in ("mse", "nll"):
            raise InputError(f"loss must be 'mse' or 'nll', not {self.loss!r}.")
        if self.loss == "nll" and not has_likelihood:
            raise InputError("loss='nll' needs a noise with a likelihood. Use loss='mse'.")

    def _settle_task(self) -> None:
        if not hasattr(self.task, "responses"):
            raise InputError(f"task must be a function decorated with @task, not {self.task!r}.")
        if not isinstance(self.noise, OwnNoise | None) or self.loss == "mse":
            raise InputError("Agents give their own likelihood. Leave out noise and loss.")
        if self.informed_by is not None:
            raise InputError("An agent's trials cannot be resampled, so leave out informed.")
        design = self.x
        if self.block is not None:
            if (labels := design.columns.get(self.block)) is None:
                raise InputError(f"block must name a column of the design, not {self.block!r}.")
            numbers = np.cumsum([0, *(labels[1:] != labels[:-1])])
            design = Design(design.columns | {BLOCK: numbers}, design.observed)
        for name, value in ("x", design), ("task", self.task.frozen()), ("block", None):
            object.__setattr__(self, name, value)

    @cached_property
    def script(self) -> tuple[str, ...]:
        """What identifies the task on this design, if there is one."""
        return () if self.task is None else (self.task.record(self.design),)

    @property
    def design(self) -> Design:
        return self.x

    @property
    def each(self) -> tuple[Situation, ...]:
        """One for each design."""
        return self, *self.others

    @property
    def designs(self) -> list[Design]:
        return [each.design for each in self.each]

    @property
    def objective(self) -> MeanLoss:
        return self.noise if self.loss == "nll" else SquaredError(*self.noise.limits)

    @cached_property
    def experiment(self) -> str:
        """A digest of all that decides the data: situations that share it see the same ones."""
        points = list(self.design.at_points().values())
        more = *(each.experiment for each in self.others), *self.script
        return digest(points, describe(self.noise), self.informed_by, *more)

    @cached_property
    def record(self) -> dict[str, str]:
        """All that decides the data and their fits, in a form for JSON."""
        record = {
            "x": f"{self.design.points} points ({self.design.key[:16]})",
            "noise": describe(self.noise),
            "fit": describe(self.fit),
            "loss": str(self.loss),
        }
        if self.others:
            others = digest([each.record for each in self.others])[:16]
            record["x"] += f" and {len(self.others)} more designs ({others})"
        if self.script:
            record["task"] = self.script[0]
        if self.informed_by is not None:
            record["informed_by"] = digest(self.informed_by)
        return record | ({"cross-validation": "by time"} if self.by_time else {})


def describe(setting: Any) -> str:
    """A noise or a fitter in a few words, which differ whenever its behaviour does."""
    if isinstance(setting, np.ndarray) and setting.ndim == 1:
        if (setting == setting[0]).all():
            return describe(setting[0])
        return f"[{setting.min():g} to {setting.max():g}, {digest(setting)[:16]}]"
    if isinstance(setting, Design):
        return f"<{setting.points} points, {digest(setting)[:16]}>"
    if dataclasses.is_dataclass(setting):
        fields = [(f, getattr(setting, f.name)) for f in dataclasses.fields(setting)]
        shown = [f"{f.name}={describe(v)}" for f, v in fields if describe(v) != describe(f.default)]
        return f"{type(setting).__name__}({', '.join(shown)})"
    if isinstance(setting, tuple):
        return f"({', '.join(map(describe, setting))})"
    return str(setting).removesuffix(".0")


class Grid:
    """Every combination of some factors' levels, each made into a situation by a function."""

    def __init__(self, situation: Callable[..., Situation], /, **factors: Iterable[Any]) -> None:
        self.situation = situation
        self.factors = {name: _levels(name, levels) for name, levels in factors.items()}
        whole("The number of situations", math.prod(self.shape), 1, MOST_SITUATIONS)
        try:
            inspect.signature(situation).bind(**factors)
        except TypeError as error:
            raise InputError(f"Grid needs a function that takes its factors: {error}.") from None

    def __repr__(self) -> str:
        return f"Grid({', '.join(f'{k}={v}' for k, v in self.factors.items())})"

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.factors.values()))

    def situations(self) -> list[Situation]:
        """All of them, with the last factor changing fastest."""
        levels = itertools.product(*self.factors.values())
        made = [self.situation(**dict(zip(self.factors, each, strict=True))) for each in levels]
        if not all(isinstance(each, Situation) for each in made):
            raise InputError("The function of a Grid must return a Situation.")
        return made


def _levels(name: str, given: Iterable[Any]) -> list[Any]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f"The factor {name} needs a list of levels, as in {name}=[{given!r}].")
    given = list(itertools.islice(given, MOST_SITUATIONS + 1))
    if len(given) > MOST_SITUATIONS:
        raise InputError(
            f"The factor {name} has more levels than the limit of {MOST_SITUATIONS:,}."
        )
    levels = [level.item() if isinstance(level, np.generic) else level for level in given]
    if not (
        all(isinstance(level, str) for level in levels)
        or all(isinstance(level, Real) and math.isfinite(level) for level in levels)
    ):
        raise InputError(
            f"The levels of {name} must be all finite numbers or all strings. Give other things "
            "names, and look them up in the function that makes the situation."
        )
    if not levels or len(set(levels)) < len(levels):
        raise InputError(f"The factor {name} needs at least one level, and each only once.")
    return levels
