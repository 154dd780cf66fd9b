"""A frame as cells, 40 across, each described by a few numbers."""

from __future__ import annotations

from functools import cached_property

import cv2
import numpy as np

from xtree_ros.storage.state import State, require
from xtree_ros.vision.layers import patches
from xtree_ros.vision.layers.colour_layer import OPPONENTS
from xtree_ros.vision.layers.surfaces.smoothing import Smoothing
from xtree_ros.vision.layers.surfaces.textures import KINDS, Textures

COLUMNS = 40
MOST_ROWS = 4 * COLUMNS  # a frame that is taller still gets cells that are not square
PIXELS = 4  # along the side of a cell, in the picture whose patches are coded
LOWEST_MEAN = 4  # grey values; a darker frame is not brightened any further
SHADOW = 0.22  # of the frame's mean, added before a logarithm so that dark noise counts little
FAINTEST_SLOPE = 0.2  # added to the slope of log brightness, for the same reason
FAINTEST_STEP = 0.03  # added to the differences between cells, likewise
FAINTEST_TEXTURE = 0.35  # added to the sum of the kinds, so that a plain cell has none of them
STILL_NOISE = 0.08  # of the frame's mean: noise and shaking change no cell by more
WHITE_BALANCE = 0.7  # of the frame's mean colour is put down to the light, and taken off
CHROMA_GAIN = 28  # on log-chroma, before strong colours are compressed
COMPRESSION = 2.0  # the higher, the less two strong colours differ, compared with two faint ones

# What describes a cell, and how much each number counts.
WEIGHTS = {
    "level": 4.5,  # this and the next three are the kinds of patch concept
    "upright": 5.0,
    "slanted": 4.5,
    "irregular": 14.0,
    "roughness": 1.2,  # how steeply the brightness changes from pixel to pixel
    "coarseness": 1.0,  # and from cell to cell
    "brightness": 1.4,
    "red": 0.75,  # against blue
    "green": 0.75,  # against purple
    "row": 3.4,  # how far down the picture it lies
}
WIDTH = len(WEIGHTS)  # numbers in the description of a cell
TEXTURE = slice(0, len(KINDS))
APPEARANCE = slice(0, WIDTH - 1)  # all but the row
LARGEST_NUMBER = 100  # no frame gives a number this large
EDGE_WEIGHTS = np.array([1.9, 0.7, 0.7], np.float32)  # of brightness and chroma, in an edge
DETAILED_WIDTH = WIDTH + len(EDGE_WEIGHTS)  # numbers in each of `Cells.detailed_rows`
NEIGHBOURHOOD = (3, 3)  # cells
WEIGHT_PLANES = np.array(list(WEIGHTS.values()), np.float32)[:, None, None]
TO_CHROMA = OPPONENTS * CHROMA_GAIN  # from the logarithms of blue, green and red


def shape_for(height: int, width: int) -> tuple[int, int]:
    """Return the rows and columns of cells in a frame of this size."""
    return min(max(1, round(COLUMNS * height / width)), MOST_ROWS), COLUMNS


def connected_parts(marked: np.ndarray) -> np.ndarray:
    """Number the sets of marked cells that share sides, from 1. The other cells get 0."""
    # The default algorithm crashes OpenCV 4.5.5 when it is given four neighbours.
    _, parts = cv2.connectedComponentsWithAlgorithm(
        marked.astype(np.uint8), connectivity=4, ltype=cv2.CV_32S, ccltype=cv2.CCL_WU
    )
    return parts


def saved_rows(state: State, name: str, count: int | None = None, width: int = WIDTH) -> np.ndarray:
    """Return descriptions of cells from a model file, after checking that they could be such."""
    rows = state.array(name, np.float32, count, width)
    require((np.abs(rows) < LARGEST_NUMBER).all(), f"'{name}' is out of range")
    return rows


