"""Time that only runs forwards, from stamps that may not."""

from __future__ import annotations

from collections import deque
from numbers import Real
from typing import Any

ASSUMED_PERIOD = 1 / 30  # seconds between frames whose stamps do not move
FROZEN_FRAMES = 30  # frames in a row with one stamp, from which that is worth a word


class Clock:
    """Counts the seconds between frames, and never more than `longest` for one.

    Attributes:
        now: Seconds since the clock was made.
    """

    def __init__(self, longest: float) -> None:
        self.now = 0.0
        self._longest = longest
        self._stamps: deque[int] = deque(maxlen=2)
        self._repeats = 0

    @property
    def frozen(self) -> bool:
        """Whether the stamps have stopped, so that frames are being counted instead."""
        return self._repeats >= FROZEN_FRAMES

    def advance(self, stamp_ns: int) -> None:
        """Move on to a frame. A jump back, as when a bag loops, counts as no time.

        Time runs from the nearer of the last two stamps, so one stale stamp adds none.
        """
        repeated = bool(self._stamps) and stamp_ns == self._stamps[-1]
        self._repeats = self._repeats + 1 if repeated else 0
        if not repeated:
            waits = [stamp_ns - earlier for earlier in self._stamps if earlier <= stamp_ns]
            self.now += min(min(waits, default=0) / 1e9, self._longest)
            self._stamps.append(stamp_ns)
        elif self._repeats > 2:
            self.now += ASSUMED_PERIOD


def checked_stamp(stamp_ns: Any) -> int:
    """Refuse a stamp that would spoil a saved model."""
    is_number = isinstance(stamp_ns, Real)
    if not (is_number and -(2**63) < stamp_ns < 2**63):
        raise ValueError(f"stamp_ns must be a number that fits in 64 bits, not {stamp_ns!r}")
    return int(stamp_ns)
