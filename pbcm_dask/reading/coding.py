"""Responses that are coded, or measured, otherwise than the models' distributions take them."""

import numpy as np

from ..vocabulary.arrays import Flags, Floats, Integers
from ..vocabulary.responses import Response
from .sheet import Sheet

_FAR = 10
"""Times that are this many times the slowest that the models expect are in another unit."""


def checked_responses(
    table: Sheet, name: str, response: Response, answered: Flags, people: list[Integers]
) -> Floats:
    """A column of responses, unless it is coded or measured otherwise than the models take it."""

    def refuse(wrong: Flags, why: str) -> None:
        table.refuse(wrong & answered, lambda row: f"{table.quote(name, row)}, {why}")

    if response.measure == "choice":
        values, is_text, _ = table.parse(name)
        options = response.options or np.inf
        last = {1: "", 2: " and 1", np.inf: ", 1, 2 and so on"}.get(options, f" to {options - 1}")
        refuse(
            ~is_text & (values != np.round(values)),
            "but the models take a choice there. List y in their order, as in y=['choice', 'rt'].",
        )
        refuse(
            is_text | (values < 0) | (values >= options),
            f"but the models' options are 0{last}. Code the choices so, and leave the cell empty "
            "where there was none.",
        )
        return values
    values, (fastest, slowest) = table.numbers(name), response.usual
    match response.measure:
        case "count":
            refuse(values != np.round(values), "but the models give whole numbers.")
        case "angle":
            refuse(
                np.abs(values) > 2 * np.pi + 0.01,
                "as if in degrees, but the models take radians. Multiply all angles by pi / 180, "
                "or orientations, which repeat after 180 degrees, by pi / 90.",
            )
        case "time":
            refuse(
                values <= 0,
                "but a time is above 0. If its sign codes the choice, give that a column of its "
                "own. If there was no response, leave the cell empty or use where=.",
            )
    for rows in people if response.measure in ("time", "number") and slowest > 0 else ():
        middle = rows[np.argpartition(values[rows], len(rows) // 2)[len(rows) // 2]]
        usual, there = values[middle], np.arange(table.rows) == middle
        if usual > _FAR * slowest and (response.measure == "time" or 100 < usual < 1000 * slowest):
            refuse(
                there,
                f"and half of the trials are longer, as if in milliseconds. The models' ranges "
                f"suit seconds, with medians up to {slowest:.2g}. Divide the times by 1000.",
            )
        if 0 < usual < fastest / _FAR and 30 < fastest < 1000 * usual:
            refuse(
                there,
                f"and half of the trials are shorter, as if in seconds. The models' ranges suit "
                f"milliseconds, with medians from {fastest:.0f}. Give both in one unit.",
            )
    return values
