"""vectors.csv and vectors.npz, written row by row so that memory does not grow."""

from __future__ import annotations

import zipfile
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy as np

BLOCK_BYTES = 2**20


class Row(NamedTuple):
    """What is recorded of one frame."""

    frame: int
    stamp_ns: int
    novelty: float
    match: int
    match_stamp_ns: int
    score: float
    revisit: bool
    vectors: np.ndarray


class Tables:
    """A context manager: the files are complete when it ends without an error."""

    def __init__(self, folder: Path, n_concepts: int) -> None:
        types = ("i8", "i8", "f4", "i8", "i8", "f4", "?", ("f4", (n_concepts,)))
        self._record = np.dtype(list(zip(Row._fields, types, strict=True)))
        self._line = "%d,%d,%.4f,%d,%d,%.4f,%d" + ",%.6g" * n_concepts + "\n"
        self._folder, self._count = folder, 0
        self._spool = TemporaryFile(dir=folder)  # noqa: SIM115
        self._csv = (folder / "vectors.csv").open("w")
        concepts = (f"concept_{i}" for i in range(n_concepts))
        print(*Row._fields[:-1], *concepts, sep=",", file=self._csv)

    def add(self, row: Row) -> None:
        self._csv.write(self._line % (*row[:-1], *row.vectors.tolist()))
        self._spool.write(np.array(tuple(row), self._record).tobytes())
        self._count += 1

    def __enter__(self) -> Tables:
        return self

    def __exit__(self, error: type | None, *_: object) -> None:
        with self._csv, self._spool:
            if error is None:
                with zipfile.ZipFile(self._folder / "vectors.npz", "w") as archive:
                    for name in Row._fields:
                        self._write_column(archive, name)

    def _write_column(self, archive: zipfile.ZipFile, name: str) -> None:
        column = self._record[name]
        shape = (self._count, *column.shape)
        header = {"descr": column.base.str, "fortran_order": False, "shape": shape}
        size = self._record.itemsize
        self._spool.seek(0)
        with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
            np.lib.format.write_array_header_1_0(member, header)
            while block := self._spool.read(BLOCK_BYTES // size * size):
                member.write(np.frombuffer(block, self._record)[name].tobytes())
