"""A camera's lens and its mount on the robot, which say where each part of a frame is on the floor.

A position in a frame is a complex number: the share of its width from the left, plus i times the
share of its height from the top. One on the floor is metres ahead of the robot, plus i times metres
to its left.
"""

from __future__ import annotations

import cmath
import math
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

USUAL_HEIGHT = 0.6  # metres above the floor, where the mount is not known
USUAL_FOCAL_LENGTH = 0.7  # widths of the frame, where the lens is not known: 70 degrees across
FURTHEST = 8.0  # metres; the floor beyond is a line at the horizon
ROUND_TRIP = 0.02  # radians: a lens's model holds where it can be undone this well
Vector = tuple[float, float, float]


class Lens(NamedTuple):
    """A camera's calibration. Lengths are shares of the frame's width and height."""

    fx: float
    fy: float
    cx: float = 0.5
    cy: float = 0.5
    distortion: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0)  # OpenCV's coefficients
    fisheye: bool = False  # whether they are those of its fisheye model

    @property
    def field_of_view(self) -> tuple[float, float]:
        """The radians across a frame, and down it."""
        left, right, top, bottom = self.rays(np.array([0.5j, 1 + 0.5j, 0.5, 0.5 + 1j]))
        return math.acos(left @ right), math.acos(top @ bottom)

    def rays(self, positions: np.ndarray) -> np.ndarray:
        """Return a unit vector for each position in the frame: right, down and forwards."""
        undistort = cv2.fisheye.undistortPoints if self.fisheye else cv2.undistortPoints
        points = np.column_stack([positions.real, positions.imag])[:, None]
        flat = undistort(points, self._matrix, np.array(self.distortion, float))[:, 0]
        rays = np.column_stack([flat, np.ones(len(flat))])
        return rays / np.linalg.norm(rays, axis=1, keepdims=True)

    def positions(self, rays: np.ndarray) -> np.ndarray:
        """Undo `rays`. What lies outside the frame gives NaN."""
        project = cv2.fisheye.projectPoints if self.fisheye else cv2.projectPoints
        still, distortion = np.zeros(3), np.array(self.distortion, float)
        points = project(rays[:, None].copy(), still, still, self._matrix, distortion)[0][:, 0]
        positions = points @ [1, 1j]
        inside = ((points >= 0) & (points <= 1)).all(axis=1)
        errors = np.linalg.norm(self.rays(np.where(inside, positions, 0)) - rays, axis=1)
        return np.where(inside & (errors < ROUND_TRIP), positions, np.nan)

    @property
    def _matrix(self) -> np.ndarray:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], float)


class Mount(NamedTuple):
    """Where a camera is on a robot, whose axes point forwards, left and up from the floor.

    Attributes:
        position: In metres.
        axes: The directions in which the frame's right, its bottom and its middle lie.
        frame: The robot's TF frame.
    """

    position: Vector = (0.0, 0.0, USUAL_HEIGHT)
    axes: tuple[Vector, ...] = ((0.0, -1.0, 0.0), (0.0, 0.0, -1.0), (1.0, 0.0, 0.0))
    frame: str = "base_link"

    @property
    def left_turn(self) -> complex:
        """Which way the scene moves in the frame as the robot turns left: 1 is right, and i down.

        It is shorter for a camera that looks up or down, whose scene rotates instead.
        """
        right, down, _ = self.axes
        return complex(-down[2], right[2])

    @property
    def quarter_turns(self) -> int:
        """How often a frame must be turned anticlockwise to be upright."""
        return round(cmath.phase(self.left_turn) / (math.pi / 2)) % 4


class Geometry(NamedTuple):
    """What is known of a camera. One with no mount is taken to be level and to face forwards."""

    lens: Lens | None = None
    mount: Mount | None = None


@lru_cache(maxsize=4)
def floor_points(geometry: Geometry, rows: int, columns: int) -> np.ndarray:
    """Return where each cell of a frame would meet the floor; NaN if not within FURTHEST."""
    lens = geometry.lens or Lens(USUAL_FOCAL_LENGTH, USUAL_FOCAL_LENGTH * columns / rows)
    mount = geometry.mount or Mount()
    down, right = np.indices((rows, columns)).reshape(2, -1) + 0.5
    ahead, left, up = (lens.rays(right / columns + 1j * down / rows) @ mount.axes).T
    x, y, height = mount.position
    away = (ahead + 1j * left) * height / np.maximum(-up, 1e-9)
    return np.where(abs(away) <= FURTHEST, complex(x, y) + away, np.nan).reshape(rows, columns)


def frame_positions(lens: Lens, mount: Mount, points: np.ndarray) -> np.ndarray:
    """Return where some points of the floor lie in the frame; NaN for those out of view."""
    x, y, height = mount.position
    away = points.ravel() - complex(x, y)
    # Most points are far out of view, and projecting is slow.
    ahead, left, up = mount.axes[2]
    depths = away.real * ahead + away.imag * left - height * up
    distances = np.sqrt(away.real**2 + away.imag**2 + height**2)
    corners = lens.rays(np.array([0, 1, 1j, 1 + 1j]))
    near_view = np.flatnonzero(depths >= corners[:, 2].min() * distances)
    positions = np.full(len(away), np.nan, complex)
    if len(near_view):
        away = away[near_view]
        rays = np.column_stack([away.real, away.imag, np.full(len(away), -height)])
        rays /= distances[near_view, None]
        positions[near_view] = lens.positions(rays @ np.transpose(mount.axes))
    return positions.reshape(points.shape)
