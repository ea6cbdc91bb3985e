"""The wanted columns of a text file or a workbook, however it was saved."""

import csv
import io
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
lazy import chardet
lazy from python_calamine import CalamineError, CalamineWorkbook, CellError

from ..vocabulary.errors import InputError
from .cells import as_text, find_column, folded
from .sheet import Sheet

MOST_BYTES = 50_000_000
MOST_CELLS = 5_000_000
MOST_LINES_ABOVE_HEADER = 100
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# A table holds too few words to tell more encodings apart: one "é" would pass for Thai.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "mac-roman", "cp1251", "cp932", "gb18030"),
)
_SEPARATORS = "\t;,| "

Row = tuple[int, list[str]]
"""A line's number and its cells."""


def read_file(path: Path, names: Sequence[str]) -> Sheet:
    """The named columns. The header is the first row that has them all."""
    try:
        if (size := path.stat().st_size) > MOST_BYTES:
            raise InputError(
                f"{path} has {size:,} bytes, but the limit is {MOST_BYTES:,}. "
                "Read it with pandas, and pass the DataFrame."
            )
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    read = _read_workbook if path.suffix.lower() in _WORKBOOKS else _read_text
    return read(content, path.name, names)


def _read_text(content: bytes, source: str, names: Sequence[str]) -> Sheet:
    lines = io.StringIO(decode(content, source), newline=None).readlines()
    headers = {
        separator: _header(_parse(lines, separator, source, strict=False), names)
        for separator in _separators(lines[: MOST_LINES_ABOVE_HEADER + 1], names)
    }
    separator = max(headers, key=lambda each: _matches(headers[each][1], names))
    start, header = headers[separator]
    if not header:
        raise InputError(f"{source} is empty.")
    positions = {name: find_column(name, header, f"{source}, line {start}") for name in names}

    rows = list(_parse(lines, separator, source, start=start))[1:]
    if _have_row_names(rows, len(header), lines):
        rows = [(line, cells[1:]) for line, cells in rows]
    named = max(i for i, cell in enumerate(header) if cell.strip()) + 1
    # Empty cells may trail, but one comma more than in other rows may be a decimal comma.
    usual = max(len(header), min((len(cells) for _, cells in rows), default=0))
    short_rows = {}
    for position, (line, cells) in enumerate(rows):
        spills = "".join(cells[len(header) :]).strip() or (separator == "," and len(cells) > usual)
        if len(cells) < named or spills:
            short_rows[position] = (
                f"{lines[line - 1].strip()[:60]!r} does not match the header's {named} columns. "
                "Give each column a name and each row a cell for it, quote values that contain "
                f"{separator!r}, and delete lines that hold no data."
            )
        if spills:  # its cells may have shifted, so not even a filter can read it
            raise InputError(f"{source}, line {line}: {short_rows[position]}")
    table = _table(header, rows, positions, source, "line")
    return replace(table, separator=separator, short_rows=short_rows)


def decode(content: bytes, source: str) -> str:
    found = chardet.detect(content, max_bytes=MOST_BYTES, include_encodings=_ENCODINGS)
    try:
        return content.decode(found["encoding"] or "")
    except LookupError, UnicodeError:
        raise InputError(
            f"{source} is not readable text. Save it as UTF-8 CSV or as .xlsx."
        ) from None


def _separators(lines: list[str], names: Sequence[str]) -> list[str]:
    """Those of the lines that may be the header, since a title would mislead the sniffer."""
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    likely = [line for line in lines if any(folded(name) in folded(line) for name in names)]
    found = []
    for line in likely or lines[:1]:
        try:
            found.append(sniffer.sniff(line[:2000].replace('"', ""), _SEPARATORS).delimiter)
        except csv.Error:
            continue
    return list(dict.fromkeys(found)) or [","]


