"""Have I been here, and is this new?"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

from xtree_ros.storage.state import State
from xtree_ros.vision.layers.classes.classes import MAX_NAME
from xtree_ros.vision.layers.concepts import Concepts
from xtree_ros.vision.layers.sketch import BLANK, Sketch
from xtree_ros.vision.places import editing
from xtree_ros.vision.places.answers import Answers, best_match
from xtree_ros.vision.places.change_monitor import ChangeMonitor
from xtree_ros.vision.places.changes.event import Event
from xtree_ros.vision.places.clock import Clock, checked_stamp
from xtree_ros.vision.places.keyframes import Keyframe
from xtree_ros.vision.places.map import Map
from xtree_ros.vision.places.place import Place
from xtree_ros.vision.places.poses import Pose, aged, checked_pose
from xtree_ros.vision.places.reckoning import Reckoning
from xtree_ros.vision.places.route import Observation, Route
from xtree_ros.vision.places.saving import map_state, restore_map
from xtree_ros.vision.places.standstill import PATIENCE_SECONDS
from xtree_ros.vision.places.turning import Turning
from xtree_ros.vision.places.view import SKETCH_NOISE, View
from xtree_ros.vision.settings import Settings

ANSWER_SECONDS = 0.199  # an answer stands for this long, unless the view changes suddenly
SUDDEN_SHARE = 0.5  # a change is sudden from this share of the view's contrast
SUDDEN_GREY = 22.0  # or from this many grey values


class PlaceMemory:
    """Keeps a map of places, and names the one that a frame shows.

    A live camera calls `observe` with every frame. To compare two recordings frame for frame, call
    `remember` and `match` instead.

    Attributes:
        problem: Why the last frame got no answer, or what was assumed to give one; or "".
        incoming_source: What the poses that now come with the frames rest on, such as a topic.
        pose_source: The same for the localiser's poses that the map was last given.
        map: The places, and the links between them.
        route: The present drive, whose `look` takes a frame from its edges to an answer.
    """

    def __init__(self, settings: Settings) -> None:
        self._name = self.problem = self.incoming_source = self.pose_source = ""
        self._settings = settings
        self.map = Map(settings.max_keyframes)
        self._answers = Answers(self.map, settings.min_score)
        self._changes = ChangeMonitor(self.map, self._answers.camera)
        self._frames = 0
        self._remembering = False  # at the last frame
        self.begin_route()

    def __len__(self) -> int:
        return len(self.map.keyframes)

    @property
    def name(self) -> str:
        """The name that places get from here on, while they are remembered. "" gives none."""
        return self._name

    @name.setter
    def name(self, name: str) -> None:
        self._name = _checked_name(name)

    @property
    def keyframes(self) -> Sequence[Keyframe]:
        """The views of all the places, in the order in which they were kept."""
        return self.map.keyframes

    @property
    def revision(self) -> int:
        """A number that grows whenever the map changes."""
        return self.map.revision

    @property
    def turning(self) -> Turning:
        """How the scene moves in the frame as the robot turns."""
        return self._answers.camera.turning

    def begin_route(self) -> None:
        """Start another recording: forget where the robot is, and let every keyframe answer."""
        self.route = Route(self.map, self._answers, self._changes, self._settings)
        self._clock = Clock(max(self._settings.recent_seconds, PATIENCE_SECONDS))
        self._first_id = self.map.next_id
        self.forget_odometry()

    def forget_odometry(self) -> None:
        """Drop the poses that are in an odometry frame. Call it when that frame has restarted."""
        self.route.mapper.forget_odometry()
        self.route.tracker.reckoning = Reckoning(self.map)
        self._changes.events.log.forget_positions()
        self.turning.begin_route()
        self._standing: tuple[Place, Sketch, float] | None = None  # an answer, its view and time

    def observe(
        self, concepts: Concepts, stamp_ns: int, remember: bool = True, pose: Pose | None = None
    ) -> Place:
        """Answer a camera's next frame, and with `remember` keep it if it shows new ground."""
        pose = checked_pose(pose)
        place = self._next(stamp_ns)
        self._clock.advance(place.stamp_ns)
        self.turning.geometry = concepts.geometry
        if not self._settings.max_keyframes:
            return place
        if not concepts.sketch.differs(BLANK, SKETCH_NOISE):
            self.problem, self._standing = "the view is dark or blank", None
            return place
        if answer := self._answer_that_stands(concepts.sketch):
            return replace(
                answer, frame=place.frame, stamp_ns=place.stamp_ns, remembered=False, events=()
            )
        place = self.route.look(self._observation(concepts, pose), place, self._clock.now, remember)
        self._remembering = remember
        if remember and pose and not pose.odometry:
            self.pose_source = self.incoming_source
        self._standing = place, concepts.sketch, self._clock.now
        self.problem = self._problem(place, remember)
        return place

    def remember(self, concepts: Concepts, stamp_ns: int = 0, pose: Pose | None = None) -> Place:
        """Make this frame a keyframe, whatever it shows."""
        if not self._settings.max_keyframes:
            raise ValueError("max_keyframes is 0, so no frame can be remembered")
        seen, number = self._observation(concepts, checked_pose(pose)), self.map.next_id
        place = self._next(stamp_ns)
        self.route.oldest = -math.inf
        self.map.add(seen.as_keyframe(self._view(seen), place, number))
        if number > self._first_id and number - 1 in self.map.places:
            self.map.link(number - 1, number, 1)
        self.map.trim()
        return replace(place, remembered=True)

    def match(self, concepts: Concepts, stamp_ns: int = 0) -> Place:
        """Answer this frame as the next step, from all the keyframes and `history` frames."""
        seen = self._observation(concepts, None)
        recognition = self.route.tracker.match(self._view(seen))
        match = best_match(self.map, recognition, by_looks=True)
        place = self._answers.give(self._next(stamp_ns), recognition, match)
        return self._changes.compare(
            place, recognition.compared.view, match.references if match else ()
        )

    def finish_events(self) -> list[Event]:
        """Return the events of the changes that are still in view. Call it after the last frame."""
        return self._changes.events.finish(self._remembering)

    def accept(self) -> int:
        """Make every change that has been seen normal, and return how many there were."""
        self.route.get_used_to_view()
        self._standing = None
        return self._changes.events.accept()

    def rename(self, old: str | Collection[int], new: str) -> None:
        """Give a name, or with "" none, to the places that have the name or the ids `old`."""
        place_ids = editing.named(self.map, old) if isinstance(old, str) else old
        editing.check_places(self.map, place_ids)
        new = _checked_name(new)
        for place_id in place_ids:
            self.map.rename(place_id, new)
        self._standing = None

    def forget(self, ids: Collection[int]) -> None:
        """Remove places, with all their views."""
        editing.check_places(self.map, ids)
        for place_id in set(ids):
            self.map.remove(place_id)
        self.begin_route()

    def merge(self, other: PlaceMemory) -> int:
        """Add a map whose poses share a frame, and return how many places were on both."""
        common = editing.merge(self.map, other.map, self._frames)
        self._frames += other._frames
        self.begin_route()
        return common

    def state(self) -> State:
        state = map_state(self.map)
        state.values |= {"frames": self._frames, "pose_source": self.pose_source}
        self._answers.camera.add_to(state)
        self._changes.events.log.add_to(state)
        return state

    def restore(self, state: State) -> None:
        """Fill a new memory from a snapshot."""
        self._frames, self.pose_source = state.count("frames"), str(state.values["pose_source"])
        self._answers.camera.restore(state)
        self._changes.events.log.restore(state)
        restore_map(state, self.map)
        self.begin_route()

    def _observation(self, concepts: Concepts, pose: Pose | None) -> Observation:
        pixels = concepts.frame if concepts.bgr is None else concepts.bgr
        return Observation(pixels, concepts.sketch, pose, self.name)

    def _view(self, seen: Observation) -> View:
        return View(seen.pixels, seen.sketch, self._answers.camera.levelling)

    def _answer_that_stands(self, sketch: Sketch) -> Place | None:
        """Return the last answer, if it is so young and its view so alike that it will do."""
        if self._standing is None:
            return None
        answer, answered, when = self._standing
        sudden = max(SKETCH_NOISE, min(SUDDEN_SHARE * sketch.contrast, SUDDEN_GREY))
        age = self._clock.now - when
        if age >= ANSWER_SECONDS or sketch.differs(answered, sudden):
            return None
        return replace(answer, pose=aged(answer.pose, age)) if answer.pose else answer

    def _problem(self, place: Place, remember: bool) -> str:
        if self._clock.frozen:
            return "the frames' stamps do not move, so 30 frames are counted as a second"
        if place.novelty >= 0:
            return ""
        if not (remember or len(self)):
            return "the map is empty, and nothing is being remembered"
        return f"no keyframe is older than recent_seconds ({self._settings.recent_seconds:g}) yet"

    def _next(self, stamp_ns: int) -> Place:
        stamp_ns = checked_stamp(stamp_ns)
        self._frames += 1
        return Place(self._frames - 1, stamp_ns)


def _checked_name(name: str) -> str:
    if not isinstance(name, str):
        raise TypeError(f"a name must be text, not {name!r}")
    if len(name := name.strip()) > MAX_NAME:
        raise ValueError(f"a name can have {MAX_NAME} letters, not {len(name)}")
    return name
