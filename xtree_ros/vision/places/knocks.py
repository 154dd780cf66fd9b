"""Notices that the camera has been rolled or tilted since the map was made."""

from __future__ import annotations

from xtree_ros.vision.grey import to_grey
from xtree_ros.vision.places import likelihood
from xtree_ros.vision.places.levelling import Levelling, LevellingSearch
from xtree_ros.vision.places.map import Map
from xtree_ros.vision.places.matcher import SHORTLIST, compare
from xtree_ros.vision.places.tracking import Sighting, Tracker
from xtree_ros.vision.places.upkeep import SURE
from xtree_ros.vision.places.view import View

TRIAL_STEPS = 24  # within which a levelling must have found the robot
PROVEN = 0.95  # the probability with which it must have


class Knocks:
    """Looks for a better levelling while the robot is off the map.

    One that merely fits better may do so by chance. So a second tracker then follows the frames
    with it, and only one that finds the robot is taken.
    """

    def __init__(self, graph: Map, tracker: Tracker, levelling: Levelling) -> None:
        self._map, self._tracker = graph, tracker
        self._search = LevellingSearch(levelling)
        self._trial: tuple[Levelling, Tracker] | None = None

    def follow(self, sighting: Sighting, now: float) -> Levelling | None:
        """Take in a view. Return another levelling if it is proven, and move the tracker to it."""
        view = sighting.compared.view
        if not (sighting.stepped and sighting.compared.candidates):
            return None
        if sighting.step.where[-1] < 1 - SURE:
            self._begin(view.levelling)
            return None
        if self._trial is None:
            if (promising := self._promising(sighting)) is None:
                return None
            self._trial = promising, self._tracker.restarted()
        levelling, second = self._trial
        turned = View(view.as_taken, view.sketch, levelling)
        compared = second.compare_with_first(turned, sighting.compared.left)
        found = second.update(compared, likelihood.measure(compared, self._map), None, now, False)
        if found.probability >= PROVEN:
            self._tracker.track = second.track
            self._begin(levelling)
            return levelling
        if len(second.track.steps) >= TRIAL_STEPS:
            self._trial = None
        return None

    def _begin(self, levelling: Levelling) -> None:
        self._search = LevellingSearch(levelling)
        self._trial = None

    def _promising(self, sighting: Sighting) -> Levelling | None:
        compared, view = sighting.compared, sighting.compared.view

        def fit(levelling: Levelling) -> float:
            if levelling == view.levelling:
                return compared.best_similarity
            turned = View(view.as_taken, view.sketch, levelling)
            usual, keyframes = self._tracker.track.usual, self._map.keyframes
            other = compare(turned, usual, keyframes, compared.left, length=SHORTLIST // 2)
            return other.best_similarity

        return self._search.better(to_grey(view.as_taken), fit)
