"""The rows as a Parquet file. Importing this module needs the package pyarrow.

Arrays are made from their buffers, because `pyarrow.array` spends half a second importing pandas.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from xtree_ros.offline.rows import RECORDINGS, TYPES, VECTORS, Block, SavedRows, flat_names


def write_parquet(rows: SavedRows, recordings: Sequence[str], path: Path) -> None:
    """Write a row group for each block. `recordings` are the names of all, by their index."""
    names = _strings(recordings)
    tables = (_table(block, names) for block in rows.blocks(*rows.columns))
    first = next(tables)
    texts = [field.name for field in first.schema if pa.types.is_dictionary(field.type)]
    # Without Arrow's own schema, readers take the names as plain text instead of categories.
    options = {"use_dictionary": texts, "store_schema": False}
    with path.open("wb") as file, ParquetWriter(file, first.schema, **options) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def _table(block: Block, recordings: pa.Array) -> pa.Table:
    arrays = {}
    for name, values in block.items():
        if name in RECORDINGS:
            arrays[name] = _looked_up(values, recordings)
        elif TYPES[name] is str:
            texts, indices = np.unique(values, return_inverse=True)
            arrays[name] = _looked_up(indices, _strings(texts.tolist()))
        elif name in VECTORS:
            arrays |= zip(flat_names(name, values.shape[1:]), map(_array, values.T), strict=True)
        elif values.ndim == 1:
            arrays[name] = _array(values)
        elif values.size:  # a grid or a mask is one list, and "grids" is the column "grid"
            lists = pa.FixedSizeListArray.from_arrays(_array(values.ravel()), values[0].size)
            arrays[name.removesuffix("s")] = lists
    return pa.Table.from_arrays(list(arrays.values()), list(arrays))


def _looked_up(indices: np.ndarray, texts: pa.Array) -> pa.Array:
    """Return the text that each index stands for, and null for -1."""
    known = _array(indices.clip(0).astype(np.int32), valid=indices >= 0)
    return pa.DictionaryArray.from_arrays(known, texts)


def _array(values: np.ndarray, valid: np.ndarray | None = None) -> pa.Array:
    data = _bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    buffers = [None if valid is None else _bits(valid), data]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def _strings(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = pa.py_buffer(np.cumsum([0, *map(len, encoded)], dtype=np.int32))
    return pa.StringArray.from_buffers(len(texts), offsets, pa.py_buffer(b"".join(encoded)))


def _bits(flags: np.ndarray) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))
