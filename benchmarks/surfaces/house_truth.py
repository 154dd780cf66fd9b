"""What the Gazebo robot's camera really looks at, found by casting rays into the house's plan."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
import yaml

from xtree_ros.share import share_folder

# As in sim/robot.sdf and sim/scripts/make_house.py, in metres and radians.
CAMERA_AHEAD = 0.04
CAMERA_HEIGHT = 0.8
FIELD_OF_VIEW = 1.4
HALF_WALL = 0.06
DOOR_HEIGHT = 2.1
RUG_HEIGHT = 0.01  # anything lower is part of the floor


class Box(NamedTuple):
    """A part of the house."""

    corners: tuple[float, ...]  # x0, y0, z0, x1, y1, z1
    kind: str  # floor, wall, ceiling or thing
    pattern: str  # with which it is painted, such as bricks


class House:
    """The house as boxes."""

    def __init__(self) -> None:
        plan = yaml.safe_load((share_folder() / "sim" / "plan.yaml").read_text())
        height = plan["height"]
        self.boxes: list[Box] = []
        for room in plan["rooms"].values():
            x0, y0, x1, y1 = room["area"]
            self._add((x0, y0, -1, x1, y1, 0), "floor", room["floor"])
            self._add((x0, y0, height, x1, y1, height + 1), "ceiling", "ceiling")
            for x in (x0, x1 - HALF_WALL):
                self._add((x, y0, 0, x + HALF_WALL, y1, height), "wall", room["walls"])
            for y in (y0, y1 - HALF_WALL):
                self._add((x0, y, 0, x1, y + HALF_WALL, height), "wall", room["walls"])
        for corners, paint, *_ in plan["things"]:
            self._add(corners, "floor" if corners[5] < RUG_HEIGHT else "thing", paint)
        self._corners = np.reshape([box.corners for box in self.boxes], (-1, 2, 3))
        self._is_wall = np.array([box.kind == "wall" for box in self.boxes])
        self._doors = np.reshape(plan["doors"], (-1, 2, 2))

    def seen(self, x: float, y: float, yaw: float, rows: int, columns: int) -> np.ndarray:
        """Return the index of the box that the middle of each cell of a frame shows."""
        cell = 2 * math.tan(FIELD_OF_VIEW / 2) / columns
        down, right = np.indices((rows, columns)).reshape(2, -1) + 0.5
        left, up = (columns / 2 - right) * cell, (rows / 2 - down) * cell
        cos, sin = math.cos(yaw), math.sin(yaw)
        rays = np.c_[cos - sin * left, sin + cos * left, up] + 1e-9
        eye = np.array([x + CAMERA_AHEAD * cos, y + CAMERA_AHEAD * sin, CAMERA_HEIGHT])

        crossings = (self._corners - eye) / rays[:, None, None]
        enter, leave = crossings.min(axis=2).max(axis=2), crossings.max(axis=2).min(axis=2)
        hit = (enter > 0) & (enter < leave)
        ray, box = np.nonzero(hit & self._is_wall)
        hit[ray, box] = ~self._in_doorway(eye + rays[ray] * enter[ray, box, None])
        return np.where(hit, enter, np.inf).argmin(axis=1).reshape(rows, columns)

    def _add(self, corners: tuple[float, ...], kind: str, paint: str) -> None:
        self.boxes.append(Box(corners, kind, paint.split()[0]))

    def _in_doorway(self, points: np.ndarray) -> np.ndarray:
        at, reach = points[:, None, :2], 1.1 * HALF_WALL
        near = (at > self._doors[:, 0] - reach) & (at < self._doors[:, 1] + reach)
        return np.any(np.all(near, axis=2), axis=1) & (points[:, 2] < DOOR_HEIGHT)
