"""Chooses between the stamps in a camera's headers and the times at which the bag got them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

SHORTEST_NS = 10_000  # no camera takes two frames so close together
LONGEST_NS = 3600 * 10**9  # a longer step is believed only if the bag's own time makes it too
LEAST_ADVANCING = 0.7  # of the steps in the bag's own time, which sound headers make too


class Times(NamedTuple):
    """The two times of one message."""

    header_ns: int
    recorded_ns: int


def headers_are_senseless(first: Sequence[Times]) -> bool:
    """Say whether many of a bag's first headers fail to advance, while its own times do."""
    steps = list(pairwise(first))
    headers = sum(_follows(a, b) for a, b in steps)
    recorded = sum(b.recorded_ns - a.recorded_ns >= SHORTEST_NS for a, b in steps)
    return headers < LEAST_ADVANCING * recorded


class Stamps:
    """Call it with each frame's times, for its stamp.

    A header that is unset, or does not follow from those before it, gives way to the bag's time.

    Attributes:
        repaired: Whether a stamp that was set has been replaced.
    """

    def __init__(self) -> None:
        self.repaired = False
        self._last: Times | None = None
        self._good: Times | None = None

    def __call__(self, now: Times) -> int:
        last, self._last = self._last, now
        good = self._good
        if good is None or last is None:
            self._good = now if now.header_ns else None
            return now.header_ns or now.recorded_ns
        waited_ns = now.recorded_ns - good.recorded_ns
        if _follows(good, now) or _follows(last, now) or waited_ns < SHORTEST_NS:
            self._good = now
            return now.header_ns
        self.repaired = True
        return good.header_ns + waited_ns


def _follows(before: Times, now: Times) -> bool:
    longest = LONGEST_NS + 2 * max(now.recorded_ns - before.recorded_ns, 0)
    return bool(before.header_ns) and SHORTEST_NS <= now.header_ns - before.header_ns <= longest
