"""Models that are made from a command line's own words: a tree, or a built-in with arguments."""

import inspect
import re
from pathlib import Path

from .. import models
from ..reading.equations import mpt
from ..vocabulary.errors import InputError
from ..vocabulary.model import Model

_MAKERS = (
    *("equal_variance", "unequal_variance", "dual_process", "two_high_threshold"),
    *("cumulative_normal", "logistic", "weibull"),
)


def made_model(words: str) -> Model | None:
    """From `file.eqn`, `file.eqn:Dn=Do,g=0.5` or `dual_process:6`. Other words give None."""
    if tree := re.fullmatch(r"(.*\.eqn)(?::(.+))?", words, re.IGNORECASE):
        file, restrictions = tree.groups("")
        return mpt(file, restrictions.split(","), f"{Path(file).stem} {restrictions}".strip())
    name, _, arguments = words.lower().partition(":")
    if name not in _MAKERS:
        return None
    maker = getattr(models, name)
    signature = inspect.signature(maker)
    try:
        numbers = [int(a) if a.isdecimal() else float(a) for a in arguments.split(",") if a]
        signature.bind(*numbers)
    except TypeError, ValueError:
        form = ",".join(signature.parameters).upper()
        raise InputError(f"Write {name}:{form}, with numbers, and not {words!r}.") from None
    made: Model = maker(*numbers)
    return made
