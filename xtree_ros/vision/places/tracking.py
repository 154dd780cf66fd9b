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
from xtree_ros.vision.places.evidence import Evidence, measure_places
from xtree_ros.vision.places.keyframes import Keyframe
from xtree_ros.vision.places.likelihood import EARLIER_STEPS, USUAL_OVERLAP, Cues
from xtree_ros.vision.places.map import Map
from xtree_ros.vision.places.matcher import SAME_VIEW, SHORTLIST, Comparison, compare
from xtree_ros.vision.places.mean_view import MeanView
from xtree_ros.vision.places.poses import Pose
from xtree_ros.vision.places.recent import RecentKeyframes
from xtree_ros.vision.places.reckoning import Reckoning
from xtree_ros.vision.places.tuning import FITTED
from xtree_ros.vision.places.view import SKETCH_NOISE, View
from xtree_ros.vision.settings import Settings

HINDSIGHT_STEPS = 40  # steps that are kept, so that a later view can still say where they were
FOLLOWED_PLACES = 3  # the likeliest, whose neighbours are compared whatever their signatures say
EXPECTED_LINKS = -3, -1, 0, 1, 2, 3, 5  # links from each of those
LONG_SHORTLIST = 3 * SHORTLIST  # for `match`, which expects no place and is in no hurry
CUT = 0.35  # a view that is less like the last step's has nothing in common with it


@dataclass(frozen=True, eq=False)
class FilterStep:
    """One turn of the filter."""

    evidence: Evidence
    overlap: float  # the view's likeness to that of the step before
    cues: Cues
    motion: bayes.Motion
    belief: np.ndarray

    @cached_property
    def where(self) -> np.ndarray:
        """The probability of each of `evidence.places`, and last that of new ground."""
        return self.belief.sum(axis=0)


class Recognition(NamedTuple):
    """What one view says about where the robot is."""

    compared: Comparison
    step: FilterStep
    near: list[int]  # which of the step's places are the likeliest stretch, from its middle out
    probability: float  # that the robot is on that stretch
    stepped: bool  # whether the view has moved on from the last step's
    resting_at: Keyframe | None  # one just behind the robot, less than a step from the view


class Progress(NamedTuple):
    """The robot's last steps, the view at the last, and how far it has come, in steps."""

    mean_view: MeanView
    steps: tuple[FilterStep, ...] = ()
    view: View | None = None
    travelled: float = 0.0


