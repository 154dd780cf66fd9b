"""Which cells of earlier frames the robot has driven onto."""

from __future__ import annotations

import cmath
import math
from collections import deque
from typing import NamedTuple

import numpy as np

from xtree_ros.vision.geometry import Geometry, Mount, floor_points
from xtree_ros.vision.layers.surfaces.cells import Cells

FOLLOWED = 4.0  # metres after a frame, by which the robot has driven into most of it
HALF_WIDTH = 0.3  # metres to either side of the robot's path that count as driven onto, at most
HALF_WIDTH_PER_HEIGHT = 0.5  # and no more than this share of the camera's height
SHORTEST_STEP = 0.1  # metres; less may be a localiser's noise
FORWARDS = math.radians(45)  # the most that a step forwards differs from the robot's heading
JUMP = 0.5  # metres; a longer step that is not forwards is a new estimate of the pose
SLIP = 0.5  # metres with no new view, after which the poses are taken to have left the robot behind


class FloorView(NamedTuple):
    """A frame whose lower cells have been placed on the floor."""

    cells: Cells
    points: np.ndarray  # per cell; NaN if it shows no floor within reach
    driven: np.ndarray  # per cell: whether the robot has passed over its point
    metres: float  # that the robot had driven when it took the frame
    mount: Mount | None

    def mark(self, start: complex, step: complex) -> None:
        """Note one step of the robot's."""
        relative = (self.points - start) * (abs(step) / step)  # along the step, and to its left
        along, aside = relative.real, np.abs(relative.imag)
        half_width = min(HALF_WIDTH, HALF_WIDTH_PER_HEIGHT * (self.mount or Mount()).position[2])
        self.driven[(along >= 0) & (along <= abs(step)) & (aside <= half_width)] = True


class Path:
    """Follows the robot over the floor, on which a position is a complex number, x + iy.

    Attributes:
        metres: How far the robot has driven forwards.
    """

    def __init__(self) -> None:
        self.metres = 0.0
        self._last: tuple[complex, float] | None = None  # position and heading
        self._has_seen_change = False  # since that pose
        self._unseen_metres = 0.0  # that the poses have moved since the view last changed
        self._frames: list[FloorView] = []
        self._steps: deque[tuple[complex, complex]] = deque(maxlen=round(FOLLOWED / SHORTEST_STEP))

    def move_to(self, position: complex, yaw: float, is_new_view: bool) -> None:
        """Take in the robot's next pose, and whether its frame showed something new.

        A step during which the view stands still marks nothing, since the wheels may be slipping
        against a wall, or the camera may have frozen.
        """
        self._has_seen_change |= is_new_view
        start, heading = self._last = self._last or (position, yaw)
        step = position - start
        if abs(step) < SHORTEST_STEP:
            return
        self._last = position, yaw
        self._unseen_metres = 0.0 if self._has_seen_change else self._unseen_metres + abs(step)
        is_forwards = any(_angle_between(step, at) <= FORWARDS for at in (heading, yaw))
        if is_forwards and self._has_seen_change:
            self.metres += abs(step)
            for frame in self._frames:
                frame.mark(start, step)
            self._steps.append((start, step))
        elif abs(step) > JUMP or self._unseen_metres > SLIP:
            self._frames = []
            self._steps.clear()
        self._has_seen_change = False

    def lay_out(self, cells: Cells, geometry: Geometry, position: complex, yaw: float) -> None:
        """Place the cells of a frame that was taken at a pose."""
        seen = floor_points(geometry, *cells.shape)
        points, driven = position + seen * cmath.rect(1, yaw), np.zeros(cells.shape, bool)
        self._frames.append(FloorView(cells, points, driven, self.metres, geometry.mount))
        if (seen.real < 0).any():  # a camera that looks back sees where the robot has been
            for start, step in self._steps:
                self._frames[-1].mark(start, step)

    def collect(self) -> list[FloorView]:
        """Return the frames that have been followed far enough, or else the newest one begun."""
        ended = sum(self.metres - frame.metres >= FOLLOWED for frame in self._frames)
        done, self._frames = self._frames[:ended], self._frames[ended:]
        return _driven_into(done) or _driven_into(self._frames)[-1:]


def _angle_between(step: complex, heading: float) -> float:
    return abs(cmath.phase(step / cmath.rect(1, heading)))


def _driven_into(frames: list[FloorView]) -> list[FloorView]:
    return [frame for frame in frames if frame.driven.any()]
