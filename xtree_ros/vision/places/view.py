"""A frame as the place memory sees it."""

from __future__ import annotations

import math
from functools import cached_property

import cv2
import numpy as np

from xtree_ros.vision.grey import to_grey
from xtree_ros.vision.layers.patches import halved_towards
from xtree_ros.vision.layers.sketch import Sketch
from xtree_ros.vision.places import alignment, edges
from xtree_ros.vision.places.edges import HEIGHT, WIDTH
from xtree_ros.vision.places.levelling import LEVEL, Levelling

PICTURE_PIXELS = WIDTH * HEIGHT
MAX_JPEG_BYTES = 6500  # which bounds the size of a full map
TEXTURE = 6  # grey values between neighbouring pixels of a sketch
SKETCH_NOISE = 2.5  # grey values by which two sketches of one view can differ


class View:
    """One frame's descriptor and small picture.

    Parameters:
        frame: The frame, grey or BGR, at any size.
        sketch: The frame's sketch, to tell a change of view from noise.
        levelling: What levels the frame.
    """

    def __init__(self, frame: np.ndarray, sketch: Sketch, levelling: Levelling = LEVEL) -> None:
        self.sketch, self.levelling = sketch, levelling
        rows, columns = frame.shape[:2]
        scale = min(1.0, math.sqrt(PICTURE_PIXELS / (rows * columns)))
        size = (min(max(3, round(scale * side)), 4 * WIDTH) for side in (columns, rows))
        self.as_taken = resized(frame, *size).copy()
        self.picture = levelling.levelled(self.as_taken)
        self.cells = cells_of(self.picture)

    @cached_property
    def stored(self) -> bytes:
        """The descriptor as a keyframe keeps it."""
        return alignment.to_bytes(self.cells)

    @cached_property
    def textured(self) -> np.ndarray:
        """Which of the descriptor's cells show more than noise."""
        contrast = cv2.morphologyEx(self.sketch.pixels, cv2.MORPH_GRADIENT, np.ones((3, 3)))
        return cv2.resize(contrast, (edges.COLUMNS, edges.ROWS)) > TEXTURE


def jpeg(picture: np.ndarray) -> bytes:
    """Return a picture at the best quality that fits a keyframe's budget."""
    for quality in (85, 70, 50, 25, 10):
        data = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        if len(data) <= MAX_JPEG_BYTES:
            break
    return data.tobytes()


def cells_of(picture: np.ndarray) -> np.ndarray:
    """Describe a picture of any size."""
    return edges.describe(resized(to_grey(picture), WIDTH, HEIGHT))


def resized(picture: np.ndarray, width: int, height: int) -> np.ndarray:
    """Resize by averaging. A picture that already has the size is returned as it is."""
    if picture.shape[1] > 8 * width:  # 16 of its pixels for each are enough, and far cheaper
        picture = cv2.resize(picture, (2 * width, 2 * height))
    picture = halved_towards(picture, width, height)
    rows, columns = picture.shape[:2]
    if (columns, rows) == (width, height):
        return picture
    close = columns <= 1.5 * width and rows <= 1.5 * height  # where averaging is slow and needless
    how = cv2.INTER_LINEAR if close else cv2.INTER_AREA
    return cv2.resize(picture, (width, height), interpolation=how)
