"""Compiling a user's function together with the plain functions that it calls."""

from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

import numpy as np
from scipy.special import expit

from ..vocabulary.functions import is_library, rebuilt
from ..vocabulary.model import Model


def with_callees(value: Any, jit: Callable[[Any], Any], keep: Sequence[Any] = ()) -> Any:
    """Anything but a plain function comes back as it is, and so do those in `keep`."""
    if value is expit:
        return jit(lambda x: 1 / (1 + np.exp(-x)))
    value = value.function if isinstance(value, Model) else value
    if not isinstance(value, FunctionType) or is_library(value.__module__) or value in keep:
        return value
    return jit(rebuilt(value, lambda each: with_callees(each, jit, keep)))
