"""The files among a run's results that `xtree search` reads: a thumbnail and a hash a frame."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from xtree_ros.offline.rows import write_npy
from xtree_ros.offline.thumbnails import HASH_BYTES, edge_hash, pack, shrink
from xtree_ros.sources.codecs import unpack

HASHES = "search/hashes.npy"
SIZES = "search/thumbnail_bytes.npy"
THUMBNAILS = "search/thumbnails.bin"  # JPEG files, one after the other
FILES = (HASHES, SIZES, THUMBNAILS)
SIZE_TYPE = np.dtype(np.int32)
FLUSHED_FRAMES = 64  # so many entries are written at a time
COPIED_BYTES = 2**20  # at a time


class IndexEntry(NamedTuple):
    """What a search needs of one frame."""

    jpeg: bytes
    edge_hash: np.ndarray

    @classmethod
    def of(cls, frame: np.ndarray) -> IndexEntry:
        thumbnail = shrink(frame)
        return cls(pack(thumbnail), edge_hash(thumbnail))


class IndexWriter:
    """Writes one recording's share of FILES into its piece, as bare data. Call `flush` last."""

    def __init__(self, piece: Path) -> None:
        self._piece = piece
        self._entries: list[IndexEntry] = []

    def add(self, entry: IndexEntry) -> None:
        self._entries.append(entry)
        if len(self._entries) == FLUSHED_FRAMES:
            self.flush()

    def flush(self) -> None:
        entries, self._entries = self._entries, []
        contents = {
            HASHES: b"".join(entry.edge_hash.tobytes() for entry in entries),
            SIZES: np.array([len(entry.jpeg) for entry in entries], SIZE_TYPE).tobytes(),
            THUMBNAILS: b"".join(entry.jpeg for entry in entries),
        }
        for name, data in contents.items():
            with _share_of(name, self._piece).open("ab") as file:
                file.write(data)


def frames_in(piece: Path) -> int:
    """Count the frames of a piece, which may still be growing or have gone."""
    try:
        return _share_of(HASHES, piece).stat().st_size // HASH_BYTES
    except FileNotFoundError:
        return 0


def write_index(pieces: Sequence[Path], folder: Path) -> None:
    """Join the pieces' shares, and write FILES into a folder."""
    count = sum(map(frames_in, pieces))
    (folder / HASHES).parent.mkdir()
    with (folder / HASHES).open("wb") as file:
        write_npy(file, np.dtype(np.uint8), (count, HASH_BYTES), _joined(HASHES, pieces))
    with (folder / SIZES).open("wb") as file:
        write_npy(file, SIZE_TYPE, (count,), _joined(SIZES, pieces))
    with (folder / THUMBNAILS).open("wb") as file:
        file.writelines(_joined(THUMBNAILS, pieces))


def _share_of(name: str, piece: Path) -> Path:
    return piece / f"{Path(name).stem}.bin"


def _joined(name: str, pieces: Sequence[Path]) -> Iterator[bytes]:
    for piece in pieces:
        with _share_of(name, piece).open("rb") as file:
            yield from iter(partial(file.read, COPIED_BYTES), b"")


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
