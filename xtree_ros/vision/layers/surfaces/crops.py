"""One real piece of a frame for each surface, to show people what it is."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from xtree_ros.storage.state import State
from xtree_ros.vision.layers import patches
from xtree_ros.vision.layers.surfaces.cells import WIDTH, Cells, saved_rows
from xtree_ros.vision.layers.surfaces.centres import Centres
from xtree_ros.vision.layers.surfaces.labeller import Labeller

SIDE = 48  # pixels
WINDOW = 7  # cells along the side of a crop


class Crops:
    """Keeps, for each id, the window that the surface has filled best."""

    def __init__(self, size: int) -> None:
        self._pictures = np.zeros((size, SIDE, SIDE, 3), np.uint8)
        self._rows = np.zeros((size, WIDTH), np.float32)  # of the cell in the middle of each
        self._filled = np.zeros(size, np.float32)  # the surface's share of it; 0 if there is none

    def __len__(self) -> int:
        return int(np.count_nonzero(self._filled))

    def picture(self, surface: int, labeller: Labeller) -> np.ndarray:
        """Return a surface's own crop or, until it is next seen, the crop that is most like it."""
        if self._filled[surface] and labeller.nearest(self._rows[surface, None])[0] == surface:
            return self._pictures[surface].copy()
        (kept,) = self._filled.nonzero()
        best = Centres(self._rows[kept]).nearest(labeller.centre(surface)[None])[0]
        return self._pictures[kept[best]].copy()

    def offer(self, frame: np.ndarray, cells: Cells, labeller: Labeller) -> None:
        """Take crops from a frame, in place of those that are worse or show another surface now."""
        labels = labeller.nearest(cells.rows).reshape(cells.shape)
        filled = _shares_of_window(labels).ravel()
        best_first = np.argsort(-filled, kind="stable")
        surfaces, firsts = np.unique(labels.take(best_first), return_index=True)
        best_cells = best_first[firsts]
        is_still_shown = labeller.nearest(self._rows[surfaces]) == surfaces
        is_better = filled[best_cells] > self._filled[surfaces] * is_still_shown
        for surface, cell in zip(surfaces[is_better], best_cells[is_better].tolist(), strict=True):
            self._pictures[surface] = np.atleast_3d(_crop(frame, cells.shape, cell))
            self._rows[surface], self._filled[surface] = cells.rows[cell], filled[cell]

    def state(self) -> State:
        count = len(np.trim_zeros(self._filled, "b"))
        arrays: dict[str, np.ndarray] = {
            "pictures": self._pictures,
            "rows": self._rows,
            "filled": self._filled,
        }
        return State("crops", {}, {name: array[:count].copy() for name, array in arrays.items()})

    def restore(self, state: State) -> None:
        filled = state.array("filled", np.float32, None)
        rows = saved_rows(state, "rows", len(filled))
        pictures = state.array("pictures", np.uint8, len(filled), SIDE, SIDE, 3)
        kept = slice(min(len(filled), len(self._filled)))
        self._filled[kept], self._rows[kept] = filled[kept], rows[kept]
        self._pictures[kept] = pictures[kept]


def _shares_of_window(labels: np.ndarray) -> np.ndarray:
    """Return the share of the window around each cell that has the cell's own label."""
    shifted = sliding_window_view(np.pad(labels, WINDOW // 2, constant_values=-1), labels.shape)
    return (shifted == labels).sum(axis=(0, 1), dtype=np.uint8) / np.float32(WINDOW**2)


def _crop(frame: np.ndarray, shape: tuple[int, int], cell: int) -> np.ndarray:
    """Cut out the window around a cell, as far as it lies inside the frame."""
    row, column = divmod(cell, shape[1])
    window = frame[_span(row, shape[0], frame.shape[0]), _span(column, shape[1], frame.shape[1])]
    return cv2.resize(patches.halved_towards(window, SIDE, SIDE), (SIDE, SIDE))


def _span(middle: int, cells: int, pixels: int) -> slice:
    """Return the pixels of a window along one side of a frame, which has so many cells."""
    first = max(0, middle - WINDOW // 2) * pixels // cells
    last = (middle + WINDOW // 2 + 1) * pixels // cells
    return slice(first, max(last, first + 1))
