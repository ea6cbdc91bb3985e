"""An agent's probabilities and variables, trial by trial."""

import dis
import sys
from types import FrameType
from typing import Any

import numpy as np

from ..vocabulary.arrays import Floats
from ..vocabulary.data import Data
from .replay import Replay


def trace(replay: Replay, values: Floats, data: Data) -> dict[str, Floats]:
    """Replay the first data set at one parameter set. Each result has a row for each trial.

    `p(choice)` has the probability of each option of the response `choice`. Each numeric variable
    is given as it stands when the trial ends, after learning.
    """
    code, names = replay.call.function.__code__, list(replay.task.responses)
    arguments = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    found: dict[str, dict[int, Floats]] = {}
    trial, heads = 0, list[int]()

    def watch(frame: FrameType, event: str, _: Any) -> Any:
        if event == "line" and frame.f_lineno in heads:
            del heads[heads.index(frame.f_lineno) + 1 :]
            if frame.f_lineno == heads[0]:
                heads.clear()
            for name, value in frame.f_locals.items():
                if name not in arguments and name[0] != "_" and _is_numeric(value):
                    found.setdefault(name, {})[trial] = np.array(value, float)
        return watch if frame.f_code is code else None

    previous = sys.gettrace()
    sys.settrace(watch)
    try:
        for place, _, offered, running in replay.steps(values, data):
            trial, position = divmod(place, replay.width)
            if isinstance(offered, np.ndarray):
                found.setdefault(f"p({names[position]})", {})[trial] = offered
            heads = _loop_heads(running.gi_frame)
    finally:
        sys.settrace(previous)
    traces = {}
    for name, rows in found.items():
        if len(shapes := {row.shape for row in rows.values()}) == 1:
            traces[name] = np.full((trial + 1, *shapes.pop()), np.nan)
            traces[name][list(rows)] = list(rows.values())
    return traces


def _loop_heads(frame: FrameType) -> list[int]:
    """The first line of each loop around the present yield, outermost first. Trials end there."""
    steps = list(dis.get_instructions(frame.f_code))
    jumps = (step for step in steps if step.opname == "JUMP_BACKWARD")
    heads = {step.argval for step in jumps if step.argval <= frame.f_lasti < step.offset}
    return [step.line_number or 0 for step in steps if step.offset in heads]


def _is_numeric(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(np.isscalar(each) and _is_numeric(each) for each in value)
    return (
        isinstance(value, int | float | np.generic | np.ndarray)
        and np.asarray(value).dtype.kind in "biuf"
    )
