"""Follows the robot over the map, from one view to the next."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from xtree_ros.vision.places import filter as bayes
from xtree_ros.vision.places import likelihood
from xtree_ros.vision.places.keyframes import Keyframe
from xtree_ros.vision.places.likelihood import EARLIER, USUAL_OVERLAP, Margins
from xtree_ros.vision.places.map import Map
from xtree_ros.vision.places.matcher import SHORTLIST, STEP, Comparison, compare
from xtree_ros.vision.places.poses import Pose
from xtree_ros.vision.places.recent import RecentKeyframes
from xtree_ros.vision.places.reckoning import Reckoning
from xtree_ros.vision.places.tuning import FITTED
from xtree_ros.vision.places.usual import UsualView
from xtree_ros.vision.places.view import NOISE, View
from xtree_ros.vision.settings import Settings

HINDSIGHT = 40  # steps that are kept, so that a later view can still say where they were
FOLLOWED = 3  # places of the belief whose neighbours are compared, whatever their signatures say
EXPECTED = -3, -1, 0, 1, 2, 3, 5  # links from each of those
UNRELATED = 0.35  # a view that is less like the last step's has nothing in common with it


@dataclass(frozen=True, eq=False)
class Step:
    """One turn of the filter."""

    margins: Margins
    overlap: float  # the view's likeness to that of the step before
    cues: np.ndarray
    motion: bayes.Motion
    belief: np.ndarray

    @cached_property
    def where(self) -> np.ndarray:
        """The probability of each of `margins.places`, and last that of new ground."""
        return self.belief.sum(axis=0)


class Sighting(NamedTuple):
    """What one view says about where the robot is."""

    compared: Comparison
    step: Step
    near: list[int]  # which of the step's places are the likeliest stretch, from its middle out
    probability: float  # that the robot is on that stretch
    stepped: bool = False  # whether the view has moved on from the last step's
    resting_at: Keyframe | None = None  # one just behind the robot, less than a step from the view


class Track(NamedTuple):
    """The robot's last steps, the view at the last, and how far it has come in least steps."""

    usual: UsualView
    steps: tuple[Step, ...] = ()
    view: View | None = None
    travelled: float = 0.0


class Tracker:
    """Where the robot is on one route."""

    def __init__(self, graph: Map, settings: Settings) -> None:
        self.track = Track(UsualView.of(graph.keyframes))
        self.recent = RecentKeyframes(settings.recent_seconds)
        self.reckoning = Reckoning(graph)
        self._map = graph
        self._first_id = graph.next_id
        self._window: deque[tuple[Margins, float]] = deque(maxlen=settings.history)
        self._last_matched: View | None = None

    def restarted(self) -> Tracker:
        """Return a tracker on the same route that does not know where the robot is."""
        other = copy(self)
        other.track = Track(UsualView.of(self._map.keyframes), travelled=self.track.travelled)
        other.reckoning, other.recent = Reckoning(self._map), RecentKeyframes(0)
        return other

    def compare(self, view: View, now: float) -> Comparison:
        """Compare a live view with the keyframes that it may show."""
        left = self.recent.left(self._map.keyframes, now, self.track.travelled)
        return self.compare_with_first(view, left)

    def compare_with_first(self, view: View, left: int) -> Comparison:
        """Do so when only the first `left` keyframes may be an answer."""
        track, keyframes = self.track, self._map.keyframes
        fresh_id = max(self._first_id, self._map.next_id - HINDSIGHT)
        return compare(
            view, track.usual, keyframes, left, self._expected(), track.view, fresh_id=fresh_id
        )

    def update(
        self, compared: Comparison, margins: Margins, pose: Pose | None, now: float, still: bool
    ) -> Sighting:
        """Turn the filter. A view that is no step stands in for the last, so none counts twice."""
        track, view = self.track, compared.view
        self.reckoning.follow(pose)
        resting_at = self._resting_at(compared)
        if resting_at:
            self.recent.in_view(resting_at.id, track.travelled)
        unmoved = track.view and (still or _same_view(compared, track.view))
        if unmoved and not self.reckoning.has_moved_on(now):
            step = self._step(margins, track.steps[-1].overlap, track.steps[:-1])
            return Sighting(compared, step, *self._likeliest(step), False, resting_at)

        overlap = float(compared.matches.likeness[-1]) if track.view else USUAL_OVERLAP
        self.reckoning.add_step(now, cut=overlap < UNRELATED)
        step = self._step(margins, overlap, track.steps)
        length = 0.0 if resting_at else max(1.0, (1 - overlap) / (1 - STEP))
        steps = (*track.steps, step)[-HINDSIGHT:]
        self.track = Track(track.usual.after(view.cells), steps, view, track.travelled + length)
        return Sighting(compared, step, *self._likeliest(step), True, resting_at)

    def match(self, view: View) -> Sighting:
        """Take a view as a step, by nothing but it and the views within `history`."""
        keyframes, last = self._map.keyframes, self._last_matched
        usual, self._last_matched = UsualView.of(keyframes), view
        compared = compare(view, usual, keyframes, len(keyframes), (), last, 3 * SHORTLIST)
        overlap = float(compared.matches.likeness[-1])
        alone = compared._replace(follows=False)  # the last view may be outside `history`
        self._window.append((likelihood.measure(alone, self._map), overlap))
        steps: list[Step] = []
        for margins, overlap in self._window:
            steps.append(self._step(margins, overlap if steps else USUAL_OVERLAP, steps))
        return Sighting(compared, steps[-1], *self._likeliest(steps[-1]))

    def _likeliest(self, step: Step) -> tuple[list[int], float]:
        return bayes.likeliest(self._map, step.margins.places, step.where)

    def _resting_at(self, compared: Comparison) -> Keyframe | None:
        behind = range(compared.candidates, len(compared.keyframes))
        alike = (compared.keyframes[i] for i in behind if compared.matches.same_view(i))
        return next((k for k in alike if self.reckoning.is_beside(k.pose)), None)

    def _expected(self) -> list[int]:
        """Return the keyframes of the places the robot may come to next, with their flanks."""
        if not self.track.steps:
            return []
        step, graph = self.track.steps[-1], self._map
        likeliest = np.argsort(-step.where[:-1])[:FOLLOWED].tolist()
        places = {
            place
            for index in likeliest
            for place, links in graph.around(step.margins.places[index]).items()
            if links in EXPECTED
        }
        return [graph.keyframes.index_of(view) for p in places for view in graph.places[p].views]

    def _step(self, margins: Margins, overlap: float, before: Sequence[Step]) -> Step:
        """Turn the filter once."""
        places, last = margins.places, before[-1] if before else None
        by_pose, ruled_out = self.reckoning.weigh(places)
        earlier = [step.margins for step in before[-EARLIER:]]
        cues = likelihood.cues(margins, earlier, overlap, backed=by_pose > 0)
        log_ratios = likelihood.log_ratios(cues, FITTED)
        log_ratios = likelihood.with_pose(log_ratios, by_pose, margins, FITTED)
        driven = bayes.driven(self._map, last.margins.places if last else (), places)
        motion = bayes.Motion(driven, ~ruled_out / max(1, len(places)))
        if last:
            prior = bayes.predicted(last.belief, motion, FITTED)
        else:
            prior = bayes.begun(motion.entered, FITTED)
        belief = bayes.corrected(prior, log_ratios)
        return Step(margins, overlap, cues, motion, belief)


def _same_view(compared: Comparison, last: View) -> bool:
    return compared.matches.same_view(-1) or not compared.view.sketch.differs(last.sketch, NOISE)
