"""How a place looks: which way the edges run in each cell of a grid over the picture."""

from __future__ import annotations

import cv2
import numpy as np

WIDTH, HEIGHT = 160, 120  # every frame is described at this size, whatever its shape
ROWS, COLUMNS = 18, 24
DIRECTIONS = 8
CHANNELS = DIRECTIONS + 1  # the last one is for lines and spots
ANGLES = 3 * DIRECTIONS  # a pixel's direction is rounded to one of these
NOISE = 5.0  # grey values per pixel; fainter edges count for less
FAINT = 0.02  # a cell with less than this share of the mean energy is not stretched to length 1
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
    cells = cells @ ((axes / np.sqrt(variances + 0.01 * variances[-1] + 1e-6)) @ axes.T)
    squares = np.einsum("ij,ij->i", cells, cells)
    cells /= np.sqrt(squares + np.float32(FAINT * squares.mean() + 1e-9))[:, None]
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
    contrast = cv2.blur(strength, (13, 13)) + np.float32(NOISE)
    bins = _CELL + (angle * np.float32(ANGLES / 6.2832)).astype(np.uint8).ravel()
    sums = np.bincount(bins, (strength / contrast).ravel(), ROWS * COLUMNS * ANGLES)
    curvature = np.abs(cv2.Laplacian(grey, cv2.CV_32F, ksize=3, scale=1 / 8)) / contrast
    edges = np.empty((ROWS * COLUMNS, CHANNELS), np.float32)
    edges[:, :-1] = sums.astype(np.float32).reshape(-1, ANGLES) @ _SHARES
    edges[:, -1] = (_ROW_OF.T @ curvature @ _COLUMN_OF).ravel()
    return (edges / _PIXELS).reshape(ROWS, COLUMNS, CHANNELS)


def _blurred(cells: np.ndarray, weights: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    down, across = weights
    return (down @ (across @ cells).reshape(ROWS, -1)).reshape(cells.shape)


def _gaussian(cells: int, samples: int, width: float, shift: float = 0.0) -> np.ndarray:
    """Return the weights of the cells around each of some evenly spaced points."""
    centres = (np.arange(samples) + 0.5) * cells / samples - 0.5 + shift
    weights = np.exp(-0.5 * ((centres[:, None] - np.arange(cells)) / width) ** 2)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


_NEAR, _AROUND = ((_gaussian(ROWS, ROWS, w), _gaussian(COLUMNS, COLUMNS, w)) for w in (0.55, 2.5))
_BANDS = _gaussian(ROWS, SIGNATURE_ROWS, 0.8)
_STRIPS = np.array([_gaussian(COLUMNS, SIGNATURE_COLUMNS, 2.4, shift) for shift in (0, -3, 3)])
_ROW_OF, _COLUMN_OF = (
    np.eye(cells, dtype=np.float32)[(2 * np.arange(pixels) + 1) * cells // (2 * pixels)]
    for cells, pixels in ((ROWS, HEIGHT), (COLUMNS, WIDTH))
)
_CELL = (_ROW_OF.argmax(axis=1)[:, None] * COLUMNS + _COLUMN_OF.argmax(axis=1)).ravel() * ANGLES
_PIXELS = np.outer(_ROW_OF.sum(axis=0), _COLUMN_OF.sum(axis=0)).reshape(-1, 1)
# Each angle is shared between the two directions that are nearest to it.
_APART = (np.arange(ANGLES)[:, None] + 0.5) * DIRECTIONS / ANGLES - np.arange(DIRECTIONS)
_SHARES = (1 - np.minimum(_APART % DIRECTIONS, -_APART % DIRECTIONS)).clip(0).astype(np.float32)
