"""Submitting, listing and cancelling jobs with a batch system's own commands.

dask-jobqueue only writes the scripts: it would take any number that a submission prints for the
job's id (https://github.com/dask/dask-jobqueue/issues/699), and discard LSF's refusals.
"""

import asyncio
import os
import re
import shlex
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from .batch_systems import condor_location
from .job_pool import JobState
from .queue_settings import Queue

_FILTERS = ("SQUEUE_", "SCANCEL_")
"""Environment variables that would hide our jobs from these commands."""
_TIMEOUT = 300


@dataclass(frozen=True)
class BatchJob:
    id: str
    location: tuple[str, ...]
    """The options that name the job's cluster. Elsewhere, its id is another job's."""
    cancel_command: list[str]

    async def close(self) -> None:
        with suppress(RuntimeError):  # it has ended already
            await _output([*self.cancel_command, self.id])


async def submit(queue: Queue, script: Any) -> BatchJob:
    """Submit what `Queue.script` made. A refusal is a `RuntimeError` in the queue's own words."""
    command = shlex.split(script.submit_command)
    with script.job_file() as path, open(path) as file:
        if queue.settings.get("use_stdin"):
            answer = await _output(command, stdin=file)
        else:
            answer = await _output([*command, path])
    found = queue.system.job_id(answer)
    location = [f"--clusters={name}"] if (name := found.get("cluster")) else []
    location += condor_location(command)
    cancel = shlex.split(script.cancel_command)
    if not condor_location(cancel):
        cancel += location
    return BatchJob(found["id"], tuple(location), cancel)


async def states(queue: Queue, jobs: list[BatchJob]) -> list[JobState]:
    """A queue that does not answer is taken to have its jobs still."""
    listed = {}
    for location in {job.location for job in jobs}:
        program, *options = queue.system.listing(queue.settings)
        with suppress(OSError, RuntimeError):
            listed[location] = queue.system.states(await _output([program, *location, *options]))

    def state(job: BatchJob) -> JobState:
        if job.location not in listed:
            return JobState()
        if (text := listed[job.location].get(job.id.partition(".")[0])) is None:
            return JobState(ended=True)
        held = re.match(queue.system.held, text)
        return JobState(hold=f"job {job.id} has the state {text!r}" if held else None)

    return [state(job) for job in jobs]


async def _output(command: list[str], stdin: Any = DEVNULL) -> str:
    process = await asyncio.create_subprocess_exec(
        *command,
        stdin=stdin,
        stdout=PIPE,
        stderr=PIPE,
        env={name: value for name, value in os.environ.items() if not name.startswith(_FILTERS)},
        start_new_session=True,  # or Ctrl-C would end a submission before it tells its id
    )
    try:
        streams = await asyncio.wait_for(process.communicate(), _TIMEOUT)
    except TimeoutError:
        raise RuntimeError(f"{command[0]} gave no answer in {_TIMEOUT} seconds.") from None
    finally:
        if process.returncode is None:
            process.kill()
    output, errors = (stream.decode(errors="replace") for stream in streams)
    if process.returncode:
        raise RuntimeError(f"{command[0]} said:\n{output}{errors}")
    return output
