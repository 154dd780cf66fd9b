"""Tells a camera that stands still while people pass from one that moves."""

from __future__ import annotations

import math

import cv2
import numpy as np

from xtree_ros.vision.places.edges import COLUMNS, ROWS
from xtree_ros.vision.places.keyframes import Keyframe
from xtree_ros.vision.places.poses import Pose
from xtree_ros.vision.places.view import SKETCH_NOISE, View

SAME_CELL = 0.8  # the cosine from which a cell shows what it showed
# Shares of the view:
TO_STOP = 0.7  # that must have been seen again, for a camera to come to rest
TO_STAY = 0.55  # the same, for one that is parked to stay so
LEFT_IN_VIEW = 0.1  # that even a large intruder leaves, unless a pose says more
PARKED_SECONDS = 2.0  # after this long at rest, a view that is blocked is waited for
PATIENCE_SECONDS = 5.0  # the longest that it is waited for
MOVED = 0.1  # metres or radians by the robot's pose, from which it has moved
PANS = 2  # views in a row whose scene has slid sideways, from which the camera has turned
SLID = 0.45  # the mean cosine from which two views show one scene, side by side


class Standstill:
    """Watches one view for as long as the camera stays on it.

    Passers-by hide some cells of the view, and then others. So the camera has not moved if most
    cells have been seen again just where they were, even if never all in one frame. But one that
    looks round also comes back to its view. So it has moved if its pose has, or the whole scene.

    Attributes:
        view: The view on which the camera came to rest.
        seconds: For how long the camera is known to have stayed on it.
        still: Whether the last frame confirmed that.
        blocked: Whether it did not, so that something is in the way or the camera has moved.
        steady: The last view in which nothing had moved for a while, if there has been one.
        may_be_hidden: Whether enough is as it was for the rest to be hidden by something large.
        intruded: Whether that was found to be so.
        drifted: Whether the view was found to have moved as a whole.
        keyframe: The last that the camera was known to be at, if any.
    """

    def __init__(self, view: View, pose: Pose | None, now: float) -> None:
        self.view, self._pose, self._since = view, pose, now
        self._last, self._pans = view, 0
        self.seconds = 0.0
        self.still = self.blocked = self.may_be_hidden = self.intruded = self.drifted = False
        self.keyframe: Keyframe | None = None
        self.steady: View | None = None
        self._seen = np.zeros(view.cells.shape[:2], bool)
        self._quiet = view, now, False

    @property
    def parked(self) -> bool:
        return self.seconds >= PARKED_SECONDS

    def has_lasted(self, seconds: float) -> bool:
        """Say whether the camera is still where it came to rest, at least so long ago."""
        return (self.still or self.intruded) and self.seconds >= seconds

    def note_cause(self, *, intruder: bool = False, drift: bool = False) -> None:
        """Take in what has been found to make the view differ, if anything."""
        self.intruded, self.drifted = intruder, drift

    def holds(self, view: View, scenery: np.ndarray, pose: Pose | None, now: float) -> bool:
        """Take in the next view, and say whether the camera may still be where it was."""
        cosines = np.einsum("ijk,ijk->ij", view.cells, self.view.cells)
        same, weights = cv2.blur(cosines, (3, 3)) >= SAME_CELL, self.view.textured * scenery
        self._seen |= same
        some_is_left = weights[same].sum() > LEFT_IN_VIEW * weights.sum()
        unmoved = self.parked and bool(some_is_left or (pose and self._pose))
        self.may_be_hidden = unmoved or self.intruded
        needed = TO_STAY if self.parked else TO_STOP
        seen_again = weights[self._seen].sum() > needed * weights.sum()
        self.still = bool(seen_again) or not view.sketch.differs(self.view.sketch, SKETCH_NOISE)
        self.blocked = not self.still
        last, self._last = self._last, view
        if _moved(self._pose, pose):
            return False
        if self.still:
            self.seconds, self._pans = now - self._since, 0
            self._seen[:] = False
            return True
        if self.intruded and unmoved:
            self.seconds = now - self._since
        if not self.parked or now - self._since - self.seconds >= PATIENCE_SECONDS:
            return False
        self._pans = self._pans + 1 if _panned(last, view) else 0
        return self._pans < PANS

    def get_used_to(self, view: View, changed: bool, now: float, wait: float) -> None:
        """Make a view `steady` once it has lasted `wait` seconds."""
        first, since, was_changed = self._quiet
        if changed != was_changed or view.sketch.differs(first.sketch, SKETCH_NOISE):
            self._quiet = view, now, changed
        elif now - since >= wait:
            self.steady, self._quiet = view, (view, now, False)


def _moved(before: Pose | None, now: Pose | None) -> bool:
    if not (before and now):
        return False
    turn = math.remainder(now.yaw - before.yaw, math.tau)
    return math.hypot(now.x - before.x, now.y - before.y, turn) > MOVED


def _panned(before: View, now: View) -> bool:
    """Say whether a view is best explained as another that has slid by up to half its width."""
    cosines = np.tensordot(before.cells, now.cells, ((0, 2), (0, 2))) / ROWS  # column by column
    slides = range(-COLUMNS // 2, COLUMNS // 2 + 1)
    fits = {slide: cosines.diagonal(slide).mean() for slide in slides}
    best = max(fits, key=fits.__getitem__)
    return best != 0 and fits[best] >= SLID
