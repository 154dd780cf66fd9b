"""Have I been here, and is this new?"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from xtree_ros.storage.state import State, require
from xtree_ros.vision.layers.concepts import Concepts
from xtree_ros.vision.layers.sketch import BLANK
from xtree_ros.vision.places.answers import Answers
from xtree_ros.vision.places.clock import Clock
from xtree_ros.vision.places.evidence import Experience, Margins, likelihood_ratios
from xtree_ros.vision.places.filter import Belief
from xtree_ros.vision.places.keyframes import Keyframe, Keyframes
from xtree_ros.vision.places.place import Place
from xtree_ros.vision.places.poses import Pose
from xtree_ros.vision.places.recent import RecentKeyframes
from xtree_ros.vision.places.saving import map_state, restore_map
from xtree_ros.vision.places.search import SHORTLIST, Search
from xtree_ros.vision.places.standstill import PATIENCE_SECONDS, Standstill
from xtree_ros.vision.places.view import NOISE, View
from xtree_ros.vision.settings import Settings

UNSURE = 0.1
ANSWER_SECONDS = 0.199  # an answer stands for this long,
SUDDEN = 0.35, 15.0  # unless the view changes by this share of its contrast, or these grey values


class Track(NamedTuple):
    """The robot's last step."""

    view: View | None = None
    pose: Pose | None = None
    before: Belief = Belief()
    belief: Belief = Belief()
    steps: int = 0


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
        self._frames = self._next_id = 0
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
        self._recent = RecentKeyframes(self._settings.recent_seconds)
        self._track, self._experience = Track(), Experience()
        self._standstill: Standstill | None = None
        self._at_rest = Track(), 0  # the track and the next id, when the camera was last still
        self._last: tuple[View, Place, float] | None = None  # the standing answer and its time
        self._first_made = -float("inf") if len(self) else float("inf")
        self.forget_odometry()

    def forget_odometry(self) -> None:
        """Drop the poses that are in an odometry frame. Call it when that frame has restarted."""
        for index, keyframe in enumerate(self._keyframes):
            if keyframe.pose and keyframe.pose.odometry:
                self._keyframes.update(index, pose=None)
        self._track, self._last = self._track._replace(pose=None), None

    def observe(
        self, concepts: Concepts, stamp_ns: int, remember: bool = True, pose: Pose | None = None
    ) -> Place:
        """Answer a camera's next frame, and with `remember` keep it if it shows new ground."""
        pose = _checked(pose)
        place = self._next(stamp_ns)
        self._clock.advance(place.stamp_ns)
        if not self._settings.max_keyframes:
            return place
        if not concepts.sketch.differs(BLANK, NOISE):
            self.problem, self._last = "the view is dark or blank", None
            return place
        if self._last and self._still_stands(concepts):
            answer = self._last[1]
            return replace(answer, frame=place.frame, stamp_ns=place.stamp_ns, remembered=False)
        view = _view(concepts)
        place = self._look(view, place, remember, pose)
        self._last = view, place, self._clock.now
        self.problem = self._problem(place, remember)
        return place

    def remember(self, concepts: Concepts, stamp_ns: int = 0, pose: Pose | None = None) -> Place:
        """Make this frame a keyframe, whatever it shows."""
        if not self._settings.max_keyframes:
            raise ValueError("max_keyframes is 0, so no frame can be remembered")
        self._first_made = -float("inf")
        return self._keep(_view(concepts), self._next(stamp_ns), _checked(pose))

    def match(self, concepts: Concepts, stamp_ns: int = 0) -> Place:
        """Answer this frame as the next step, from all the keyframes and `history` frames."""
        view, place = _view(concepts), self._next(stamp_ns)
        search = Search(view, self._keyframes, len(self), len(self), shortlist=3 * SHORTLIST)
        ratios = likelihood_ratios(Margins.of(search).spreads())
        route, history = self._keyframes.ids, self._settings.history
        belief = self._track.belief.after(route, search.at, ratios, history, carry=False)
        self._track = Track(belief=belief)
        return self._answers.give(place, view, search, belief)

    def state(self) -> State:
        state = map_state(self._keyframes)
        turns = list(self._answers.field.sums)
        state.values |= {"frames": self._frames, "next_id": self._next_id, "turns": turns}
        return state

    def restore(self, state: State) -> None:
        """Fill a new memory from a snapshot."""
        self._frames, self._next_id = state.count("frames"), state.count("next_id")
        squares, products = map(float, state.values["turns"])
        require(abs(squares) + abs(products) < 1e18, "its turns are wrong")
        self._answers.field.sums = [squares, products]
        restore_map(state, self._keyframes)
        require((self._keyframes.ids < self._next_id).all(), "the keyframes' ids are wrong")
        self.begin_route()

    def _look(self, view: View, place: Place, remember: bool, pose: Pose | None) -> Place:
        """Search, filter, answer, and bring the map up to date."""
        now, keyframes = self._clock.now, self._keyframes
        standstill = self._follow_standstill(view)
        track = self._track
        older, left = self._recent.counts(keyframes, now, track.steps)
        search = Search(
            view, keyframes, older, left, track.belief.expected(keyframes.ids), track.view
        )

        stepped = not standstill.still and search.stepped()
        margins = Margins.of(search)
        ratios = self._experience.ratios(search, margins, stepped)
        before = track.belief if stepped else track.before
        belief = before.after(
            keyframes.ids, search.at[: search.candidates], ratios, self._settings.history
        )
        if stepped:
            self._track = Track(view, pose, track.belief, belief, track.steps + 1)
            self._experience.add_step(search, margins, belief.probabilities[-1] < UNSURE)
            self._experience.keep_only(keyframes.ids)
            if remember and pose and (offset := search.turn()) is not None:
                self._answers.field.learn(track.pose, pose, offset)

        twin = search.twin()
        if twin is not None:
            self._recent.in_view(keyframes[twin].id, self._track.steps)
        wait = self._settings.recent_seconds
        at_home = remember and standstill.still and standstill.seconds >= wait
        if now - self._first_made >= wait:
            place = self._answers.give(place, view, search, belief, standstill if at_home else None)
        if remember:
            standstill.get_used_to(view, place.change >= 0.5, now, wait)
            self._label(place, twin if standstill.parked else None, pose)
            may_cost_a_keyframe = standstill.parked and len(self) == keyframes.capacity
            is_new = twin is None and belief.probabilities[-1] > UNSURE
            if stepped and is_new and not may_cost_a_keyframe:
                self._recent.add(self._next_id, now, self._track.steps)
                self._first_made = min(self._first_made, now)
                place = self._keep(view, place, pose)
        if standstill.still or standstill.view is view:
            self._at_rest = self._track, self._next_id
        return place

    def _follow_standstill(self, view: View) -> Standstill:
        """If the camera turns out not to have moved, take back the steps that passers-by caused."""
        if not (self._standstill and self._standstill.holds(view, self._clock.now)):
            self._standstill = Standstill(view, self._clock.now)
        elif self._standstill.still:
            self._track, first_id = self._at_rest
            self._keyframes.remove_from(first_id)
            self._recent.remove_from(first_id)
        return self._standstill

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
        self._keyframes.add(Keyframe(self._next_id, *parts), self._keyframes.gap_to(view.cells))
        self._next_id += 1
        return replace(place, remembered=True)

    def _still_stands(self, concepts: Concepts) -> bool:
        """Say whether the last answer is so young, and its view so alike, that it will do."""
        assert self._last is not None
        view, _, given = self._last
        sudden = max(NOISE, min(SUDDEN[0] * concepts.sketch.contrast, SUDDEN[1]))
        is_young = self._clock.now - given < ANSWER_SECONDS
        return is_young and not concepts.sketch.differs(view.sketch, sudden)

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


def _checked(pose: Sequence[Any] | None) -> Pose | None:
    """Take a Pose, or just x, y and yaw. Refuse numbers that would spoil a saved map."""
    if pose is None:
        return None
    x, y, yaw, frame, position_variance, yaw_variance, odometry = Pose(*pose)
    numbers = float(x), float(y), float(yaw), float(position_variance), float(yaw_variance)
    if not (all(abs(number) < 1e18 for number in numbers) and min(numbers[3:]) >= 0):
        raise ValueError(f"a pose needs finite numbers and no negative variance, not {pose}")
    return Pose(*numbers[:3], str(frame), *numbers[3:], bool(odometry))


def _view(concepts: Concepts) -> View:
    return View(concepts.frame, concepts.bgr, concepts.sketch)
