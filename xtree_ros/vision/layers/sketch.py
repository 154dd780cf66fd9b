"""Whether a view has changed by more than noise, flicker or exposure."""

from __future__ import annotations

from functools import cached_property

import cv2
import numpy as np

from xtree_ros.vision.layers.patches import halved, halved_towards

ROWS, COLUMNS = 48, 64  # of the small picture; a cell is 4x4 of its pixels
DARK = 64  # the mean grey value below which a sensor's noise may move the cells
MOST_NOISE = 10  # grey values by which noise can move the cells
CELL_NOISE_SHARE = 0.6  # the cells keep less than this share of the small picture's noise
TEXTURE_FACTOR = 8  # single pixels must change this many times more than large cells


class Sketch:
    """A frame reduced to 12x16 cells, in which sensor noise has averaged out."""

    def __init__(self, image: np.ndarray, grain: np.ndarray | None = None) -> None:
        self._image, self._grain = image, grain

    @cached_property
    def pixels(self) -> np.ndarray:
        """The whole frame, small."""
        return cv2.resize(halved_towards(self._image, COLUMNS, ROWS), (COLUMNS, ROWS))

    @cached_property
    def grain(self) -> np.ndarray:
        """The middle of the frame, at its own sharpness."""
        if self._grain is not None:
            return self._grain
        height, width = self._image.shape
        top, left = max(0, (height - ROWS) // 2), max(0, (width - COLUMNS) // 2)
        return cv2.resize(self._image[top : top + ROWS, left : left + COLUMNS], (COLUMNS, ROWS))

    @property
    def contrast(self) -> float:
        """The deviation of the cells, in grey values."""
        return (float(self._cells @ self._cells) / len(self._cells)) ** 0.5

    def differs(self, before: Sketch, least: float) -> bool:
        """Say whether this view shows `least` grey values of something that `before` does not.

        The cells decide, with two exceptions. In the dark, a sensor at full gain can move them by
        noise alone. In good light, a floor seen from above may have nothing but fine texture.
        """
        if not least:
            return True
        change = _unexplained(self._cells, before._cells)
        if cv2.mean(self.pixels)[0] < DARK:
            if least <= change < MOST_NOISE:
                in_pixels = _unexplained(_centred(self.pixels), _centred(before.pixels))
                return change >= CELL_NOISE_SHARE * in_pixels
        elif self.contrast < least:
            in_texture = _unexplained(_centred(self.grain), _centred(before.grain))
            return in_texture >= TEXTURE_FACTOR * least
        return change >= least

    @cached_property
    def _cells(self) -> np.ndarray:
        return _centred(halved(halved(self.pixels)))


BLANK = Sketch(np.zeros((ROWS, COLUMNS), np.uint8))


def _centred(image: np.ndarray) -> np.ndarray:
    return np.subtract(image.ravel(), cv2.mean(image)[0], dtype=np.float64)


def _unexplained(now: np.ndarray, before: np.ndarray) -> float:
    """Return the deviation of what is left of `now` after the best-fitting gain on `before`."""
    explained = max(0.0, float(now @ before)) ** 2 / (float(before @ before) + 1e-6)
    return (max(0.0, float(now @ now) - explained) / len(now)) ** 0.5
