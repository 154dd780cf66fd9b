"""How a place looks: which way the edges run in each cell of a grid over the picture."""

from __future__ import annotations

import cv2
import numpy as np

WIDTH, HEIGHT = 160, 120  # every frame is described at this size, whatever its shape
ROWS, COLUMNS = 18, 24
DIRECTIONS = 8
CHANNELS = DIRECTIONS + 1  # the last one is for lines and spots
ANGLES = 3 * DIRECTIONS  # a pixel's direction is rounded to one of these
FAINT_EDGE = 5.0  # grey values per pixel; fainter edges count for less
FAINT_CELL = 0.02  # of the mean energy: a cell that has less is not stretched to length 1
LEAST_VARIANCE = 0.01  # of the largest: whitening does not stretch an axis that has much less
CONTRAST_WINDOW = 13, 13  # pixels, over which the contrast around an edge is measured
SIGNATURE_ROWS, SIGNATURE_COLUMNS = 9, 4
SIGNATURE_SIZE = SIGNATURE_ROWS * SIGNATURE_COLUMNS * CHANNELS


def describe(grey: np.ndarray) -> np.ndarray:
    """Return a unit vector for each cell of a WIDTH by HEIGHT picture: rows, columns, channels.

    A cell holds how its edges differ from those around it. The channels are then whitened within
    the picture, so the directions that fill it, such as a corridor's uprights, count for less.
    Together these steps take off most of what light and season do.
    """
    counts = np.sqrt(_blurred(_edges(grey), _NEAR))
    cells = (counts - _blurred(counts, _AROUND)).reshape(-1, CHANNELS)
    variances, axes = np.linalg.eigh(cells.T @ cells)
    deviations = np.sqrt(variances + LEAST_VARIANCE * variances[-1] + 1e-6)
    cells = cells @ ((axes / deviations) @ axes.T)
    squares = np.einsum("ij,ij->i", cells, cells)
    cells /= np.sqrt(squares + np.float32(FAINT_CELL * squares.mean() + 1e-9))[:, None]
    return cells.reshape(ROWS, COLUMNS, CHANNELS)


def signatures(cells: np.ndarray, count: int = 3) -> np.ndarray:
    """Return short unit vectors for a quick search: as seen, and turned to either side."""
    bands = (_BANDS @ cells.reshape(ROWS, -1)).reshape(SIGNATURE_ROWS, COLUMNS, CHANNELS)
    pooled = (_STRIPS[:count, None] @ bands).reshape(count, SIGNATURE_SIZE)
    return pooled / (np.sqrt(np.einsum("ij,ij->i", pooled, pooled)) + np.float32(1e-6))[:, None]


def _edges(grey: np.ndarray) -> np.ndarray:
    """Sum each cell's edges by direction, each measured against the contrast around it."""
    across, down = (cv2.Sobel(grey, cv2.CV_32F, x, 1 - x, scale=1 / 8) for x in (1, 0))
    strength, angle = cv2.cartToPolar(across, down)
    contrast = cv2.blur(strength, CONTRAST_WINDOW) + np.float32(FAINT_EDGE)
    bins = _FIRST_BIN + (angle * np.float32(ANGLES / 6.2832)).astype(np.uint8).ravel()
    sums = np.bincount(bins, (strength / contrast).ravel(), ROWS * COLUMNS * ANGLES)
    curvature = np.abs(cv2.Laplacian(grey, cv2.CV_32F, ksize=3, scale=1 / 8)) / contrast
    edges = np.empty((ROWS * COLUMNS, CHANNELS), np.float32)
    edges[:, :-1] = sums.astype(np.float32).reshape(-1, ANGLES) @ _SHARES
    edges[:, -1] = (_ROW_OF.T @ curvature @ _COLUMN_OF).ravel()
    return (edges / _CELL_PIXELS).reshape(ROWS, COLUMNS, CHANNELS)


def _blurred(cells: np.ndarray, weights: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    down, across = weights
    return (down @ (across @ cells).reshape(ROWS, -1)).reshape(cells.shape)


def _gaussian(cells: int, samples: int, width: float, shift: float = 0.0) -> np.ndarray:
    """Return the weights of the cells around each of some evenly spaced points."""
    centres = (np.arange(samples) + 0.5) * cells / samples - 0.5 + shift
    weights = np.exp(-0.5 * ((centres[:, None] - np.arange(cells)) / width) ** 2)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def _cell_of_each(pixels: int, cells: int) -> np.ndarray:
    """Return the cell that holds the middle of each pixel, along one side of the picture."""
    return (2 * np.arange(pixels) + 1) * cells // (2 * pixels)


def _direction_shares() -> np.ndarray:
    """Return how each angle is shared between the two directions that are nearest to it."""
    apart = (np.arange(ANGLES)[:, None] + 0.5) * DIRECTIONS / ANGLES - np.arange(DIRECTIONS)
    nearest_way = np.minimum(apart % DIRECTIONS, -apart % DIRECTIONS)
    return (1 - nearest_way).clip(0).astype(np.float32)


_NEAR = _gaussian(ROWS, ROWS, width=0.55), _gaussian(COLUMNS, COLUMNS, width=0.55)
_AROUND = _gaussian(ROWS, ROWS, width=2.5), _gaussian(COLUMNS, COLUMNS, width=2.5)
_BANDS = _gaussian(ROWS, SIGNATURE_ROWS, width=0.8)
_STRIPS = np.array([_gaussian(COLUMNS, SIGNATURE_COLUMNS, width=2.4, shift=s) for s in (0, -3, 3)])
_CELL_ROW, _CELL_COLUMN = _cell_of_each(HEIGHT, ROWS), _cell_of_each(WIDTH, COLUMNS)
_ROW_OF = np.eye(ROWS, dtype=np.float32)[_CELL_ROW]
_COLUMN_OF = np.eye(COLUMNS, dtype=np.float32)[_CELL_COLUMN]
_FIRST_BIN = (_CELL_ROW[:, None] * COLUMNS + _CELL_COLUMN).ravel() * ANGLES  # for each pixel
_CELL_PIXELS = np.outer(_ROW_OF.sum(axis=0), _COLUMN_OF.sum(axis=0)).reshape(-1, 1)
_SHARES = _direction_shares()
