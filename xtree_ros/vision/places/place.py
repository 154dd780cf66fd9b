"""What the place memory says of one frame."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from xtree_ros.vision.places.changes.differences import HEIGHT, WIDTH
from xtree_ros.vision.places.changes.event import Event
from xtree_ros.vision.places.keyframes import Keyframe
from xtree_ros.vision.places.poses import Pose


@dataclass(frozen=True, eq=False)
class Place:
    """The answer for one frame. A number is NaN while the memory cannot say.

    Attributes:
        frame: This frame's number.
        stamp_ns: This frame's stamp.
        match: The likeliest keyframe, however unlikely.
        score: The probability that the robot has come back to the place of `match`.
        novelty: From 0, familiar, to 1, a new place. A change in a known place gives up to 0.8.
        remembered: Whether this frame became a keyframe.
        revisit: Whether `score` reaches the setting `min_score`.
        change: From 0 to 1: something differs in a known place, or before a standing camera.
        offset: How much further right the scene lies than in `match`, in frame widths. It is
            positive when the robot has turned left.
        pose: Where the robot is by sight, on a revisit of a keyframe that has a pose.
        events: The changes that are reported with this frame. Reference frames showed them.
    """

    frame: int
    stamp_ns: int
    match: Keyframe | None = None
    score: float = math.nan
    novelty: float = math.nan
    remembered: bool = False
    revisit: bool = False
    change: float = math.nan
    offset: float = math.nan
    pose: Pose | None = None
    events: tuple[Event, ...] = ()
    _mask: Callable[[], np.ndarray] | None = field(default=None, repr=False)
    _difference: Callable[[], np.ndarray] | None = field(default=None, repr=False)

    def difference(self) -> np.ndarray | None:
        """Return how unlike the match each of 12x16 cells of the frame is, from 0 to 1."""
        return None if self._difference is None else self._difference()

    def change_mask(self) -> np.ndarray:
        """Return which of 60x80 cells of the frame show a change."""
        return np.zeros((HEIGHT, WIDTH), bool) if self._mask is None else self._mask()
