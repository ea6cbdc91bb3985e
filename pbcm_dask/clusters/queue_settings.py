"""A job queue's settings, read from dask-jobqueue's YAML and made safe."""

import os
import shlex
import signal
import socket
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import dask
import yaml
lazy import dask_jobqueue

from ..vocabulary.errors import InputError, whole
from . import tls
from .batch_systems import BATCH_SYSTEMS, BatchSystem

PRIVATE_HTTP = "127.0.0.1:0"
_FOR_THE_DRIVER = ("name", "scheduler_options", "shared_temp_directory")


@dataclass(frozen=True)
class Queue:
    kind: str
    settings: dict[str, Any]

    @classmethod
    def read(cls, file: str | os.PathLike[str]) -> Self:
        """What the file leaves out comes from the user's Dask configuration."""
        try:
            ((kind, given),) = yaml.safe_load(Path(file).read_bytes())["jobqueue"].items()
            given = _as_keywords(given)
        except FileNotFoundError:
            raise InputError(f"There is no file {file}. See deploy/ for examples.") from None
        except yaml.YAMLError as error:
            raise InputError(f"{file} is no valid YAML: {error}") from None
        except AttributeError, KeyError, TypeError, ValueError:
            kind = None
        if kind not in BATCH_SYSTEMS:
            raise InputError(
                f"{file} must hold 'jobqueue:', with the settings of exactly one of "
                f"{', '.join(BATCH_SYSTEMS)} below it. See deploy/ for examples."
            )
        _job_class(kind)  # importing dask-jobqueue fills in its defaults
        known = _as_keywords(dask.config.get(f"jobqueue.{kind}"))
        if unknown := [key.replace("_", "-") for key in given if key not in known]:
            raise InputError(f"{file}: dask-jobqueue has no {kind} setting {unknown[0]!r}.")
        settings = {key: value for key, value in (known | given).items() if value is not None}
        whole(f"{file}: cores", settings.get("cores"))
        # Python models hold the GIL, so threads would only take turns.
        settings = {"processes": settings["cores"], "log_directory": "pbcm-logs"} | settings
        whole(f"{file}: processes", settings["processes"], 1, settings["cores"])
        queue = cls(kind, settings)
        try:
            queue.script("tls://127.0.0.1:1", "trial", {})
        except (TypeError, ValueError) as error:
            raise InputError(f"{file}: {error}") from None
        return queue

    @property
    def system(self) -> BatchSystem:
        return BATCH_SYSTEMS[self.kind]

    @property
    def shared_folder(self) -> Path:
        folder = self.settings.get("shared_temp_directory", ".")
        return Path(os.path.expandvars(folder)).expanduser().absolute()

    @property
    def scheduler_options(self) -> dict[str, Any]:
        """Always with an address: left alone, Dask would listen on every network."""
        options = _as_keywords(self.settings.get("scheduler_options", {}))
        if options.get("host") or options.get("interface"):
            return options
        if interface := self.settings.get("interface"):
            return options | {"interface": interface}
        return options | {"host": socket.gethostname()}

    def script(self, scheduler: str, name: str, keys: dict[str, str]) -> Any:
        """A job's script, as dask-jobqueue's `Job`. `keys` maps TLS options to files."""
        own = {k: v for k, v in self.settings.items() if k not in _FOR_THE_DRIVER}
        ours = ["--protocol", "tls", "--dashboard-address", PRIVATE_HTTP, "--no-dashboard"]
        ours += ["--preload", tls.__name__, "--preload-nanny", tls.__name__]
        ours += [word for option in keys.items() for word in option]
        for key in ("worker_extra_args", "job_script_prologue"):
            if not isinstance(own.setdefault(key, []), list):
                raise InputError(f"{key.replace('_', '-')} must be a list.")
        # Of two equal options the last counts, so the user's own lifetime wins.
        own["worker_extra_args"] = [
            *map(shlex.quote, ours),
            *self._retirement(),
            *own["worker_extra_args"],
        ]
        if self.kind == "sge":  # which ignores a script's first line, and would run csh
            own["job_extra_directives"] = ["-S /bin/bash", *own.get("job_extra_directives", [])]
        own.setdefault("python", shlex.quote(sys.executable))
        return _job_class(self.kind)(scheduler, name=name, job_name=self.settings["name"], **own)

    def _retirement(self) -> list[str]:
        """Leave with a tenth of the walltime to spare, or ten minutes, and not all at once."""
        walltime = self.settings.get("walltime")
        if walltime is None or not (seconds := self.system.seconds(walltime)):
            return []
        spare = min(seconds / 10, 600)
        lifetime = ["--lifetime", f"{seconds - spare:.0f}s"]
        if any(str(a).startswith("--lifetime") for a in self.settings["worker_extra_args"]):
            return lifetime
        return [*lifetime, "--lifetime-stagger", f"{spare / 5:.0f}s"]


def _as_keywords(settings: dict[str, Any]) -> dict[str, Any]:
    return {key.replace("-", "_"): value for key, value in settings.items()}


def _job_class(kind: str) -> Any:
    usual = signal.getsignal(signal.SIGINT)
    try:
        return getattr(dask_jobqueue, BATCH_SYSTEMS[kind].jobqueue_class).job_cls
    except ImportError:
        raise InputError('A job queue needs dask-jobqueue: pip install ".[cluster]".') from None
    finally:
        # Importing dask-jobqueue turns Ctrl-C into a silent exit with status 0.
        if signal.getsignal(signal.SIGINT) is not usual:
            signal.signal(signal.SIGINT, usual)
