"""The one picture that sums up a recording, gathered in bounded memory."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from xtree_ros.offline.tables import Row
from xtree_ros.vision import views
from xtree_ros.vision.drawing import canvas
from xtree_ros.vision.drawing.canvas import FAINT, blank, fitted_size, panel, resized, table, write
from xtree_ros.vision.drawing.palette import NOVEL, REVISIT, concept_colours
from xtree_ros.vision.encoder import ConceptEncoder
from xtree_ros.vision.layers.concepts import Concepts

COLUMNS = 1024  # when the recording outgrows them, neighbours merge
SHOWN = 6  # novel frames
MARGIN = 36  # pixels left of a plot, for its scale
RULE = (70, 62, 58)


class Highlight(NamedTuple):
    novelty: float
    frame: int
    image: np.ndarray


class Report:
    """Give it each frame with `add`, then `draw`."""

    def __init__(self, n_concepts: int, length: int | None) -> None:
        self._apart = (length or 1000) / (4 * SHOWN)  # a novel frame stands for its neighbours too
        self._count, self._per_column = 0, 1
        self._sums = np.zeros((COLUMNS, n_concepts), np.float32)
        self._novelty = np.full(COLUMNS, -1.0)  # each column's highest; -1 is too early to say
        self._revisits = np.zeros(COLUMNS, bool)
        self._first_frames = np.zeros(COLUMNS, np.int64)
        self._highlights: list[Highlight] = []

    def add(self, row: Row, concepts: Concepts) -> None:
        if self._count == COLUMNS * self._per_column:
            self._merge_columns()
        column, within = divmod(self._count, self._per_column)
        if not within:
            self._first_frames[column] = row.frame
        self._sums[column] += row.vectors
        self._revisits[column] |= row.revisit
        if not math.isnan(row.novelty):
            self._novelty[column] = max(row.novelty, self._novelty[column])
            self._consider(Highlight(row.novelty, row.frame, concepts.frame))
        self._count += 1
        self._last = concepts

    def most_novel(self) -> list[int]:
        """Return the numbers of the frames that the picture shows, the most novel first."""
        return [highlight.frame for highlight in self._highlights]

    def draw(self, encoder: ConceptEncoder) -> np.ndarray:
        """Return the picture, in BGR."""
        gallery = views.gallery(encoder)
        box = (480, len(gallery) - canvas.CAPTION_HEIGHT)
        last = panel(views.concept_map(self._last, box), box, "Concept map of the last frame")
        top = np.hstack([gallery, blank(8, len(gallery)), last])
        width, used = top.shape[1], -(-self._count // self._per_column)
        vectors = self._vectors(encoder, width - MARGIN, used)
        curve = self._curve(width - MARGIN, used)
        parts = [
            top,
            panel(vectors, (width, len(vectors)), "Vectors over time", "brighter: more than usual"),
            panel(curve, (width, len(curve)), "Novelty over time", "revisits", REVISIT[::-1]),
            self._novel_frames(width),
        ]
        return table([np.vstack(parts)], 1)

    def _merge_columns(self) -> None:
        for values, merge, empty in (
            (self._sums, np.add, 0),
            (self._novelty, np.maximum, -1),
            (self._revisits, np.logical_or, False),
            (self._first_frames, np.minimum, 0),
        ):
            values[: COLUMNS // 2] = merge(values[::2], values[1::2])
            values[COLUMNS // 2 :] = empty
        self._per_column *= 2

    def _consider(self, new: Highlight) -> None:
        near = [old for old in self._highlights if new.frame - old.frame < self._apart]
        if all(new.novelty > old.novelty for old in near):
            kept = [old for old in self._highlights if new.frame - old.frame >= self._apart]
            self._highlights = sorted([*kept, new], key=lambda one: -one.novelty)[:SHOWN]

    def _vectors(self, encoder: ConceptEncoder, width: int, used: int) -> np.ndarray:
        count = max(encoder.learner.n_concepts, 1)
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
        for level in (0, 0.5, 1):
            y = round(bottom - level * (bottom - top))
            picture[y, MARGIN:] = RULE
            write(picture, f"{level:g}", (MARGIN - 5, y + 4), 0.4, FAINT, align=1)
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
            write(picture, f"frame {self._first_frames[column]}", (x, 145), 0.4, FAINT, share)
        return picture

    def _novel_frames(self, width: int) -> np.ndarray:
        pitch = width // SHOWN
        strip = blank(width, 3 * pitch // 4 + 18)
        for i, (novelty, frame, image) in enumerate(self._highlights):
            small = resized(image, fitted_size(image, pitch - 6, 3 * pitch // 4))
            left = i * pitch + 6
            strip[: len(small), left : left + small.shape[1]] = small
            write(strip, f"frame {frame}: {novelty:.2f}", (left, len(small) + 14), 0.4, FAINT)
        note = "" if self._highlights else "too early to say"
        return panel(strip, (width, len(strip)), "The most novel frames", note)
