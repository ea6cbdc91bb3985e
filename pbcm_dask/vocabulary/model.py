"""A model: a plain function, and where its parameters may lie."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from .arrays import Floats
from .constraints import Constraints, Same
from .design import Design
from .errors import InputError, ModelError, whole
from .levels import By, levels_in
from .priors import Prior, as_prior
from .snapshots import snapshot
from .space import ParameterSpace, Places

MOST_MODELS = 100
MOST_PARAMETERS = 64
CANNOT_SAY = "cannot say"


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What all kinds of model share. Make one with `@model` or `@simulator`."""

    name: str
    function: Callable[..., Any]
    ranges: Mapping[str, Prior]
    """Of each free argument. `priors` has one entry for each of its levels."""
    constants: Mapping[str, Any]
    constraints: Constraints = field(default=Constraints(), kw_only=True)

    supplied: ClassVar[tuple[str, ...]] = ()
    """Arguments that we pass ourselves."""
    has_likelihood: ClassVar[bool] = True
    """Whether its fit to data can be computed, and need not be simulated."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "__doc__", self.function.__doc__)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        given = {**self.constants, **kwargs}
        return self.function(*args, **self._tied(given) if self.constraints.ties else given)

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value}" for name, value in self.settings.items())
        return f"<{type(self).__name__} {self.name}: {settings}>"

    def using(self, name: str | None = None, **settings: Any) -> Self:
        """Make a variant of the model. The function stays as it is.

        Parameters
        ----------
        name : str, optional
            The variant's name. Rivals need different ones.
        **settings
            For any argument: a fixed value, a ``(low, high)`` range, a `scipy.stats`
            distribution, a `Prior`, `By` or `Same`.

        Examples
        --------
        >>> pb.models.M3.using("hyperbolic", a=1, b=(0, 2))
        <Formula hyperbolic: b=(0, 2), a=1>
        """
        arguments = [a for a in self.arguments if a not in self.supplied]
        ranges, constants, old = dict(self.ranges), dict(self.constants), self.constraints
        by, ties = dict(old.by), dict(old.ties)
        for argument, given in settings.items():
            self._check_argument(argument)
            constants.pop(argument, None)
            ties.pop(argument, None)
            if isinstance(given, Real | str | Same) or given is None:
                ranges.pop(argument, None)
                by.pop(argument, None)
                if isinstance(given, Same):
                    ties[argument] = self._check_argument(given.name)
                else:
                    constants[argument] = given
                continue
            if isinstance(given, By):
                by[argument] = replace(given, range=None)
                given = self._range_of(argument, given) if given.range is None else given.range
            ranges[argument] = as_prior(argument, given)
        return replace(
            self,
            name=str(name or self.name),
            ranges={argument: ranges[argument] for argument in arguments if argument in ranges},
            constants=constants,
            constraints=replace(old, by=by, ties=ties),
        )._checked()

    def ordered(self, *names: str) -> Self:
        """Keep parameters in ascending order, in the prior and in every fit. They may tie.

        Parameters
        ----------
        *names : str
            Several parameters, from lowest to highest, or one that varies `By` a column, which
            then rises with its levels. With no names, all earlier orders are dropped.

        Examples
        --------
        >>> pb.models.M3.ordered("b", "a").settings["parameter order"]
        'b < a'
        """
        orders = (*self.constraints.orders, tuple(map(self._check_argument, names)))
        constraints = replace(self.constraints, orders=(*dict.fromkeys(orders),) if names else ())
        return replace(self, constraints=constraints)._checked()

    def with_levels(self, levels: Mapping[str, tuple[Any, ...]]) -> Self:
        """A copy that knows the levels of these columns."""
        if levels == self.constraints.levels:
            return self
        return replace(self, constraints=replace(self.constraints, levels=levels))._checked()

    def only_on(self, design: Design) -> Self:
        """A copy without the levels that a design lacks."""
        present, by = self.space.present(design), dict(self.constraints.by)
        for name, levels in self.space.levels.items():
            by[name] = By(levels.column, levels=[*compress(levels.labels, present[levels.rows])])
        return (
            self if present.all() else replace(self, constraints=replace(self.constraints, by=by))
        )

    def frozen(self) -> Self:
        """A copy that keeps today's values of the variables that the function reads."""
        return replace(self, function=snapshot(self.function))

    @cached_property
    def arguments(self) -> dict[str, inspect.Parameter]:
        return dict(inspect.signature(self.function).parameters)

    @cached_property
    def inputs(self) -> dict[str, bool]:
        """The arguments that are left for a design to supply, and whether each is optional."""
        taken = {*self.ranges, *self.constants, *self.constraints.ties, *self.supplied}
        return {k: a.default is not a.empty for k, a in self.arguments.items() if k not in taken}

    @cached_property
    def space(self) -> ParameterSpace:
        space = self.constraints.space(self.ranges)
        return space if self.has_likelihood else space.searched

    @property
    def fixed(self) -> dict[str, Any]:
        """The constants, and the arguments that are tied to one."""
        return self._tied(self.constants)

    @property
    def priors(self) -> Mapping[str, Prior]:
        return self.space.priors

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(self.priors)

    @property
    def settings(self) -> dict[str, str]:
        """Each range, prior, constraint and fixed value, in words."""
        fixed = {k: str(v).removesuffix(".0") for k, v in sorted(self.constants.items())}
        return self.constraints.describe(self.ranges) | fixed

    def evaluate(
        self,
        predictors: Mapping[str, NDArray[Any]],
        values: Floats,
        places: Places | None = None,
        /,
        **more: Any,
    ) -> Any:
        """One plain call, with copies that the function may change as it likes."""
        sources: Any = self.space.sources if places is None else places
        parameters = {name: values[place] for name, place in sources.items()}
        try:
            result = self(**{k: v.copy() for k, v in predictors.items()}, **parameters, **more)
            if hasattr(result, "logpdf") or hasattr(result, "logpmf"):
                raise TypeError("it returns a distribution, which takes no noise. Leave that out")
            if result is None or np.iscomplexobj(result):
                raise TypeError("it must return real numbers")
            return np.asarray(result, float)
        except Exception as error:
            raise ModelError(
                f"Model {self.name!r} failed at {self.space.describe(values)}: "
                f"{type(error).__name__}: {error}"
            ) from error

    def _tied(self, given: Mapping[str, Any]) -> dict[str, Any]:
        ends = {name: self.constraints.source(name) for name in self.constraints.ties}
        return {name: given[end] for name, end in ends.items() if end in given} | {**given}

    def _check_argument(self, name: str) -> str:
        if name not in (arguments := [a for a in self.arguments if a not in self.supplied]):
            raise InputError(
                f"Model {self.name!r} has no argument {name!r}. "
                f"Its arguments are {', '.join(arguments)}."
            )
        return name

    def _range_of(self, argument: str, by: By) -> Prior:
        if not (prior := self.ranges.get(self.constraints.source(argument))):
            raise InputError(
                f"{argument} of model {self.name!r} has no range to keep. Give it one, as in "
                f"{argument}=By({by.column!r}, (0, 1))."
            )
        return prior

    def _checked(self) -> Self:
        for name in self.constraints.ties:
            if (end := self.constraints.source(name)) not in {*self.ranges, *self.constants}:
                raise InputError(f"{name} is tied to {end}, which needs a range or a fixed value.")
        count = sum(len(self.constraints.labels(name)) or 1 for name in self.ranges)
        levels = ", with one for each level," * bool(self.constraints.by)
        whole(f"The number of parameters of {self.name!r}{levels}", count, 0, MOST_PARAMETERS)
        _ = self.space  # it refuses an order that cannot hold
        return self


