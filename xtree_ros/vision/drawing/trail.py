"""Where the robot has been, and what it saw there."""

from __future__ import annotations

import math
from bisect import bisect_right
from dataclasses import dataclass

from xtree_ros.vision.places.place import Place

Position = tuple[float, float, float]

SPACING = 0.25  # metres between steps
MAX_STEPS = 1000  # which bounds the size of the markers
MAX_COORDINATE = 1e9  # metres; beyond any map, and well inside the floats that viewers use


@dataclass
class TrailStep:
    """A spot on the trail, which sums up the frames taken near it."""

    position: Position
    first_frame: int
    last_frame: int
    scene: int = -1  # of the last frame
    novelty: float = 0.0  # the highest
    change: float = 0.0  # the highest
    revisit: bool = False
    earlier: Position | None = None  # where the revisited frame was taken, if that is on the trail


class Trail:
    """The last `MAX_STEPS` steps, oldest first."""

    def __init__(self) -> None:
        self.steps: list[TrailStep] = []

    def record(self, position: Position, scene: int, place: Place) -> None:
        """Add a frame. One whose position is NaN or absurd is ignored."""
        if not all(abs(coordinate) < MAX_COORDINATE for coordinate in position):
            return
        if not self.steps or math.dist(position, self.steps[-1].position) >= SPACING:
            self.steps.append(TrailStep(position, place.frame, place.frame))
            del self.steps[:-MAX_STEPS]
        step = self.steps[-1]
        step.last_frame, step.scene = place.frame, scene
        step.novelty = max(step.novelty, place.novelty)  # in this order, max passes over NaN
        step.change = max(step.change, place.change)
        if place.revisit and place.match is not None:
            step.revisit, step.earlier = True, self._position_at(place.match.frame)

    def _position_at(self, frame: int) -> Position | None:
        after = bisect_right(self.steps, frame, key=lambda step: step.first_frame)
        if after and frame <= self.steps[after - 1].last_frame:
            return self.steps[after - 1].position
        return None
