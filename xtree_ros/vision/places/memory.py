"""Have I been here, and is this new?"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from xtree_ros.storage.state import State
from xtree_ros.vision.layers import patches
from xtree_ros.vision.layers.concepts import Concepts
from xtree_ros.vision.layers.sketch import BLANK, Sketch
from xtree_ros.vision.places import keyframes
from xtree_ros.vision.places.appearance import Appearance, resemblance
from xtree_ros.vision.places.keyframes import Keyframe, Keyframes
from xtree_ros.vision.places.poses import Pose
from xtree_ros.vision.places.sequence import confidence, sequence_scores
from xtree_ros.vision.settings import Settings

STEP = 0.45  # a step is a change of view by this share of its contrast,
LONG_STEP = 20.0  # or by this many grey levels
ANSWER_NS = 200_000_000  # between steps, an answer stands for this long
SETTLED_NS = 3_000_000_000  # a smaller change is a step too, once it has lasted this long
REVISIT = 0.93  # the score from which a match counts as a revisit
TWIN = 0.7  # a keyframe that resembles a view this much is the match, whatever came before
INTRUSION = (0.2, 0.45), (0.0, 0.8)  # from a local change in a known place to its novelty
LASTING = 3  # answers in a row that must show such a change
KNOWN = 0.5  # a step is remembered unless it is a revisit that is less novel than this


@dataclass(frozen=True, eq=False)
class Place:
    """What the memory says of one frame. Score and novelty are NaN while it cannot say."""

    frame: int  # this frame's number
    stamp_ns: int
    match: Keyframe | None = None  # the likeliest keyframe, however unlikely
    score: float = math.nan  # how sure the match is, from 0 to 1
    novelty: float = math.nan  # 0 is familiar, 1 is new
    remembered: bool = False  # whether this frame became a keyframe
    change: float = math.nan
    offset: float = math.nan
    pose: Pose | None = None
    _looks: tuple[Appearance, Appearance] | None = field(default=None, repr=False)

    @property
    def revisit(self) -> bool:
        """Whether the match is sure enough to say "I have been here"."""
        return self.score >= REVISIT

    def difference(self) -> np.ndarray | None:
        """Return how unlike the match each cell of a grid over the frame is, from 0 to 1."""
        return None if self._looks is None else self._looks[0].difference(self._looks[1])


class View(NamedTuple):
    clock: int
    sketch: Sketch
    look: Appearance


class PlaceMemory:
    """Remembers keyframes, and names the one that a frame shows.

    A live camera calls `observe` with every frame. The memory moves on by steps, which are changes
    of view and not ticks of a clock, so neither speed nor standing still matters. To compare
    recordings frame for frame, call `remember` and `match` instead.
    """

    def __init__(
        self,
        settings: Settings,
        encode: Callable[[np.ndarray], Concepts],
        revision: Callable[[], int],
    ) -> None:
        self._settings, self._encode, self._learner_revision = settings, encode, revision
        self.name = ""  # given to the keyframes from here on
        self._recent_ns = round(self._settings.recent_seconds * 1e9)
        self._keyframes = Keyframes(self._settings.max_keyframes, self._describe)
        self._frames = 0
        self._pose: Pose | None = None
        self._clock = 0  # nanoseconds that only run forwards
        self.begin_route()

    def __len__(self) -> int:
        return len(self._keyframes)

    problem = ""

    @property
    def keyframes(self) -> list[Keyframe]:
        return [self._keyframes[index] for index in range(len(self))]

    @property
    def revision(self) -> int:
        return self._keyframes[-1].frame + 1 if len(self) else 0

    def forget_odometry(self) -> None:
        """Call this when the odometry frame has restarted."""

    def begin_route(self) -> None:
        """Start another recording: forget the latest steps, and let every keyframe be an answer."""
        self._last_known = self._clock  # the keyframes made since are the robot's own trail
        self._clock += self._recent_ns + 1
        self._stamp_ns: int | None = None
        self._view: View | None = None  # the present one; None while the camera sees nothing
        self._answer, self._answer_due = Place(0, 0), 0  # about that view
        self._novelties = deque([0.0], maxlen=LASTING)
        self._steps: deque[View] = deque(maxlen=self._settings.history)  # newest first
        self._rows = np.empty((0, len(self)), np.float32)  # steps by keyframes: how alike they are

    def observe(
        self, concepts: Concepts, stamp_ns: int, remember: bool = True, pose: Pose | None = None
    ) -> Place:
        """Answer a camera's next frame, and keep it if it is a step to somewhere new."""
        place, self._pose = self._next(stamp_ns), pose
        if not self._settings.max_keyframes:
            return place
        self._keyframes.keep_up(self._revision)
        stepped = self._is_step(concepts.sketch)
        if stepped or self._clock >= self._answer_due:
            self._answer, self._answer_due = place, self._clock + ANSWER_NS
            self._view = view = self._see(concepts, stepped)
            if view is not None:
                row = self._keyframes.resemblance(view.look)
                answer = self._match(view, row, self._answerable(row), place, stepped)
                self._answer = self._steadied(answer)
                known = answer.revisit and answer.novelty < KNOWN
                if stepped and remember and not known:
                    return self._keep(concepts, view.look, self._answer)
        return replace(self._answer, frame=place.frame, stamp_ns=place.stamp_ns)

    def remember(self, concepts: Concepts, stamp_ns: int = 0) -> Place:
        """Make this frame a keyframe, whatever it shows."""
        if not self._settings.max_keyframes:
            raise ValueError("max_keyframes is 0, so no frame can be remembered")
        return self._keep(concepts, self._appearance(concepts), self._next(stamp_ns))

    def match(self, concepts: Concepts, stamp_ns: int = 0) -> Place:
        """Answer this frame as the next step, from all the keyframes."""
        place = self._next(stamp_ns)
        view = View(self._clock, concepts.sketch, self._appearance(concepts))
        return self._match(view, self._keyframes.resemblance(view.look), len(self), place, True)

    def refresh(self) -> None:
        """Encode every stale keyframe again now. `observe` does one a frame."""
        self._keyframes.refresh(self._revision)

    def state(self) -> State:
        state = self._keyframes.state(self._revision)
        state.values["frames"] = self._frames
        return state

    def restore(self, state: State) -> None:
        """Fill a new memory from a snapshot."""
        self._frames = state.count("frames")
        self._keyframes.restore(state, self._clock, self._revision)
        self.begin_route()

    @property
    def _revision(self) -> int:
        return self._learner_revision()

    def _next(self, stamp_ns: int) -> Place:
        """Count a frame. Time that jumps back, as when a bag loops, stands still instead."""
        stamp_ns = int(stamp_ns)
        if self._stamp_ns is not None:
            self._clock += min(max(0, stamp_ns - self._stamp_ns), self._recent_ns + ANSWER_NS)
        self._stamp_ns = stamp_ns
        self._frames += 1
        return Place(self._frames - 1, stamp_ns)

    def _is_step(self, now: Sketch) -> bool:
        """Say whether the view has changed much since the last step, or a little and for good."""
        least, view = self._settings.min_change, self._view
        if not self._steps:
            return now.differs(BLANK, least)
        if view and view is not self._steps[0] and self._clock - view.clock >= SETTLED_NS:
            return True
        return now.differs(self._steps[0].sketch, max(least, min(STEP * now.contrast, LONG_STEP)))

    def _see(self, concepts: Concepts, stepped: bool) -> View | None:
        """Return the frame as a view, or the present view if only noise sets them apart."""
        now, least = concepts.sketch, self._settings.min_change
        if not now.differs(BLANK, least):
            return None
        if stepped or self._view is None or now.differs(self._view.sketch, least):
            return View(self._clock, now, self._appearance(concepts))
        return self._view

    def _answerable(self, row: np.ndarray) -> int:
        """Count the keyframes that are neither recent nor, on the move, just behind the robot."""
        moving_since = self._clock
        for step in self._steps:
            if moving_since - step.clock >= self._recent_ns:  # it stood still here
                break
            moving_since = step.clock
        count = self._keyframes.made_by(min(self._clock - self._recent_ns, moving_since - 1))
        known = self._keyframes.made_by(self._last_known)
        if known < count < len(self):
            # A long corridor looks alike for many steps. To come back, the robot must have left.
            (unlike,) = (row[:count] <= np.median(row[:count])).nonzero()
            return max(known, unlike.item(-1) + 1)
        return count

    def _match(self, view: View, row: np.ndarray, count: int, place: Place, stepped: bool) -> Place:
        """Find a view among the first `count` keyframes, given its resemblance to each."""
        has_twin = count and row[:count].max() >= TWIN
        self._keyframes.sharpen(row[:count], view.look)
        earlier = self._rows[: self._settings.history - 1] if stepped else self._rows[1:]
        rows = np.concatenate([row[None], earlier])
        if stepped:
            self._steps.appendleft(view)
            self._rows = rows
        if not count:
            return place
        scores = sequence_scores(rows[:, :count])
        best = int((row[:count] if has_twin else scores).argmax())
        other = self._keyframes.appearance(best)
        score = confidence(scores.item(best), view.look.agreement(other), len(rows))
        novelty = 1 - score
        if score >= REVISIT:
            novelty = max(novelty, float(np.interp(view.look.intrusion(other), *INTRUSION)))
            self._last_known = self._clock
            self._keyframes.use(best, self._clock)
        match, looks = self._keyframes[best], (view.look, other)
        return Place(place.frame, place.stamp_ns, match, score, novelty, _looks=looks)

    def _steadied(self, answer: Place) -> Place:
        """Count a change in a known place only if it lasts: near things shift on the move."""
        self._novelties.append(answer.novelty if answer.revisit else 0.0)
        if not answer.revisit:
            return answer
        return replace(answer, novelty=max(1 - answer.score, min(self._novelties)))

    def _keep(self, concepts: Concepts, look: Appearance, place: Place) -> Place:
        keyframe = Keyframe(
            place.frame, place.stamp_ns, _small(concepts.image), self._pose, self.name
        )
        dropped = self._keyframes.add(keyframe, look, self._clock, self._revision)
        column = resemblance(look.signature, [step.look.signature for step in self._steps])
        kept = self._rows if dropped is None else np.delete(self._rows, dropped, axis=1)
        self._rows = np.concatenate([kept, column[:, None]], axis=1)
        return replace(place, remembered=True)

    def _appearance(self, concepts: Concepts) -> Appearance:
        """Describe a frame exactly as its keyframe would be described."""
        small = _small(concepts.image)
        return Appearance(concepts) if small is concepts.image else self._describe(small)

    def _describe(self, image: np.ndarray) -> Appearance:
        return Appearance(self._encode(image))


def _small(image: np.ndarray) -> np.ndarray:
    return image if image.size <= keyframes.MAX_PIXELS else patches.scaled(image, 80)
