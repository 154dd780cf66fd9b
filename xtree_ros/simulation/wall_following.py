"""Wall following from one lidar scan. NumPy only.

The robot aims at a point a little way ahead that lies a set distance from everything it sees,
with the obstacles on its right. In a building that leads round every room and back to the start.
"""

from __future__ import annotations

import numpy as np

LOOK_AHEAD = 0.9  # metres to the point aimed at
PASSING_DISTANCE = 0.45  # the least distance to an obstacle on the way there
HALF_WIDTH = 0.28  # of the strip ahead that must be clear: the robot, and a margin
STOP_DISTANCE = 0.35  # from the robot's centre
MAX_TURN = 0.8  # radians a second
TURN_GAIN = 1.2  # radians a second for each radian between the robot's heading and its aim
HEADINGS = np.radians(np.arange(-180, 180, 2))
AIMS = LOOK_AHEAD * np.exp(1j * HEADINGS)


def steer(points: np.ndarray, wall_distance: float, speed: float) -> tuple[float, float]:
    """Return a forward speed and a rate of turn. `points` are obstacles as ahead + 1j * left."""
    heading = _heading(points, wall_distance)
    in_strip = points.real[(points.real > 0) & (np.abs(points.imag) < HALF_WIDTH)]
    room = in_strip.min(initial=np.inf) - STOP_DISTANCE
    forward = min(speed * max(np.cos(heading), 0) ** 2, max(room, 0))
    return float(forward), float(np.clip(TURN_GAIN * heading, -MAX_TURN, MAX_TURN))


def _heading(points: np.ndarray, wall_distance: float) -> float:
    """Return the free heading that runs along an obstacle on the right with the least turn."""
    at_aim = _distance_to_nearest(AIMS, points)
    halfway = _distance_to_nearest(AIMS / 2, points)
    clearance = np.minimum(at_aim - wall_distance, halfway - PASSING_DISTANCE)
    free = clearance >= 0
    if free.all():
        return 0.0
    if not free.any():
        return HEADINGS[clearance.argmax()]
    along_wall = HEADINGS[free & ~np.roll(free, 1)]  # free, and blocked just to the right
    return along_wall[np.abs(along_wall).argmin()]


def _distance_to_nearest(places: np.ndarray, points: np.ndarray) -> np.ndarray:
    return np.abs(places[:, None] - points).min(axis=1, initial=np.inf)


def scan_points(ranges: np.ndarray, first: float, step: float, nearest: float) -> np.ndarray:
    """Return a scan's obstacles. As in REP 117, -inf is too near to measure; +inf and NaN go."""
    ranges = np.where(np.isneginf(ranges), nearest, ranges)
    beams = np.flatnonzero(np.isfinite(ranges) & (ranges >= nearest))
    return ranges[beams] * np.exp(1j * (first + step * beams))