def _parse(
    lines: list[str], separator: str, source: str, *, start: int = 1, strict: bool = True
) -> Iterator[Row]:
    """The rows that hold anything. Strict parsing keeps an open quote from swallowing some."""
    text = (line.rstrip(" \n") + "\n" for line in lines[start - 1 :])
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=strict)
    line = start
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield line, cells
            line = start + reader.line_num
    except csv.Error as error:
        raise InputError(f"{source}, line {line}: {error}. Check its quotation marks.") from None


def _have_row_names(rows: list[Row], columns: int, lines: list[str]) -> bool:
    """R's `write.table` gives them no header cell, and quotes them or counts up from 1."""
    if any(len(cells) != columns + 1 for _, cells in rows) or not any(c[-1] for _, c in rows):
        return False
    if all(lines[line - 1].startswith('"') for line, _ in rows):
        return len({cells[0] for _, cells in rows}) == len(rows)
    # "1,0,94" may instead be two numbers, one with a decimal comma.
    splits_decimals = all("," in lines[line - 1] and "." not in lines[line - 1] for line, _ in rows)
    return not splits_decimals and all(c[0] == str(i) for i, (_, c) in enumerate(rows, 1))


def _read_workbook(content: bytes, source: str, names: Sequence[str]) -> Sheet:
    sheets = _sheets(content, source)
    if not sheets:
        raise InputError(f"{source} is empty.")
    headers = {sheet: _header(iter(rows), names) for sheet, rows in sheets.items()}
    matches = {sheet: _matches(header, names) for sheet, (_, header) in headers.items()}
    if len(complete := [repr(sheet) for sheet in sheets if matches[sheet] == len(names)]) > 1:
        raise InputError(
            f"{source} has these columns on the sheets {', '.join(complete)}. Save one by itself, "
            "or pass pandas.read_excel(file, sheet_name=...)."
        )
    sheet = max(sheets, key=matches.__getitem__)
    start, header = headers[sheet]
    source = f"{source}, sheet {sheet!r}"
    positions = {name: find_column(name, header, f"{source}, row {start}") for name in names}
    return _table(
        header, [row for row in sheets[sheet] if row[0] > start], positions, source, "row"
    )


def _sheets(content: bytes, source: str) -> dict[str, list[Row]]:
    def text(cell: Any) -> str:
        return cell.value if isinstance(cell, CellError) else as_text(cell)

    sheets = {}
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            if (size := math.prod(last + 1 for last in sheet.end or ())) > MOST_CELLS:
                raise InputError(
                    f"{source}, sheet {name!r} spans {size:,} cells, but the limit is "
                    f"{MOST_CELLS:,}. Delete stray cells, or save the data as CSV."
                )
            cells: Any = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            rows = [(number, [text(cell) for cell in row]) for number, row in enumerate(cells, 1)]
            sheets[name] = [row for row in rows if any(row[1])]
    except CalamineError as error:
        raise InputError(
            f"Cannot open {source} as a workbook ({error}). Save it again as .xlsx, with no "
            "password. If it is plain text, end its name in .csv."
        ) from None
    return {name: rows for name, rows in sheets.items() if rows}


def _header(rows: Iterator[Row], names: Sequence[str]) -> Row:
    """The first row with the most wanted names."""
    top = itertools.islice(rows, MOST_LINES_ABOVE_HEADER + 1)
    return max(top, key=lambda row: _matches(row[1], names), default=(1, []))


def _matches(cells: list[str], names: Sequence[str]) -> int:
    present = {folded(cell) for cell in cells}
    return sum(folded(name) in present for name in names)


def _table(
    header: list[str], rows: list[Row], positions: dict[str, int], source: str, unit: str
) -> Sheet:
    if not rows:
        raise InputError(f"{source} has a header, but no rows of data.")
    width = len(header)
    padded = [(cells + [""] * width)[:width] if len(cells) != width else cells for _, cells in rows]
    whole = pd.DataFrame(padded, columns=[cell.strip() for cell in header], dtype=object)
    columns = {name: whole.iloc[:, position].rename(name) for name, position in positions.items()}
    lines = [line for line, _ in rows]
    return Sheet(columns, source, lambda position: f"{unit} {lines[position]}", whole)
