"""How every plot looks."""

from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
lazy from matplotlib import pyplot

INK, GREY = "#1a1a1a", "#8a8a8a"
# Okabe and Ito's colours. Dashes and markers repeat what they say, and in other periods.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555")
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "os^DvPX<>"
_LONGEST_LABEL = 48


def look(number: int, **changes: Any) -> dict[str, Any]:
    """The line of a model, or of a rule, by its place in the result."""
    styles = {"color": _COLOURS, "linestyle": _DASHES, "marker": _MARKERS}
    return {key: values[number % len(values)] for key, values in styles.items()} | changes


def prepared(ax: Axes | None, height: float = 3.8) -> Axes:
    if ax is None:
        ax = pyplot.subplots(figsize=(5.8, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def literal(label: object) -> str:
    """A user's label, short enough to draw, which matplotlib will not read as mathtext."""
    words = "".join(letter if letter.isprintable() else " " for letter in str(label))
    if len(words) > _LONGEST_LABEL:
        words = f"{words[: _LONGEST_LABEL - 13]}…{words[-12:]}"
    return words.replace("$", r"\$")


def legend(
    ax: Axes, handles: Sequence[Artist], labels: Iterable[str], on_top: bool = False
) -> None:
    """Where it hides least, in room made for it `on_top`, or beside the axes if it is long."""
    beside: Any = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
    place = beside if len(handles) > 6 else {"loc": "best"}
    if on_top and place is not beside:
        (low, high), ticks = ax.get_ylim(), ax.get_yticks()
        ax.set_yticks([tick for tick in ticks if low <= tick <= high])
        ax.set_ylim(low, high + 0.11 * (high - low) * -(-len(handles) // 3))
        place = {"loc": "upper center", "ncols": 3, "borderaxespad": 0, "columnspacing": 1}
    made = ax.legend(handles, [""] * len(handles), frameon=False, fontsize="small", **place)
    # Set afterwards: some releases of matplotlib leave out a label that starts with "_".
    for text, label in zip(made.get_texts(), labels, strict=True):
        text.set_text(label)


def caption(ax: Axes, words: str) -> None:
    ax.set_title(words, loc="left", fontsize="medium", wrap=True)


def name_rows(ax: Axes, labels: Sequence[str]) -> None:
    ax.set_yticks(range(len(labels)), labels)
    ax.set_ylim(len(labels) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)


def name_columns(ax: Axes, places: Any, labels: Sequence[str], room: int = 50) -> None:
    """Slanted, if they would take more than `room` letters side by side."""
    crowded = len(labels) * max(map(len, labels)) > room
    slant: Any = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    ax.set_xticks(places, labels, **slant)
