"""One source's poses over the last while, with what lies between them and a little beyond."""

from __future__ import annotations

import cmath
import math
from bisect import bisect_left
from collections import deque
from typing import NamedTuple

HISTORY = 2000  # readings kept, so that a late frame or pose finds its moment
FRESH_NS = 10**9  # how far in time a reading may be from the moment that it serves


class Reading(NamedTuple):
    """A pose at one moment, with the metres and radians that have added up since the first."""

    stamp_ns: int
    x: float
    y: float
    yaw: float  # not wrapped, so that it can be interpolated
    driven: float = 0.0
    turned: float = 0.0


class PoseHistory:
    """Readings in the order of time."""

    def __init__(self) -> None:
        self.readings: deque[Reading] = deque(maxlen=HISTORY)

    def add(self, stamp_ns: int, x: float, y: float, yaw: float) -> None:
        """Add a reading, unless it is no newer than the last."""
        if not self.readings:
            self.readings.append(Reading(stamp_ns, x, y, yaw))
        elif stamp_ns > (last := self.readings[-1]).stamp_ns:
            turn = math.remainder(yaw - last.yaw, math.tau)
            sums = last.driven + math.hypot(x - last.x, y - last.y), last.turned + abs(turn)
            self.readings.append(Reading(stamp_ns, x, y, last.yaw + turn, *sums))

    def at(self, stamp_ns: int) -> Reading | None:
        """Return the pose at a moment, if a reading is near enough."""
        if not self.readings:
            return None
        first, last = self.readings[0], self.readings[-1]
        if not first.stamp_ns - FRESH_NS <= stamp_ns <= last.stamp_ns + FRESH_NS:
            return None
        if stamp_ns <= last.stamp_ns:
            return self._between(stamp_ns)
        # The robot is taken to go on for a while as it went for the same while before.
        earlier = self._between(2 * last.stamp_ns - stamp_ns) or last
        _, x, y, turn, driven, turned = (b - a for a, b in zip(earlier, last, strict=True))
        step = complex(x, y) * cmath.rect(1, turn)
        changes = step.real, step.imag, turn, driven, turned
        return Reading(stamp_ns, *(a + b for a, b in zip(last[1:], changes, strict=True)))

    def guessed_seconds(self, stamp_ns: int) -> float:
        """Return how far a moment lies outside the readings."""
        first, last = self.readings[0].stamp_ns, self.readings[-1].stamp_ns
        return max(first - stamp_ns, stamp_ns - last, 0) / 1e9

    def _between(self, stamp_ns: int) -> Reading | None:
        index = bisect_left(self.readings, (stamp_ns,))
        after = self.readings[index]
        if not index or after.stamp_ns == stamp_ns:
            return after
        before = self.readings[index - 1]
        if after.stamp_ns - before.stamp_ns > 2 * FRESH_NS:
            return None
        share = (stamp_ns - before.stamp_ns) / (after.stamp_ns - before.stamp_ns)
        values = (a + share * (b - a) for a, b in zip(before[1:], after[1:], strict=True))
        return Reading(stamp_ns, *values)
