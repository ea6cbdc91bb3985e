"""Where outputs may go, and how a result is saved and loaded."""

import hashlib
import os
import re
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import xarray as xr

from ..storage.file_systems import contents, replace, unportable
from ..storage.manifest import PRIVATE
from ..storage.store import Location
from ..vocabulary.errors import InputError
lazy from ..execution.opening import open as open_store

PAGE_OPENING = '<!doctype html>\n<html lang="en" data-made-by="pbcm_dask">\n'
UNSIGNED = "sha256:" + "0" * 16
"""What a table's `checksum` column holds while the checksum is computed."""


def destination(location: Location, kind: str) -> Path:
    """A place for a "report", "table" or "result". It may replace only an earlier one of ours."""
    path = Path(location).expanduser().resolve()
    if kind == "result" and path.suffix not in (".nc", ".zarr"):
        raise InputError(f"{location} must end in .nc (a netCDF file) or .zarr (a Zarr folder).")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent} for {location}. Make it first.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"You may not write to {location}. Choose another place.")
    if path.exists() and not _replaceable(path, kind):
        raise InputError(
            f"{location} exists, and is no {kind} as pbcm_dask wrote it. Choose another name, or "
            "remove it yourself."
        )
    if path.is_file():
        with _unless_held_open(path):  # as Excel does with a table, and better said before a run
            path.open("ab").close()
    return path


def _replaceable(path: Path, kind: str) -> bool:
    if path.is_dir() != (kind == "result" and path.suffix == ".zarr"):
        return False
    if path.is_dir():
        held = contents(path)
        saved = None if PRIVATE in held else _saved(path)
        return not held or (saved is not None and held <= {"zarr.json", *saved.variables})
    if not path.is_file():
        return False
    with path.open(encoding="utf-8", errors="replace") as file:
        opening = file.read(2**20)
    if kind == "result":
        return not opening or _saved(path) is not None
    if kind == "table":
        return not opening or ('"checksum"' in opening and _unedited(path.read_bytes()))
    return not opening or opening.startswith(PAGE_OPENING)


def signed(table: bytes) -> bytes:
    """With the checksum by which we later know that nobody has added to it."""
    return table.replace(
        UNSIGNED.encode(), f"sha256:{hashlib.sha256(table).hexdigest():.16}".encode()
    )


def _unedited(table: bytes) -> bool:
    checksum = re.search(rb'"(sha256:[0-9a-f]{16})",[^,]*,[^,]*$', table, re.MULTILINE)
    return checksum is not None and signed(table.replace(checksum[1], UNSIGNED.encode())) == table


@contextmanager
def drafted(target: Path) -> Iterator[Path]:
    """A path to write to, which replaces `target` only if all goes well."""
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".pbcm-") as folder:
        draft, earlier = Path(folder, "draft" + target.suffix), Path(folder, "earlier")
        yield draft
        with _unless_held_open(target):
            try:
                if target.is_dir():
                    replace(target, earlier)
                replace(draft, target)
            finally:
                if earlier.exists() and not target.exists():
                    replace(earlier, target)


@contextmanager
def _unless_held_open(path: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise InputError(
            f"{path} cannot be replaced. If another program has it open, close it there. "
            "Or choose another name."
        ) from error


def save(result: xr.Dataset, location: Location) -> Path:
    """Write a comparison that `xarray.load_dataset` reads back."""
    target = destination(location, "result")
    # netCDF 3 has no empty dimensions or 64-bit integers, and neither format takes every name.
    result = result.drop_dims([dim for dim, size in result.sizes.items() if not size])
    if result.attrs["seed"] >= 2**31:
        result = result.assign_attrs(seed=str(result.attrs["seed"]))
    by = result.attrs.get("by", "participant")
    if not (by.isascii() and by.isidentifier()) or unportable(map(str, result.variables)):
        result = result.rename({by: "participant"}).assign_attrs(by="participant")
    # Zarr's specification has text of any length, but none of NumPy's fixed length.
    texts = {k: v.astype(object) for k, v in result.variables.items() if v.dtype.kind == "U"}
    with drafted(target) as draft, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Consolidated metadata")
        if target.suffix == ".nc":
            result.to_netcdf(draft, engine="scipy")
        else:
            result.assign(texts).to_zarr(draft, zarr_format=3)
    return target


def load(location: Location) -> xr.Dataset:
    """A store, checked against its receipts, or a result that xarray saved."""
    path = Path(location).expanduser()
    if not path.exists():
        raise InputError(f"{location} does not exist.")
    if (path / PRIVATE).exists():
        return open_store(location)
    if (saved := _saved(path)) is None:
        raise InputError(
            f"{location} is neither a store nor a saved result of pbcm_dask. To report on a data "
            "file, use pbcm compare --report."
        )
    return saved


def _saved(path: Path) -> xr.Dataset | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            if path.is_dir():  # format 2 allows a pickle codec, and so code in a folder
                found = xr.load_dataset(path, engine="zarr", zarr_format=3, consolidated=False)
            else:
                found = xr.load_dataset(path)
    except PermissionError:
        raise
    except OSError, ValueError, TypeError, KeyError, IndexError, RuntimeError:
        return None
    return found if {"pbcm_dask", "result"} <= found.attrs.keys() else None
