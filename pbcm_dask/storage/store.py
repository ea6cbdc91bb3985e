"""A Zarr store that is safe as a checkpoint.

Zarr alone is not: it reads a missing chunk as NaN, and most flipped bits as other numbers. So the
empty store appears by one rename; each chunk has one owner; and a cell counts only if a receipt,
written after it, matches its place, its values and its study.
"""

import glob
import hashlib
import itertools
import json
import os
import secrets
import shutil
import socket
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from ..vocabulary.errors import StoreError
from . import chunks
from .file_systems import contents, is_desktop_file, replace, unportable
from .manifest import FORMAT, PRIVATE, Manifest, folder_of, mismatches, receipts_of
from .schema import VARIABLES, Cell, Index, Stage
lazy from .zarr_metadata import empty_store

Location = str | os.PathLike[str]

_MANIFEST = f"{PRIVATE}/zarr.json"
_CONCLUSION = f"{PRIVATE}/conclusion"


@dataclass(frozen=True)
class Store:
    """A small handle that tasks can carry to any worker."""

    path: Path
    identity: str

    @classmethod
    def at(cls, location: Location) -> tuple[Self, Manifest]:
        """Open what is there."""
        path = local(location)
        try:
            record = json.loads((path / _MANIFEST).read_bytes())["attributes"]
            if record["format"] > FORMAT:
                raise StoreError(f"{location} is from a later release of pbcm_dask. Upgrade.")
            manifest = Manifest(**record["manifest"])
            if manifest.identity != record["identity"]:
                raise KeyError("identity")
        except StoreError:
            raise
        except (FileNotFoundError, NotADirectoryError, KeyError, TypeError, ValueError) as error:
            state = (
                "is no pbcm_dask store, or its manifest is damaged"
                if path.exists()
                else "does not exist"
            )
            raise StoreError(f"{location} {state}.") from error
        return cls(path, manifest.identity), manifest

    @classmethod
    def claim(cls, location: Location, manifest: Manifest) -> tuple[Self, Manifest]:
        """Make a store for this study, or open one that was made for it, however that is cut."""
        if fresh := not exists(location):
            _publish(local(location), manifest)
        store, stored = cls.matching(location, manifest)
        if not fresh:
            store._mend(stored)
        return store, stored

    @classmethod
    def matching(cls, location: Location, manifest: Manifest) -> tuple[Self, Manifest]:
        """Open what is there, unless it is another study."""
        store, stored = cls.at(location)
        if found := list(itertools.islice(mismatches(stored.study, manifest.study), 3)):
            raise StoreError(
                f"{location} was made with {'; and with '.join(found)}. Use another store. "
                "A cross-fit can copy what still holds, with reuse=."
            )
        return store, stored

    def load(self, stage: Stage, index: Index, basis: int | None = None) -> Cell | None:
        """A finished cell, or None if it is missing, damaged or made from another `basis`."""
        receipt = chunks.read(self._receipt(stage, index), (2,), "uint64")
        if receipt is None or basis not in (None, int(receipt[1])):
            return None
        cell, used = {}, tuple(slice(part.stop - part.start) for part in stage.region(index))
        for name in stage.variables:
            shape, path = chunk_shape(stage, name), self._chunk(stage, name, index)
            if (values := chunks.read(path, shape, VARIABLES[name].dtype)) is None:
                return None
            cell[name] = values[(*used, *map(slice, stage.shape(name)[len(used) :]))].copy()
        return cell if int(receipt[0]) == self._seal(stage, index, cell, int(receipt[1])) else None

    def save(self, stage: Stage, index: Index, cell: Cell, basis: int = 0) -> None:
        receipt = np.array([self._seal(stage, index, cell, basis), basis], "uint64")
        try:
            for name in stage.variables:
                content = chunks.encode(cell[name], chunk_shape(stage, name))
                chunks.write(self._chunk(stage, name, index), content)
            chunks.write(self._receipt(stage, index), chunks.encode(receipt, (2,)))
        except FileNotFoundError as error:
            raise StoreError(
                f"{socket.gethostname()} cannot find {Path(error.filename).parent}. A store must "
                "stay in place, on a file system that all workers see under the same path."
            ) from error

    def save_conclusion(self, content: bytes) -> None:
        """What follows from all the cells, and has no fixed shape: a comparison's result."""
        sealed = np.frombuffer(self.identity.encode() + content, "uint8")
        chunks.write(self.path / _CONCLUSION, chunks.encode(sealed, sealed.shape))

    def load_conclusion(self) -> bytes | None:
        sealed = chunks.read(self.path / _CONCLUSION, (-1,), "uint8")
        content, seal = b"" if sealed is None else sealed.tobytes(), self.identity.encode()
        return content.removeprefix(seal) if content.startswith(seal) else None

    def receipted(self, stage: Stage) -> set[Index]:
        """The cells that were finished, from a listing alone: damage shows only on loading."""
        parts = (
            name.split(".") for name in glob.glob("c.*", root_dir=self.path / receipts_of(stage))
        )
        numbered = (p[1:] for p in parts if len(p) == len(stage.cuts) + 2)
        found = (tuple(map(int, p[:-1])) for p in numbered if all(map(str.isdigit, p)))
        blocks = stage.blocks
        return {index for index in found if all(map(int.__lt__, index, blocks, strict=True))}

    def damaged(self, stage: Stage, indices: Iterable[Index]) -> set[Index]:
        """Those of these cells that do not load."""
        rest, broken = iter(indices), set[Index]()
        with ThreadPoolExecutor(4) as pool:  # a shared file system is slow to answer
            while batch := list(itertools.islice(rest, 1024)):
                lacking = pool.map(lambda index: self.load(stage, index) is None, batch)
                broken.update(itertools.compress(batch, lacking))
        return broken

    def _chunk(self, stage: Stage, variable: str, index: Index) -> Path:
        position = *index, *(0 for _ in VARIABLES[variable].dims)
        return self.path / folder_of(stage, variable) / chunks.name(position)

    def _receipt(self, stage: Stage, index: Index) -> Path:
        return self.path / receipts_of(stage) / chunks.name((*index, 0))

    def _seal(self, stage: Stage, index: Index, cell: Cell, basis: int) -> int:
        place = self.identity, stage.name, [*map(int, index)], basis
        return checksum(repr(place).encode(), *(cell[name] for name in stage.variables))

    def _mend(self, manifest: Manifest) -> None:
        """Restore what only other programs read, and sweep up after a killed creation."""
        for draft in self.path.parent.glob(_draft(glob.escape(self.path.name), "[0-9a-f]" * 8)):
            shutil.rmtree(draft, ignore_errors=True)
        with suppress(PermissionError):  # a finished store may have been made read-only
            _lay_out(self.path, manifest)