class Tracker:
    """Where the robot is on one route."""

    def __init__(self, graph: Map, settings: Settings) -> None:
        self.progress = Progress(MeanView.of(graph.keyframes))
        self.recent = RecentKeyframes(settings.recent_seconds)
        self.reckoning = Reckoning(graph)
        self._map = graph
        self._first_id = graph.next_id
        self._window: deque[tuple[Evidence, float]] = deque(maxlen=settings.history)
        self._last_matched: View | None = None

    def restarted(self) -> Tracker:
        """Return a tracker on the same route that does not know where the robot is."""
        other = copy(self)
        other.progress = Progress(
            MeanView.of(self._map.keyframes), travelled=self.progress.travelled
        )
        other.reckoning, other.recent = Reckoning(self._map), RecentKeyframes(0)
        return other

    def compare(self, view: View, now: float) -> Comparison:
        """Compare a live view with the keyframes that it may show."""
        eligible = self.recent.count_left(self._map.keyframes, now, self.progress.travelled)
        return self.compare_with_first(view, eligible)

    def compare_with_first(self, view: View, eligible: int) -> Comparison:
        """Do so when only the first `eligible` keyframes may be an answer."""
        progress, keyframes = self.progress, self._map.keyframes
        fresh_id = max(self._first_id, self._map.next_id - HINDSIGHT_STEPS)
        return compare(
            view,
            progress.mean_view,
            keyframes,
            eligible=eligible,
            expected=self._expected(),
            last=progress.view,
            fresh_id=fresh_id,
        )

    def update(
        self, compared: Comparison, pose: Pose | None, now: float, still: bool = False
    ) -> Recognition:
        """Turn the filter. A view that is no step stands in for the last, so none counts twice."""
        progress, view = self.progress, compared.view
        evidence = measure_places(compared, self._map)
        self.reckoning.follow(pose)
        resting_at = self._resting_at(compared)
        if resting_at:
            self.recent.in_view(resting_at.id, progress.travelled)
        unmoved = progress.view and (still or _same_view(compared, progress.view))
        if unmoved and not self.reckoning.has_moved_on(now):
            step = self._step(evidence, progress.steps[-1].overlap, progress.steps[:-1])
            return self._recognition(compared, step, stepped=False, resting_at=resting_at)

        overlap = float(compared.matches.likeness[-1]) if progress.view else USUAL_OVERLAP
        self.reckoning.add_step(now, cut=overlap < CUT)
        step = self._step(evidence, overlap, progress.steps)
        length = 0.0 if resting_at else max(1.0, (1 - overlap) / (1 - SAME_VIEW))
        steps = (*progress.steps, step)[-HINDSIGHT_STEPS:]
        self.progress = Progress(
            progress.mean_view.after(view.cells), steps, view, progress.travelled + length
        )
        return self._recognition(compared, step, stepped=True, resting_at=resting_at)

    def match(self, view: View) -> Recognition:
        """Take a view as a step, by nothing but it and the views within `history`."""
        keyframes, last = self._map.keyframes, self._last_matched
        self._last_matched = view
        compared = compare(
            view, MeanView.of(keyframes), keyframes, last=last, length=LONG_SHORTLIST
        )
        overlap = float(compared.matches.likeness[-1])
        alone = compared._replace(follows=False)  # the last view may be outside `history`
        self._window.append((measure_places(alone, self._map), overlap))
        steps: list[FilterStep] = []
        for evidence, overlap in self._window:
            steps.append(self._step(evidence, overlap if steps else USUAL_OVERLAP, steps))
        return self._recognition(compared, steps[-1], stepped=False, resting_at=None)

    def _recognition(
        self, compared: Comparison, step: FilterStep, stepped: bool, resting_at: Keyframe | None
    ) -> Recognition:
        near, probability = bayes.likeliest(self._map, step.evidence.places, step.where)
        return Recognition(compared, step, near, probability, stepped, resting_at)

    def _resting_at(self, compared: Comparison) -> Keyframe | None:
        behind = range(compared.candidates, len(compared.keyframes))
        alike = (compared.keyframes[i] for i in behind if compared.matches.same_view(i))
        return next((k for k in alike if self.reckoning.is_beside(k.pose)), None)

    def _expected(self) -> list[int]:
        """Return the keyframes of the places that the robot may come to next, and some around."""
        if not self.progress.steps:
            return []
        step, graph = self.progress.steps[-1], self._map
        likeliest = np.argsort(-step.where[:-1])[:FOLLOWED_PLACES].tolist()
        places = {
            place
            for index in likeliest
            for place, links in graph.around(step.evidence.places[index]).items()
            if links in EXPECTED_LINKS
        }
        views = [view for place in places for view in graph.places[place].views]
        return graph.keyframes.ids.searchsorted(views).tolist()

    def _step(self, evidence: Evidence, overlap: float, before: Sequence[FilterStep]) -> FilterStep:
        """Turn the filter once."""
        places, last = evidence.places, before[-1] if before else None
        by_pose, ruled_out = self.reckoning.weigh(places)
        earlier = [step.evidence for step in before[-EARLIER_STEPS:]]
        cues = likelihood.cues_of(evidence, earlier, overlap, by_pose)
        log_ratios = likelihood.log_ratios(cues, FITTED)
        log_ratios = likelihood.with_pose(log_ratios, by_pose, evidence.plain, FITTED)
        driven = bayes.driven(self._map, last.evidence.places if last else (), places)
        motion = bayes.Motion(driven, ~ruled_out / max(1, len(places)))
        if last:
            prior = bayes.predicted(last.belief, motion, FITTED)
        else:
            prior = bayes.begun(motion.entered, FITTED)
        belief = bayes.corrected(prior, log_ratios)
        return FilterStep(evidence, overlap, cues, motion, belief)


def _same_view(compared: Comparison, last: View) -> bool:
    return compared.matches.same_view(-1) or not compared.view.sketch.differs(
        last.sketch, SKETCH_NOISE
    )
