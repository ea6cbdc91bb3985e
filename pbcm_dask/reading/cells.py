"""What one cell holds: a name, a label, a number or nothing."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..vocabulary.errors import InputError

NUMBER = re.compile(r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|inf|infinity)")
_NO_LABEL = ("", "NA", "#N/A")
_NO_NUMBER = ("", ".", "na", "n/a", "#n/a", "nan", "null", "#null!", "<na>")
_WORDS = {"true": 1.0, "false": 0.0} | dict.fromkeys(_NO_NUMBER, np.nan)
_UNIT = (
    r"[mµμ]?s|m?secs?|(milli)?seconds?|min(ute)?s?|h|hrs?|hours?|d|days?|w|wks?|weeks?|mo|months?"
    r"|y|yrs?|years?|[%°$€£]|deg(rees?)?|rad|k?Hz|dB|[mck]?m|px|[mµμk]?g|m[lL]|m[AV]"
)
# "2back" and "3new" are labels, so only a known unit may touch its number.
_QUANTITY = re.compile(rf"[-+]?[\d.,]*\d(\s*({_UNIT})\.?|(:\d\d)+)|[$€£]\s*[\d.,]+")


def as_text(cell: Any) -> str:
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell.strip())
    if pd.isna(cell) is True:
        return ""
    return str(cell).removesuffix(".0")


def as_number(text: str) -> float | None:
    """NaN for a missing value, and None for text."""
    if text == "None":  # Python's. A typed "none" may well be a dose of 0.
        return np.nan
    text = text.lower().replace("\N{MINUS SIGN}", "-")
    return float(text.replace(",", ".")) if NUMBER.fullmatch(text) else _WORDS.get(text)


def has_unit(text: str) -> bool:
    return bool(_QUANTITY.fullmatch(text))


def folded(name: object) -> str:
    """A name without what people vary in typing it."""
    plain = unicodedata.normalize("NFKC", as_text(name))
    return " ".join(plain.casefold().replace("_", " ").split())


def skeleton(label: str) -> str:
    """What is left of a label without case, width, spaces, unseen marks and outer punctuation."""
    plain = unicodedata.normalize("NFKC", label).casefold()
    seen = "".join(c for c in plain if not c.isspace() and unicodedata.category(c) != "Cf")
    return seen.strip(",;:!?*'\"`\u2018\u2019\u201c\u201d").rstrip(".。、") or label


def distinct(column: pd.Series) -> tuple[list[str], NDArray[np.intp]]:
    """Each different cell as text, so that it is read once, and which of them each row holds."""
    try:
        codes, cells = pd.factorize(column, use_na_sentinel=False)
    except TypeError:
        raise InputError(f"{column.name!r} needs one number or label in each row.") from None
    return [as_text(cell) for cell in cells], codes


def as_labels(column: pd.Series) -> NDArray[np.str_]:
    texts, codes = distinct(column)
    return np.array(["" if text in _NO_LABEL else text for text in texts], str)[codes]


def is_missing(text: str) -> bool:
    return (number := as_number(text)) is not None and bool(np.isnan(number))


def find_column(name: str, header: Sequence[Any], where: str) -> int:
    """The position of the one column that has this name, spelled exactly or nearly so."""
    found = [i for i, cell in enumerate(header) if as_text(cell) == as_text(name)]
    found = found or [i for i, cell in enumerate(header) if folded(cell) == folded(name)]
    if not found:
        raise InputError(f"{where}: no column is called {name!r}. There are {listed(header)}.")
    if len(found) > 1:
        raise InputError(f"{where}: {len(found)} columns are called {name!r}. Rename all but one.")
    return found[0]


def listed(names: Iterable[Any]) -> str:
    shown = [repr(text[:60]) for name in names if (text := as_text(name))]
    return ", ".join(shown[:30] + ["..."] * (len(shown) > 30)) or "none"
