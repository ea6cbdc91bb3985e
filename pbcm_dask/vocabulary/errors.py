"""What we raise on purpose, and the argument checks that every layer shares."""

from numbers import Integral, Real


class PbcmError(ValueError):
    """A fault that the user can mend. Its message names the cause and the way out."""


class InputError(PbcmError):
    """An argument or a data file cannot be used."""


class ModelError(PbcmError):
    """A model raised, or returned something that is no prediction."""


class StoreError(PbcmError):
    """A store is unfinished or damaged, or belongs to another study."""


def whole(name: str, value: object, least: int = 1, most: int | None = None) -> int:
    """Return `value` as an int, or refuse it by name."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    if most is not None and int(value) > most:
        raise InputError(f"{name} is {int(value):,}, but the limit is {most:,}.")
    return int(value)


def share(name: str, value: object) -> float:
    """Return `value` as a float from 0 to 1, or refuse it by name."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{name} must be a number from 0 to 1, not {value!r}.")
    return float(value)