class Cells:
    """The cells of one frame. Nothing is worked out until it is read.

    Parameters:
        shape: The rows and columns of cells.
        grey: The frame at any size, in memory that will not change.
        bgr: The same in colour; None for a grey camera.
        textures: The patch concepts.
    """

    def __init__(
        self, shape: tuple[int, int], grey: np.ndarray, bgr: np.ndarray | None, textures: Textures
    ) -> None:
        self.shape = shape
        self._grey, self._bgr, self._textures = grey, bgr, textures

    def is_like(self, other: Cells) -> bool:
        """Say whether no cell of another frame differs from this one's by more than noise."""
        if self._textures is not other._textures or self._grey.shape != other._grey.shape:
            return False
        noise = STILL_NOISE * cv2.mean(self._grey)[0]
        if self._pooled(cv2.absdiff(self._grey, other._grey)).max() > noise:
            return False
        if self._bgr is None or other._bgr is None:
            return self._bgr is other._bgr
        return bool(cv2.absdiff(self._pooled(self._bgr), self._pooled(other._bgr)).max() <= noise)

    @cached_property
    def rows(self) -> np.ndarray:
        """One description for each cell, in reading order: cells by `WIDTH`."""
        own = cv2.merge([self._kinds(), self._roughness(), self._coarseness(), self._colours])
        planes = np.empty((WIDTH, *self.shape), np.float32)  # one for each number, for speed
        planes[APPEARANCE] = self.smooth(own).transpose(2, 0, 1)
        planes[TEXTURE] /= planes[TEXTURE].sum(axis=0) + FAINTEST_TEXTURE
        planes[-1] = (np.arange(self.shape[0])[:, None] + 0.5) / self.shape[0]
        planes *= WEIGHT_PLANES
        return planes.reshape(WIDTH, -1).T

    @cached_property
    def detailed_rows(self) -> np.ndarray:
        """The same, followed by each cell's own brightness and chroma, which are not smoothed."""
        detailed = np.empty((len(self.rows), DETAILED_WIDTH), np.float32, order="F")
        detailed[:, :WIDTH] = self.rows
        detailed[:, WIDTH:] = self.own_colours.reshape(len(detailed), -1)
        return detailed

    @cached_property
    def own_colours(self) -> np.ndarray:
        """Each cell's brightness and chroma, not smoothed, and as much as they count in an edge."""
        return cv2.transform(self._colours, np.diag(EDGE_WEIGHTS))

    @cached_property
    def smooth(self) -> Smoothing:
        """Averages values over the cells that no edge of this frame divides."""
        return Smoothing(self.own_colours)

    @cached_property
    def _brightness(self) -> np.ndarray:
        """The logarithm of each pixel against the frame's mean, which no exposure changes."""
        rows, columns = self.shape
        grey = patches.resized(self._grey, PIXELS * columns, PIXELS * rows)
        return _log_ratio(grey, cv2.mean(grey)[0])

    @cached_property
    def _cell_brightness(self) -> np.ndarray:
        return self._pooled(self._brightness)

    @cached_property
    def _colours(self) -> np.ndarray:
        """Each cell's brightness, and two numbers of chroma."""
        return cv2.merge([self._cell_brightness, *self._chroma()])

    def _chroma(self) -> list[np.ndarray]:
        if self._bgr is None:
            return [np.zeros(self.shape, np.float32)] * 2
        bgr = self._pooled(patches.halved(self._bgr).astype(np.float32))
        chroma = cv2.transform(_log_ratio(bgr, sum(cv2.mean(bgr)) / 3), TO_CHROMA)
        red, green = (each - WHITE_BALANCE * cv2.mean(each)[0] for each in cv2.split(chroma))
        compression = np.sqrt(1 + COMPRESSION * _length(red, green))
        return [red / compression, green / compression]

    def _kinds(self) -> np.ndarray:
        shares = self._pooled(self._textures.shares(self._brightness))
        return cv2.blur(shares / np.float32(255), NEIGHBOURHOOD)

    def _roughness(self) -> np.ndarray:
        across = cv2.Sobel(self._brightness, cv2.CV_32F, dx=1, dy=0)
        down = cv2.Sobel(self._brightness, cv2.CV_32F, dx=0, dy=1)
        return self._pooled(cv2.log(_length(across, down) + FAINTEST_SLOPE))

    def _coarseness(self) -> np.ndarray:
        brightness = self._cell_brightness
        differences = np.abs(brightness - cv2.blur(brightness, NEIGHBOURHOOD))
        return np.log(cv2.blur(differences, NEIGHBOURHOOD) + np.float32(FAINTEST_STEP))

    def _pooled(self, image: np.ndarray) -> np.ndarray:
        return patches.resized(image, self.shape[1], self.shape[0])


def _log_ratio(image: np.ndarray, mean: float) -> np.ndarray:
    ratio = np.multiply(image, 1 / max(mean, LOWEST_MEAN), dtype=np.float32)
    ratio += SHADOW
    return cv2.log(ratio, ratio)


def _length(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Unlike `cv2.magnitude`, this rounds alike wherever in memory the arrays lie."""
    squares = x * x
    squares += y * y
    return np.sqrt(squares, out=squares)
