"""Notices a camera whose clock differs from that of the poses."""

from __future__ import annotations

from collections import deque

FRAMES = 10  # of which the one that agrees best decides, since any other may have been held up
LATENCY_NS = 500_000_000  # the most by which a camera or its poses are believed to come late
OTHER_CLOCK_NS = 10 * 10**9  # an offset above this is no delay


class Clocks:
    """Compares the stamps of frames with those of the poses that arrive between them.

    Attributes:
        offset_ns: How far the camera's clock seems to be behind.
    """

    def __init__(self) -> None:
        self.offset_ns = 0
        self._offsets: deque[int] = deque(maxlen=FRAMES)
        self._pose_ns: int | None = None  # the newest since the last frame
        self._frame_ns: int | None = None

    def add_pose(self, stamp_ns: int) -> None:
        self._pose_ns = stamp_ns

    def frame_time(self, stamp_ns: int) -> int | None:
        """Take in a frame's stamp, and return its time on the poses' clock, if that can be known.

        An offset of a few seconds may be a wrong clock or a long delay, which need other poses.
        """
        if self._pose_ns is not None:
            earliest = min(stamp_ns, self._frame_ns or stamp_ns)
            # A pose whose stamp lies between those of the two frames shows no offset.
            nearest_ns = min(max(self._pose_ns, earliest), stamp_ns)
            self._offsets.append(self._pose_ns - nearest_ns)
            self.offset_ns = min(self._offsets, key=abs)
        self._pose_ns, self._frame_ns = None, stamp_ns
        if abs(self.offset_ns) <= LATENCY_NS:
            return stamp_ns
        return stamp_ns + self.offset_ns if abs(self.offset_ns) > OTHER_CLOCK_NS else None

    @property
    def problem(self) -> str:
        """What to tell the user about the offset, if anything."""
        if abs(self.offset_ns) <= LATENCY_NS:
            return ""
        side = "behind" if self.offset_ns > 0 else "ahead of"
        offset = f"the camera's stamps are {abs(self.offset_ns) / 1e9:.1f} s {side} the poses'"
        if abs(self.offset_ns) > OTHER_CLOCK_NS:
            return f"{offset}, so each frame gets the pose of its arrival. Synchronise the clocks"
        return f"{offset}, so frames get no pose. Synchronise the clocks, or shorten the delay"
