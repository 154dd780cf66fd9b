"""What is reported of one change."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from xtree_ros.vision.places.poses import Pose


@dataclass(frozen=True, eq=False)
class Event:
    """One change, on one pass. All but its position is from the frame that shows it best.

    Attributes:
        id: The change's number, which it keeps on later passes.
        kind: "appeared" or "gone".
        passes: On how many passes in a row it has been seen, this one included.
        accepted: Whether it is now part of the map, and will not be reported again.
        frame: The frame's number.
        stamp_ns: Its stamp.
        name: The name of the place, or "".
        pose: The robot's: its localiser's, or else that by sight, or else its odometry's.
        position: The thing's x and y in the frame of `pose`, if the camera's mount is known.
        outline: Its corners in `after`, as shares of the width and the height.
        after: A small copy of the frame.
        before: The earlier picture that it differs from.
        outline_before: The same corners there.
    """

    id: int
    kind: str
    passes: int
    accepted: bool
    frame: int
    stamp_ns: int
    name: str
    pose: Pose | None
    position: tuple[float, float] | None
    outline: np.ndarray = field(repr=False)
    after: np.ndarray = field(repr=False)
    before: np.ndarray = field(repr=False)
    outline_before: np.ndarray = field(repr=False)

    def facts(self) -> dict[str, Any]:
        """Return all but the pictures, in plain values for JSON."""
        pose, position = self.pose, self.position
        return {
            "id": self.id,
            "kind": self.kind,
            "passes": self.passes,
            "accepted": self.accepted,
            "stamp_ns": self.stamp_ns,
            "place_name": self.name,
            "pose_frame": pose.frame if pose else "",
            "pose": [round(value, 3) for value in pose[:3]] if pose else None,
            "position": [round(value, 3) for value in position] if position else None,
            "outline": self.outline.round(3).tolist(),
        }
