"""How each batch system names its jobs, lists them and reads a walltime, by its manual."""

import getpass
import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..vocabulary.errors import InputError

_SECONDS_IN = {"d": 86400, "h": 3600, "m": 60, "s": 1}


@dataclass(frozen=True)
class BatchSystem:
    """All texts but the first are regular expressions."""

    jobqueue_class: str
    submitted: str
    """The line that confirms a submission, with the job's `id`."""
    listing: Callable[[dict[str, Any]], list[str]]
    """The command that lists our unfinished jobs, given the queue's settings."""
    row: str
    """A line of that list, with the job's `number` and `state`."""
    held: str
    """The states in which a job will not start until somebody acts."""
    ended: str
    walltimes: dict[str, str]
    """Each form of a walltime, by the name that we show."""

    def job_id(self, output: str) -> dict[str, str]:
        """Sites print banners with numbers in them, and a guess could be somebody else's job."""
        found = list(re.finditer(self.submitted, output, re.MULTILINE))
        if len(found) == 1:
            return found[0].groupdict()
        if alone := re.fullmatch(r"(?P<id>\d+(\.[\w.-]+)?)(;(?P<cluster>\S+))?", output.strip()):
            return alone.groupdict()
        raise RuntimeError(
            "The queue's answer does not give one job id. If it took the job, cancel it by hand. "
            f"It said:\n{output}"
        )

    def states(self, output: str) -> dict[str, str]:
        """The state of each unfinished job, by its number."""
        rows = filter(None, (re.match(self.row, line) for line in output.splitlines()))
        states = {row["number"]: row["state"].strip() for row in rows}
        return {job: state for job, state in states.items() if not re.match(self.ended, state)}

    def seconds(self, walltime: object) -> int:
        """A walltime's length, or 0 for no limit."""
        for form in self.walltimes.values():
            if isinstance(walltime, str) and (found := re.fullmatch(form, walltime)):
                return sum(_SECONDS_IN[unit] * int(n or 0) for unit, n in found.groupdict().items())
        raise InputError(
            f"walltime must be {' or '.join(self.walltimes)} on this queue, and in quotes, "
            f"not {walltime!r}."
        )


def condor_location(arguments: list[str]) -> list[str]:
    """The options of `condor_submit` that choose a schedd, as `condor_q` and `condor_rm` say it."""
    options = {"name": "-name", "remote": "-name", "pool": "-pool", "addr": "-addr"}
    return [
        word
        for given, value in itertools.pairwise(arguments)
        for full, option in options.items()
        if re.fullmatch(r"--?\w+", given) and full.startswith(given.lstrip("-"))
        if given.lstrip("-") != "a"  # short for -append
        for word in (option, value)
    ]


BATCH_SYSTEMS = {
    "slurm": BatchSystem(
        "SLURMCluster",
        submitted=r"^Submitted batch job (?P<id>\d+)( on cluster (?P<cluster>\S+))?",
        listing=lambda _: ["squeue", "--me", "--all", "--noheader", "--format=%i %T %r"],
        row=r"(?P<number>\d+) (?P<state>[A-Z_]+( .*)?)$",
        held=r"\w+_HOLD|SPECIAL_EXIT|PENDING .*([Hh]eld|PartitionTimeLimit|MaxWallDurationPerJob"
        r"|DependencyNeverSatisfied|BadConstraints)",
        ended=r"COMPLETED|CANCELLED|FAILED|TIMEOUT",
        walltimes={
            "minutes[:seconds]": r"(?P<m>\d+)(?::(?P<s>\d+))?",
            "hours:minutes:seconds": r"(?P<h>\d+):(?P<m>\d+):(?P<s>\d+)",
            "days-hours[:minutes[:seconds]]": r"(?P<d>\d+)-(?P<h>\d+)(:(?P<m>\d+)(:(?P<s>\d+))?)?",
            "UNLIMITED": r"(?i)unlimited|infinite",
        },
    ),
    "pbs": BatchSystem(
        "PBSCluster",
        submitted=r"^(?P<id>\d+\.[A-Za-z][\w.-]*)\s*$",
        listing=lambda settings: ["qstat", *re.findall("@.+", settings.get("queue", ""))],
        row=r"(?P<number>\d+)(\.\S*)?\s.*\s(?P<state>[A-Z])\s+\S+\s*$",
        held="H",
        ended="[CFX]",
        walltimes={"[[hours:]minutes:]seconds": r"(((?P<h>\d+):)?(?P<m>\d+):)?(?P<s>\d+)(\.\d+)?"},
    ),
    "sge": BatchSystem(
        "SGECluster",
        submitted=r"^Your job (?P<id>\d+) \(.*\) has been submitted",
        # Both options override what the site's or the user's sge_qstat file may ask for.
        listing=lambda _: ["qstat", "-u", getpass.getuser(), "-s", "prs"],
        row=r"\s*(?P<number>\d+)\s+[\d.]+\s+\S+\s+\S+\s+(?P<state>[A-Za-z]+)\s",
        held="E|h.*qw",
        ended="z",
        walltimes={
            "hours:minutes:seconds": r"(?P<h>\d*):(?P<m>\d*):(?P<s>\d*)",
            "seconds": r"(?P<s>[1-9]\d*)",  # with a leading zero, it would be octal
        },
    ),
    "lsf": BatchSystem(
        "LSFCluster",
        submitted=r"^Job <(?P<id>\d+)> is submitted",
        # Without -a, an empty list is an error in some versions.
        listing=lambda _: ["bjobs", "-a", "-noheader", "-o", "jobid stat"],
        row=r"(?P<number>\d+)\s+(?P<state>[A-Z]+)\s*$",
        held="PSUSP",
        ended="DONE|EXIT|ZOMBI",
        walltimes={"[hours:]minutes": r"((?P<h>\d+):)?(?P<m>\d+)(/\S+)?"},
    ),
    "htcondor": BatchSystem(
        "HTCondorCluster",
        submitted=r"^1 job\(s\) submitted to cluster (?P<id>\d+)\.",
        listing=lambda _: ["condor_q", "-af", "ClusterId", "JobStatus", "HoldReason"],
        row=r"(?P<number>\d+) (?P<state>\d .*)",
        held="5",
        ended="[34]",
        walltimes={},
    ),
}
