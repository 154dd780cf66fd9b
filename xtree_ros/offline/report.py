"""The one picture that sums up a run, gathered in bounded memory."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from xtree_ros.offline.piece import LAST_FRAME
from xtree_ros.offline.rows import Block, SavedRows
from xtree_ros.offline.search_index import Thumbnails
from xtree_ros.sources.codecs import unpack
from xtree_ros.vision import views
from xtree_ros.vision.drawing import canvas
from xtree_ros.vision.drawing.canvas import FAINT, blank, fitted_size, panel, resized, table, write
from xtree_ros.vision.drawing.palette import NOVEL, REVISIT, concept_colours
from xtree_ros.vision.encoder import ConceptEncoder

COLUMNS = 1024  # of a plot over time, at most
SHOWN = 6  # novel frames
MARGIN = 36  # pixels left of a plot, for its scale
RULE = (70, 62, 58)  # the colour of a plot's level lines


class RatedFrame(NamedTuple):
    """A frame with its novelty, which is -1 if it was too early to say."""

    novelty: float
    row: int
    recording: int
    frame: int


class Report:
    """Sums rows up in at most COLUMNS stretches of equal length, and draws them.

    Attributes:
        most_novel: The frames that the picture shows, the most novel first.
    """

    def __init__(self, pieces: Sequence[Path], thumbnails: Thumbnails, several: bool) -> None:
        self._thumbnails, self._several = thumbnails, several
        self._last_frame = pieces[-1] / LAST_FRAME
        rows = SavedRows(pieces)
        used = min(COLUMNS, len(rows))
        self._sums = np.zeros((used, next(rows.column("vectors")).shape[1]), np.float32)
        self._revisits = np.zeros(used, bool)
        self._firsts: dict[int, RatedFrame] = {}
        self._peaks: dict[int, RatedFrame] = {}
        start = 0
        for block in rows.blocks("vectors", "novelty", "revisit", "recording", "frame"):
            end = start + len(block["frame"])
            self._add(block, start, columns=np.arange(start, end) * used // len(rows))
            start = end
        self._novelty = np.array([peak.novelty for peak in self._peaks.values()])
        self.most_novel: list[RatedFrame] = []
        apart = len(rows) / (4 * SHOWN)  # a novel frame stands for its neighbours too
        for peak in sorted(self._peaks.values(), key=lambda peak: -peak.novelty):
            is_apart = all(abs(peak.row - other.row) >= apart for other in self.most_novel)
            if peak.novelty >= 0 and is_apart and len(self.most_novel) < SHOWN:
                self.most_novel.append(peak)

    def draw(self, encoder: ConceptEncoder) -> np.ndarray:
        """Return the picture, in BGR."""
        gallery = views.gallery(encoder)
        box = (480, len(gallery) - canvas.CAPTION_HEIGHT)
        concepts = encoder.process(unpack(self._last_frame.read_bytes(), colour=True), learn=False)
        last = views.main_picture(encoder, concepts, box)
        top = np.hstack([last, blank(8, len(gallery)), gallery])
        width, used = top.shape[1], len(self._sums)
        vectors = self._vectors(encoder, width - MARGIN, used)
        curve = self._curve(width - MARGIN, used)
        parts = [
            top,
            panel(vectors, (width, len(vectors)), "Patches over time", "brighter: more than usual"),
            panel(curve, (width, len(curve)), "Novelty over time", "revisits", REVISIT[::-1]),
            self._novel_frames(width),
        ]
        return table([np.vstack(parts)], 1)

    def _add(self, block: Block, start: int, columns: np.ndarray) -> None:
        novelty = np.nan_to_num(block["novelty"], nan=-1)

        def rated(i: int) -> RatedFrame:
            return RatedFrame(
                novelty.item(i), start + i, block["recording"].item(i), block["frame"].item(i)
            )

        for span in np.split(np.arange(len(columns)), np.flatnonzero(np.diff(columns)) + 1):
            column, peak = columns.item(span[0]), rated(span.item(novelty[span].argmax()))
            self._sums[column] += block["vectors"][span].sum(axis=0)
            self._revisits[column] |= block["revisit"][span].any()
            self._firsts.setdefault(column, rated(span.item(0)))
            if peak.novelty > self._peaks.setdefault(column, peak).novelty:
                self._peaks[column] = peak

    def _label(self, rated: RatedFrame) -> str:
        return (f"#{rated.recording} " if self._several else "") + f"frame {rated.frame}"

    def _vectors(self, encoder: ConceptEncoder, width: int, used: int) -> np.ndarray:
        count = max(len(encoder.patches.serials()), 1)
        sums = self._sums[:used, :count]
        shares = sums / sums.sum(axis=1, keepdims=True).clip(1e-9)
        usual = shares.sum(axis=0) / np.count_nonzero(shares, axis=0).clip(1)
        brightness = (shares / (1.5 * usual).clip(1e-9)).clip(0, 1) ** 2
        colours = concept_colours(count)[:, None, ::-1]
        stripes = (brightness.T[..., None] * colours).astype(np.uint8)
        picture = blank(MARGIN + width, 256)
        rows, columns = np.arange(256) * count // 256, np.arange(width) * used // width
        picture[:, MARGIN:] = stripes[rows][:, columns]
        for text, baseline in (("id 0", 10), (str(count - 1), 254)):
            write(picture, text, (MARGIN - 5, baseline), 0.4, FAINT, align=1)
        return picture

    def _curve(self, width: int, used: int) -> np.ndarray:
        picture, top, bottom = blank(MARGIN + width, 150), 8, 118
        edges = MARGIN + np.arange(used + 1) * width // used
        for value in (0, 0.5, 1):
            y = round(bottom - value * (bottom - top))
            picture[y, MARGIN:] = RULE
            write(picture, f"{value:g}", (MARGIN - 5, y + 4), 0.4, FAINT, align=1)
        for column in range(used):
            span = slice(edges[column], max(edges[column + 1], edges[column] + 1))
            if self._novelty[column] >= 0:
                y = round(bottom - self._novelty[column] * (bottom - top))
                picture[y : bottom + 1, span] = np.array(NOVEL[::-1]) * 0.4
                picture[y - 1 : y + 1, span] = NOVEL[::-1]
            if self._revisits[column]:
                picture[bottom + 4 : bottom + 10, span] = REVISIT[::-1]
        if (self._novelty[: used // 8 + 1] < 0).all():
            write(picture, "too early to say", (MARGIN + 6, bottom - 8), 0.4, FAINT)
        for share in np.linspace(0, 1, min(used, 7)):
            column = round(share * (used - 1))
            x = round(edges[column] + share * (edges[column + 1] - edges[column]))
            write(picture, self._label(self._firsts[column]), (x, 145), 0.4, FAINT, share)
        return picture

    def _novel_frames(self, width: int) -> np.ndarray:
        pitch = width // SHOWN
        strip = blank(width, 3 * pitch // 4 + 18)
        for i, rated in enumerate(self.most_novel):
            image = self._thumbnails[rated.row]
            small = resized(image, fitted_size(image, pitch - 6, 3 * pitch // 4))
            left = i * pitch + 6
            strip[: len(small), left : left + small.shape[1]] = small
            caption = f"{self._label(rated)}: {rated.novelty:.2f}"
            write(strip, caption, (left, len(small) + 14), 0.4, FAINT, room=pitch - 6)
        note = "" if self.most_novel else "too early to say"
        return panel(strip, (width, len(strip)), "The most novel frames", note)
