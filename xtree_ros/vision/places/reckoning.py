"""What a localiser or odometry says about which place the robot is at."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from xtree_ros.vision.places.locating import DISAGREE, USUAL_SPACING, deviations, fused
from xtree_ros.vision.places.map import Map
from xtree_ros.vision.places.poses import DRIFT, VEER, Pose, moved

BESIDE_METRES = 0.35  # how far from a place's pose the robot usually is, besides half its spacing
BESIDE_RADIANS = 0.35
MOST_FOR = 2.0  # a sure pose multiplies the odds of the place that it is at by e to this power
MOST_AGAINST = -2.5  # it multiplies those of a place elsewhere by e to this power
STEP_METRES = 1.0  # a robot that has gone this far has made a step, whatever it sees
STEP_SECONDS = 1.0  # such steps come no more often than this
STILL_BELOW = 0.01  # metres and radians: a robot that has moved less has not moved
TOP_SPEED = 3.0  # metres a second: a pose that moves faster, and by over a metre more, has jumped


class Reckoning:
    """Follows the robot's pose on the map.

    A localiser gives it outright. Odometry carries on the last pose that was found by sight.

    A pose can be wrong, since robots are carried and localisers get lost. So it is in doubt when a
    route begins, and whenever it and the view disagree on whether the robot has moved. It is
    trusted again once sight agrees with it, and meanwhile against the places that it poses itself.

    Attributes:
        estimate: The pose at the last frame, if that frame came with one.
        stride: The metres that the last step took.
    """

    def __init__(self, graph: Map) -> None:
        self.estimate: Pose | None = None
        self.stride = USUAL_SPACING
        self._map = graph
        self._trusted_from = graph.next_id  # the first place that the pose may rule out
        self._given: Pose | None = None  # the last pose that a frame came with,
        self._carried: Pose | None = None  # and the estimate at that frame
        self._at_step: tuple[Pose, float] | None = None

    def follow(self, pose: Pose | None) -> None:
        """Take in the pose that a frame came with."""
        self.estimate = pose
        if pose is None:
            return
        if pose.odometry and self._given and self._carried and self._given.frame == pose.frame:
            self.estimate = _reckoned(self._carried, self._given, pose)
        self._given, self._carried = pose, self.estimate

    def has_moved_on(self, now: float) -> bool:
        """Say whether the robot has gone a step by its pose, which a bare corridor hides."""
        if not (self.estimate and self._given and self._at_step):
            return False
        pose, when = self._at_step
        return now - when >= STEP_SECONDS and math.dist(pose[:2], self._given[:2]) >= STEP_METRES

    def is_beside(self, pose: Pose | None) -> bool:
        """Say whether the robot may be less than a step from a pose that it came with lately."""
        if not (self.estimate and self._given and pose and pose.frame == self._given.frame):
            return True
        return math.dist(pose[:2], self._given[:2]) < STEP_METRES / 2

    def add_step(self, now: float, cut: bool) -> None:
        """Note that the view has moved on. With `cut`, it has nothing in common with the last."""
        if not (self.estimate and self._given):
            return
        before, self._at_step = self._at_step, (self._given, now)
        if before:
            pose, when = before
            metres = math.dist(pose[:2], self._given[:2])
            radians = abs(math.remainder(pose.yaw - self._given.yaw, math.tau))
            jumped = metres > 1 + TOP_SPEED * (now - when)
            if jumped or max(metres, radians) < STILL_BELOW or (cut and radians < BESIDE_RADIANS):
                self._trusted_from = self._map.next_id
            else:
                self.stride = metres

    def weigh(self, places: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """Return the log of what the pose multiplies each place's odds by, and which it rules out.

        A place that is ruled out cannot be come upon from elsewhere. The robot can still follow a
        link to it, if the view speaks for it strongly enough, since its pose may be the wrong one.
        """
        log_ratios, ruled_out = np.zeros(len(places)), np.zeros(len(places), bool)
        if not (estimate := self.estimate):
            return log_ratios, ruled_out
        for index, place in enumerate(places):
            pose = self._map.places[place].pose
            if pose and pose.frame == estimate.frame:
                metres = BESIDE_METRES + self._map.spacing(place) / 2
                apart = deviations(pose, estimate, metres, BESIDE_RADIANS)
                sure = metres**2 / (metres**2 + pose.position_variance + estimate.position_variance)
                log_ratios[index] = max(MOST_FOR * sure - apart**2 / 2, MOST_AGAINST)
                trusted = place >= self._trusted_from and not pose.odometry
                ruled_out[index] = apart >= DISAGREE and trusted
        return log_ratios, ruled_out

    def correct(self, seen: Pose, stepped: bool) -> Pose:
        """Take in a pose that was surely found by sight, and return the best that is known."""
        estimate = self.estimate
        if not (estimate and self._given):
            return seen
        agrees = deviations(estimate, seen, BESIDE_METRES, BESIDE_RADIANS / 2) < DISAGREE
        if agrees:
            self._trusted_from = 0
        if not self._given.odometry or seen.odometry > estimate.odometry:
            return seen  # what is sent must not echo the localiser that may be given it
        best = fused(estimate, seen) if agrees else seen
        if stepped or not agrees:  # the views of one step share their error
            self._carried = best
        return best


def _reckoned(pose: Pose, before: Pose, after: Pose) -> Pose:
    """Move a pose by one step of odometry. The steps' errors add up, as those of a bias do."""
    metres = math.dist(before[:2], after[:2])
    turn = math.remainder(after.yaw - before.yaw, math.tau)
    heading = math.sqrt(pose.yaw_variance) + DRIFT * abs(turn) + VEER * metres
    position = math.sqrt(pose.position_variance) + math.hypot(DRIFT, heading) * metres
    return moved(pose, before[:3], after[:3])._replace(
        position_variance=position**2, yaw_variance=min(heading, math.pi) ** 2
    )
