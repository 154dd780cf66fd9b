"""From a match to a pose on the floor."""

from __future__ import annotations

import math
from collections.abc import Sequence

from xtree_ros.vision.places.poses import SPEED, TURN_RATE, Pose
from xtree_ros.vision.places.search import STEP

USUAL_FIELD = 1.2  # radians across a frame, until the robot's own turns have shown it
PRIOR = 0.05  # the weight of that guess, in squared radians of turning
LEAST_ERROR = 0.1, 0.05  # metres and radians
SAME_PLACE = 0.75  # metres
USUAL_SPACING = 0.5  # metres to the next keyframe, where that has no pose


class FieldOfView:
    """Learns how many radians a frame's width stands for, from steps on which the robot turned.

    Attributes:
        sums: Of each turn squared, and of each turn times its offset.
    """

    def __init__(self) -> None:
        self.sums = [0.0, 0.0]
        self._pose: Pose | None = None

    @property
    def radians(self) -> float:
        squares, products = self.sums[0] + PRIOR, self.sums[1] + PRIOR / USUAL_FIELD
        return min(max(squares / max(products, 1e-9), 0.2), math.tau)

    def add_step(self, pose: Pose | None, offset: float | None) -> None:
        """Take in the pose at a step, and how far the scene has shifted since the one before."""
        before, self._pose = self._pose, pose
        if before and pose and offset is not None and before.frame == pose.frame:
            turn = math.remainder(pose.yaw - before.yaw, math.tau)
            self.sums = [self.sums[0] + turn * turn, self.sums[1] + turn * offset]


def locate(pose: Pose, neighbours: Sequence[Pose | None], turn: float, likeness: float) -> Pose:
    """Return the robot's pose at a keyframe's `pose`, from which it seems to have turned by `turn`.

    The keyframes lie a step apart, so their spacing says how far the robot goes before the view
    changes, and `likeness` says by how many steps this view differs. A move sideways looks like a
    turn, so neither is taken as sure.
    """
    near = [other for other in neighbours if other and other.frame == pose.frame]
    spacing = min((math.dist(pose[:2], other[:2]) for other in near), default=USUAL_SPACING)
    steps = max(0.0, 1 - likeness) / (1 - STEP)
    distance = LEAST_ERROR[0] + max(spacing, USUAL_SPACING / 2) * (0.25 + steps**2 / 2)
    angle = LEAST_ERROR[1] * (1 + steps**2) + abs(turn) / 3
    return pose._replace(
        yaw=math.remainder(pose.yaw + turn, math.tau),
        position_variance=pose.position_variance + distance**2,
        yaw_variance=pose.yaw_variance + angle**2,
    )


def aged(pose: Pose, seconds: float) -> Pose:
    """Return a pose that was found a moment ago, less sure since the robot may have moved."""
    return pose._replace(
        position_variance=pose.position_variance + (SPEED * seconds) ** 2,
        yaw_variance=pose.yaw_variance + (TURN_RATE * seconds) ** 2,
    )


def beside(one: Pose | None, other: Pose | None) -> bool:
    """Say whether two keyframes' poses are known to be the same place."""
    if not (one and other and one.frame == other.frame):
        return False
    return math.dist(one[:2], other[:2]) <= SAME_PLACE
