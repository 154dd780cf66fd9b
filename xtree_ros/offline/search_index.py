"""The files among a run's results that `xtree search` reads."""

from __future__ import annotations

import shutil
from pathlib import Path

import numpy as np

from xtree_ros.offline import rows as pieces
from xtree_ros.sources.codecs import unpack

HASHES = "search/hashes.npy"
SIZES = "search/thumbnail_bytes.npy"
THUMBNAILS = "search/thumbnails.bin"  # JPEG files, one after the other
FILES = (HASHES, SIZES, THUMBNAILS)


def write(rows: pieces.Rows, folder: Path) -> None:
    """Write FILES into a folder."""
    (folder / HASHES).parent.mkdir()
    for name in (HASHES, SIZES):
        with (folder / name).open("wb") as file:
            rows.write_npy(Path(name).stem, file)
    with (folder / THUMBNAILS).open("wb") as file:
        for piece in rows.pieces:
            with (piece / pieces.THUMBNAILS).open("rb") as part:
                shutil.copyfileobj(part, file)


class Thumbnails:
    """The thumbnails among the results in a folder, by their rows in the tables."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / THUMBNAILS
        self._sizes = np.load(folder / SIZES, mmap_mode="r")
        self._ends = np.cumsum(self._sizes, dtype=np.int64)

    def __getitem__(self, row: int) -> np.ndarray:
        with self._path.open("rb") as file:
            file.seek(self._ends[row] - self._sizes[row])
            return unpack(file.read(self._sizes[row]), colour=True)
