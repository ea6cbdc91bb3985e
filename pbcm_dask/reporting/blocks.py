"""Headings, paragraphs and tables, which read the same in a terminal, a notebook and a page."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

import numpy as np

WIDTH = 96


@dataclass(frozen=True)
class Heading:
    words: str

    def text(self) -> str:
        return _printable(self.words)

    def html(self) -> str:
        return f"<h3>{escape(self.words)}</h3>"


@dataclass(frozen=True)
class Paragraph:
    words: str

    def text(self) -> str:
        return textwrap.fill(_printable(self.words), WIDTH, break_on_hyphens=False)

    def html(self) -> str:
        return f"<p>{escape(self.words)}</p>"


@dataclass(frozen=True)
class Notes:
    items: Sequence[str]

    def text(self) -> str:
        options = {"initial_indent": "- ", "subsequent_indent": "  "}
        wrapper = textwrap.TextWrapper(WIDTH, break_on_hyphens=False, **options)  # type: ignore[arg-type]
        return "\n".join(wrapper.fill(_printable(item)) for item in self.items)

    def html(self) -> str:
        return f"<ul>{''.join(f'<li>{escape(item)}</li>' for item in self.items)}</ul>"


@dataclass(frozen=True)
class TextTable:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def text(self) -> str:
        lines = [[_printable(cell) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join(
            "  " + "  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in lines
        )

    def html(self) -> str:
        def line(cells: Iterable[str], tag: str) -> str:
            return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

        body = "".join(line(row, "td") for row in self.rows)
        table = f"<table><thead>{line(self.header, 'th')}</thead><tbody>{body}</tbody></table>"
        return f'<div style="overflow: auto; max-height: 36em" tabindex="0">{table}</div>'


Block = Heading | Paragraph | Notes | TextTable


def number(value: object, form: str = ".4g") -> str:
    """A dash for what is absent."""
    value = float(np.asarray(value))
    return "-" if np.isnan(value) else format(value, form)


def probability(value: object) -> str:
    """No simulation shows certainty."""
    shown = number(value, ".3f")
    return {"1.000": ">0.999", "0.000": "<0.001"}.get(shown, shown)


def _printable(words: str) -> str:
    """A label from a file must not steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in words)
