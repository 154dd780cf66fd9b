"""Where the ground ends, as a range for each direction from the robot."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from xtree_ros.vision.geometry import FURTHEST, Lens, Mount, frame_positions
from xtree_ros.vision.layers.classes.obstacles import IS_GROUND, SmallObstacles

BEAM_ANGLE = math.radians(1)
NEAREST = 0.05  # metres
RANGES = np.geomspace(NEAREST, FURTHEST, 170)  # at which a beam is tried, each 3% beyond the last
COARSEST = 0.2  # the scan ends where one cell covers this share of the range


class Scan(NamedTuple):
    """Beams from the origin of the robot's frame, anticlockwise and BEAM_ANGLE apart.

    Attributes:
        ranges: Metres to where the ground ends. It is infinite if the ground goes on to
            `range_max`, and NaN if the camera cannot tell.
        angle_min: The first beam's direction, in radians from straight ahead.
        frame: The robot's TF frame.
    """

    ranges: np.ndarray
    angle_min: float
    range_min: float
    range_max: float
    frame: str


class Beams:
    """Where each beam runs in an image of cells."""

    def __init__(self, lens: Lens, mount: Mount, rows: int, columns: int) -> None:
        facing = round(math.atan2(mount.axes[2][1], mount.axes[2][0]) / BEAM_ANGLE)
        half = round(math.pi / BEAM_ANGLE)
        angles = (facing + np.arange(-half, half)) * BEAM_ANGLE
        positions = frame_positions(lens, mount, np.outer(np.exp(1j * angles), RANGES))
        beams = _span(np.isfinite(positions).any(axis=1))
        cells = positions[beams].real * columns + 1j * positions[beams].imag * rows
        seen = _is_resolved(cells, mount)
        kept, steps = _span(seen.any(axis=1)), _span(seen.any(axis=0))
        self._angles, self._ranges = angles[beams][kept], RANGES[steps]
        self._seen = seen[kept, steps]
        self._first_seen = self._seen.argmax(axis=1)
        self._if_clear = np.where(self._seen[:, -1], np.inf, np.nan)
        cells = np.nan_to_num(cells[kept, steps] - (0.5 + 0.5j))  # from the first cell's middle
        self._x, self._y = cells.real.astype(np.float32), cells.imag.astype(np.float32)
        self._frame = mount.frame
        self._obstacles = SmallObstacles(lens, mount, rows, columns)

    def scan(self, ground: np.ndarray, colours: np.ndarray) -> Scan:
        """Follow each beam outwards from where it comes into view, which must be on the ground."""
        ground = self._obstacles.removed_from(ground, colours)
        along = cv2.remap(
            ground, self._x, self._y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        blocked = self._seen & ~(along >= IS_GROUND)  # as is NaN, before the ground is learned
        end = blocked.argmax(axis=1)
        ranges = np.where(end > self._first_seen, self._ranges[end], np.nan)
        ranges = np.where(blocked.any(axis=1), ranges, self._if_clear).astype(np.float32)
        nearest, furthest = self._ranges[[0, -1]].astype(np.float32).tolist()
        return Scan(ranges, float(self._angles[0]), nearest, furthest, self._frame)


beams_of = lru_cache(maxsize=2)(Beams)


def _is_resolved(cells: np.ndarray, mount: Mount) -> np.ndarray:
    """Say which points of the beams are in view, and near enough for a cell to give their range."""
    # The range grows by this share from one cell to the next. NaN is out of view.
    growth = math.log(RANGES[1] / RANGES[0]) / (abs(np.gradient(cells, axis=1)) + 1e-9)
    x, y, height = mount.position
    is_beyond_camera = height + math.hypot(x, y) < RANGES
    too_far = np.logical_or.accumulate(is_beyond_camera & (growth > COARSEST).any(axis=0))
    return np.isfinite(growth) & ~too_far


def _span(marked: np.ndarray) -> slice:
    """Return the stretch from the first marked element to the last, or all if there is none."""
    return slice(int(marked.argmax()), len(marked) - int(marked[::-1].argmax()))
