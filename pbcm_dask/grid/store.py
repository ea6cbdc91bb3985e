"""A Zarr store that is safe as a checkpoint.

Zarr alone is not: it reads a missing chunk as NaN, and most flipped bits as other numbers. So the
empty store appears by one rename; each chunk has one owner; and a cell counts only if a receipt,
written after it, matches its place, its values and its study.
"""

import hashlib
import itertools
import os
import secrets
import shutil
import warnings
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import zarr
from zarr.codecs import Crc32cCodec, ZstdCodec

from ..vocabulary.errors import StoreError
from .manifest import FORMAT, Manifest, differences
from .schema import VARIABLES, Cell, Index, Stage

Location = str | os.PathLike[str]

_PRIVATE = "checkpoint"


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
            record: Any = _group(path / _PRIVATE, "r").attrs.asdict()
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
        if not exists(location):
            _publish(local(location), manifest)
        store, stored = cls.at(location)
        if found := list(itertools.islice(differences(stored.study, manifest.study), 3)):
            raise StoreError(
                f"{location} was made with {'; and with '.join(found)}. Use another store. "
                "A cross-fit can copy what still holds, with reuse=."
            )
        store._mend_labels(stored)
        return store, stored

    def load(self, stage: Stage, index: Index, basis: int | None = None) -> Cell | None:
        """A finished cell, or None if it is missing, damaged or made from another `basis`."""
        if not (self.path / _receipts(stage) / _chunk(index)).exists():
            return None
        receipts, *arrays = self._arrays(stage)
        try:
            seal, stored_basis = map(int, receipts[(*index, ...)])
            region = stage.region(index)
            cell = {n: np.asarray(a[region]) for n, a in zip(stage.variables, arrays, strict=True)}
        except (ValueError, RuntimeError):  # a failed checksum or decoding; OSError goes through
            return None
        sound = seal == self._seal(stage, index, cell, stored_basis)
        return cell if sound and basis in (None, stored_basis) else None

    def save(self, stage: Stage, index: Index, cell: Cell, basis: int = 0) -> None:
        receipts, *arrays = self._arrays(stage)
        for name, array in zip(stage.variables, arrays, strict=True):
            array[stage.region(index)] = cell[name]
        receipts[(*index, ...)] = np.array([self._seal(stage, index, cell, basis), basis], "u8")

    def receipted(self, stage: Stage) -> set[Index]:
        """The cells that were finished, from a listing alone: damage shows only on loading."""
        parts = (name.split(".") for name in os.listdir(self.path / _receipts(stage)))
        numbered = (p[1:] for p in parts if p[0] == "c" and len(p) == len(stage.cuts) + 2)
        return {tuple(map(int, p[:-1])) for p in numbered if all(map(str.isdigit, p))}

    def _arrays(self, stage: Stage) -> list[Any]:
        names = [_receipts(stage), *(_name(stage, variable) for variable in stage.variables)]
        return [_array(self, name) for name in names]

    def _seal(self, stage: Stage, index: Index, cell: Cell, basis: int) -> int:
        place = self.identity, stage.name, [*map(int, index)], basis
        return checksum(repr(place).encode(), *(cell[name] for name in stage.variables))

    def _mend_labels(self, manifest: Manifest) -> None:
        """We read labels from the manifest, but other programs read these copies."""
        for dim, labels in manifest.coordinates().items():
            array = _array(self, dim)
            try:
                sound = array[...].tolist() == labels.tolist()
            except (ValueError, RuntimeError):
                sound = False
            if not sound:
                array[...] = labels


def local(location: Location) -> Path:
    if "://" in str(location):
        raise StoreError(f"{location} is a URL, but a store is a folder that all workers can see.")
    return Path(location).expanduser().resolve()


def exists(location: Location) -> bool:
    """An empty folder, such as one from `mkdtemp`, counts as free."""
    path = local(location)
    return path.exists() and (not path.is_dir() or any(path.iterdir()))


def checksum(*parts: bytes | np.ndarray) -> int:
    """Never 0, which is what Zarr reads where nothing was written."""
    hasher = hashlib.sha256()
    for part in parts:
        hasher.update(part if isinstance(part, bytes) else np.ascontiguousarray(part).data)
    return int.from_bytes(hasher.digest()[:8]) | 1


def _publish(path: Path, manifest: Manifest) -> None:
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.draft")
    try:
        _lay_out(draft, manifest)
        draft.rename(path)
    except OSError:
        if not exists(path):  # otherwise another run was first, and its store will do
            raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _lay_out(path: Path, manifest: Manifest) -> None:
    root = _group(path, "w", attributes=manifest.attrs)

    def add(
        name: str, dims: tuple[str, ...], shape: Index, cuts: Index, dtype: Any, **more: Any
    ) -> Any:
        return root.create_array(
            name,
            shape=shape,
            chunks=(*cuts, *(max(1, size) for size in shape[len(cuts) :])),
            dtype=dtype,
            dimension_names=dims,
            compressors=[ZstdCodec(level=1), Crc32cCodec()],
            chunk_key_encoding={"name": "default", "separator": "."},  # a third of the inodes
            config={"write_empty_chunks": True},
            **more,
        )

    def add_variables(stage: Stage) -> None:
        for name in stage.variables:
            _, meaning, dtype = VARIABLES[name]
            layout = stage.dims(name), stage.shape(name), tuple(stage.cuts.values()), dtype
            fill = np.nan if dtype == "float64" else 0
            add(_name(stage, name), *layout, fill_value=fill, attributes={"long_name": meaning})

    for dim, labels in manifest.coordinates().items():
        kind = str if labels.dtype.kind == "U" else labels.dtype
        add(dim, (dim,), labels.shape, (), kind)[...] = labels
    for stage in manifest.stages.values():
        if not stage.hidden:
            add_variables(stage)
    # Consolidating now leaves the private group out of what other readers see.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        zarr.consolidate_metadata(root.store)
    _group(path / _PRIVATE, "w", attributes=manifest.record())
    for stage in manifest.stages.values():
        if stage.hidden:
            add_variables(stage)
        shape = (*stage.blocks, 2)
        add(_receipts(stage), (*stage.cuts, "receipt"), shape, (1,) * len(stage.cuts), "uint64")


def _group(path: Path, mode: Any, **options: Any) -> zarr.Group:
    # Format 2 allows a pickle codec, and so code in a store.
    return zarr.open_group(path, mode=mode, zarr_format=3, use_consolidated=False, **options)


@lru_cache(maxsize=256)
def _array(store: Store, name: str) -> Any:
    try:
        array = zarr.open_array(store.path / name, mode="r+", zarr_format=3)
    except (FileNotFoundError, KeyError, TypeError, ValueError) as error:
        raise StoreError(f"{store.path} has lost the description of {name}.") from error
    return array.with_config({"write_empty_chunks": True})


def _name(stage: Stage, variable: str) -> str:
    return f"{_PRIVATE}/{variable}" if stage.hidden else variable


def _receipts(stage: Stage) -> str:
    return f"{_PRIVATE}/{stage.name}_receipts"


def _chunk(index: Index) -> str:
    return ".".join(map(str, ["c", *index, 0]))
