"""A row for each frame, kept on disk in blocks so that memory does not grow.

A block is an NPZ file with one array for each column. It is not Arrow, because `xtree run` also
works where rosdep has installed the package, and apt has no pyarrow.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

BLOCK_BYTES = 2**23  # large enough for a block to be a useful row group in Parquet
Block = dict[str, np.ndarray]  # some rows, by the names of their columns


class Row(NamedTuple):
    """What is recorded of one frame, in the order of the columns. None leaves a column out."""

    frame: int
    stamp_ns: int
    novelty: float
    match: int
    match_stamp_ns: int
    score: float
    revisit: bool
    vectors: np.ndarray
    change: float
    scene: int
    colours: np.ndarray
    recording: int
    match_recording: int
    ground: float
    surfaces: np.ndarray
    classes: np.ndarray
    x: float
    y: float
    yaw: float
    pose_frame: str
    place_name: str
    grids: np.ndarray | None = None
    colour_grids: np.ndarray | None = None
    surface_masks: np.ndarray | None = None
    class_masks: np.ndarray | None = None
    ground_masks: np.ndarray | None = None


TYPES: dict[str, type] = {
    **dict.fromkeys(Row._fields, np.float32),
    **dict.fromkeys(("frame", "stamp_ns", "match", "match_stamp_ns"), np.int64),
    **dict.fromkeys(("scene", "recording", "match_recording"), np.int32),
    **dict.fromkeys(("surface_masks", "class_masks"), np.int16),
    **dict.fromkeys(("x", "y"), np.float64),
    **dict.fromkeys(("pose_frame", "place_name"), str),
    "revisit": bool,
}
RECORDINGS = "recording", "match_recording"  # the columns that hold the index of a recording
# The columns that hold a vector, with the stem of their numbers' names.
VECTORS = {"vectors": "concept", "colours": "colour", "surfaces": "surface", "classes": "class"}


def flat_names(column: str, shape: tuple[int, ...]) -> list[str]:
    """Return the names that a column's numbers have in CSV and Parquet."""
    if column in VECTORS:
        return [f"{VECTORS[column]}_{index}" for index in range(shape[0])]
    return [column]


def rows_per_block(row: Row) -> int:
    """Return how many rows like this one fill a block."""
    return max(1, BLOCK_BYTES // sum(values.nbytes for values in _as_block([row]).values()))


def save_block(folder: Path, number: int, rows: Sequence[Row]) -> None:
    """Write one of a recording's blocks, which are numbered in their order."""
    np.savez(folder / f"rows-{number:09}.npz", **_as_block(rows))  # type: ignore[arg-type]


def _as_block(rows: Sequence[Row]) -> Block:
    columns = zip(Row._fields, zip(*rows, strict=True), strict=True)
    return {name: np.array(cells, TYPES[name]) for name, cells in columns if cells[0] is not None}


class SavedRows:
    """Reads the blocks in some folders as one table, which must have a row.

    Attributes:
        columns: The names of the columns that were recorded.
    """

    def __init__(self, folders: Sequence[Path]) -> None:
        self._files = [file for folder in folders for file in sorted(folder.glob("rows-*.npz"))]
        with np.load(self._files[0]) as first:
            self.columns: list[str] = first.files
        self._length = sum(map(len, self.column("frame")))

    def __len__(self) -> int:
        return self._length

    def blocks(self, *names: str) -> Iterator[Block]:
        """Yield these columns, a block at a time."""
        for file in self._files:
            with np.load(file) as block:
                yield {name: block[name] for name in names}

    def column(self, name: str) -> Iterator[np.ndarray]:
        """Yield one column, a block at a time."""
        return (block[name] for block in self.blocks(name))

    def write_npy(self, name: str, file: IO[bytes]) -> None:
        """Write one column in NumPy's format."""
        first = next(self.column(name))
        dtype = first.dtype
        if TYPES[name] is str:  # each block is only as wide as its own longest text
            dtype = max(values.dtype for values in self.column(name))
        parts = (values.astype(dtype, copy=False).tobytes() for values in self.column(name))
        write_npy(file, dtype, (len(self), *first.shape[1:]), parts)


def write_npy(
    file: IO[bytes], dtype: np.dtype, shape: tuple[int, ...], parts: Iterable[bytes]
) -> None:
    """Write an array in NumPy's format from the parts of its data, without holding all of it."""
    header = {"descr": dtype.str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)
    for part in parts:
        file.write(part)
