"""Where the robot has been, and what it saw there."""

from __future__ import annotations

import math
from bisect import bisect_right
from dataclasses import dataclass

import numpy as np

from xtree_ros.vision.places.memory import Place

Position = tuple[float, float, float]

SPACING = 0.15  # metres between steps
MAX_STEPS = 1000
MAX_COORDINATE = 1e9  # metres; beyond any map, and well inside the floats that viewers use


@dataclass
class Step:
    """A spot on the trail, which sums up the frames taken near it."""

    position: Position
    first_frame: int
    last_frame: int
    concept: int = -1  # the one that most exceeds its usual share
    novelty: float = 0.0  # the highest
    revisit: bool = False
    earlier: Position | None = None  # where the revisited frame was taken, if that is on the trail


class Trail:
    """The last `MAX_STEPS` steps, oldest first."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._excess: np.ndarray | float = 0.0

    def record(
        self, position: Position, vector: np.ndarray, usage: np.ndarray, place: Place
    ) -> None:
        """Add a frame. One whose position is NaN or absurd is ignored."""
        if not all(abs(coordinate) < MAX_COORDINATE for coordinate in position):
            return
        if not self.steps or math.dist(position, self.steps[-1].position) >= SPACING:
            self.steps.append(Step(position, place.frame, place.frame))
            del self.steps[:-MAX_STEPS]
        step = self.steps[-1]
        step.last_frame = place.frame
        # The commonest concept is the same almost everywhere, so it would say nothing.
        self._excess = 0.9 * self._excess + np.sqrt(vector) - np.sqrt(usage)
        if vector.any():
            step.concept = int(np.where(vector > 0, self._excess, -np.inf).argmax())
        if place.novelty > step.novelty:
            step.novelty = place.novelty
        if place.revisit and place.match is not None:
            step.revisit, step.earlier = True, self._position_at(place.match.frame)

    def _position_at(self, frame: int) -> Position | None:
        after = bisect_right(self.steps, frame, key=lambda step: step.first_frame)
        if after and frame <= self.steps[after - 1].last_frame:
            return self.steps[after - 1].position
        return None
