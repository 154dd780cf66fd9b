"""Which cells of earlier frames the robot has since driven onto."""

from __future__ import annotations

import cmath
import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from xtree_ros.vision.layers.surfaces.cells import Cells

# The camera is taken to be level and to face forwards. One that is lower, or looks down, sees the
# floor nearer than this says, and the robot has driven onto that floor all the more.
CAMERA_HEIGHT = 0.6  # metres
FOCAL_LENGTH = 0.7  # widths of the frame, which is a field of view of 70 degrees
FURTHEST = 8.0  # metres; the floor beyond is a line at the horizon
FOLLOWED = 4.0  # metres after a frame, by which the robot has driven into most of it
HALF_WIDTH = 0.3  # metres to either side of the robot's path that count as driven onto
SHORTEST_STEP = 0.1  # metres; less may be a localiser's noise
FORWARDS = math.radians(45)  # the most that a step forwards differs from the robot's heading
JUMP = 0.5  # metres; a longer step that is not forwards is a new estimate of the pose


class LaidOut(NamedTuple):
    """A frame whose lower cells have been placed on the floor."""

    cells: Cells
    points: np.ndarray  # per cell; NaN if it shows no floor within reach
    driven: np.ndarray  # per cell: whether the robot has passed over its point
    metres: float  # that the robot had driven when it took the frame


class Path:
    """Follows the robot over the floor, on which a position is a complex number, x + iy.

    Attributes:
        metres: How far the robot has driven forwards.
    """

    def __init__(self) -> None:
        self.metres = 0.0
        self._last: tuple[complex, float] | None = None  # position and heading
        self._frames: list[LaidOut] = []

    def move_to(self, position: complex, yaw: float) -> None:
        """Take in the robot's next pose."""
        start, heading = self._last = self._last or (position, yaw)
        step = position - start
        if abs(step) < SHORTEST_STEP:
            return
        self._last = position, yaw
        if min(abs(cmath.phase(step / cmath.rect(1, at))) for at in (heading, yaw)) <= FORWARDS:
            self.metres += abs(step)
            for frame in self._frames:
                frame.driven[_is_beside(frame.points, start, step)] = True
        elif abs(step) > JUMP:
            self._frames = []

    def lay_out(self, cells: Cells, position: complex, yaw: float) -> None:
        """Place the cells of a frame that was taken at a pose."""
        points = position + _floor_points(*cells.shape) * cmath.rect(1, yaw)
        self._frames.append(LaidOut(cells, points, np.zeros(cells.shape, bool), self.metres))

    def collect(self) -> list[LaidOut]:
        """Return the frames that have been followed far enough, or else the newest one begun."""
        ended = sum(self.metres - frame.metres >= FOLLOWED for frame in self._frames)
        done, self._frames = self._frames[:ended], self._frames[ended:]
        return _driven_into(done) or _driven_into(self._frames)[-1:]


def first_floor_row(rows: int, columns: int) -> int:
    """Return the first row of cells in which a level camera would show floor within reach."""
    return min(rows - 1, math.ceil((rows - 1) / 2 + _rows_below_horizon(columns)))


def _rows_below_horizon(columns: int) -> float:
    return CAMERA_HEIGHT * FOCAL_LENGTH * columns / FURTHEST


def _driven_into(frames: list[LaidOut]) -> list[LaidOut]:
    return [frame for frame in frames if frame.driven.any()]


def _is_beside(points: np.ndarray, start: complex, step: complex) -> np.ndarray:
    relative = (points - start) * (abs(step) / step)  # along the step, and to its left
    along, aside = relative.real, np.abs(relative.imag)
    return (along >= 0) & (along <= abs(step)) & (aside <= HALF_WIDTH)


@lru_cache(maxsize=4)
def _floor_points(rows: int, columns: int) -> np.ndarray:
    """Return where each cell would meet the floor: ahead + i * to the left, in metres."""
    down, right = np.indices((rows, columns)) + 0.5
    below_horizon = np.maximum(down - rows / 2, _rows_below_horizon(columns))
    points = (FOCAL_LENGTH * columns + 1j * (columns / 2 - right)) * CAMERA_HEIGHT / below_horizon
    points[: first_floor_row(rows, columns)] = np.nan
    return points
