"""The changes that are known, over several passes, until they have gone or have become normal."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from xtree_ros.storage.state import State, require
from xtree_ros.vision.places.changes.change_track import ChangeTrack
from xtree_ros.vision.places.changes.detection import GroundPoint
from xtree_ros.vision.places.map import Map

ACCEPTED_ON = 3  # the pass on which a change becomes normal
MENDED_UNTIL = 6  # the last pass on which what is left of it is painted into the map unreported
SAME_PART = 0.3  # of the frame: from one place, a change is seen within this of where it was
AWAY_STEPS = 20.0  # steps, after which the robot comes back on another pass
MISSED_SHARE = 0.6  # the share of a change's places that are passed without it, when it has gone
MOST_CHANGES = 1000  # the oldest goes first


@dataclass(eq=False)
class Change:
    """One change, as far as it is needed to know it again.

    Attributes:
        places: For each place that it has been seen from, where in the frame.
        seen: For those of this pass, how far the robot had then come. It is not saved.
        missed: Those that have since been passed without it. That is not saved either.
    """

    id: int
    appeared: bool
    position: GroundPoint | None = None
    passes: int = 0
    accepted: bool = False
    places: dict[int, complex] = field(default_factory=dict)
    seen: dict[int, float] = field(default_factory=dict)
    missed: set[int] = field(default_factory=set)


class ChangeLog:
    """Counts the passes on which each change is seen."""

    def __init__(self, graph: Map) -> None:
        self.changes: list[Change] = []
        self._map, self._next_id = graph, 1

    def begin_route(self) -> None:
        for change in self.changes:
            change.seen, change.missed = {}, set()

    def forget_positions(self) -> None:
        """Call this when the poses from now on may be in another frame of the same name."""
        for change in self.changes:
            change.position = None

    def find(self, track: ChangeTrack) -> Change | None:
        """Return the change that a track shows again, if any."""
        for change in reversed(self.changes):
            undone = change.accepted and change.appeared != track.appeared
            if not undone and self._is_shown_by(change, track):
                return change
        return None

    def note(self, track: ChangeTrack) -> tuple[Change, bool]:
        """Take in a track. Return its change, and whether that is the first of a pass."""
        change, step = self.find(track), track.first.step
        if change is None:
            change, self._next_id = Change(self._next_id, track.appeared), self._next_id + 1
            self.changes = [*self.changes[1 - MOST_CHANGES :], change]
        returned = (
            step - change.seen.get(place, step) > AWAY_STEPS for place in self._near(track.places)
        )
        new_pass = not change.seen or any(returned)
        if new_pass:
            change.passes, change.seen = change.passes + 1, {}
        change.seen |= dict.fromkeys(track.places or [-1], track.last.step)
        change.places |= track.places
        change.missed = set()
        if track.position and (
            change.position is None or new_pass or track.position.error < change.position.error
        ):
            change.position = track.position
        if change.accepted and change.passes >= MENDED_UNTIL:
            self.changes.remove(change)
        return change, new_pass

    def pass_by(self, place: int, step: float) -> bool:
        """Note a place that shows no change. Say whether that shows one to have gone."""
        gone = []
        for change in self.changes:
            if (
                place in change.places
                and step - max(change.seen.values(), default=-AWAY_STEPS) >= AWAY_STEPS
            ):
                change.missed.add(place)
                if len(change.missed) >= MISSED_SHARE * len(change.places):
                    gone.append(change)
        for change in gone:
            self.changes.remove(change)
        return bool(gone)

    def add_to(self, state: State) -> None:
        """Positions are left out: the places are enough to know a change again."""
        kept = [change for change in self.changes if change.places]
        facts = [(each.id, each.appeared, each.passes, each.accepted) for each in kept]
        seen = [(c.id, place, at.real, at.imag) for c in kept for place, at in c.places.items()]
        state.values["next_change"] = self._next_id
        state.arrays["changes"] = np.array(facts, np.int64).reshape(-1, 4)
        state.arrays["change_places"] = np.array(seen, np.float64).reshape(-1, 4)

    def restore(self, state: State) -> None:
        self._next_id = state.count("next_change")
        facts = state.array("changes", np.int64, None, 4).tolist()
        by_id = {
            number: Change(number, bool(appeared), passes=passes, accepted=bool(accepted))
            for number, appeared, passes, accepted in facts
        }
        for number, place, x, y in state.array("change_places", np.float64, None, 4).tolist():
            require(number in by_id, "a change is wrong")
            by_id[int(number)].places[int(place)] = complex(x, y)
        self.changes = list(by_id.values())

    def _is_shown_by(self, change: Change, track: ChangeTrack) -> bool:
        if track.position and change.position and track.position.frame == change.position.frame:
            return track.position.agrees(change.position)
        return any(
            abs(change.places[near] - centre) < SAME_PART
            for place, centre in track.places.items()
            for near in self._near([place])
            if near in change.places
        )

    def _near(self, places: Iterable[int]) -> set[int]:
        around = (self._map.around(place).items() for place in places)
        return {near for each in around for near, links in each if abs(links) <= 1}
