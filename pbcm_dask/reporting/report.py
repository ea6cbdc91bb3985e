"""One self-contained HTML page about a result."""

import os
from html import escape
from importlib.resources import files
from pathlib import Path

import xarray as xr

from ..storage.store import Location, Store
from ..vocabulary.errors import StoreError
from . import report_methods as methods
from .blocks import Block, Notes, Paragraph
from .kinds import told
from .report_files import PAGE_OPENING, destination, drafted, load
from .report_sections import Section

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def report(result: xr.Dataset | Location, path: Location) -> Path:
    """Write one HTML page with the verdict, plots, tables and a methods paragraph.

    The page needs no network and runs no script.

    Parameters
    ----------
    result : xarray.Dataset or path
        What a verb returned, or the path of a store or of a saved result.
    path : path
        The file to write. Of existing files, only an earlier report is replaced.

    Returns
    -------
    pathlib.Path
        Where the page is.

    Examples
    --------
    >>> result = pb.fit(pb.models.power, [1, 4, 16], [0.8, 0.4, 0.2], seed=1)
    >>> pb.report(result, "fits.html").name
    'fits.html'
    """
    target, situations = destination(path, "report"), []
    if isinstance(result, str | os.PathLike):
        result, situations = load(result), _situations(result)
    kind, result = told(result, "report")
    notes: list[Block] = [Notes(found)] if (found := kind.cautions(result)) else []
    lead, sections = kind.page(result, list(kind.findings(result)), notes)
    paragraph = methods.paragraph(result, kind.methods(result), situations)
    sections.append(("Methods", [Paragraph(paragraph)]))
    sections.append(("References", [Notes(methods.references(paragraph))]))
    names = list(methods.models_of(result))
    models = methods.listed(names) if len(names) <= 4 else f"{len(names)} models"
    page = _page(f"{kind.title}: {models}", lead, sections)
    with drafted(target) as draft:
        draft.write_text(page, encoding="utf-8")
    return target


def _situations(location: Location) -> list[dict[str, str]]:
    """Only a cross-fit's store records its noises and fitters."""
    try:
        return list(Store.at(location)[1].study.get("situations", []))
    except StoreError:
        return []


def _page(title: str, lead: str, sections: list[Section]) -> str:
    style = files(__package__).joinpath("report.css").read_text(encoding="utf-8")
    body = "\n".join(
        f"<section>{f'<h2>{escape(heading)}</h2>' * bool(heading)}\n"
        + "\n".join(part.html() for part in parts)
        + "</section>"
        for heading, parts in sections
        if parts
    )
    return f"""{PAGE_OPENING}<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{escape(title)}</title>
<style>{style}</style>
</head>
<body>
<header><h1>{escape(title)}</h1>{Paragraph(lead).html() * bool(lead)}</header>
<main>{body}</main>
</body>
</html>
"""