def chunk_shape(stage: Stage, variable: str) -> Index:
    trailing = stage.shape(variable)[len(stage.cuts) :]
    return (*stage.cuts.values(), *(max(1, size) for size in trailing))


def local(location: Location) -> Path:
    if "://" in str(location):
        raise StoreError(f"{location} is a URL, but a store is a folder that all workers can see.")
    return Path(location).expanduser().resolve()


def exists(location: Location) -> bool:
    """An empty folder, such as one from `mkdtemp`, counts as free."""
    path = local(location)
    try:
        return bool(contents(path)) if path.is_dir() else path.exists()
    except FileNotFoundError:  # another run is putting its store in the empty folder's place
        return False


def checksum(*parts: bytes | np.ndarray) -> int:
    """Never 0, which is what Zarr reads where nothing was written."""
    hasher = hashlib.sha256()
    for part in parts:
        hasher.update(part if isinstance(part, bytes) else np.ascontiguousarray(part).data)
    return int.from_bytes(hasher.digest()[:8]) | 1


def _draft(name: str, token: str) -> str:
    return f".{name}.{token}.draft"


def _publish(path: Path, manifest: Manifest) -> None:
    shown = (name for each in manifest.stages.values() for name in each.variables)
    if why := unportable([PRIVATE, *shown, *manifest.coordinates()]):
        raise StoreError(f"A store keeps each factor in a folder, but {why}. Rename the factor.")
    draft = path.with_name(_draft(path.name, secrets.token_hex(4)))
    group = {"zarr_format": 3, "node_type": "group", "attributes": manifest.record()}
    try:
        _lay_out(draft, manifest)
        chunks.write(draft / _MANIFEST, json.dumps(group).encode())
        with suppress(FileNotFoundError):  # Windows cannot rename onto a folder, even an empty one
            for file in filter(is_desktop_file, path.iterdir()):
                file.unlink()
            path.rmdir()
        replace(draft, path)
    except OSError:
        if not exists(path):  # otherwise another run was first, and its store will do
            raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _lay_out(path: Path, manifest: Manifest) -> None:
    for name, content in empty_store(manifest).items():
        file = path / name
        if not file.exists() or file.read_bytes() != content:
            file.parent.mkdir(parents=True, exist_ok=True)
            chunks.write(file, content)
