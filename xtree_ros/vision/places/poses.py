"""Where a robot stands."""

from __future__ import annotations

import cmath
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

SPEED = 0.5  # metres a second, assumed where nothing measures it
TURN_RATE = 0.5  # radians a second, assumed likewise
DRIFT = 0.03  # odometry's error, as a share of the distance driven or the angle turned
VEER = 0.01  # odometry's error in heading, in radians for each metre
LARGEST_NUMBER = 1e18  # in a pose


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
    position = float(x), float(y), float(yaw)
    variances = float(position_variance), float(yaw_variance)
    finite = all(abs(number) < LARGEST_NUMBER for number in position + variances)
    if not finite or min(variances) < 0:
        raise ValueError(f"a pose needs finite numbers and no negative variance, not {pose}")
    return Pose(*position, str(frame), *variances, bool(odometry))


def moved(pose: Pose, before: Sequence[float], after: Sequence[float]) -> Pose:
    """Move a pose as the robot has moved between two others, each an x, a y and a yaw."""
    (x_before, y_before, yaw_before), (x_after, y_after, yaw_after) = before[:3], after[:3]
    step = complex(x_after - x_before, y_after - y_before) * cmath.rect(1, pose.yaw - yaw_before)
    yaw = math.remainder(pose.yaw + yaw_after - yaw_before, math.tau)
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
