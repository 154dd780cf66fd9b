"""From one label for each patch or pixel to the concepts' shares of a frame or of its cells."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import numpy as np

Layouts = tuple[tuple[int, ...], ...]  # rows and columns of labels at each image scale


@dataclass(eq=False)
class Labels:
    """What one layer makes of a frame."""

    flat: np.ndarray  # int16 ids, or -1; row by row, and one scale after the other
    layouts: Layouts
    size: int  # the length of a vector

    @classmethod
    def none(cls, size: int) -> Labels:
        """Return labels whose shares are all 0."""
        return cls(np.full(1, -1, np.int16), ((1, 1),), size)

    @property
    def finest(self) -> np.ndarray:
        """The labels of the first scale, as an image."""
        rows, columns = self.layouts[0]
        return self.flat[: rows * columns].reshape(rows, columns)

    @cached_property
    def vector(self) -> np.ndarray:
        """Each concept's share of the labels."""
        bins = max(1, self.size)
        # OpenCV counts bytes faster, and a label's first byte holds any id below 255.
        labels = self.flat.view(np.uint8 if bins <= 255 else np.uint16)
        image: np.ndarray = labels.reshape(1, len(self.flat), -1)
        counts = cv2.calcHist([image], [0], None, [bins], [0, bins])
        return counts.ravel()[: self.size] / np.float32(len(self.flat))

    def shares(self, rows: int, columns: int) -> np.ndarray:
        """Return the shares within each cell of a grid: rows by columns by concepts."""
        bins = self.size + 1  # the first counts "no concept"
        offsets, weights = _cells(self.layouts, rows, columns, bins)
        counts = np.bincount(offsets + self.flat, minlength=rows * columns * bins)
        shares = counts.reshape(rows, columns, bins)[..., 1:].astype(np.float32)
        shares *= weights
        return shares


@lru_cache(maxsize=8)
def _cells(layouts: Layouts, rows: int, columns: int, bins: int) -> tuple[np.ndarray, np.ndarray]:
    """Return where each label's cell counts its concept 0, and one over each cell's size."""

    def cut(labels: int, cells: int) -> np.ndarray:
        """Return the cell in which the middle of each label lies, along one side."""
        return (2 * np.arange(labels) + 1) * cells // (2 * labels)

    cells = np.concatenate(
        [(cut(h, rows)[:, None] * columns + cut(w, columns)).ravel() for h, w in layouts]
    )
    sizes = np.bincount(cells, minlength=rows * columns).clip(1).reshape(rows, columns, 1)
    return (cells * bins + 1).astype(np.int32), (1 / sizes).astype(np.float32)
