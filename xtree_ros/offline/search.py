"""Finds the moments among a run's results that look most like a picture.

Edge hashes pick a shortlist from any number of frames in milliseconds. The shortlist's thumbnails
are then compared with the picture by the matcher that recognises places.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from xtree_ros.offline import search_index, thumbnails
from xtree_ros.sources.codecs import unpack
from xtree_ros.vision.drawing.canvas import FAINT, blank, fitted, panel, printable, table, write
from xtree_ros.vision.places.alignment import to_bytes
from xtree_ros.vision.places.matcher import Matches
from xtree_ros.vision.places.view import cells_of

SHORTLIST = 100  # moments, and as many single frames, that are compared in full
UNRELATED = 0.2  # the likeness of two pictures that have nothing in common
STILL_BITS = 24  # hashes of a camera that stands still differ by fewer
TAKEN = 2**15 - 1  # a distance that no hash has
PANEL = (256, 192)  # pixels, of one picture on the sheet
FIRST_STRIDE = 64  # rows that are tried at once, to find where a moment ends


class SearchHit(NamedTuple):
    """One answer of a search."""

    recording: str
    frame: int
    stamp_ns: int
    seconds: float  # since the recording's first usable frame
    similarity: float  # 1 is the same picture, and about 0 an unrelated one
    thumbnail: np.ndarray


class FrameSearch:
    """Opens the results of `xtree run` in a folder."""

    def __init__(self, folder: Path) -> None:
        for name in ("summary.json", "vectors.npz", *search_index.FILES):
            if not (folder / name).is_file():
                raise ValueError(
                    f"{folder} has no {name}; name the --out folder of a finished `xtree run` of "
                    "version 0.2 or later"
                )
        recordings = json.loads((folder / "summary.json").read_text())["recordings"]
        self._names = [recording["name"] for recording in recordings]
        self._starts = np.cumsum([0, *(recording["frames"] for recording in recordings)])
        with np.load(folder / "vectors.npz") as columns:
            self._frames, self._stamps = columns["frame"], columns["stamp_ns"]
        self._hashes = np.load(folder / search_index.HASHES, mmap_mode="r")
        if not len(self._hashes) == len(self._frames) == self._starts[-1]:
            raise ValueError(f"the files in {folder} are from different runs")
        self._thumbnails = search_index.Thumbnails(folder)

    def find(self, picture: np.ndarray, top: int = 5, apart: float = 1.0) -> list[SearchHit]:
        """Return the most similar moments, best first, for an 8-bit grey or BGR picture.

        Two moments of one recording are at least `apart` seconds from each other.
        """
        small = thumbnails.shrink(picture)
        distances = _distances(self._hashes, thumbnails.edge_hash(small)).astype(np.int16)
        # Separate moments fill the list, and single frames find the best of each moment.
        rows = self._nearest(distances.copy(), max(SHORTLIST, 3 * top), apart)
        rows |= self._nearest(distances, SHORTLIST, min(apart, 1e-9))
        moments = self._moments(sorted(rows), unpack(thumbnails.pack(small), colour=True))
        chosen: list[SearchHit] = []
        free = np.ones(len(distances), bool)
        for row in sorted(moments, key=lambda row: -moments[row].similarity):
            if free[row] and len(chosen) < top:
                chosen.append(moments[row])
                free[self._around(row, apart)] = False
        return chosen

    def _nearest(self, distances: np.ndarray, count: int, apart: float) -> set[int]:
        """Take the rows of least distance out of `distances`, each with those around it."""
        rows: set[int] = set()
        while len(rows) < count and distances[row := int(distances.argmin())] < TAKEN:
            rows.add(row)
            distances[self._around(row, apart)] = TAKEN
        return rows

    def _around(self, row: int, apart: float) -> slice:
        """Return the rows of one moment: those near in time, and on while the view stays still."""
        if not apart:
            return slice(row, row + 1)
        number = self._recording(row)
        before = self._run_length(row, range(row - 1, self._starts[number] - 1, -1), apart)
        after = self._run_length(row, range(row + 1, self._starts[number + 1]), apart)
        return slice(row - before, row + after + 1)

    def _run_length(self, row: int, others: range, apart: float) -> int:
        """Count the first of `others` that belong to the same moment as a row."""
        count, stride = 0, FIRST_STRIDE
        while count < len(others):
            part = others[count : count + stride]
            tried = np.arange(part.start, part.stop, part.step)
            near = np.abs(self._stamps[tried] - self._stamps[row]) < apart * 1e9
            still = _distances(self._hashes[tried], self._hashes[row]) < STILL_BITS
            if not (near | still).all():
                return count + int((near | still).argmin())
            count, stride = count + len(tried), 4 * stride
        return count

    def _recording(self, row: int) -> int:
        return int(np.searchsorted(self._starts, row, "right")) - 1

    def _moments(self, rows: list[int], picture: np.ndarray) -> dict[int, SearchHit]:
        """Compare a picture with the thumbnails of some rows."""
        pictures, cells = [self._thumbnails[row] for row in rows], cells_of(picture)
        matches = Matches(cells, cells, [to_bytes(cells_of(other)) for other in pictures])
        similarities = ((matches.likeness - UNRELATED) / (1 - UNRELATED)).clip(0, 1).tolist()
        moments = {}
        for row, thumbnail, similarity in zip(rows, pictures, similarities, strict=True):
            number = self._recording(row)
            seconds = (self._stamps[row] - self._stamps[self._starts[number]]) / 1e9
            moments[row] = SearchHit(
                recording=self._names[number],
                frame=int(self._frames[row]),
                stamp_ns=int(self._stamps[row]),
                seconds=float(seconds),
                similarity=similarity,
                thumbnail=thumbnail,
            )
        return moments


def draw_sheet(picture: np.ndarray, moments: list[SearchHit]) -> np.ndarray:
    """Return the picture and the moments side by side, in BGR."""

    def entry(image: np.ndarray, title: str, note: str = "", name: str = "") -> np.ndarray:
        footer = blank(PANEL[0], 22)
        end_of_name = printable(name[::-1])[::-1]
        write(footer, end_of_name, (6, 15), 0.4, FAINT, room=PANEL[0] - 12)
        return np.vstack([panel(fitted(image, PANEL), PANEL, title, note), footer])

    entries = [entry(picture, "The picture")]
    for rank, moment in enumerate(moments, 1):
        title, note = f"{rank}. at {moment.seconds:.1f} s", f"{moment.similarity:.2f}"
        entries.append(entry(moment.thumbnail, title, note, moment.recording))
    return table(entries, min(len(entries), max(3, round(len(entries) ** 0.5))))


def _distances(hashes: np.ndarray, one: np.ndarray) -> np.ndarray:
    """Count the bits in which each hash differs from one."""
    return cv2.batchDistance(hashes, one[None], -1, normType=cv2.NORM_HAMMING, K=1)[0].ravel()
