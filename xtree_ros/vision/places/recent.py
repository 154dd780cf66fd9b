"""The newest keyframes: those just behind the robot, and those made in the present light."""

from __future__ import annotations

from collections import deque

from xtree_ros.vision.places.keyframes import Keyframes

LEFT_STEPS = 8  # steps after which the robot has left a place
SAME_LIGHT_SECONDS = 1800.0


class RecentKeyframes:
    """Follows the keyframes that were made on the present route.

    To come back to a place, the robot must have left it. So a keyframe is no answer until it is
    both `seconds` old and LEFT_STEPS behind.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._behind: dict[int, tuple[float, int]] = {}  # id -> when made, step when last in view
        self._same_light: deque[tuple[int, float]] = deque()  # id, when made

    def add(self, keyframe_id: int, now: float, step: int) -> None:
        self._behind[keyframe_id] = now, step
        self._same_light.append((keyframe_id, now))

    def in_view(self, keyframe_id: int, step: int) -> None:
        """Note that the robot is at a keyframe again, and so has not left it."""
        if keyframe_id in self._behind:
            self._behind[keyframe_id] = self._behind[keyframe_id][0], step

    def remove_from(self, first_id: int) -> None:
        """Forget keyframes that the map has taken back."""
        while self._behind and next(reversed(self._behind)) >= first_id:
            self._behind.popitem()

    def counts(self, keyframes: Keyframes, now: float, step: int) -> tuple[int, int]:
        """Count the keyframes from before the present light, and those that the robot has left."""
        while self._same_light and now - self._same_light[0][1] > SAME_LIGHT_SECONDS:
            self._same_light.popleft()
        left = len(keyframes)
        while self._behind:
            first, (made, last_seen) = next(iter(self._behind.items()))
            if now - made < self._seconds or step - last_seen < LEFT_STEPS:
                left = int(keyframes.index_of(first))
                break
            del self._behind[first]
        older = int(keyframes.index_of(self._same_light[0][0])) if self._same_light else left
        return min(older, left), left
