"""Keeps the map up to date along a route: new places, links, merges, views, names and poses."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from xtree_ros.vision.places import alignment
from xtree_ros.vision.places import filter as bayes
from xtree_ros.vision.places.keyframes import Keyframe
from xtree_ros.vision.places.locating import by_sight, with_fix
from xtree_ros.vision.places.map import Map
from xtree_ros.vision.places.matcher import SAME_VIEW, Matches
from xtree_ros.vision.places.neighbourhood import MOVES
from xtree_ros.vision.places.poses import Pose
from xtree_ros.vision.places.recent import LEFT_STEPS
from xtree_ros.vision.places.tracking import HINDSIGHT_STEPS, FilterStep, Recognition, Tracker
from xtree_ros.vision.places.tuning import FITTED
from xtree_ros.vision.places.turning import Turning, in_reach

SURE = 0.9  # the probability from which an answer may change a place
NEW_GROUND = 0.2  # the probability of new ground from which a view becomes a place
NEW_VIEW_LIKENESS = 0.52  # a place gets another view where the running mean of likeness is less
LIKENESS_STEPS = 5  # over which that mean is taken
LONGEST_LINK = 3  # steps: after a longer time of doubt, the robot may have been anywhere


@dataclass
class Visit:
    """Where the robot was at one step."""

    step: FilterStep
    place: int | None = None
    made: bool = False  # whether the place was made at this step


class BestFix(NamedTuple):
    """The view from which a place has its fix of this pass."""

    travelled: float  # how far the robot had come
    likeness: float
    earlier_fixes: Sequence[Pose]  # those of the passes before


class Mapper:
    """Changes the map by what a tracker finds on one route."""

    def __init__(self, graph: Map, tracker: Tracker, turning: Turning) -> None:
        self.trail: tuple[Visit, ...] = ()  # the last step at a known place, and those since
        self._likeness = NEW_VIEW_LIKENESS  # the running mean of the matches' likeness
        self._map, self._tracker, self._turning = graph, tracker, turning
        self._best_fixes: dict[int, BestFix] = {}  # for each place that is being passed

    def add_step(
        self,
        recognition: Recognition,
        keyframe: Callable[[int], Keyframe],
        now: float,
        changed: bool,
    ) -> bool:
        """Put a step on the map, and say whether its frame was kept.

        `keyframe` makes that frame's keyframe, from an id. While a change is in view, no view is
        added to a known place. New ground is kept at once, and merged if it proves to be known.
        """
        step, number, steps = recognition.step, self._map.next_id, self._tracker.progress.steps
        visit, kept = Visit(step), False
        unbroken = self.trail and len(steps) > 1 and self.trail[-1].step is steps[-2]
        self.trail = (*self.trail[-HINDSIGHT_STEPS:], visit) if unbroken else (visit,)
        if recognition.probability >= SURE:
            visit.place = step.evidence.places[recognition.near[0]]
            self._merge(self._known_in_hindsight(visit.place), now, changed)
            self._link(self.trail)
            self.trail = (visit,)
            wanted = self._lacks_view(recognition) and not (changed or recognition.resting_at)
            if kept := wanted and visit.place in self._map.places:
                self._add(self._as_view(keyframe(number), visit.place), now)
        else:
            if recognition.resting_at:
                visit.place = recognition.resting_at.place
            elif step.where[-1] >= NEW_GROUND:
                visit.place, visit.made, kept = number, True, True
                self._add(keyframe(number), now)
            self._link(self.trail[-LONGEST_LINK - 1 :])
        self._map.trim()
        return kept

    def label(
        self,
        place_id: int,
        name: str,
        pose: Pose | None = None,
        shift: complex = 0,
        likeness: float = 1,
    ) -> None:
        """Give a place the name in force, and a fix from the pass's view that is most like it."""
        if place_id not in self._map.places:
            return
        if name:
            self._map.rename(place_id, name)
        if pose is None:
            return
        travelled, place = self._tracker.progress.travelled, self._map.places[place_id]
        self._best_fixes = {
            other: best
            for other, best in self._best_fixes.items()
            if travelled - best.travelled < LEFT_STEPS
        }
        best = self._best_fixes.get(place_id, BestFix(travelled, -1.0, place.fixes))
        if likeness > best.likeness or (not pose.odometry and not place.has_lasting_pose):
            self._best_fixes[place_id] = BestFix(travelled, likeness, best.earlier_fixes)
            turn, stride = -self._turning.radians(shift), self._tracker.reckoning.stride
            fix = by_sight(pose, turn, likeness, stride)
            self._map.set_fixes(place_id, with_fix(best.earlier_fixes, fix))

    def take_back(self, first_id: int) -> None:
        """Remove the newest keyframes, from one id on."""
        keyframes = self._map.keyframes
        while keyframes and keyframes[-1].id >= first_id:
            self._map.remove(keyframes[-1].id)
        self._tracker.recent.remove_from(first_id)

    def forget_odometry(self) -> None:
        """Drop the fixes that are in an odometry frame."""
        self._best_fixes = {}
        for place_id, place in self._map.places.items():
            if place.pose and place.pose.odometry:
                self._map.set_fixes(place_id, ())

    def _lacks_view(self, recognition: Recognition) -> bool:
        """Say whether the route, and not just this view, has come to look unlike its keyframes."""
        views = [recognition.step.evidence.views[index] for index in recognition.near]
        likeness = float(recognition.compared.matches.likeness[views].max())
        self._likeness += (likeness - self._likeness) / LIKENESS_STEPS
        return self._likeness < NEW_VIEW_LIKENESS and likeness < SAME_VIEW

    def _known_in_hindsight(self, reached: int) -> list[tuple[Visit, int]]:
        """Return the visits of the unbroken stretch that led to a place, with where each was."""
        later, stretch = self.trail[-1].step, []
        belief = later.belief
        for visit in reversed(self.trail[:-1]):
            if visit is self.trail[0] and visit.place is not None and not visit.made:
                break
            step = visit.step
            belief = bayes.in_hindsight(step.belief, later.motion, belief, FITTED)
            where, later = belief.sum(axis=0), step
            near, probability = bayes.likeliest(self._map, step.evidence.places, where)
            if where[-1] >= SURE:
                break
            if probability >= SURE:
                known = step.evidence.places[near[0]]
                if known not in self._map.around(reached):
                    break
                stretch.append((visit, known))
                reached = known
        return stretch[::-1]

    def _merge(self, stretch: Sequence[tuple[Visit, int]], now: float, changed: bool) -> None:
        """Fold the places that were made along a stretch into those that they prove to be."""
        for visit, known in stretch:
            if known not in self._map.places:
                continue
            if (
                visit.made
                and visit.place in self._map.places
                and visit.place != self.trail[-1].place
            ):
                copy = self._map.keyframes.with_id(visit.place)
                self._map.remove(copy.id)
                view = self._as_view(copy, known)
                self.label(known, copy.name, copy.pose, view.shift, view.likeness)
                if view.likeness < NEW_VIEW_LIKENESS and in_reach(view.shift) and not changed:
                    self._add(view, now)
            visit.place, visit.made = known, False

    def _link(self, visits: Sequence[Visit]) -> None:
        known = [(i, s.place) for i, s in enumerate(visits) if s.place in self._map.places]
        for (before, source), (after, target) in pairwise(known):
            expected = self._map.around(source).get(target, -math.inf) >= min(MOVES)
            if after - before <= LONGEST_LINK and not expected:
                self._map.link(source, target, after - before)

    def _as_view(self, keyframe: Keyframe, place_id: int) -> Keyframe:
        """Return a keyframe as a later view of a place."""
        views = [self._map.keyframes.with_id(view) for view in self._map.places[place_id].views]
        cells = alignment.to_cells(keyframe.descriptor)
        distinctive = self._tracker.progress.mean_view.distinctive(cells)
        matches = Matches(cells, distinctive, [view.descriptor for view in views])
        best = int(matches.likeness.argmax())
        return replace(
            keyframe,
            id=self._map.next_id,
            place=place_id,
            shift=views[best].shift + complex(*matches.alignment.shift(best)),
            likeness=min(views[best].likeness, max(0.0, float(matches.likeness[best]))),
        )

    def _add(self, keyframe: Keyframe, now: float) -> None:
        self._map.add(keyframe)
        self._tracker.recent.add(keyframe.id, now, self._tracker.progress.travelled)