class Formula(Model):
    """A model that computes its prediction."""


class Simulator(Model):
    """A model that can only be run."""

    supplied = ("runs", "rng")
    has_likelihood = False


def model(**settings: Any) -> Callable[[Callable[..., Any]], Formula]:
    """Turn a function into a formula model.

    Parameters
    ----------
    **settings
        For each parameter a ``(low, high)`` range, a `scipy.stats` distribution, a `Prior`, `By`
        or `Same`, and for each constant its value. The function's other arguments are
        predictors. ``name=`` replaces the function's name.

    Examples
    --------
    >>> @pb.model(start=(0, 1), rate=(0, 2))
    ... def hyperbolic(t, start, rate):
    ...     return start / (1 + rate * t)
    >>> pb.fit(hyperbolic, [0, 1, 3], [0.8, 0.4, 0.2]).estimate.values.round(2)
    array([[0.8, 1. ]])
    """
    return lambda function: Formula(_name_of(function), function, {}, {}).using(**settings)


def simulator(**settings: Any) -> Callable[[Callable[..., Any]], Simulator]:
    """Turn a function that can only be run into a model.

    It also takes `runs` and a NumPy generator `rng`, and returns one data set as a 1-D array.

    Parameters
    ----------
    **settings
        As for `model`.

    Examples
    --------
    >>> @pb.simulator(life=(1, 20))
    ... def decay(t, life, runs, rng):
    ...     return (rng.exponential(life, (runs, 1)) > t).mean(axis=0)
    >>> decay.parameters
    ('life',)
    """

    def decorate(function: Callable[..., Any]) -> Simulator:
        made = Simulator(_name_of(function), function, {}, {})
        if lacking := [name for name in made.supplied if name not in made.arguments]:
            raise InputError(f"Simulator {made.name!r} must take {' and '.join(lacking)}.")
        return made.using(**settings)

    return decorate


def as_models(given: Model | Sequence[Model], least: int = 1) -> tuple[Model, ...]:
    """Check a user's list of models."""
    models = tuple(given) if isinstance(given, list | tuple) else (given,)
    checked = tuple(each for each in models if isinstance(each, Model))
    if len(checked) < len(models):
        raise InputError("models must be a list of functions decorated with @model or @simulator.")
    whole("The number of models", len(checked), least, MOST_MODELS)
    names = [each.name for each in checked]
    for name in names:
        if names.count(name) > 1 or name == CANNOT_SAY:
            raise InputError(
                f"models holds the name {name!r} twice, or it is a verdict's. "
                "Rename one with model.using(name=...)."
            )
    return checked


def by_columns(models: Sequence[Model]) -> list[str]:
    """The columns by which some parameter varies."""
    return list({by.column: None for model in models for by in model.constraints.by.values()})


def in_study(models: Sequence[Model], designs: Sequence[Design]) -> tuple[Model, ...]:
    """The models with the levels of all these designs, unless they have a study's already."""
    known = {k: v for model in models for k, v in model.constraints.levels.items()}
    levels = known | {c: levels_in(designs, c) for c in by_columns(models) if c not in known}
    return tuple(model.with_levels(levels) for model in models)


def parameters_of(models: Sequence[Model]) -> list[str]:
    return list(dict.fromkeys(name for model in models for name in model.parameters))


def _name_of(function: Callable[..., Any]) -> str:
    return str(getattr(function, "__name__", type(function).__name__))
