"""Running agents and tasks as Numba's generators, which needs no source."""

import inspect
from typing import Any

import numba

from ..numerics.callees import with_callees
from . import offers
from .agent import softmax
from .calls import Call
from .releasing import Releasing, borrowed

_OPTIONS: dict[str, Any] = {"boundscheck": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# Wrappers take long to compile, and Python calls only the outer loop.
_INNER: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "pipeline_class": Releasing}
_compile = numba.njit(**_INNER)

# Numba cannot spread a variable list of keywords, so the calls are written out.
_REPLAY = """
def loop(agent_has, rows, batch, edges, blocks, options, scored, out):
    origin = edges[blocks[0]] * len(options)
    for i in range(batch.shape[1]):
        values = batch[:, i]
        for block in range(blocks[0], blocks[1]):
            start, stop = edges[block], edges[block + 1]
            done, position = start * len(options) - origin, 0
            for yielded in {agent}:
                if done == stop * len(options) - origin or not is_valid(yielded, options, position):
                    return False
                out[done, i] = likelihood(yielded, scored, done)
                done, position = done + answers(yielded), position + answers(yielded)
                position = position if position < len(options) else 0
            if done < stop * len(options) - origin:
                return False
    return True
"""
_SIMULATE = """
def loop(agent_has, task_has, rows, batch, edges, first, designs, options, written, rng, out):
    for i in range(len(designs)):
        values, origin, end = batch[:, i], edges[first[designs[i]]], edges[first[designs[i] + 1]]
        {clear}
        for block in range(first[designs[i]], first[designs[i] + 1]):
            start, stop = edges[block], edges[block + 1]
            running, trial, position, response, time = {agent}, start, 0, 0.0, np.nan
            for _ in {task}:
                if trial == stop:
                    return False
                if np.isnan(time):
                    yielded = next(running)
                    if not is_valid(yielded, options, position):
                        return False
                    response, time = draw(yielded, rng)
                    if np.isnan(response):
                        return False
                else:
                    response, time = time, np.nan
                {respond}
                position += 1
                if position == len(options):
                    trial, position = trial + 1, 0
            for _ in running:
                return False
            if trial < stop:
                return False
        {keep}
    return True
"""


def compiled(agent: Call, task: Call | None = None, width: int = 0, written: int = 0) -> Any:
    """The loop that replays or, with a task, simulates. It stops where a rule is broken."""
    scope = vars(offers) | {"borrowed": borrowed}
    trials = "\n        for t in range(origin, end):\n            "
    text = {
        "clear": trials + "; ".join(f"written[{j}][t] = 0" for j in range(written)),
        "keep": trials
        + "; ".join(f"out[{j}, i, t - origin] = written[{j}][t]" for j in range(written)),
        "respond": "".join(
            f"\n{' ' * 16}if position == {j}: written[{j}][trial] = response" for j in range(width)
        ),
    }
    for role, call in {"agent": agent, "task": task}.items():
        if call:
            scope[role] = with_callees(call.function, _compile, keep=[softmax])
            given = [f"{n}={role}_has[0][{i}]" for i, n in enumerate(call.constants)]
            column = f"borrowed({role}_has[1][%d])[start:stop]"
            given += [f"{n}={column % i}" for i, n in enumerate(call.columns)]
            given += [f"{n}=values[rows[block, {i}]]" for i, n in enumerate(call.rows)]
            if call is task and "rng" in inspect.signature(call.function).parameters:
                given.append("rng=borrowed(rng)")
            text[role] = f"{role}({', '.join(given)})"
    exec((_SIMULATE if task else _REPLAY).format(**text), scope)
    return numba.njit(nogil=True, **_OPTIONS)(scope["loop"])


def held(call: Call) -> tuple[Any, ...]:
    """What a compiled loop takes as `agent_has` or `task_has`."""
    constants = (tuple(v) if isinstance(v, list) else v for v in call.constants.values())
    return tuple(constants), tuple(call.columns.values())
