"""The detections of one change, from when it comes into view until it has left it."""

from __future__ import annotations

from xtree_ros.vision.places.changes.detection import Detection, GroundPoint
from xtree_ros.vision.places.changes.painting import Cutout
from xtree_ros.vision.places.keyframes import Keyframe

REGION_MOVE = 0.2  # the share of the frame by which a region may move from one look to the next
REGION_MOVE_IF_PLACED = 0.05  # the same if its position on the ground can tell too
FEWEST_STEPS = 3  # at which a change must be seen, so that no flaw of one alignment is an event
SHORTEST_SECONDS = 0.5  # for which a standing camera must see it
# A change is out of view after both so many looks and so many seconds without it.
GAP_LOOKS = 3
GAP_SECONDS = 1.5


class ChangeTrack:
    """Keeps the detections that matter, however long the change stays in view.

    Attributes:
        first, last: The detections at its ends.
        clearest: The one that shows the change best.
        position: The best position that any has given.
        places: For each place that it was seen from, where in the frame.
    """

    def __init__(self, detection: Detection) -> None:
        self.first = self.last = self.clearest = detection
        self.position: GroundPoint | None = None
        self.places: dict[int, complex] = {}
        self._closest: dict[int, list[Detection]] = {}  # to each keyframe, from one view
        self._steps = 1
        self._appeared = 0.0  # the clarity of the detections that say so, less that of the others
        self._looks_since = 0
        self.add(detection)

    @property
    def appeared(self) -> bool:
        return self._appeared >= 0

    @property
    def is_sure(self) -> bool:
        """Whether it has been seen often enough to be an event."""
        standing = not isinstance(self.last.region.pair.reference.source, Keyframe)
        lasted = self.last.seconds - self.first.seconds >= SHORTEST_SECONDS
        return self._steps >= FEWEST_STEPS or (standing and lasted)

    def goes_on_in(self, detection: Detection) -> bool:
        if detection.position and detection.position.agrees(self.position):
            return True
        return detection.overlaps(
            self.last, REGION_MOVE_IF_PLACED if detection.position else REGION_MOVE
        )

    def add(self, detection: Detection) -> None:
        self._steps += detection.step != self.last.step
        self.last, self._looks_since = detection, 0
        self.clearest = max(self.clearest, detection, key=lambda each: each.clarity)
        self._appeared += detection.clarity * (1 if detection.region.appeared else -1)
        if detection.position and (
            self.position is None or detection.position.error < self.position.error
        ):
            self.position = detection.position
        if detection.keyframe:
            self.places[detection.keyframe.place] = detection.centre
        reference = detection.region.pair.reference
        if isinstance(reference.source, Keyframe):
            kept = self._closest.setdefault(reference.source.id, [])
            if kept and kept[0].view is not detection.view:
                if kept[0].region.pair.reference.likeness >= reference.likeness:
                    return
                kept.clear()
            kept.append(detection)

    def cutouts(self) -> dict[int, list[Cutout]]:
        """Return what would make the change normal, for each keyframe that it was compared with."""
        return {keyframe: list(map(Cutout, seen)) for keyframe, seen in self._closest.items()}

    def has_ended(self, now: float) -> bool:
        """Call this after each look."""
        self._looks_since += 1
        return self._looks_since > GAP_LOOKS and now - self.last.seconds >= GAP_SECONDS
