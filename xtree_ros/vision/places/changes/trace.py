"""The glimpses of one change, from when it comes into view until it has left it."""

from __future__ import annotations

from xtree_ros.vision.places.changes.glimpse import Glimpse, Spot
from xtree_ros.vision.places.keyframes import Keyframe

MARGIN = 0.2  # of the frame, by which a region may move from one look to the next,
MARGIN_WITH_SPOT = 0.05  # or this far, if its position on the ground can tell too
FEWEST_STEPS = 3  # at which a change must be seen, so that no flaw of one alignment is an event,
SHORTEST_SECONDS = 0.5  # or for this long in a standing camera
FEWEST_LOOKS = 3  # without it, after which a change is out of view,
GAP_SECONDS = 1.5  # and for this long


class Trace:
    """Keeps the glimpses that matter, however long the change stays in view.

    Attributes:
        first, last: The glimpses at its ends.
        clearest: The one that shows the change best.
        spot: The best position that any has given.
        by_keyframe: For each keyframe that it was compared with, the glimpse from closest by.
        places: For each place that it was seen from, where in the frame.
    """

    def __init__(self, glimpse: Glimpse) -> None:
        self.first = self.last = self.clearest = glimpse
        self.spot: Spot | None = None
        self.by_keyframe: dict[int, list[Glimpse]] = {}
        self.places: dict[int, complex] = {}
        self._steps = 1
        self._appeared = 0.0  # the clarity of the glimpses that say so, less that of the others
        self._looks_since = 0
        self.add(glimpse)

    @property
    def appeared(self) -> bool:
        return self._appeared >= 0

    @property
    def is_sure(self) -> bool:
        """Whether it has been seen often enough to be an event."""
        standing = not isinstance(self.last.region.pair.earlier.source, Keyframe)
        lasted = self.last.seconds - self.first.seconds >= SHORTEST_SECONDS
        return self._steps >= FEWEST_STEPS or (standing and lasted)

    def goes_on_in(self, glimpse: Glimpse) -> bool:
        if glimpse.spot and glimpse.spot.agrees(self.spot):
            return True
        return glimpse.overlaps(self.last, MARGIN_WITH_SPOT if glimpse.spot else MARGIN)

    def add(self, glimpse: Glimpse) -> None:
        self._steps += glimpse.step != self.last.step
        self.last, self._looks_since = glimpse, 0
        self.clearest = max(self.clearest, glimpse, key=lambda each: each.clarity)
        self._appeared += glimpse.clarity * (1 if glimpse.region.appeared else -1)
        if glimpse.spot and (self.spot is None or glimpse.spot.error < self.spot.error):
            self.spot = glimpse.spot
        if glimpse.keyframe:
            self.places[glimpse.keyframe.place] = glimpse.centre
        earlier = glimpse.region.pair.earlier
        if isinstance(earlier.source, Keyframe):
            kept = self.by_keyframe.setdefault(earlier.source.id, [])
            if kept and kept[0].view is not glimpse.view:
                if kept[0].region.pair.earlier.likeness >= earlier.likeness:
                    return
                kept.clear()
            kept.append(glimpse)

    def has_ended(self, now: float) -> bool:
        """Call this after each look."""
        self._looks_since += 1
        return self._looks_since > FEWEST_LOOKS and now - self.last.seconds >= GAP_SECONDS
