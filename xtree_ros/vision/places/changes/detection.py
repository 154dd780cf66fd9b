"""One changed region in one frame, with where the robot was and where the thing is."""

from __future__ import annotations

import cmath
import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from xtree_ros.vision.geometry import USUAL_FOCAL_LENGTH, Geometry, floor_points
from xtree_ros.vision.places.changes.differences import HEIGHT, WIDTH
from xtree_ros.vision.places.changes.regions import ChangedRegion
from xtree_ros.vision.places.keyframes import Keyframe
from xtree_ros.vision.places.poses import Pose
from xtree_ros.vision.places.view import View

FOOT_DEPTH = 1.15  # the pixels up to this many times as far as the nearest are where a thing stands
LEAST_ERROR = 0.2  # metres
FOOT_PIXELS = 2  # by which the foot may be misjudged
ONE_THING = 0.5  # metres, by which two sides of one thing may be apart
CUT_OFF_WITHIN = 0.03  # of the frame: a region this near to its edge is cut off
CUT_OFF_WORTH = 0.3  # the worth of such a picture, against a whole one of the same size


class GroundPoint(NamedTuple):
    """A position on the ground, and the metres by which it may be off."""

    x: float
    y: float
    frame: str
    error: float

    def agrees(self, other: GroundPoint | None) -> bool:
        """Say whether another may be that of the same thing."""
        if other is None or other.frame != self.frame:
            return False
        return math.dist(self[:2], other[:2]) <= ONE_THING + math.hypot(self.error, other.error)


@dataclass(eq=False)
class Detection:
    """A changed region, and all that is known of its frame.

    Attributes:
        keyframe: The one that the robot was last known to be at, if any.
        pose: The robot's, if it is known.
        step: How far the robot had come, in steps.
        seconds: The time on the route's clock.
        parked: Whether the camera had been standing for a while.
    """

    region: ChangedRegion
    view: View
    frame: int
    stamp_ns: int
    keyframe: Keyframe | None
    pose: Pose | None
    geometry: Geometry
    step: float
    seconds: float
    parked: bool

    @property
    def centre(self) -> complex:
        """The region's, in shares of the frame."""
        return complex(*self.region.outline.mean(axis=0))

    @property
    def clarity(self) -> float:
        """How well the frame shows the change."""
        outline = self.region.outline
        cut_off = outline.min() < CUT_OFF_WITHIN or outline.max() > 1 - CUT_OFF_WITHIN
        return np.count_nonzero(self.region.mask) * (CUT_OFF_WORTH if cut_off else 1.0)

    @cached_property
    def position(self) -> GroundPoint | None:
        """Where the thing is, if it stands on the ground and the camera's mount is known."""
        (lens, mount), pose = self.geometry, self.pose
        if not (mount and pose):
            return None
        mask = self.view.levelling.as_taken(self.region.mask.astype(np.uint8)) > 0
        floor = floor_points(self.geometry, HEIGHT, WIDTH)
        points = floor[mask & np.isfinite(floor)]
        if not len(points):
            return None
        metres = float(abs(points).min())
        at = points[abs(points) <= FOOT_DEPTH * metres].mean() * cmath.rect(1, pose.yaw)
        focal_pixels = (lens.fx if lens else USUAL_FOCAL_LENGTH) * WIDTH
        metres_a_pixel = metres**2 / (mount.position[2] * focal_pixels)
        foot_hidden = np.rot90(mask, mount.quarter_turns)[-FOOT_PIXELS - 1 :].any()
        error = LEAST_ERROR + (metres / 2 if foot_hidden else FOOT_PIXELS * metres_a_pixel)
        return GroundPoint(pose.x + float(at.real), pose.y + float(at.imag), pose.frame, error)

    def overlaps(self, other: Detection, margin: float) -> bool:
        """Say whether two regions come within a share of the frame of each other."""
        ours, theirs = self.region.outline, other.region.outline
        gaps = np.maximum(ours.min(0) - theirs.max(0), theirs.min(0) - ours.max(0))
        return bool(gaps.max() <= margin)
