"""The rows of one recording on disk, a file for each column, so that memory does not grow.

A folder of such files is a piece. The results are put together from one piece for each recording.
"""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from xtree_ros.offline import thumbnails
from xtree_ros.sources.codecs import write_png

WRITTEN_ROWS = 64  # at a time
READ_BYTES = 2**23
CSV, THUMBNAILS, LAYOUT = "vectors.csv", "thumbnails.bin", "layout.npy"
LAST_FRAME, TEXT_LIST = "last.png", "texts.json"
LAST_FRAME_SIDE = 640  # pixels at most
# The columns that hold a vector, with the stem of their numbers' names.
VECTORS = {"vectors": "concept", "colours": "colour", "surfaces": "surface", "classes": "class"}
TEXTS = ("pose_frame", "place_name")  # columns that hold indices into a piece's list of texts
# What a spreadsheet would not keep as text, although it begins with a letter.
NO_TEXT = re.compile(
    r"(true|false|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*[\W\d]+)", re.I
)
FOR_SEARCH = ("hashes", "thumbnail_bytes")  # columns that are in no table
TYPES = {"revisit": "?", "scene": "i4", "recording": "i4", "match_recording": "i4"}
TYPES |= {"surface_masks": "i2", "class_masks": "i2"}
TYPES |= dict.fromkeys(("x", "y"), "f8")
TYPES |= dict.fromkeys(TEXTS, "i4")
TYPES |= dict.fromkeys(("frame", "stamp_ns", "match", "match_stamp_ns"), "i8")  # the rest is f4


class Row(NamedTuple):
    """What is recorded of one frame, in the order of the columns."""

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
    grids: np.ndarray | None
    colour_grids: np.ndarray | None
    surface_masks: np.ndarray | None
    class_masks: np.ndarray | None
    ground_masks: np.ndarray | None


def flat_names(column: str, shape: tuple[int, ...]) -> list[str]:
    """Return the names that a column's numbers have in CSV and Parquet."""
    if column in VECTORS:
        return [f"{VECTORS[column]}_{index}" for index in range(shape[0])]
    return [column]


class RowWriter:
    """Writes a piece. Call `finish` at the end.

    With a `name`, each line of the CSV file names its recording. Files are opened anew for each
    block, so taking the folder away ends the writer, wherever it runs.
    """

    def __init__(self, folder: Path, name: str | None) -> None:
        self.folder, self._name = folder, name
        self._rows: list[Row] = []
        self._thumbnails: list[np.ndarray] = []
        self._last_frame: np.ndarray | None = None
        self._texts: dict[str, int] = {}

    def add(self, row: Row, frame: np.ndarray, thumbnail: np.ndarray) -> None:
        self._last_frame = frame
        self._rows.append(row)
        self._thumbnails.append(thumbnail)
        if len(self._rows) == WRITTEN_ROWS:
            self._flush()

    def finish(self) -> None:
        """Write the rows that are left, and the last frame for the report."""
        self._flush()
        (self.folder / TEXT_LIST).write_text(json.dumps(list(self._texts)))
        if self._last_frame is not None:
            small = thumbnails.shrink(self._last_frame, LAST_FRAME_SIDE)
            write_png(self.folder / LAST_FRAME, small)

    def _flush(self) -> None:
        if not self._rows:
            return
        columns = {
            name: np.array(
                self._indices(values) if name in TEXTS else values, TYPES.get(name, "f4")
            )
            for name, values in zip(Row._fields, zip(*self._rows, strict=True), strict=True)
            if values[0] is not None
        }
        packed = [thumbnails.pack(thumbnail) for thumbnail in self._thumbnails]
        columns["hashes"] = thumbnails.edge_hashes(self._thumbnails)
        columns["thumbnail_bytes"] = np.array([len(data) for data in packed], np.int32)
        if not (self.folder / LAYOUT).exists():
            self._begin(columns)
        for name, values in columns.items():
            self._append(f"{name}.bin", values.tobytes())
        self._append(THUMBNAILS, b"".join(packed))
        self._append(CSV, "".join(map(self._line, self._rows)).encode(errors="replace"))
        self._rows, self._thumbnails = [], []

    def _indices(self, texts: Sequence[str]) -> list[int]:
        return [self._texts.setdefault(text, len(self._texts)) for text in texts]

    def _begin(self, columns: dict[str, np.ndarray]) -> None:
        layout = [(name, values.dtype, values.shape[1:]) for name, values in columns.items()]
        np.save(self.folder / LAYOUT, np.empty(0, layout))
        shown = list(Row._fields[: Row._fields.index("grids")])
        if not self._name:
            shown = [name for name in shown if not name.endswith("recording")]
        names = (flat for name in shown for flat in flat_names(name, columns[name].shape[1:]))
        self._append(CSV, f"{','.join(names)}\n".encode())
        vectors, colours, surfaces, classes = (",%.6g" * columns[name].shape[1] for name in VECTORS)
        self._before = f"%d,%d,%.4f,%d,%d,%.4f,%d{vectors},%.4f,%d{colours}"
        self._after = f",%.4f{surfaces}{classes},%.3f,%.3f,%.4f"
        self._recordings = ["", ""]  # without a match in this recording, and with one
        if self._name:
            lines = (csv_line(self._name, other) for other in ("", self._name))
            self._recordings = [f",{line[:-1]}" for line in lines]

    def _line(self, row: Row) -> str:
        before = *row[:7], *row.vectors.tolist(), row.change, row.scene, *row.colours.tolist()
        after = row.ground, *row.surfaces.tolist(), *row.classes.tolist(), row.x, row.y, row.yaw
        recordings = self._recordings[row.match_recording >= 0]
        return (
            self._before % before
            + recordings
            + self._after % after
            + _text_cells(row.pose_frame, row.place_name)
        )

    def _append(self, name: str, data: bytes) -> None:
        with (self.folder / name).open("ab") as file:
            file.write(data)


