"""Compares a view with others, block by block, at every shift that a change of viewpoint causes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import as_strided

from xtree_ros.vision.places.edges import CHANNELS, COLUMNS, ROWS

BLOCK_ROWS, BLOCK_COLUMNS = 3, 12  # of blocks in a picture
HIGH, WIDE = ROWS // BLOCK_ROWS, COLUMNS // BLOCK_COLUMNS  # cells in a block
BLOCKS, BLOCK_SIZE = BLOCK_ROWS * BLOCK_COLUMNS, HIGH * WIDE * CHANNELS
REACH_X, REACH_Y = 6, 2  # the furthest that a block is looked for, in cells
SHIFTS_X, SHIFTS_Y = 2 * REACH_X + 1, 2 * REACH_Y + 1
ACROSS, DOWN = 1, 2  # the axes of those shifts in `Alignment.fits`
CLOSE = 0.67  # the weight of a close fit, against a loose one
UNIT = 127  # a cell's length when it is stored as bytes


def to_bytes(cells: np.ndarray) -> bytes:
    """Return a descriptor as it is stored: signed bytes, one block after the other."""
    blocks = cells.reshape(BLOCK_ROWS, HIGH, BLOCK_COLUMNS, -1).swapaxes(1, 2)
    return np.rint(UNIT * blocks).astype(np.int8).tobytes()


def to_cells(stored: bytes) -> np.ndarray:
    """Undo `to_bytes`."""
    cells = (
        np.frombuffer(stored, np.int8).reshape(BLOCK_ROWS, BLOCK_COLUMNS, HIGH, -1).swapaxes(1, 2)
    )
    return (cells / np.float32(UNIT)).reshape(ROWS, COLUMNS, CHANNELS)


class Alignment:
    """How one view's cells fit each of several stored descriptors.

    Attributes:
        fits: The mean cosine of each stored block with the view, when it is shifted: blocks by
            shifts to the right by shifts down by descriptors.
    """

    def __init__(self, cells: np.ndarray, others: Sequence[bytes]) -> None:
        stored = np.frombuffer(b"".join(others), np.int8).astype(np.float32)
        blocks = stored.reshape(-1, BLOCK_ROWS, BLOCK_COLUMNS, BLOCK_SIZE)
        fits = _shifted(cells / np.float32(UNIT * HIGH * WIDE)) @ blocks.transpose(1, 2, 3, 0)
        self.fits = fits.reshape(BLOCKS, SHIFTS_X, SHIFTS_Y, len(others))

    @cached_property
    def similarity(self) -> np.ndarray:
        """For each descriptor: 1 for the same picture, and about 0.2 for an unrelated one.

        The blocks move together, and then each may slide a little further on its own: by one cell,
        or by up to three. Scoring both rewards a close fit and allows a loose one.
        """
        near = _loosened(_loosened(self.fits, DOWN), ACROSS)
        far = _loosened(_loosened(_loosened(near, DOWN), ACROSS), ACROSS)
        close, loose = (fits.sum(axis=0).max(axis=(0, 1)) for fits in (near, far))
        return (CLOSE * close + (1 - CLOSE) * loose) / BLOCKS

    def shift(self, index: int) -> tuple[float, float]:
        """Return how far right and down one descriptor's scene lies in the view, in frames."""
        fits = self._rigid[..., index]
        x, y = divmod(int(fits.argmax()), SHIFTS_Y)
        return (_peak(fits[:, y], x) - REACH_X) / COLUMNS, (_peak(fits[x], y) - REACH_Y) / ROWS

    @cached_property
    def coherence(self) -> np.ndarray:
        """The geometric check: the share of neighbouring blocks that moved alike, within a cell.

        Each block finds its best shift on its own. A change of viewpoint moves neighbours
        together, and blocks that fit by chance move any way.
        """
        shape = BLOCK_ROWS, BLOCK_COLUMNS, SHIFTS_X * SHIFTS_Y, self.fits.shape[-1]
        best = self.fits.reshape(shape).argmax(axis=2)
        across, down = _ALIKE[best[:, 1:], best[:, :-1]], _ALIKE[best[1:], best[:-1]]
        pairs = 2 * BLOCKS - BLOCK_ROWS - BLOCK_COLUMNS
        return (across.sum(axis=(0, 1)) + down.sum(axis=(0, 1))) / pairs

    @cached_property
    def _rigid(self) -> np.ndarray:
        return self.fits.sum(axis=0)


def _shifted(cells: np.ndarray) -> np.ndarray:
    """Return what lies under each block at each shift: rows, columns, shifts, BLOCK_SIZE."""
    padded = np.zeros((ROWS + 2 * REACH_Y, COLUMNS + 2 * REACH_X, CHANNELS), np.float32)
    padded[REACH_Y:-REACH_Y, REACH_X:-REACH_X] = cells
    row, column, channel = padded.strides
    shape = BLOCK_ROWS, padded.shape[1] - WIDE + 1, SHIFTS_Y, HIGH, WIDE * CHANNELS
    # One copy of each window serves all the blocks of a row, whose shifts overlap.
    windows = as_strided(padded, shape, (HIGH * row, column, row, row, channel)).copy()
    band, across, down = windows.strides[:3]
    shape_out = BLOCK_ROWS, BLOCK_COLUMNS, SHIFTS_X * SHIFTS_Y, BLOCK_SIZE
    return as_strided(windows, shape_out, (band, WIDE * across, down, channel))


def _loosened(fits: np.ndarray, axis: int) -> np.ndarray:
    """Let each block take the best of three neighbouring shifts along an axis."""
    moved = fits.swapaxes(0, axis)
    return np.maximum(np.maximum(moved[:-2], moved[2:]), moved[1:-1]).swapaxes(0, axis)


def _peak(values: np.ndarray, at: int) -> float:
    """Refine the index of a maximum with the parabola through the three nearest values."""
    middle = min(max(at, 1), len(values) - 2)
    before, own, after = values[middle - 1 : middle + 2].tolist()
    bend = 2 * own - before - after
    if bend <= 0:
        return at
    return min(max(middle + (after - before) / (2 * bend), 0), len(values) - 1)


_SHIFTS = np.array(list(np.ndindex(SHIFTS_X, SHIFTS_Y)))
_ALIKE = abs(_SHIFTS[:, None] - _SHIFTS).max(axis=2) <= 1
