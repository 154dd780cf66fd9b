"""A piece is a folder with what one recording has given. The results are joined from pieces."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from xtree_ros.offline.csv_text import heading_of, lines_of
from xtree_ros.offline.rows import Row, rows_per_block, save_block
from xtree_ros.offline.search_index import IndexEntry, IndexWriter
from xtree_ros.offline.thumbnails import shrink
from xtree_ros.sources.codecs import write_png

FORMAT = 2  # of a piece; a run cannot be resumed from pieces of another
CSV = "vectors.csv"
LAST_FRAME = "last.png"  # for the report
LAST_FRAME_SIDE = 640  # pixels at most


class PieceWriter:
    """Writes a piece. Call `finish` at the end.

    Files are opened anew every few frames, so taking the folder away ends the writer, wherever it
    runs.

    Parameters:
        folder: The piece, which must exist.
        recording: The name that each line of the CSV file gives, or None to leave that out.
    """

    def __init__(self, folder: Path, recording: str | None) -> None:
        self.folder, self._recording = folder, recording
        self._index = IndexWriter(folder)
        self._rows: list[Row] = []
        self._rows_per_block = 0
        self._blocks_saved = 0
        self._last_frame: np.ndarray | None = None

    def add(self, row: Row, frame: np.ndarray, entry: IndexEntry) -> None:
        """Record the next frame."""
        self._last_frame = frame
        self._index.add(entry)
        self._rows.append(row)
        self._rows_per_block = self._rows_per_block or rows_per_block(row)
        if len(self._rows) == self._rows_per_block:
            self._save_rows()

    def finish(self) -> None:
        """Write all that is left."""
        self._index.flush()
        if self._rows:
            self._save_rows()
        if self._last_frame is not None:
            write_png(self.folder / LAST_FRAME, shrink(self._last_frame, LAST_FRAME_SIDE))

    def _save_rows(self) -> None:
        save_block(self.folder, self._blocks_saved, self._rows)
        with (self.folder / CSV).open("a", encoding="utf-8", errors="replace", newline="") as file:
            if not self._blocks_saved:
                file.write(heading_of(self._rows[0], self._recording))
            file.writelines(lines_of(self._rows, self._recording))
        self._rows = []
        self._blocks_saved += 1
