"""Have I been here, and is this new?"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from xtree_ros.storage.state import State, require
from xtree_ros.vision.layers.concepts import Concepts
from xtree_ros.vision.layers.sketch import BLANK, Sketch
from xtree_ros.vision.places.answers import Answers
from xtree_ros.vision.places.clock import Clock
from xtree_ros.vision.places.keyframes import Keyframe, Keyframes
from xtree_ros.vision.places.locating import aged
from xtree_ros.vision.places.place import Place
from xtree_ros.vision.places.poses import Pose, checked_pose
from xtree_ros.vision.places.saving import map_state, restore_map
from xtree_ros.vision.places.standstill import PATIENCE_SECONDS
from xtree_ros.vision.places.tracking import Tracker
from xtree_ros.vision.places.view import NOISE, View
from xtree_ros.vision.settings import Settings

ANSWER_SECONDS = 0.199  # an answer stands for this long,
SUDDEN = 0.5, 22.0  # unless the view changes by this share of its contrast, or these grey values


class PlaceMemory:
    """Remembers keyframes, and names the one that a frame shows.

    A live camera calls `observe` with every frame. To compare two recordings frame for frame, call
    `remember` and `match` instead.

    Attributes:
        name: The name that places get from here on, while they are remembered. "" gives none.
        problem: Why the last frame got no answer, or what was assumed to give one; or "".
    """

    def __init__(self, settings: Settings) -> None:
        self.name = self.problem = ""
        self._settings = settings
        self._keyframes = Keyframes(settings.max_keyframes)
        self._answers = Answers(self._keyframes, settings.min_score)
        self._frames = 0
        self.begin_route()

    def __len__(self) -> int:
        return len(self._keyframes)

    @property
    def keyframes(self) -> Sequence[Keyframe]:
        """The map, in the order in which it was driven."""
        return self._keyframes

    @property
    def revision(self) -> int:
        """A number that grows whenever the map changes."""
        return self._keyframes.revision

    def begin_route(self) -> None:
        """Start another recording: forget where the robot is, and let every keyframe answer."""
        self._clock = Clock(max(self._settings.recent_seconds, PATIENCE_SECONDS))
        self._tracker = Tracker(self._keyframes, self._settings)
        self._oldest = -math.inf if len(self) else math.inf  # when the first keyframe was made
        self.forget_odometry()

    def forget_odometry(self) -> None:
        """Drop the poses that are in an odometry frame. Call it when that frame has restarted."""
        for index, keyframe in enumerate(self._keyframes[:]):
            if keyframe.pose and keyframe.pose.odometry:
                self._keyframes.update(index, pose=None)
        self._answers.field.add_step(None, None)
        self._standing: tuple[Place, Sketch, float] | None = None  # an answer, its view and time

    def observe(
        self, concepts: Concepts, stamp_ns: int, remember: bool = True, pose: Pose | None = None
    ) -> Place:
        """Answer a camera's next frame, and with `remember` keep it if it shows new ground."""
        pose = checked_pose(pose)
        place = self._next(stamp_ns)
        self._clock.advance(place.stamp_ns)
        if not self._settings.max_keyframes:
            return place
        if not concepts.sketch.differs(BLANK, NOISE):
            self.problem, self._standing = "the view is dark or blank", None
            return place
        if answer := self._answer_that_stands(concepts.sketch):
            return replace(answer, frame=place.frame, stamp_ns=place.stamp_ns, remembered=False)
        place = self._look(_view(concepts), place, remember, pose)
        self._standing = place, concepts.sketch, self._clock.now
        self.problem = self._problem(place, remember)
        return place

    def remember(self, concepts: Concepts, stamp_ns: int = 0, pose: Pose | None = None) -> Place:
        """Make this frame a keyframe, whatever it shows."""
        if not self._settings.max_keyframes:
            raise ValueError("max_keyframes is 0, so no frame can be remembered")
        self._oldest = -math.inf
        return self._keep(_view(concepts), self._next(stamp_ns), checked_pose(pose))

    def match(self, concepts: Concepts, stamp_ns: int = 0) -> Place:
        """Answer this frame as the next step, from all the keyframes and `history` frames."""
        return self._answers.give(self._next(stamp_ns), self._tracker.match(_view(concepts)))

    def state(self) -> State:
        state = map_state(self._keyframes)
        state.values |= {"frames": self._frames, "turns": list(self._answers.field.sums)}
        return state

    def restore(self, state: State) -> None:
        """Fill a new memory from a snapshot."""
        self._frames = state.count("frames")
        squares, products = map(float, state.values["turns"])
        require(abs(squares) + abs(products) < 1e18, "its turns are wrong")
        self._answers.field.sums = [squares, products]
        restore_map(state, self._keyframes)
        self.begin_route()

    def _look(self, view: View, place: Place, remember: bool, pose: Pose | None) -> Place:
        """Find the view on the map, answer, and bring the map up to date."""
        now, wait = self._clock.now, self._settings.recent_seconds
        sighting = self._tracker.locate(view, now)
        standstill = self._tracker.standstill
        assert standstill is not None
        if now - self._oldest >= wait:
            at_home = remember and standstill.still and standstill.seconds >= wait
            place = self._answers.give(place, sighting, standstill if at_home else None)
        if not remember:
            return place

        standstill.get_used_to(view, place.change >= 0.5, now, wait)
        self._label(place, sighting.twin if standstill.parked else None, pose)
        if sighting.stepped:
            self._answers.field.add_step(pose, sighting.search.turn() if pose else None)
        # What may be only a passer-by must not push another keyframe out.
        has_room = len(self) < self._keyframes.capacity or not standstill.parked
        if (sighting.stepped or not len(self)) and sighting.is_new and has_room:
            self._tracker.made(self._keyframes.next_id, now)
            self._oldest = min(self._oldest, now)
            return self._keep(view, place, pose)
        return place

    def _label(self, place: Place, resting_at: int | None, pose: Pose | None) -> None:
        """Give the present place the name in force, and a pose if it has none that lasts."""
        match = place.match if place.revisit else None
        index = self._keyframes.index_of(match.id) if match else resting_at
        if index is None:
            return
        if self.name:
            self._keyframes.update(index, name=self.name)
        known = self._keyframes[index].pose
        if match and pose and (known is None or known.odometry > pose.odometry):
            turn = place.offset * self._answers.field.radians
            self._keyframes.update(index, pose=pose._replace(yaw=pose.yaw - turn))

    def _keep(self, view: View, place: Place, pose: Pose | None) -> Place:
        parts = place.frame, place.stamp_ns, pose, self.name, view.jpeg(), view.stored
        keyframe = Keyframe(self._keyframes.next_id, *parts)
        self._keyframes.add(keyframe, self._keyframes.gap_to(view.cells))
        return replace(place, remembered=True)

    def _answer_that_stands(self, sketch: Sketch) -> Place | None:
        """Return the last answer, if it is so young and its view so alike that it will do."""
        if self._standing is None:
            return None
        answer, answered, when = self._standing
        sudden = max(NOISE, min(SUDDEN[0] * sketch.contrast, SUDDEN[1]))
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
        self._frames += 1
        return Place(self._frames - 1, int(stamp_ns))


def _view(concepts: Concepts) -> View:
    return View(concepts.frame if concepts.bgr is None else concepts.bgr, concepts.sketch)
