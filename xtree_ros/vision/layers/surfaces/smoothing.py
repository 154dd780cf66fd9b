"""A blur that stops at a picture's edges.

A plain blur would mix the two sides of every boundary, and the mixtures would become surfaces of
their own. This one measures distance along the picture, so that crossing an edge is a long way.
"""

from __future__ import annotations

from functools import lru_cache

import cv2
import numpy as np

REACH = 3.3  # cells over which a weight falls to 1/e where the picture is even
LONGEST_DISTANCE = 30  # a longer one counts as this, since tinier weights are slow to multiply


class Smoothing:
    """Averages each cell with the cells of like `guide`, along its row and then its column."""

    def __init__(self, guide: np.ndarray) -> None:
        self._along_rows = _weights(guide)
        self._along_columns = _weights(cv2.transpose(guide))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Smooth an array of rows by columns by channels."""
        across = self._along_rows @ values
        return (self._along_columns @ across.swapaxes(0, 1)).swapaxes(0, 1)


def _weights(guide: np.ndarray) -> np.ndarray:
    """Return, for each line of cells, the matrix that averages along it."""
    lines, cells, channels = guide.shape
    squared_steps = np.square(guide[:, 1:] - guide[:, :-1]).reshape(lines, -1)
    positions = squared_steps @ _steps_before(cells, channels)
    positions += np.arange(cells, dtype=np.float32) / REACH
    weights = positions.repeat(cells, axis=0)  # in place from here on, which is far quicker
    weights -= positions.reshape(-1, 1)
    np.abs(weights, out=weights)
    cv2.threshold(weights, LONGEST_DISTANCE, 0, cv2.THRESH_TRUNC, weights)
    cv2.exp(np.negative(weights, out=weights), weights)
    weights *= 1 / (weights @ np.ones((cells, 1), np.float32))
    return weights.reshape(lines, cells, cells)


@lru_cache(maxsize=4)
def _steps_before(cells: int, channels: int) -> np.ndarray:
    """Return a matrix that adds up all channels of the steps before each cell of a line."""
    return np.triu(np.ones((cells - 1, cells), np.float32), 1).repeat(channels, axis=0)
