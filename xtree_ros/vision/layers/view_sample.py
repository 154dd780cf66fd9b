"""A fixed number of views, spread evenly over all that the camera has seen."""

from __future__ import annotations

import cv2
import numpy as np

from xtree_ros.storage.state import State, require

SPACING = 0.1  # the least distance between two views' rows
HEAVIEST = 10  # frames; without a limit, a long stay would outweigh every new place
PICTURE = (64, 48)  # width and height
TALLEST = 256  # pixels, of a picture in its true shape


class ViewSample:
    """Keeps a view only if none like it is kept, so that a long stay cannot crowd the rest out.

    When it is full, a new view replaces one of the two closest, if it lies further from the rest.
    """

    def __init__(self, capacity: int, width: int) -> None:
        self.capacity = capacity
        self._count = 0
        self._rows = np.zeros((capacity, width), np.float32)
        self._pictures = np.zeros((capacity, PICTURE[1], PICTURE[0], 3), np.uint8)
        self._heights = np.zeros(capacity, np.int64)  # that would give each picture its true shape
        self._frames = np.zeros(capacity, np.int64)  # how many frames each view stands for
        self._apart = np.full((capacity, capacity), np.inf, np.float32)
        self._spacing = SPACING

    def __len__(self) -> int:
        return self._count

    @property
    def rows(self) -> np.ndarray:
        return self._rows[: self._count]

    @property
    def weights(self) -> np.ndarray:
        """How many frames each view stands for, up to a limit."""
        return self._frames[: self._count].astype(np.float32)

    def resampled(self) -> np.ndarray:
        """Return as many rows as there are views, each view about as often as its weight says."""
        ends = self.weights.cumsum()
        return self.rows[ends.searchsorted((np.arange(len(ends)) + 0.5) * ends[-1] / len(ends))]

    def offer(self, row: np.ndarray, frame: np.ndarray) -> bool:
        """Keep a view if it is new, and say whether it was."""
        apart = distances(self.rows, row)
        if apart.min(initial=np.inf) <= self._spacing:
            self._weigh(apart.argmin(), 1)
            return False
        full = self._count == self.capacity
        index = int(self._apart.argmin()) // self.capacity if full else self._count
        if full:
            self._weigh(self._apart[index].argmin(), self._frames[index])
        self._put(index, row, apart)
        self._frames[index] = 1
        larger = cv2.resize(frame, (2 * PICTURE[0], 2 * PICTURE[1]))
        self._pictures[index] = np.atleast_3d(cv2.resize(larger, PICTURE))
        self._heights[index] = min(max(1, PICTURE[0] * frame.shape[0] // frame.shape[1]), TALLEST)
        return True

    def picture(self, row: np.ndarray) -> np.ndarray:
        """Return a small BGR picture of the view that is nearest to a row."""
        index = distances(self.rows, row).argmin()
        return cv2.resize(self._pictures[index], (PICTURE[0], self._heights.item(index)))

    def state(self) -> State:
        arrays: dict[str, np.ndarray] = {
            "rows": self._rows,
            "counts": self._frames,
            "pictures": self._pictures,
            "heights": self._heights,
        }
        return State("views", {}, {k: array[: self._count].copy() for k, array in arrays.items()})

    def restore(self, state: State) -> None:
        rows = state.array("rows", np.float32, None, self._rows.shape[1])
        pictures = state.array("pictures", np.uint8, len(rows), *self._pictures.shape[1:])
        heights = state.array("heights", np.int64, len(rows))
        counts = state.array("counts", np.int64, len(rows))
        require(((counts >= 1) & (counts <= HEAVIEST)).all(), "a view's weight is out of range")
        require((abs(rows) <= 2).all(), "a view is out of range")
        require(((heights >= 1) & (heights <= TALLEST)).all(), "a picture's height is out of range")
        for index, row in enumerate(rows[: self.capacity]):
            self._put(index, row, distances(self.rows, row))
            self._pictures[index], self._heights[index] = pictures[index], heights[index]
            self._frames[index] = counts[index]

    def _weigh(self, index: np.intp, frames: int) -> None:
        self._frames[index] = min(self._frames[index] + frames, HEAVIEST)

    def _put(self, index: int, row: np.ndarray, apart: np.ndarray) -> None:
        """Store a view that lies so far apart from each of the views that were there before."""
        self._rows[index], self._count = row, max(self._count, index + 1)
        self._apart[index, : len(apart)] = self._apart[: len(apart), index] = apart
        self._apart[index, index] = np.inf
        if self._count == self.capacity:
            self._spacing = float(self._apart.min())


def distances(rows: np.ndarray, row: np.ndarray) -> np.ndarray:
    """Return how far each of some rows lies from one."""
    offsets = rows - row
    return np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
