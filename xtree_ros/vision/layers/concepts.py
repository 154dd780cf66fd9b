"""What the encoder makes of one frame. Each part is worked out when it is first read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import cv2
import numpy as np

from xtree_ros.vision.layers.sketch import Sketch
from xtree_ros.vision.settings import Settings

Layouts = tuple[tuple[int, ...], ...]  # rows and columns of patches at each image scale


@dataclass(eq=False, repr=False)
class Concepts:
    """One frame in terms of concepts. Places of concepts that do not exist hold 0."""

    frame: np.ndarray  # the frame in grey; a grey array that was passed in is not copied
    image: np.ndarray  # a copy of it at the working size
    sketch: Sketch
    learned: bool  # whether the vocabulary learned from this frame
    _settings: Settings
    _layouts: Layouts
    _labels: np.ndarray  # of every scale, one after the other
    _similarity: Callable[[], np.ndarray]
    vector: np.ndarray = field(init=False)  # the share of the patches nearest to each concept

    def __post_init__(self) -> None:
        size = self._settings.max_concepts
        counts = cv2.calcHist([self._labels.view(np.uint16)[None]], [0], None, [size], [0, size])
        self.vector = counts.ravel() / np.float32(len(self._labels))

    @property
    def labels(self) -> np.ndarray:
        """The nearest concept for each patch of the finest scale; -1 while there is none."""
        rows, columns = self._layouts[0]
        return self._labels[: rows * columns].reshape(rows, columns)

    @cached_property
    def similarity(self) -> np.ndarray:
        """The mean over the patches of their similarity to each concept."""
        padded = np.zeros_like(self.vector)
        known = self._similarity()
        padded[: len(known)] = known
        return padded

    @cached_property
    def grid(self) -> np.ndarray:
        """The shares within each cell of a coarse grid: rows by columns by concepts."""
        return self.shares(self._settings.grid_rows, self._settings.grid_columns)

    def shares(self, rows: int, columns: int) -> np.ndarray:
        """Return what `grid` holds, for any number of rows and columns."""
        places = len(self.vector) + 1  # the first counts "no concept"
        offsets, weights = _cells(self._layouts, rows, columns, places)
        counts = np.bincount(offsets + self._labels, minlength=rows * columns * places)
        shares = counts.reshape(rows, columns, places)[..., 1:].astype(np.float32)
        shares *= weights
        return shares


@lru_cache(maxsize=4)
def _cells(layouts: Layouts, rows: int, columns: int, places: int) -> tuple[np.ndarray, np.ndarray]:
    """Return where each patch's cell counts its concept 0, and one over each cell's size."""

    def bins(patches: int, cells: int) -> np.ndarray:
        return (2 * np.arange(patches) + 1) * cells // (2 * patches)

    cells = np.concatenate(
        [(bins(h, rows)[:, None] * columns + bins(w, columns)).ravel() for h, w in layouts]
    )
    sizes = np.bincount(cells, minlength=rows * columns).clip(1).reshape(rows, columns, 1)
    return (cells * places + 1).astype(np.int32), (1 / sizes).astype(np.float32)
