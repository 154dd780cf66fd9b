"""From detections to events, and from events to a map that shows what is now normal."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

from xtree_ros.vision.places.changes.change_track import ChangeTrack
from xtree_ros.vision.places.changes.detection import Detection
from xtree_ros.vision.places.changes.event import Event
from xtree_ros.vision.places.changes.log import ACCEPTED_ON, Change, ChangeLog
from xtree_ros.vision.places.changes.painting import Cutout
from xtree_ros.vision.places.map import Map

LONGEST_SECONDS = 10.0  # a change that stays in view is reported after this long
KEPT_TRACKS = 50  # whose cutouts are kept, so that `accept` can paint them in at once


class Events:
    """Follows the changes that are in view, and reports each once on a pass.

    Attributes:
        log: The changes that are known.
    """

    def __init__(self, graph: Map) -> None:
        self.log = ChangeLog(graph)
        self._map = graph
        self.begin_route()

    @property
    def in_view(self) -> bool:
        """Whether something that may be a change is being followed."""
        return bool(self._open)

    def begin_route(self) -> None:
        # Each track that is in view, with its change once that is reported.
        self._open: dict[ChangeTrack, Change | None] = {}
        self._unpainted: deque[dict[int, list[Cutout]]] = deque(maxlen=KEPT_TRACKS)
        self.log.begin_route()

    def add(self, detection: Detection) -> bool:
        """Take in a detection, and say whether it shows anything but an accepted change."""
        track = next((track for track in self._open if track.goes_on_in(detection)), None)
        if track:
            track.add(detection)
        else:
            self._open[track := ChangeTrack(detection)] = None
        change = self._open[track] or self.log.find(track)
        return not (change and change.accepted)

    def after_look(self, place: int | None, step: float, now: float, remember: bool) -> list[Event]:
        """Return the events that are due. `place` is where the robot surely is."""
        events: list[Event] = []
        if place is not None and not self._open and self.log.pass_by(place, step):
            self._map.revision += remember
        for track, change in list(self._open.items()):
            if track.has_ended(now):
                events += self._end(track, remember)
            elif not change and track.is_sure and now - track.first.seconds >= LONGEST_SECONDS:
                events += self._report(track, remember)
        return events

    def finish(self, remember: bool) -> list[Event]:
        """Return the events of the changes that are still in view."""
        return [event for track in list(self._open) for event in self._end(track, remember)]

    def accept(self) -> int:
        """Make every known change normal, and return how many were not yet."""
        for track, change in self._open.items():
            self._open[track] = change or self.log.note(track)[0]
            self._unpainted.append(track.cutouts())
        waiting = [change for change in self.log.changes if not change.accepted]
        for change in waiting:
            change.accepted = True
        while self._unpainted:
            self._paint_in(self._unpainted.popleft())
        self._map.revision += 1
        return len(waiting)

    def _end(self, track: ChangeTrack, remember: bool) -> Sequence[Event]:
        passed = not track.first.parked  # what passes a parked robot is not there to come back to
        wanted = track.is_sure or self._open[track] or self.log.find(track)
        events = self._report(track, remember and passed) if wanted else []
        change = self._open.pop(track)
        if change and not passed:
            self.log.changes = [each for each in self.log.changes if each is not change]
        elif change and change.accepted and remember:
            self._paint_in(track.cutouts())
        elif change:
            self._unpainted.append(track.cutouts())
        return events

    def _report(self, track: ChangeTrack, remember: bool) -> list[Event]:
        """Enter a track in the log, and return an event if it is the first of its pass."""
        if change := self._open[track]:
            change.places |= track.places
            return []
        change, new_pass = self.log.note(track)
        self._open[track], was_normal = change, change.accepted
        change.accepted |= remember and change.passes >= ACCEPTED_ON
        self._map.revision += remember
        return [_event(track, change)] if new_pass and not was_normal else []

    def _paint_in(self, by_keyframe: dict[int, list[Cutout]]) -> None:
        for keyframe_id, cutouts in by_keyframe.items():
            if keyframe_id in self._map.keyframes.ids:
                picture = self._map.keyframes.with_id(keyframe_id).picture.copy()
                for cutout in cutouts:
                    cutout.paint(picture)
                self._map.repaint(keyframe_id, picture)


def _event(track: ChangeTrack, change: Change) -> Event:
    shown, position = track.clearest, track.position
    region, pose = shown.region, shown.pose
    return Event(
        id=change.id,
        kind="appeared" if track.appeared else "gone",
        passes=change.passes,
        accepted=change.accepted,
        frame=shown.frame,
        stamp_ns=shown.stamp_ns,
        name=shown.keyframe.name if shown.keyframe else "",
        pose=pose,
        position=(position.x, position.y)
        if position and pose and position.frame == pose.frame
        else None,
        outline=shown.view.levelling.points_as_taken(region.outline, shown.view.picture.shape),
        after=shown.view.as_taken,
        before=region.pair.reference.source.picture,
        outline_before=region.outline + region.shift,
    )
