"""Keeps the map up to date along a route: new places, links, merges, views, names and poses."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from xtree_ros.vision.places import alignment
from xtree_ros.vision.places import filter as bayes
from xtree_ros.vision.places.keyframes import Keyframe
from xtree_ros.vision.places.locating import by_sight, with_fix
from xtree_ros.vision.places.map import Map
from xtree_ros.vision.places.matcher import STEP, Matches
from xtree_ros.vision.places.poses import Pose
from xtree_ros.vision.places.recent import LEFT
from xtree_ros.vision.places.tracking import HINDSIGHT, Sighting, Step, Tracker
from xtree_ros.vision.places.tuning import FITTED
from xtree_ros.vision.places.turning import Turning, in_reach

SURE = 0.9  # the probability from which an answer may change a place
NEW = 0.2  # the probability of new ground from which a view becomes a place
UNLIKE = 0.52  # a place gets another view where the route has come to look this unlike its views,
RECENT = 5  # over about this many steps
LONGEST_LINK = 3  # steps: after a longer time of doubt, the robot may have been anywhere


@dataclass
class Stop:
    """Where the robot was at one step."""

    step: Step
    place: int | None = None
    made: bool = False  # whether the place was made at this step


class Upkeep:
    """Changes the map by what a tracker finds on one route."""

    def __init__(self, graph: Map, tracker: Tracker, turning: Turning) -> None:
        self.trail: tuple[Stop, ...] = ()  # the steps since the last at a known place, and that one
        self._likeness = UNLIKE  # the running mean of the matches' likeness
        self._map, self._tracker, self._turning = graph, tracker, turning
        # For each place on this pass: how far the robot had come, its best likeness, earlier fixes.
        self._visits: dict[int, tuple[float, float, Sequence[Pose]]] = {}

    def add_step(
        self, sighting: Sighting, keyframe: Callable[[int], Keyframe], now: float, changed: bool
    ) -> bool:
        """Put a step on the map, and say whether its frame was kept.

        `keyframe` makes that frame's keyframe, from an id. While a change is in view, no view is
        added to a known place. New ground is kept at once, and merged if it proves to be known.
        """
        step, number, steps = sighting.step, self._map.next_id, self._tracker.track.steps
        stop, kept = Stop(step), False
        unbroken = self.trail and len(steps) > 1 and self.trail[-1].step is steps[-2]
        self.trail = (*self.trail[-HINDSIGHT:], stop) if unbroken else (stop,)
        if sighting.probability >= SURE:
            stop.place = step.margins.places[sighting.near[0]]
            self._merge(self._known_in_hindsight(stop.place), now, changed)
            self._link(self.trail)
            self.trail = (stop,)
            wanted = self._lacks_view(sighting) and not (changed or sighting.resting_at)
            if kept := wanted and stop.place in self._map.places:
                self._add(self._as_view(keyframe(number), stop.place), now)
        else:
            if sighting.resting_at:
                stop.place = sighting.resting_at.place
            elif step.where[-1] >= NEW:
                stop.place, stop.made, kept = number, True, True
                self._add(keyframe(number), now)
            self._link(self.trail[-LONGEST_LINK - 1 :])
        self._map.trim()
        return kept

    def label(
        self,
        place_id: int,
        name: str,
        pose: Pose | None = None,
        offset: complex = 0,
        likeness: float = 1,
    ) -> None:
        """Give a place the name in force, and a fix from the pass's view that is most like it."""
        if place_id not in self._map.places:
            return
        if name:
            self._map.rename(place_id, name)
        if pose is None:
            return
        travelled, place = self._tracker.track.travelled, self._map.places[place_id]
        self._visits = {p: v for p, v in self._visits.items() if travelled - v[0] < LEFT}
        _, best, fixes = self._visits.get(place_id, (0.0, -1.0, place.fixes))
        if likeness > best or (not pose.odometry and not place.has_lasting_pose):
            self._visits[place_id] = travelled, likeness, fixes
            turn, stride = -self._turning.radians(offset), self._tracker.reckoning.stride
            fix = by_sight(pose, turn, likeness, stride)
            self._map.set_fixes(place_id, with_fix(fixes, fix))

    def take_back(self, first_id: int) -> None:
        """Remove the newest keyframes, from one id on."""
        keyframes = self._map.keyframes
        while keyframes and keyframes[-1].id >= first_id:
            self._map.remove(keyframes[-1].id)
        self._tracker.recent.remove_from(first_id)

    def forget_odometry(self) -> None:
        """Drop the fixes that are in an odometry frame."""
        self._visits = {}
        for place_id, place in self._map.places.items():
            if place.pose and place.pose.odometry:
                self._map.set_fixes(place_id, ())

    def _lacks_view(self, sighting: Sighting) -> bool:
        """Say whether the route, and not just this view, has come to look unlike its keyframes."""
        views = [sighting.step.margins.views[index] for index in sighting.near]
        likeness = float(sighting.compared.matches.likeness[views].max())
        self._likeness += (likeness - self._likeness) / RECENT
        return self._likeness < UNLIKE and likeness < STEP

    def _known_in_hindsight(self, reached: int) -> list[tuple[Stop, int]]:
        """Return the stops of the unbroken stretch that led to a place, with where each was."""
        later, stretch = self.trail[-1].step, []
        belief = later.belief
        for stop in reversed(self.trail[:-1]):
            if stop is self.trail[0] and stop.place is not None and not stop.made:
                break
            step = stop.step
            belief = bayes.in_hindsight(step.belief, later.motion, belief, FITTED)
            where, later = belief.sum(axis=0), step
            near, probability = bayes.likeliest(self._map, step.margins.places, where)
            if where[-1] >= SURE:
                break
            if probability >= SURE:
                known = step.margins.places[near[0]]
                if known not in self._map.around(reached):
                    break
                stretch.append((stop, known))
                reached = known
        return stretch[::-1]

    def _merge(self, stretch: Sequence[tuple[Stop, int]], now: float, changed: bool) -> None:
        """Fold the places that were made along a stretch into those that they prove to be."""
        for stop, known in stretch:
            if known not in self._map.places:
                continue
            if stop.made and stop.place in self._map.places and stop.place != self.trail[-1].place:
                copy = self._map.keyframes.with_id(stop.place)
                self._map.remove(copy.id)
                view = self._as_view(copy, known)
                self.label(known, copy.name, copy.pose, view.offset, view.likeness)
                if view.likeness < UNLIKE and in_reach(view.offset) and not changed:
                    self._add(view, now)
            stop.place, stop.made = known, False

    def _link(self, stops: Sequence[Stop]) -> None:
        known = [(i, s.place) for i, s in enumerate(stops) if s.place in self._map.places]
        for (before, source), (after, target) in pairwise(known):
            expected = self._map.around(source).get(target, -math.inf) >= min(bayes.MOVES)
            if after - before <= LONGEST_LINK and not expected:
                self._map.link(source, target, after - before)

    def _as_view(self, keyframe: Keyframe, place_id: int) -> Keyframe:
        """Return a keyframe as a later view of a place."""
        views = [self._map.keyframes.with_id(view) for view in self._map.places[place_id].views]
        cells = alignment.to_cells(keyframe.descriptor)
        distinctive = self._tracker.track.usual.distinctive(cells)
        matches = Matches(cells, distinctive, [view.descriptor for view in views])
        best = int(matches.likeness.argmax())
        return replace(
            keyframe,
            id=self._map.next_id,
            place=place_id,
            offset=views[best].offset + complex(*matches.alignment.shift(best)),
            likeness=min(views[best].likeness, max(0.0, float(matches.likeness[best]))),
        )

    def _add(self, keyframe: Keyframe, now: float) -> None:
        self._map.add(keyframe)
        self._tracker.recent.add(keyframe.id, now, self._tracker.track.travelled)
