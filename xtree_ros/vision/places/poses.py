"""Where a robot stands."""

from __future__ import annotations

from typing import NamedTuple


class Pose(NamedTuple):
    """A position and heading on the floor, in metres and radians."""

    x: float
    y: float
    yaw: float
    frame: str = "map"  # the TF frame of the numbers
    position_variance: float = 0.0  # along any one direction
    yaw_variance: float = 0.0
    odometry: bool = False  # the frame is an odometry frame, which a restart makes meaningless
