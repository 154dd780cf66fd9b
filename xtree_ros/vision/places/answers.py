"""From the filter's belief to an answer: the checked match, the change and the pose."""

from __future__ import annotations

from dataclasses import replace
from functools import cache, partial

import numpy as np

from xtree_ros.vision.places import change
from xtree_ros.vision.places.change import ChangeDetector, Earlier
from xtree_ros.vision.places.filter import NEAR
from xtree_ros.vision.places.keyframes import Keyframes
from xtree_ros.vision.places.locating import FieldOfView, beside, locate
from xtree_ros.vision.places.place import Place
from xtree_ros.vision.places.search import Search
from xtree_ros.vision.places.standstill import Standstill
from xtree_ros.vision.places.tracking import Sighting

CHANGE_NOVELTY = 0.8  # the novelty of a sure change, which stays below that of a new place


class Answers:
    """Fills in a `Place` from a search of a map.

    Attributes:
        field: The camera's field of view, which turns an offset into an angle.
    """

    def __init__(self, keyframes: Keyframes, min_score: float) -> None:
        self.field = FieldOfView()
        self._keyframes, self._min_score = keyframes, min_score
        self._detector = ChangeDetector()

    def give(self, place: Place, sighting: Sighting, home: Standstill | None = None) -> Place:
        """Answer a view. `home` is given once the camera has stood long enough to know it."""
        view, search, belief = sighting[:3]
        if not len(search.at):
            return place
        probabilities = belief.probabilities
        place = replace(place, novelty=float(probabilities[-1]), change=0.0)
        earlier: list[Earlier] = []
        if search.candidates:
            place, earlier = self._matched(place, search, probabilities[:-1])
        if home and not place.revisit:  # familiar, but no return: the robot never left
            own = self._keyframes[search.at[search.likeness[: len(search.at)].argmax()]]
            place = replace(place, match=own, score=0.0, novelty=0.0, offset=0.0)
            earlier = [Earlier(home.steady or home.view)]
        elif home and home.steady:
            earlier.insert(0, Earlier(home.steady))
        if not earlier:
            return place

        unexplained = cache(partial(self._detector.unexplained, view.picture, earlier))
        place = replace(place, _difference=lambda: change.cells(unexplained()))
        if not (place.revisit or home):
            return place
        amount = change.amount(unexplained())
        return replace(place, change=amount, novelty=max(place.novelty, CHANGE_NOVELTY * amount))

    def _matched(
        self, place: Place, search: Search, probabilities: np.ndarray
    ) -> tuple[Place, list[Earlier]]:
        """Choose the match. Return it with its picture and that of its better neighbour."""
        keyframes, alignment = self._keyframes, search.alignment
        at = search.at[: search.candidates]
        likeliest = int(probabilities.argmax())
        (near,) = (abs(at - at[likeliest]) <= NEAR).nonzero()
        poses = [keyframes[index].pose for index in at.tolist()]
        same = [beside(poses[likeliest], pose) for pose in poses]  # as where a loop closes
        score = min(1.0, float(probabilities[np.union1d(near, np.flatnonzero(same))].sum()))
        middle = np.average(at[near], weights=probabilities[near] + 1e-300)
        best = search.nearest(near.tolist(), int(abs(at - middle).argmin()))
        index, apart = int(at[best]), abs(at - at[best])
        match, (offset, _) = keyframes[index], alignment.shift(best)
        revisit, pose = score >= self._min_score, None
        if revisit and match.pose:
            around = [k.pose for k in keyframes[max(0, index - 1) : index + 2] if k is not match]
            turn, likeness = offset * self.field.radians, float(search.likeness[best])
            pose = locate(match.pose, around, turn, likeness)
        place = replace(place, match=match, score=score, revisit=revisit, offset=offset, pose=pose)
        neighbours = np.flatnonzero(apart == 1).tolist()
        neighbours.sort(key=lambda which: -search.likeness[which])
        nearest = [best, *neighbours] if revisit else [best]
        return place, [
            Earlier(keyframes[at[which]], alignment.shift(which), search.likeness[which])
            for which in nearest
        ]
