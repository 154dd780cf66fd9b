"""Where a robot stands."""

from __future__ import annotations

import cmath
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

SPEED = 0.5  # metres a second, assumed where nothing measures it
TURN_RATE = 0.5  # and radians a second
DRIFT = 0.03  # odometry's error, as a share of the distance driven or the angle turned
VEER = 0.01  # and its error in heading, in radians for each metre


class Pose(NamedTuple):
    """A position and heading on the floor, in metres and radians."""

    x: float
    y: float
    yaw: float
    frame: str = "map"  # the TF frame of the numbers
    position_variance: float = 0.0  # along any one direction
    yaw_variance: float = 0.0
    odometry: bool = False  # the frame is an odometry frame, which a restart makes meaningless


def checked_pose(pose: Sequence[Any] | None) -> Pose | None:
    """Take a Pose, or just x, y and yaw. Refuse numbers that would spoil a saved model."""
    if pose is None:
        return None
    x, y, yaw, frame, position_variance, yaw_variance, odometry = Pose(*pose)
    numbers = float(x), float(y), float(yaw), float(position_variance), float(yaw_variance)
    if not (all(abs(number) < 1e18 for number in numbers) and min(numbers[3:]) >= 0):
        raise ValueError(f"a pose needs finite numbers and no negative variance, not {pose}")
    return Pose(*numbers[:3], str(frame), *numbers[3:], bool(odometry))


def moved(pose: Pose, before: Sequence[float], after: Sequence[float]) -> Pose:
    """Move a pose as the robot has moved between two others, each an x, a y and a yaw."""
    step = complex(after[0] - before[0], after[1] - before[1]) * cmath.rect(1, pose.yaw - before[2])
    yaw = math.remainder(pose.yaw + after[2] - before[2], math.tau)
    return pose._replace(x=pose.x + step.real, y=pose.y + step.imag, yaw=yaw)


def aged(pose: Pose, seconds: float) -> Pose:
    """Return a pose that was found a moment ago, less sure since the robot may have moved."""
    return pose._replace(
        position_variance=pose.position_variance + (SPEED * seconds) ** 2,
        yaw_variance=pose.yaw_variance + (TURN_RATE * seconds) ** 2,
    )


def best_pose(given: Pose | None, by_sight: Pose | None) -> Pose | None:
    """Choose a localiser's pose, or else the one by sight, or else the odometry's."""
    return given if given and not given.odometry else by_sight or given
