"""Getting a user's code to workers that cannot import it."""

import copyreg
import operator
import os
import site
import sys
import sysconfig
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from types import LazyImportType
from typing import Any

import cloudpickle

from ..vocabulary.errors import InputError
from ..vocabulary.functions import resolved

# A `lazy import` that has not been used yet travels as what it stands for.
copyreg.pickle(LazyImportType, lambda name: (operator.getitem, ([resolved(name)], 0)))


def send_whole(functions: Iterable[Any] = ()) -> None:
    """Make the modules beside these functions, the script or the notebook travel by value.

    Workers then need no copy of them, and editing one in the middle of a run changes nothing.
    """
    scopes = (getattr(getattr(f, "py_func", f), "__globals__", {}) for f in functions)
    beside = (os.path.dirname(scope["__file__"]) for scope in scopes if "__file__" in scope)
    _register(frozenset([*beside, os.getcwd(), *sys.path[:1]]), len(sys.modules))


@lru_cache(maxsize=8)
def _register(folders: frozenset[str], modules_loaded: int) -> None:
    installed = *site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")
    own = {Path(folder).absolute() for folder in folders} - {*map(Path, installed)}
    for name, module in list(sys.modules.items()):
        if "." in name or name == "pbcm_dask" or not (spec := getattr(module, "__spec__", None)):
            continue
        places = spec.submodule_search_locations or [spec.origin or ""]
        source = spec.submodule_search_locations or str(spec.origin).endswith(".py")
        if source and spec.name == name and any(Path(place).parent in own for place in places):
            cloudpickle.register_pickle_by_value(module)


def packed(tasks: object) -> bytes:
    """Bytes, so that the scheduler passes them on without needing any of the code."""
    try:
        return cloudpickle.dumps(tasks)
    except Exception as error:
        raise InputError(
            f"A model or rule uses something that cannot be sent to workers: {error}. "
            "Make it inside the function, or move it to an installed package."
        ) from error
