"""Finding the models and studies that a command line names."""

import sys
import traceback
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from .. import models
from ..agents.task import Task
from ..vocabulary.errors import InputError
from ..vocabulary.model import Model
from .made_models import made_model


def load_model(name: str) -> Model:
    """A built-in model's name, `file.py:name` or `file.eqn`."""
    return made_model(name) or _load(name, Model)


def load_task(name: str) -> Task:
    return _load(name, Task)


def _load[T](name: str, kind: type[T]) -> T:
    word = kind.__name__.lower()
    file, _, name = name.rpartition(":")
    known = {
        k: v for k, v in (load_file(file) if file else _built_in()).items() if isinstance(v, kind)
    }
    matches = (
        [known[name]]
        if name in known
        else [v for k, v in known.items() if k.lower() == name.lower()]
    )
    if len(matches) != 1:
        advice = f"Decorate it with @pb.{word}." if file else "Name your own as file.py:name."
        raise InputError(
            f"There is no {word} {name!r} {f'in {file}' if file else 'built in'}. "
            f"Found: {', '.join(known) or 'none'}. {advice}"
        )
    return matches[0]


def load_study(file: str) -> tuple[Any, Any, Any]:
    """The `models`, `grid` and `criteria` that a file defines."""
    names = load_file(file)
    if lacking := [name for name in ("models", "grid") if name not in names]:
        raise InputError(
            f"{file} does not define {' or '.join(lacking)}. A study sets `models` to a list of "
            "models, and `grid` to a pb.Grid or a pb.Situation."
        )
    return names["models"], names["grid"], names.get("criteria", ())


def _built_in() -> dict[str, Any]:
    return {name: getattr(models, name) for name in dir(models)}


@cache
def load_file(file: str) -> dict[str, Any]:
    """Run a user's file. Workers cannot import it, so its functions travel to them whole."""
    path = Path(file).resolve()
    if not path.is_file():
        raise InputError(f"There is no file {file}.")
    sys.path.insert(0, str(path.parent))
    module = sys.modules["pbcm_user_file"] = ModuleType("pbcm_user_file")
    module.__file__, namespace = str(path), vars(module)
    cloudpickle.register_pickle_by_value(module)
    try:
        exec(compile(path.read_bytes(), path, "exec"), namespace)
    except Exception as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)
        ]
        where = f"{file}, line {lines[-1]}" if lines else file
        raise InputError(f"{where}: {type(error).__name__}: {error}") from error
    return namespace
