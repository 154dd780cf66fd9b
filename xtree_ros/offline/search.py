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

SHORTLIST = 100
UNRELATED = 0.2  # the likeness of two pictures that have nothing in common
STILL_BITS = 24  # hashes of a camera that stands still differ by fewer
TAKEN = 2**15 - 1  # a distance that no hash has
PANEL = (256, 192)


class Moment(NamedTuple):
    """One answer of a search."""

    recording: str
    frame: int
    stamp_ns: int
    seconds: float  # since the recording's first usable frame
    similarity: float  # 1 is the same picture, and about 0 an unrelated one
    thumbnail: np.ndarray


class Search:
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

    def find(self, picture: np.ndarray, top: int = 5, apart: float = 1.0) -> list[Moment]:
        """Return the most similar moments, best first, for an 8-bit grey or BGR picture.

        Two moments of one recording are at least `apart` seconds from each other.
        """
        small = thumbnails.shrink(picture)
        distances = _distances(self._hashes, thumbnails.edge_hashes([small])).astype(np.int16)
        # Separate moments fill the list, and single frames find the best of each moment.
        rows = self._nearest(distances.copy(), max(SHORTLIST, 3 * top), apart)
        rows |= self._nearest(distances, SHORTLIST, min(apart, 1e-9))
        moments = self._moments(sorted(rows), unpack(thumbnails.pack(small), colour=True))
        chosen: list[Moment] = []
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
        number = self._recording(row)
        reach = []
        for way in (-1, 1):
            room = int(
                row - self._starts[number] if way < 0 else self._starts[number + 1] - 1 - row
            )
            same, steps = 0, 64
            while apart and same < room:
                others = row + way * np.arange(same + 1, min(same + steps, room) + 1)
                near = np.abs(self._stamps[others] - self._stamps[row]) < apart * 1e9
                near |= _distances(self._hashes[others], self._hashes[row : row + 1]) < STILL_BITS
                if not near.all():
                    same += int(near.argmin())
                    break
                same, steps = same + len(others), 4 * steps
            reach.append(same)
        return slice(row - reach[0], row + reach[1] + 1)

    def _recording(self, row: int) -> int:
        return int(np.searchsorted(self._starts, row, "right")) - 1

    def _moments(self, rows: list[int], picture: np.ndarray) -> dict[int, Moment]:
        """Compare a picture with the thumbnails of some rows."""
        pictures, cells = [self._thumbnails[row] for row in rows], cells_of(picture)
        matches = Matches(cells, cells, [to_bytes(cells_of(other)) for other in pictures])
        similarities = ((matches.likeness - UNRELATED) / (1 - UNRELATED)).clip(0, 1).tolist()
        moments = {}
        for row, thumbnail, similarity in zip(rows, pictures, similarities, strict=True):
            number = self._recording(row)
            seconds = (self._stamps[row] - self._stamps[self._starts[number]]) / 1e9
            where = self._names[number], int(self._frames[row]), int(self._stamps[row])
            moments[row] = Moment(*where, float(seconds), similarity, thumbnail)
        return moments


def draw_sheet(picture: np.ndarray, moments: list[Moment]) -> np.ndarray:
    """Return the picture and the moments side by side, in BGR."""

    def entry(image: np.ndarray, title: str, note: str = "", name: str = "") -> np.ndarray:
        footer = blank(PANEL[0], 22)
        write(footer, printable(name[::-1])[::-1], (6, 15), 0.4, FAINT, room=PANEL[0] - 12)
        return np.vstack([panel(fitted(image, PANEL), PANEL, title, note), footer])

    entries = [entry(picture, "The picture")]
    for rank, moment in enumerate(moments, 1):
        title, note = f"{rank}. at {moment.seconds:.1f} s", f"{moment.similarity:.2f}"
        entries.append(entry(moment.thumbnail, title, note, moment.recording))
    return table(entries, min(len(entries), max(3, round(len(entries) ** 0.5))))


def _distances(hashes: np.ndarray, one: np.ndarray) -> np.ndarray:
    """Count the bits in which each hash differs from one."""
    return cv2.batchDistance(hashes, one, -1, normType=cv2.NORM_HAMMING, K=1)[0].ravel()
