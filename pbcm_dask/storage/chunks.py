"""Zarr's chunk files, read and written directly.

A cell is a few small chunks, and Zarr's own machinery costs more for each than fitting a hundred
data sets. Going round it also means that nothing in a store decides how the store is decoded.
"""

import secrets
from pathlib import Path
from typing import Any

import numpy as np
from numcodecs import Zstd
from numcodecs.checksum32 import CRC32C
from numpy.typing import NDArray

from .file_systems import replace
from .schema import Index

LEVEL = 1
_CHECK, _PACK = CRC32C(), Zstd(LEVEL)


def name(index: Index) -> str:
    """Dots, since nested folders would take three times the inodes."""
    return ".".join(map(str, ["c", *index]))


def encode(values: NDArray[Any], shape: Index) -> bytes:
    """A chunk always has its full shape, even at the end of an array."""
    whole = np.zeros(shape, values.dtype.newbyteorder("<"))
    whole[tuple(map(slice, values.shape))] = values
    return bytes(_CHECK.encode(_PACK.encode(whole)))


def read(path: Path, shape: Index, dtype: str) -> NDArray[Any] | None:
    """None if the file is missing or damaged. Any other refusal by the system goes through."""
    try:
        plain = _PACK.decode(_CHECK.decode(path.read_bytes()))
        return np.frombuffer(plain, np.dtype(dtype).newbyteorder("<")).reshape(shape)
    except FileNotFoundError, ValueError, RuntimeError:
        return None


def write(path: Path, content: bytes) -> None:
    """By a rename, so that a reader never meets half a file."""
    draft = path.with_name(f"{path.name}.{secrets.token_hex(8)}.partial")
    try:
        draft.write_bytes(content)
        replace(draft, path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from None
