"""What Windows and macOS do to files that Linux does not."""

import ntpath
import os
import time
import unicodedata
from collections.abc import Iterable
from pathlib import Path

_WAITS = tuple(0.005 * 2**attempt for attempt in range(10))  # five seconds in all


def replace(draft: Path, target: Path) -> None:
    """Rename, waiting a little: Windows refuses while a reader or virus scanner has a file open."""
    for wait in _WAITS:
        try:
            return os.replace(draft, target)
        except PermissionError:
            time.sleep(wait)
    return os.replace(draft, target)


def is_desktop_file(path: Path) -> bool:
    """Finder and Explorer leave these in folders that they show."""
    name = path.name.lower()
    return name in (".ds_store", "thumbs.db", "desktop.ini") or name.startswith("._")


def contents(folder: Path) -> set[str]:
    return {entry.name for entry in folder.iterdir() if not is_desktop_file(entry)}


def unportable(names: Iterable[str]) -> str | None:
    """Why these cannot be the entries of one folder on every system, if they cannot."""
    seen: dict[str, str] = {}
    for name in names:
        if ntpath.isreserved(name):
            return f"Windows allows no folder named {name!r}"
        if (twin := seen.setdefault(unicodedata.normalize("NFD", name).casefold(), name)) != name:
            return f"{twin!r} and {name!r} would be one folder on Windows and macOS"
    return None
