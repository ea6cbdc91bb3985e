"""A job queue's settings, read from dask-jobqueue's YAML and made safe."""

import asyncio
import os
import re
import shlex
import socket
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import dask
import yaml

from ..vocabulary.errors import InputError, whole
from . import tls

PRIVATE_HTTP = "127.0.0.1:0"


class _Kind(NamedTuple):
    cluster: str
    listing: str
    """The command that shows the ids of the jobs that are waiting or running."""


_KINDS = {
    "slurm": _Kind("SLURMCluster", "squeue --me --all --noheader --format=%i"),
    "pbs": _Kind("PBSCluster", "qstat"),
    "sge": _Kind("SGECluster", "qstat"),
    "lsf": _Kind("LSFCluster", "bjobs"),
    "htcondor": _Kind("HTCondorCluster", "condor_q -nobatch"),
}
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
        if kind not in _KINDS:
            raise InputError(
                f"{file} must hold 'jobqueue:', with the settings of exactly one of "
                f"{', '.join(_KINDS)} below it. See deploy/ for examples."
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
            queue.job("tls://127.0.0.1:1", "trial", {})
        except (TypeError, ValueError) as error:
            raise InputError(f"{file}: {error}") from None
        return queue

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

    def job(self, scheduler: str, name: str, keys: dict[str, str]) -> Any:
        """A job that is submitted when it is awaited. `keys` maps TLS options to files."""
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
        own.setdefault("python", shlex.quote(sys.executable))
        return _job_class(self.kind)(scheduler, name=name, job_name=self.settings["name"], **own)

    async def listed(self) -> set[str] | None:
        """Every number in the queue's list of jobs, or None if it does not answer."""
        try:
            process = await asyncio.create_subprocess_exec(
                *_KINDS[self.kind].listing.split(),
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.DEVNULL,
            )
        except OSError:
            return None
        text = (await process.communicate())[0].decode(errors="replace")
        return None if process.returncode else set(re.findall(r"\d+", text))

    def _retirement(self) -> list[str]:
        """Leave with a tenth of the walltime to spare, or ten minutes, and not all at once."""
        if "walltime" not in self.settings:
            return []
        seconds = _seconds(self.settings["walltime"], self.kind)
        spare = min(seconds / 10, 600)
        lifetime = ["--lifetime", f"{seconds - spare:.0f}s"]
        if any(str(a).startswith("--lifetime") for a in self.settings["worker_extra_args"]):
            return lifetime
        return [*lifetime, "--lifetime-stagger", f"{spare / 5:.0f}s"]


def _seconds(walltime: object, kind: str) -> int:
    found = isinstance(walltime, str) and re.fullmatch(r"(?:(\d+)-)?(\d+(?::\d+){0,2})", walltime)
    if not found:
        raise InputError(
            f'walltime must be a time in quotes, such as "12:00:00", not {walltime!r}. '
            "Without quotes, YAML reads it as a number."
        )
    days, fields = found[1], [int(field) for field in found[2].split(":")]
    if days or len(fields) == 3 or (kind == "lsf" and len(fields) == 2):
        first = 3600
    else:
        first = 60 if kind in ("slurm", "lsf") or len(fields) == 2 else 1
    return 86400 * int(days or 0) + sum(n * first // 60**i for i, n in enumerate(fields))


def _as_keywords(settings: dict[str, Any]) -> dict[str, Any]:
    return {key.replace("-", "_"): value for key, value in settings.items()}


def _job_class(kind: str) -> Any:
    try:
        import dask_jobqueue
    except ImportError:
        raise InputError('A job queue needs dask-jobqueue: pip install ".[cluster]".') from None
    return getattr(dask_jobqueue, _KINDS[kind].cluster).job_cls
