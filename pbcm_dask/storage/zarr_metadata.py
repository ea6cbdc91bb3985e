"""The files of an empty store: all that other Zarr readers need besides the cells."""

import warnings
from typing import Any

import numpy as np
import zarr
from zarr.codecs import Crc32cCodec, ZstdCodec
from zarr.storage import MemoryStore

from .chunks import LEVEL
from .manifest import PRIVATE, Manifest, folder_of, receipts_of
from .schema import VARIABLES, Index, Stage


def empty_store(manifest: Manifest) -> dict[str, bytes]:
    """Each file's content by its path in the store, but for the manifest's own."""
    files: dict[str, Any] = {}
    root = zarr.create_group(MemoryStore(files), zarr_format=3, attributes=manifest.attrs)

    def add(
        name: str, dims: tuple[str, ...], shape: Index, cuts: Index, dtype: Any, **more: Any
    ) -> Any:
        return root.create_array(
            name,
            shape=shape,
            chunks=(*cuts, *(max(1, size) for size in shape[len(cuts) :])),
            dtype=dtype,
            dimension_names=dims,
            compressors=[ZstdCodec(level=LEVEL), Crc32cCodec()],
            chunk_key_encoding={"name": "default", "separator": "."},
            config={"write_empty_chunks": True},
            **more,
        )

    def add_variables(stage: Stage) -> None:
        for name in stage.variables:
            _, meaning, dtype = VARIABLES[name]
            layout = stage.dims(name), stage.shape(name), tuple(stage.cuts.values()), dtype
            fill = np.nan if dtype == "float64" else 0
            add(folder_of(stage, name), *layout, fill_value=fill, attributes={"long_name": meaning})

    for dim, labels in manifest.coordinates().items():
        kind = str if labels.dtype.kind == "U" else labels.dtype
        add(dim, (dim,), labels.shape, (), kind)[...] = labels
    for stage in manifest.stages.values():
        if not stage.hidden:
            add_variables(stage)
    # Consolidating now leaves the private group out of what other readers see.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        zarr.consolidate_metadata(root.store)
    for stage in manifest.stages.values():
        if stage.hidden:
            add_variables(stage)
        shape = (*stage.blocks, 2)
        add(receipts_of(stage), (*stage.cuts, "receipt"), shape, (1,) * len(stage.cuts), "uint64")
    del files[f"{PRIVATE}/zarr.json"]
    return {name: content.to_bytes() for name, content in files.items()}
