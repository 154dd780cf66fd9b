"""vectors.npz, vectors.csv and vectors.parquet, put together from the recordings' pieces."""

from __future__ import annotations

import shutil
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from xtree_ros.offline.rows import CSV, FOR_SEARCH, TEXTS, Rows, flat_names
from xtree_ros.offline.terminal import warn


def write_tables(rows: Rows, names: Sequence[str], folder: Path) -> None:
    """Write all three. `names` are those of the recordings."""
    columns = [name for name in rows.layout.names or () if name not in FOR_SEARCH]
    with zipfile.ZipFile(folder / "vectors.npz", "w") as archive:
        for name in columns:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                rows.write_npy(name, member)
    with (folder / CSV).open("wb") as table:
        for piece in rows.pieces:
            with (piece / CSV).open("rb") as lines:
                if table.tell():
                    lines.readline()  # the heading
                shutil.copyfileobj(lines, table)
    try:
        _write_parquet(rows, columns, names, folder / "vectors.parquet")
    except ImportError as error:  # apt has no pyarrow, and the other tables hold the same
        warn(f"no vectors.parquet is written, as that needs the package pyarrow ({error})")


def _write_parquet(rows: Rows, columns: list[str], names: Sequence[str], path: Path) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    # Arrays are made from their bytes, because pa.array spends half a second importing pandas.
    def array(values: np.ndarray, valid: np.ndarray | None = None) -> Any:
        data = _bits(values) if values.dtype == bool else np.ascontiguousarray(values)
        buffers = [None if valid is None else pa.py_buffer(_bits(valid)), pa.py_buffer(data)]
        return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)

    def strings(values: Sequence[str]) -> Any:
        encoded = [value.encode(errors="replace") for value in values]
        ends = pa.py_buffer(np.cumsum([0, *map(len, encoded)], dtype=np.int32))
        return pa.StringArray.from_buffers(len(values), ends, pa.py_buffer(b"".join(encoded)))

    texts = dict.fromkeys(("recording", "match_recording"), strings(names))
    texts |= dict.fromkeys(TEXTS, strings(rows.texts))

    def table(block: dict[str, np.ndarray]) -> Any:
        arrays = {}
        for name, values in block.items():
            if name in texts:
                numbers = array(values.clip(0), valid=values >= 0)
                arrays[name] = pa.DictionaryArray.from_arrays(numbers, texts[name])
            elif values.ndim > 2:  # a grid or a mask is one list; "grids" is the column "grid"
                flat, length = array(values.ravel()), values[0].size
                if length:
                    arrays[name.removesuffix("s")] = pa.FixedSizeListArray.from_arrays(flat, length)
            else:
                parts = values.T if values.ndim > 1 else [values]
                arrays |= zip(flat_names(name, values.shape[1:]), map(array, parts), strict=True)
        return pa.Table.from_arrays(list(arrays.values()), list(arrays))

    schema = table(next(rows.blocks(*columns))).schema
    # Without Arrow's own schema, readers take the names as plain text instead of categories.
    options = {"use_dictionary": list(texts), "store_schema": False}
    with path.open("wb") as file, ParquetWriter(file, schema, **options) as writer:
        for block in rows.blocks(*columns):
            writer.write_table(table(block))


def _bits(flags: np.ndarray) -> np.ndarray:
    return np.packbits(flags, bitorder="little")
