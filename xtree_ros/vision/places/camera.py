"""What the place memory learns about its camera, and saves beside the map."""

from __future__ import annotations

import math

import numpy as np

from xtree_ros.storage.state import State, require
from xtree_ros.vision.places.change import HEIGHT, WIDTH
from xtree_ros.vision.places.mount import LEVEL, Mount
from xtree_ros.vision.places.poses import Pose

USUAL_FIELD = 1.2  # radians across a frame, until the robot's own turns have shown it
PRIOR = 0.05  # the weight of that guess, in squared radians of turning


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


class Camera:
    """The camera's field of view, its mount, and the dirt on its lens.

    Attributes:
        dirt: How unexplained each pixel has been from place to place, as `change.dirt_after` says.
    """

    def __init__(self) -> None:
        self.field, self.mount = FieldOfView(), LEVEL
        self.dirt = np.zeros((HEIGHT, WIDTH), np.float32)
        self.keep()

    def keep(self) -> None:
        """Let the present mount and dirt outlast this route."""
        self._kept = self.mount, self.dirt

    def begin_route(self) -> None:
        self.mount, self.dirt = self._kept

    def add_to(self, state: State) -> None:
        mount, state.arrays["dirt"] = self._kept
        state.values |= {"turns": list(self.field.sums), "mount": list(mount)}

    def restore(self, state: State) -> None:
        squares, products = map(float, state.values["turns"])
        require(abs(squares) + abs(products) < 1e18, "its turns are wrong")
        self.field.sums = [squares, products]
        self.mount = Mount(*map(float, state.values["mount"]))
        require(abs(self.mount.roll) <= 45 and abs(self.mount.tilt) < 1, "its mount is wrong")
        self.dirt = state.array("dirt", np.float32, HEIGHT, WIDTH).clip(0, 1)
        self.keep()
