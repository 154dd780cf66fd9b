"""Notices that the camera has been rolled or tilted since the map was made."""

from __future__ import annotations

from xtree_ros.vision.grey import to_grey
from xtree_ros.vision.places.levelling import Levelling, LevellingSearch
from xtree_ros.vision.places.map import Map
from xtree_ros.vision.places.mapping import SURE
from xtree_ros.vision.places.matcher import SHORTLIST, compare
from xtree_ros.vision.places.tracking import Recognition, Tracker
from xtree_ros.vision.places.view import View

TRIAL_STEPS = 24  # within which a levelling must have found the robot
PROVEN = 0.95  # the probability with which it must have


class KnockDetector:
    """Looks for a better levelling while the robot is off the map.

    One that merely fits better may do so by chance. So a second tracker then follows the frames
    with it, and only one that finds the robot is taken.
    """

    def __init__(self, graph: Map, tracker: Tracker, levelling: Levelling) -> None:
        self._map, self._tracker = graph, tracker
        self._search = LevellingSearch(levelling)
        self._trial: tuple[Levelling, Tracker] | None = None

    def follow(self, recognition: Recognition, now: float) -> Levelling | None:
        """Take in a view. Return another levelling if it is proven, and move the tracker to it."""
        view = recognition.compared.view
        if not (recognition.stepped and recognition.compared.candidates):
            return None
        if recognition.step.where[-1] < 1 - SURE:
            self._begin(view.levelling)
            return None
        if self._trial is None:
            if (promising := self._promising(recognition)) is None:
                return None
            self._trial = promising, self._tracker.restarted()
        levelling, second = self._trial
        turned = View(view.as_taken, view.sketch, levelling)
        compared = second.compare_with_first(turned, recognition.compared.eligible)
        found = second.update(compared, pose=None, now=now)
        if found.probability >= PROVEN:
            self._tracker.progress = second.progress
            self._begin(levelling)
            return levelling
        if len(second.progress.steps) >= TRIAL_STEPS:
            self._trial = None
        return None

    def _begin(self, levelling: Levelling) -> None:
        self._search = LevellingSearch(levelling)
        self._trial = None

    def _promising(self, recognition: Recognition) -> Levelling | None:
        compared, view = recognition.compared, recognition.compared.view

        def fit(levelling: Levelling) -> float:
            if levelling == view.levelling:
                return compared.best_similarity
            turned = View(view.as_taken, view.sketch, levelling)
            mean_view, keyframes = self._tracker.progress.mean_view, self._map.keyframes
            other = compare(
                turned, mean_view, keyframes, eligible=compared.eligible, length=SHORTLIST // 2
            )
            return other.best_similarity

        return self._search.better(to_grey(view.as_taken), fit)
