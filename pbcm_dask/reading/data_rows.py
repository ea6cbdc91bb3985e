"""Which rows of a table hold data, and which are headings, gaps or summaries."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from ..vocabulary.arrays import Integers
from ..vocabulary.errors import InputError
from .cells import as_number, as_text, folded, is_missing, listed
from .row_filter import RowFilter
from .sheet import Sheet

_SUMMARIES = {
    *("total", "totals", "grand total", "sum", "mean", "means", "grand mean", "group mean"),
    *("average", "avg", "median", "stdev", "std dev", "standard deviation", "standard error"),
}
_SUMMARIES_OR_NAMES = {
    *("m", "sd", "std", "se", "sem", "var", "variance", "n", "count", "min", "max", "minimum"),
    *("maximum", "range", "ci", "95% ci", "iqr", "25%", "50%", "75%", "all", "overall"),
}


def data_rows(
    table: Sheet, measured: Sequence[str], by: str | None, where: RowFilter | None
) -> tuple[Sheet, Counter[str]]:
    """The rows with a value in a `measured` column, and each participant's number of other trials.

    Those are rows that hold something besides the participant, but nothing that a model can use.
    """
    table = table.take(table.positions >= _survey_headings(table.whole))
    unfiltered = table.positions
    if where is not None and table.rows:
        table = table.take(where.keeps(table))
        if not table.rows:
            raise InputError(
                f"No row of {table.source} meets where=. Check the values under "
                f"{listed(dict.fromkeys(where.columns))}."
            )
    for positions in (unfiltered, table.positions)[where is None :]:
        _refuse_summaries(table, positions, measured, by, where.texts if where else ())

    blank = table.missing(measured)
    skipped = blank.copy()
    if table.whole is not None:
        named = [not as_text(name).startswith("Unnamed: ") and name != "" for name in table.whole]
        others = table.whole.iloc[table.positions[blank], named].to_numpy(object)
        skipped[blank] = [sum(not is_missing(as_text(c)) for c in row) <= 1 for row in others]
    table.refuse(
        np.isin(table.positions, list(table.short_rows)) & ~skipped,
        lambda row: table.short_rows[table.positions[row]],
    )
    if blank.all():
        raise InputError(f"{table.source} has no data under {listed(measured)}.")
    lost = table.take(blank & ~skipped)
    return table.take(~blank), Counter([""] * lost.rows if by is None else lost.labels(by).tolist())


def _survey_headings(whole: pd.DataFrame | None) -> int:
    """Under its header, Qualtrics puts each question's wording and, in text files, its ImportId."""
    top = [] if whole is None else whole.head(2).to_numpy(object)
    marks = ('{"ImportId"', "Response ID", "Start Date")
    found = [i for i, row in enumerate(top, 1) if any(as_text(c).startswith(marks) for c in row)]
    return max(found, default=0)


def _refuse_summaries(
    table: Sheet, among: Integers, measured: Sequence[str], by: str | None, asked: Collection[str]
) -> None:
    """Refuse a participant called "Mean", and such rows at the end of the positions `among`."""
    suspects: dict[int, str] = {}
    if by is not None:
        labels = pd.Series(table.labels(by), table.positions)
        words = [label for label in labels.unique() if _word(label) in _SUMMARIES]
        suspects |= labels[labels.isin(words)].to_dict() | _closing(labels, blocks=True)
    if table.whole is not None and len(among):
        last = [as_text(cell) for cell in table.whole.iloc[among[-1]]]
        for at in [i for i, text in enumerate(last) if _is_summary(text)]:
            labels = table.whole.iloc[:, at].set_axis(range(len(table.whole))).iloc[among]
            # A condition may be called "mean", and fill the last block of trials.
            is_predictor = folded(labels.name) in map(folded, measured)
            leads = all(not text or as_number(text) is not None for text in last[:at])
            if leads or not is_predictor:
                blocks = not is_predictor and not any(last[:at])
                suspects |= _closing(labels.map(as_text), blocks=blocks)
    table.refuse(
        np.isin(table.positions, [at for at, word in suspects.items() if word not in asked]),
        lambda row: (
            f"{suspects[table.positions[row]]!r} seems to sum up other rows. Delete such rows, or "
            "leave them out with where=. If it holds data, give it another name."
        ),
    )


def _closing(labels: pd.Series, *, blocks: bool) -> dict[int, str]:
    """The last labels, if they are words such as "Mean" and "SD" that no earlier row has."""
    labels = labels[labels != ""]
    is_summary = labels.isin([label for label in labels.unique() if _is_summary(label)]).to_numpy()
    start = np.flatnonzero(~is_summary).max(initial=-1) + 1
    above, closing = labels.iloc[:start], labels.iloc[start:]
    closing = closing[~closing.isin(above)]
    if above.empty or closing.empty or not (blocks or closing.is_unique):
        return {}
    # "SD" and "Max" may be people, unless everyone else is a number.
    if not all(as_number(label) is not None for label in above.unique()):
        closing = closing[closing.map(_word).isin(_SUMMARIES).cummax() | ~closing.duplicated(False)]
        if not closing.map(_word).isin(_SUMMARIES).any():
            return {}
    return closing.to_dict()


def _is_summary(label: str) -> bool:
    return (word := _word(label)) in _SUMMARIES or word in _SUMMARIES_OR_NAMES


def _word(label: str) -> str:
    return folded(label).replace(".", "").rstrip(":")
