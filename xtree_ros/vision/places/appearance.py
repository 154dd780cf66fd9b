"""How a place looks, in terms of concepts: a rough signature and the detail behind it."""

from __future__ import annotations

from functools import cache, cached_property, lru_cache

import cv2
import numpy as np
from numpy.typing import ArrayLike

from xtree_ros.vision.layers.concepts import Concepts

ROWS, COLUMNS = 12, 16
STRIPS = 4  # upright parts of a view, each of which may slide sideways on its own
SLIDE = 2  # by up to this many columns
BITS_PER_CELL = 128
SIGNATURE_BYTES = ROWS * COLUMNS // 2 * BITS_PER_CELL // 8


class Appearance:
    """Where in a frame each concept is more, or less, common than elsewhere in it.

    Taking off the frame's own averages removes most of what light and season do to all of it.
    """

    def __init__(self, concepts: Concepts) -> None:
        roots = concepts.shares(ROWS, COLUMNS)
        np.sqrt(roots, out=roots)
        by_row = _HALF_MEAN @ roots
        roots -= (by_row + by_row.mean(axis=0))[:, None]
        self._columns = _unit(roots.swapaxes(0, 1)).reshape(COLUMNS, -1)

    @cached_property
    def signature(self) -> np.ndarray:
        """The signs of fixed projections of the cells, blurred sideways, for `resemblance`."""
        cells = (_blur(COLUMNS, COLUMNS // 2) @ self._columns).reshape(ROWS * COLUMNS // 2, -1)
        return np.packbits(cells @ _projection(cells.shape[1]) > 0)

    def agreement(self, other: Appearance) -> float:
        """Return the mean cosine of the cells, with each strip slid to where it fits best."""
        fits = _ALIGNMENTS @ (other._columns @ self._columns.T).ravel()
        return float(fits.max(axis=1).sum()) / (ROWS * COLUMNS)

    def difference(self, other: Appearance) -> np.ndarray:
        """Return how unlike the nearby cells of another view each cell is, from 0 to 1."""
        cosines = self._regions @ other._regions.swapaxes(1, 2)
        return 1 - (cosines * _NEAR).max(axis=2).clip(0, 1)

    def intrusion(self, other: Appearance) -> float:
        """Return by how much the most changed twelfth of the view differs more than the rest."""
        blocks = np.sort(cv2.blur(self.difference(other), (4, 4)), axis=None)
        return float(blocks[-1] - blocks[len(blocks) // 4])

    @cached_property
    def _regions(self) -> np.ndarray:
        """The cells blurred with their neighbours, which evens out noise and small shifts."""
        columns = (_blur(COLUMNS, COLUMNS) @ self._columns).reshape(COLUMNS, ROWS, -1)
        return _unit((_blur(ROWS, ROWS) @ columns).swapaxes(0, 1))


def resemblance(signature: np.ndarray, others: ArrayLike) -> np.ndarray:
    """Return, for each row of `others`, 1 if it equals the signature and about 0 if unrelated."""
    rows = np.asarray(others)
    if not len(rows):
        return np.empty(0, np.float32)
    distances, _ = cv2.batchDistance(rows, signature[None], -1, normType=cv2.NORM_HAMMING, K=1)
    return 1 - distances.ravel().astype(np.float32) / np.float32(4 * SIGNATURE_BYTES)


def _unit(cells: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.einsum("ijk,ijk->ij", cells, cells)) + np.float32(1e-3)
    return np.multiply(cells, 1 / lengths[..., None], order="C")


@cache
def _blur(cells: int, samples: int) -> np.ndarray:
    """Return Gaussian weights, about a cell wide, around evenly spaced places among the cells."""
    centres = (np.arange(samples) + 0.5) * cells / samples - 0.5
    return np.exp(-0.4 * (centres[:, None] - np.arange(cells)) ** 2).astype(np.float32)


@lru_cache(maxsize=2)
def _projection(n_concepts: int) -> np.ndarray:
    """Random directions at right angles, from a generator whose stream NumPy keeps fixed."""
    size = max(n_concepts, BITS_PER_CELL)
    directions, scales = np.linalg.qr(np.random.RandomState(0).randn(size, BITS_PER_CELL))
    return (directions * np.sign(scales.diagonal()))[:n_concepts].astype(np.float32)


_COLUMN = np.arange(COLUMNS)
_APART = _COLUMN - _COLUMN[:, None]
_HALF_MEAN = np.full(COLUMNS, 0.5 / COLUMNS, np.float32)
_NEAR = (abs(_APART) <= SLIDE).astype(np.float32)
# For each strip and slide, which pairs of columns face each other.
_ALIGNMENTS = np.array(
    [
        [
            ((slide == _APART) & (_COLUMN[:, None] * STRIPS // COLUMNS == strip)).ravel()
            for slide in range(-SLIDE, SLIDE + 1)
        ]
        for strip in range(STRIPS)
    ],
    np.float32,
)
