"""One drive over the map, from a start at which nothing is known of where the robot is."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from xtree_ros.vision.layers.sketch import Sketch
from xtree_ros.vision.places import likelihood
from xtree_ros.vision.places.answers import Answers, Match, as_familiar, best_match
from xtree_ros.vision.places.keyframes import Keyframe
from xtree_ros.vision.places.knocks import Knocks
from xtree_ros.vision.places.map import Map
from xtree_ros.vision.places.matcher import STEP
from xtree_ros.vision.places.place import Place
from xtree_ros.vision.places.poses import Pose, best_pose
from xtree_ros.vision.places.standstill import Standstill
from xtree_ros.vision.places.tracking import Sighting, Tracker
from xtree_ros.vision.places.upkeep import SURE, Upkeep
from xtree_ros.vision.places.view import View, jpeg
from xtree_ros.vision.places.watch import Moment, Watch
from xtree_ros.vision.settings import Settings

LEAST_OVERLAP = 0.75 * STEP  # the likeness from which the shift between two steps' views is trusted


class Frame(NamedTuple):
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

    def __init__(self, graph: Map, answers: Answers, watch: Watch, settings: Settings) -> None:
        self.tracker = Tracker(graph, settings)
        self.upkeep = Upkeep(graph, self.tracker, answers.camera.turning)
        self.oldest = -math.inf if graph.keyframes else math.inf
        self._map, self._answers, self._wait = graph, answers, settings.recent_seconds
        self._watch = watch
        watch.events.begin_route()
        answers.camera.begin_route()
        self._knocks = Knocks(graph, self.tracker, answers.camera.levelling)
        self._standstill: Standstill | None = None
        self._at_rest = self.tracker.track, self.upkeep.trail, graph.next_id

    def look(self, frame: Frame, place: Place, now: float, remember: bool) -> Place:
        """Take a frame from its edges to an answer."""
        tracker = self.tracker
        view = View(frame.pixels, frame.sketch, self._answers.camera.levelling)  # edges
        standstill = self._follow_standstill(view, frame.pose, now)
        compared = tracker.compare(view, now)  # matcher
        margins = likelihood.measure(compared, self._map)
        sighting = tracker.update(compared, margins, frame.pose, now, standstill.still)  # filter
        if levelling := self._knocks.follow(sighting, now):
            self._answers.camera.levelling, self._standstill = levelling, None
            return self.look(frame, place, now, remember)
        self._follow_turn(sighting, frame.pose)
        match = best_match(self._map, sighting)
        knows_places = now - self.oldest >= self._wait
        if knows_places:  # pose and name
            place = self._answers.give(place, sighting, match)
        sure = match if match and match.probability >= SURE else None
        if sure and place.pose:
            place = replace(place, pose=tracker.reckoning.correct(place.pose, sighting.stepped))
        pose = best_pose(frame.pose, place.pose)
        moment = Moment(now, tracker.track.travelled, sighting.stepped, pose, remember)
        pictures = match.pictures if match else ()
        place = self._watch.look(place, view, pictures, standstill, moment)  # change
        unmoved = standstill.still or standstill.intruded
        if remember and knows_places and unmoved and standstill.seconds >= self._wait:
            place = as_familiar(place, sighting)
        if remember and self._remember(frame, place, sighting, sure, standstill, now):  # map
            place = replace(place, remembered=True)
        return place

    def get_used_to_view(self) -> None:
        """Take what a standing camera now sees for normal."""
        self._standstill = None

    def _remember(
        self,
        frame: Frame,
        place: Place,
        sighting: Sighting,
        sure: Match | None,
        standstill: Standstill,
        now: float,
    ) -> bool:
        """Bring the map up to date, and say whether the frame became a keyframe."""
        view = sighting.compared.view
        self._answers.camera.keep()
        standstill.get_used_to(view, place.change >= 0.5, now, self._wait)
        if sure:
            self.upkeep.label(
                sure.keyframe.place, frame.name, frame.pose, sure.offset, sure.likeness
            )
        elif standstill.parked and sighting.resting_at:
            # A localiser may be heard only after the place where the robot started was made.
            start = sighting.resting_at
            pose = None if start.pose and not start.pose.odometry else frame.pose
            self.upkeep.label(start.place, frame.name, pose)
        # What may be only a passer-by must not push another keyframe out.
        has_room = len(self._map.keyframes) < self._map.capacity or not standstill.parked
        if standstill.intruded or not (has_room and (sighting.stepped or not self._map.keyframes)):
            return False
        keyframe = partial(frame.as_keyframe, view, place)
        kept = self.upkeep.add_step(sighting, keyframe, now, self._watch.events.in_view)
        if kept:
            self.oldest = min(self.oldest, now)
        return kept

    def _follow_turn(self, sighting: Sighting, pose: Pose | None) -> None:
        """Learn what the robot's turn since the last step has done to the view."""
        matches, shift = sighting.compared.matches, None
        if pose and sighting.compared.follows and matches.likeness[-1] >= LEAST_OVERLAP:
            shift = complex(*matches.alignment.shift(-1))
        self._answers.camera.turning.follow(pose, shift, sighting.stepped)

    def _follow_standstill(self, view: View, pose: Pose | None, now: float) -> Standstill:
        """If the camera turns out not to have moved, take back the steps that passers-by caused."""
        standstill, tracker = self._standstill, self.tracker
        if standstill and not standstill.blocked:
            self._at_rest = tracker.track, self.upkeep.trail, self._map.next_id
        if not (standstill and standstill.holds(view, tracker.track.usual.scenery, pose, now)):
            self._standstill = standstill = Standstill(view, pose, now)
        elif standstill.still:
            tracker.track, self.upkeep.trail, first_id = self._at_rest
            self.upkeep.take_back(first_id)
        return standstill
