"""The keyframes that are just behind the robot."""

from __future__ import annotations

from xtree_ros.vision.places.keyframes import Keyframes

LEFT_STEPS = 8.0  # how far the robot must go to have left a place, in steps


class RecentKeyframes:
    """Follows the keyframes that were made on the present route.

    To come back to a place, the robot must have left it. So a keyframe is no answer until it is
    both `seconds` old and LEFT_STEPS steps behind.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._behind: dict[int, tuple[float, float]] = {}  # id -> when made, where last in view

    def add(self, keyframe_id: int, now: float, travelled: float) -> None:
        self._behind[keyframe_id] = now, travelled

    def in_view(self, keyframe_id: int, travelled: float) -> None:
        """Note that the robot is at a keyframe again, and so has not left it."""
        if keyframe_id in self._behind:
            self._behind[keyframe_id] = self._behind[keyframe_id][0], travelled

    def remove_from(self, first_id: int) -> None:
        """Forget keyframes that the map has taken back."""
        while self._behind and next(reversed(self._behind)) >= first_id:
            self._behind.popitem()

    def count_left(self, keyframes: Keyframes, now: float, travelled: float) -> int:
        """Count the keyframes, from the first, that the robot has left."""
        while self._behind:
            first, (made, last_seen) = next(iter(self._behind.items()))
            if now - made < self._seconds or travelled - last_seen < LEFT_STEPS:
                return keyframes.index_of(first)
            del self._behind[first]
        return len(keyframes)
