"""One drive over the map, from a start at which nothing is known of where the robot is."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from xtree_ros.vision.layers.sketch import Sketch
from xtree_ros.vision.places.answers import Answers, Match, as_familiar, best_match
from xtree_ros.vision.places.change_monitor import ChangeMonitor, ViewContext
from xtree_ros.vision.places.changes.regions import CHANGED
from xtree_ros.vision.places.keyframes import Keyframe
from xtree_ros.vision.places.knocks import KnockDetector
from xtree_ros.vision.places.map import Map
from xtree_ros.vision.places.mapping import SURE, Mapper
from xtree_ros.vision.places.matcher import SAME_VIEW
from xtree_ros.vision.places.place import Place
from xtree_ros.vision.places.poses import Pose, best_pose
from xtree_ros.vision.places.standstill import Standstill
from xtree_ros.vision.places.tracking import Recognition, Tracker
from xtree_ros.vision.places.view import View, jpeg
from xtree_ros.vision.settings import Settings

# The likeness from which the shift between two steps' views is trusted.
LEAST_OVERLAP = 0.75 * SAME_VIEW


class Observation(NamedTuple):
    """A frame as it comes to the place memory, with its pose and the name in force."""

    pixels: np.ndarray
    sketch: Sketch
    pose: Pose | None
    name: str

    def as_keyframe(self, view: View, place: Place, keyframe_id: int) -> Keyframe:
        """Return the frame as the first view of a new place."""
        return Keyframe(
            id=keyframe_id,
            frame=place.frame,
            stamp_ns=place.stamp_ns,
            pose=self.pose,
            name=self.name,
            picture_file=jpeg(view.picture),
            descriptor=view.stored,
            place=keyframe_id,
        )


class Route:
    """Answers a live camera's frames, and keeps the map up to date. Nothing of it is saved.

    Attributes:
        tracker: Where the robot is.
        oldest: When the first keyframe was made, by the route's clock.
    """

    def __init__(
        self, graph: Map, answers: Answers, changes: ChangeMonitor, settings: Settings
    ) -> None:
        self.tracker = Tracker(graph, settings)
        self.mapper = Mapper(graph, self.tracker, answers.camera.turning)
        self.oldest = -math.inf if graph.keyframes else math.inf
        self._map, self._answers, self._wait = graph, answers, settings.recent_seconds
        self._changes = changes
        changes.events.begin_route()
        answers.camera.begin_route()
        self._knocks = KnockDetector(graph, self.tracker, answers.camera.levelling)
        self._standstill: Standstill | None = None
        self._at_rest = self.tracker.progress, self.mapper.trail, graph.next_id

    def look(self, seen: Observation, place: Place, now: float, remember: bool) -> Place:
        """Take a frame from its edges to an answer."""
        view = View(seen.pixels, seen.sketch, self._answers.camera.levelling)  # edges
        standstill = self._follow_standstill(view, seen.pose, now)
        compared = self.tracker.compare(view, now)  # matcher
        recognition = self.tracker.update(compared, seen.pose, now, standstill.still)  # filter
        if levelling := self._knocks.follow(recognition, now):
            self._answers.camera.levelling, self._standstill = levelling, None
            return self.look(seen, place, now, remember)
        self._follow_turn(recognition, seen.pose)

        match = best_match(self._map, recognition)
        sure = match if match and match.probability >= SURE else None
        can_answer = now - self.oldest >= self._wait
        if can_answer:  # pose and name
            place = self._answers.give(place, recognition, match)
        if sure and place.pose:
            pose = self.tracker.reckoning.correct(place.pose, recognition.stepped)
            place = replace(place, pose=pose)

        context = ViewContext(
            seconds=now,
            step=self.tracker.progress.travelled,
            stepped=recognition.stepped,
            pose=best_pose(seen.pose, place.pose),
            remember=remember,
        )
        references = match.references if match else ()
        place = self._changes.look(place, view, references, standstill, context)  # change

        if remember and can_answer and standstill.has_lasted(self._wait):
            place = as_familiar(place, recognition)
        if remember and self._remember(seen, place, recognition, sure, standstill, now):  # map
            place = replace(place, remembered=True)
        return place

    def get_used_to_view(self) -> None:
        """Take what a standing camera now sees for normal."""
        self._standstill = None

    def _remember(
        self,
        seen: Observation,
        place: Place,
        recognition: Recognition,
        sure: Match | None,
        standstill: Standstill,
        now: float,
    ) -> bool:
        """Bring the map up to date, and say whether the frame became a keyframe."""
        view = recognition.compared.view
        self._answers.camera.keep()
        standstill.get_used_to(view, place.change >= CHANGED, now, self._wait)
        if sure:
            self.mapper.label(sure.keyframe.place, seen.name, seen.pose, sure.shift, sure.likeness)
        elif standstill.parked and recognition.resting_at:
            # A localiser may be heard only after the place where the robot started was made.
            start = recognition.resting_at
            pose = None if start.pose and not start.pose.odometry else seen.pose
            self.mapper.label(start.place, seen.name, pose)
        # What may be only a passer-by must not push another keyframe out.
        has_room = len(self._map.keyframes) < self._map.capacity or not standstill.parked
        is_due = recognition.stepped or not self._map.keyframes
        if standstill.intruded or not (has_room and is_due):
            return False
        keyframe = partial(seen.as_keyframe, view, place)
        kept = self.mapper.add_step(recognition, keyframe, now, self._changes.events.in_view)
        if kept:
            self.oldest = min(self.oldest, now)
        return kept

    def _follow_turn(self, recognition: Recognition, pose: Pose | None) -> None:
        """Learn what the robot's turn since the last step has done to the view."""
        matches, shift = recognition.compared.matches, None
        if pose and recognition.compared.follows and matches.likeness[-1] >= LEAST_OVERLAP:
            shift = complex(*matches.alignment.shift(-1))
        self._answers.camera.turning.follow(pose, shift, recognition.stepped)

    def _follow_standstill(self, view: View, pose: Pose | None, now: float) -> Standstill:
        """If the camera turns out not to have moved, take back the steps that passers-by caused."""
        standstill, tracker = self._standstill, self.tracker
        if standstill and not standstill.blocked:
            self._at_rest = tracker.progress, self.mapper.trail, self._map.next_id
        if not (
            standstill and standstill.holds(view, tracker.progress.mean_view.scenery, pose, now)
        ):
            self._standstill = standstill = Standstill(view, pose, now)
        elif standstill.still:
            tracker.progress, self.mapper.trail, first_id = self._at_rest
            self.mapper.take_back(first_id)
        return standstill