def as_text(name: str) -> str:
    """Put an apostrophe before a name that a spreadsheet would run as a formula, or convert."""
    is_safe = not name or (name[0].isalpha() and not NO_TEXT.fullmatch(name))
    return name if is_safe else f"'{name}"


@lru_cache(maxsize=16)
def _text_cells(*texts: str) -> str:
    """Return the end of a line of CSV."""
    return f",{csv_line(*map(as_text, texts))}"


def csv_line(*cells: object) -> str:
    """Return a line of CSV in which all text is quoted."""
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerow(cells)
    return line.getvalue()


def rows_in(piece: Path) -> int:
    """Count the rows of a piece, which may still be growing or have gone."""
    try:
        return (piece / "frame.bin").stat().st_size // 8
    except FileNotFoundError:
        return 0


class Rows:
    """Reads pieces as one table.

    Attributes:
        pieces: Their folders, in order.
        layout: A structured type with the type and shape of each column.
        texts: What the numbers in the columns TEXTS stand for.
    """

    def __init__(self, pieces: Sequence[Path]) -> None:
        self.pieces = pieces
        self.layout: np.dtype = np.load(pieces[0] / LAYOUT).dtype
        self._counts = [rows_in(piece) for piece in pieces]
        lists = {piece: json.loads((piece / TEXT_LIST).read_text()) for piece in pieces}
        self.texts: list[str] = sorted({text for texts in lists.values() for text in texts})
        numbers = {text: number for number, text in enumerate(self.texts)}
        self._renumbered = {
            piece: np.array([numbers[text] for text in texts], np.int32)
            for piece, texts in lists.items()
        }

    def __len__(self) -> int:
        return sum(self._counts)

    def blocks(self, *names: str) -> Iterator[dict[str, np.ndarray]]:
        """Yield these columns, a bounded number of rows at a time."""
        size = max(1, READ_BYTES // sum(self.layout[name].itemsize for name in names))
        for piece, count in zip(self.pieces, self._counts, strict=True):
            for start in range(0, count, size):
                rows = min(size, count - start)
                yield {name: self._read(piece, name, start, rows) for name in names}

    def write_npy(self, name: str, file: IO[bytes]) -> None:
        """Write one column in NumPy's format."""
        column, texts = self.layout[name], np.array(self.texts)
        kind = texts.dtype if name in TEXTS else column.base
        header = {"descr": kind.str, "fortran_order": False, "shape": (len(self), *column.shape)}
        np.lib.format.write_array_header_1_0(file, header)
        for block in self.blocks(name) if column.itemsize else ():
            parts = np.array_split(block[name], 1 + len(block[name]) * kind.itemsize // READ_BYTES)
            for values in parts:
                file.write((texts[values] if name in TEXTS else values).tobytes())

    def _read(self, piece: Path, name: str, start: int, rows: int) -> np.ndarray:
        column = self.layout[name]
        count = rows * column.itemsize // column.base.itemsize
        flat = np.fromfile(piece / f"{name}.bin", column.base, count, "", start * column.itemsize)
        return self._renumbered[piece][flat] if name in TEXTS else flat.reshape(rows, *column.shape)
