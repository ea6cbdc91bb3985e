"""A model: a plain function, and where its parameters may lie."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from .arrays import Floats
from .errors import InputError, ModelError, whole
from .priors import Prior, as_prior
from .snapshots import snapshot
from .space import ParameterSpace

MOST_MODELS = 100
MOST_PARAMETERS = 64
CANNOT_SAY = "cannot say"


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What all kinds of model share. Make one with `@model` or `@simulator`."""

    name: str
    function: Callable[..., Any]
    priors: Mapping[str, Prior]
    constants: Mapping[str, Any]

    supplied: ClassVar[tuple[str, ...]] = ()
    """Arguments that we pass ourselves."""
    has_likelihood: ClassVar[bool] = True
    """Whether its fit to data can be computed, and need not be simulated."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "__doc__", self.function.__doc__)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **{**self.constants, **kwargs})

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value}" for name, value in self.settings.items())
        return f"<{type(self).__name__} {self.name}: {settings}>"

    def using(self, name: str | None = None, **settings: Any) -> Self:
        """A copy with another name, or with other ranges, priors or fixed values."""
        arguments = [a for a in self.arguments if a not in self.supplied]
        priors, constants = dict(self.priors), dict(self.constants)
        for argument, given in settings.items():
            if argument not in arguments:
                raise InputError(
                    f"Model {self.name!r} has no argument {argument!r}. "
                    f"Its arguments are {', '.join(arguments)}."
                )
            if isinstance(given, Real | str) or given is None:
                priors.pop(argument, None)
                constants[argument] = given
            else:
                constants.pop(argument, None)
                priors[argument] = as_prior(argument, given)
        whole(f"The number of parameters of {self.name!r}", len(priors), 0, MOST_PARAMETERS)
        priors = {argument: priors[argument] for argument in arguments if argument in priors}
        return replace(self, name=str(name or self.name), priors=priors, constants=constants)

    def frozen(self) -> Self:
        """A copy that keeps today's values of the variables that the function reads."""
        return replace(self, function=snapshot(self.function))

    @cached_property
    def arguments(self) -> dict[str, inspect.Parameter]:
        return dict(inspect.signature(self.function).parameters)

    @cached_property
    def inputs(self) -> dict[str, bool]:
        """The arguments that are left for a design to supply, and whether each is optional."""
        taken = {*self.priors, *self.constants, *self.supplied}
        return {k: a.default is not a.empty for k, a in self.arguments.items() if k not in taken}

    @cached_property
    def space(self) -> ParameterSpace:
        return ParameterSpace(self.priors)

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(self.priors)

    @property
    def settings(self) -> dict[str, str]:
        """Each range, prior and fixed value, in words."""
        fixed = {k: str(v).removesuffix(".0") for k, v in sorted(self.constants.items())}
        return {name: prior.label for name, prior in self.priors.items()} | fixed

    def evaluate(self, predictors: Mapping[str, NDArray[Any]], values: Floats, **more: Any) -> Any:
        """One plain call, with copies that the function may change as it likes."""
        parameters = dict(zip(self.priors, values, strict=True))
        try:
            result = self(**{k: v.copy() for k, v in predictors.items()}, **parameters, **more)
            if result is None or np.iscomplexobj(result):
                raise TypeError("it must return real numbers")
            return np.asarray(result, float)
        except Exception as error:
            raise ModelError(
                f"Model {self.name!r} failed at {self.space.describe(values)}: "
                f"{type(error).__name__}: {error}"
            ) from error


class Formula(Model):
    """A model that computes its prediction."""


class Simulator(Model):
    """A model that can only be run."""

    supplied = ("runs", "rng")
    has_likelihood = False


def model(**settings: Any) -> Callable[[Callable[..., Any]], Formula]:
    """Turn a function into a formula model.

    Give each parameter a `(low, high)` range or a `scipy.stats` prior, and each fixed constant
    its value. The other arguments are predictors. `name=` replaces the function's name.
    """
    return lambda function: Formula(_name_of(function), function, {}, {}).using(**settings)


def simulator(**settings: Any) -> Callable[[Callable[..., Any]], Simulator]:
    """Turn a function into a simulator, with settings as for `model`.

    It also takes `runs` and a NumPy generator `rng`, and returns one data set as a 1-D array.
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


def parameters_of(models: Sequence[Model]) -> list[str]:
    return list(dict.fromkeys(name for model in models for name in model.parameters))


def _name_of(function: Callable[..., Any]) -> str:
    return str(getattr(function, "__name__", type(function).__name__))
