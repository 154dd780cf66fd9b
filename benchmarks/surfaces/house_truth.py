"""What the Gazebo robot's camera really looks at, found by casting rays into the house's plan."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import yaml

from xtree_ros.share import share_folder
from xtree_ros.vision.geometry import Lens, Mount

# As in sim/robot.sdf and sim/scripts/make_house.py, in metres and radians.
CAMERA_AHEAD = 0.04
CAMERA_HEIGHT = 0.8
FIELD_OF_VIEW = 1.4
HALF_WALL = 0.06
DOOR_HEIGHT = 2.1
RUG_HEIGHT = 0.01  # anything lower is part of the floor
FOCAL_LENGTH = 0.5 / math.tan(FIELD_OF_VIEW / 2)  # in widths of the frame
LENS = Lens(FOCAL_LENGTH, FOCAL_LENGTH * 4 / 3)
MOUNT = Mount((CAMERA_AHEAD, 0, CAMERA_HEIGHT))


class Box(NamedTuple):
    """A part of the house."""

    corners: tuple[float, ...]  # x0, y0, z0, x1, y1, z1
    kind: str  # floor, wall, ceiling or thing
    pattern: str  # with which it is painted, such as bricks


class House:
    """The house as boxes, of which the last are those whose corners are `added`."""

    def __init__(self, added: Iterable[tuple[float, ...]] = ()) -> None:
        plan = yaml.safe_load((share_folder() / "sim" / "plan.yaml").read_text())
        height = plan["height"]
        self.boxes: list[Box] = []
        for room in plan["rooms"].values():
            x0, y0, x1, y1 = room["area"]
            self._add((x0, y0, -1, x1, y1, 0), "floor", room["floor"])
            self._add((x0, y0, height, x1, y1, height + 1), "ceiling", "ceiling")
            for x in (x0, x1 - HALF_WALL):
                self._add_wall((x, y0, 0, x + HALF_WALL, y1, height), room["walls"], plan["doors"])
            for y in (y0, y1 - HALF_WALL):
                self._add((x0, y, 0, x1, y + HALF_WALL, height), "wall", room["walls"])
        for corners, paint, *_ in plan["things"]:
            self._add(corners, "floor" if corners[5] < RUG_HEIGHT else "thing", paint)
        for corners in added:
            self._add(corners, "thing", "plain")
        self._corners = np.reshape([box.corners for box in self.boxes], (-1, 2, 3))

    def seen(self, x: float, y: float, yaw: float, rows: int, columns: int) -> np.ndarray:
        """Return the index of the box that the middle of each cell of a frame shows."""
        cell = 2 * math.tan(FIELD_OF_VIEW / 2) / columns
        down, right = np.indices((rows, columns)).reshape(2, -1) + 0.5
        left, up = (columns / 2 - right) * cell, (rows / 2 - down) * cell
        cos, sin = math.cos(yaw), math.sin(yaw)
        rays = np.c_[cos - sin * left, sin + cos * left, up] + 1e-9
        eye = np.array([x + CAMERA_AHEAD * cos, y + CAMERA_AHEAD * sin, CAMERA_HEIGHT])
        return self._entered(eye, rays).argmin(axis=1).reshape(rows, columns)

    def ranges(self, x: float, y: float, angles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return how far the floor is clear in each direction, and the index of the box there."""
        rays = np.c_[np.cos(angles), np.sin(angles), 0 * angles] + 1e-9
        entered = self._entered(np.array([x, y, RUG_HEIGHT]), rays)
        return entered.min(axis=1), entered.argmin(axis=1)

    def _entered(self, eye: np.ndarray, rays: np.ndarray) -> np.ndarray:
        """Return how far along each ray each box begins; infinity if the ray misses it."""
        crossings = (self._corners - eye) / rays[:, None, None]
        enter, leave = crossings.min(axis=2).max(axis=2), crossings.max(axis=2).min(axis=2)
        return np.where((enter > 0) & (enter < leave), enter, np.inf)

    def _add(self, corners: tuple[float, ...], kind: str, paint: str) -> None:
        self.boxes.append(Box(corners, kind, paint.split()[0]))

    def _add_wall(self, corners: tuple[float, ...], paint: str, doors: list[list[float]]) -> None:
        """Add a wall that runs along y, as those with doors do. A door leaves a lintel."""
        x0, start, _, x1, end, height = corners
        for x, low, _, high in sorted(doors):
            if x0 - HALF_WALL / 2 < x < x1 + HALF_WALL / 2 and start < low < end:
                self._add((x0, start, 0, x1, low, height), "wall", paint)
                self._add((x0, low, DOOR_HEIGHT, x1, high, height), "wall", paint)
                start = high
        self._add((x0, start, 0, x1, end, height), "wall", paint)
