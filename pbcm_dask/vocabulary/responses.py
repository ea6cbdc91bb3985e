"""One of the things that a trial records, where a model gives their whole distribution."""

from collections.abc import Sequence
from typing import NamedTuple

_WORDS = {
    "choice": "a choice",
    "count": "a whole number",
    "time": "a time",
    "angle": "an angle",
    "number": "a number on a continuous scale",
}


class Response(NamedTuple):
    measure: str
    """A "choice", "time" or "angle", or a "count" or "number" of which we know no more."""
    options: int | None
    usual: tuple[float, float]
    """The lowest and the highest median that the models gave, across their ranges."""

    @property
    def is_discrete(self) -> bool:
        return self.measure in ("choice", "count")

    @property
    def in_words(self) -> str:
        return _WORDS[self.measure] + f" among {self.options} options" * bool(self.options)


def column_names(responses: Sequence[Response]) -> tuple[str, ...]:
    """Names on which all rivals agree, however much each says of itself."""
    if [each.is_discrete for each in responses] == [True, False]:
        return "choice", "rt"
    return ("y", *(f"y{number + 1}" for number in range(1, len(responses))))
