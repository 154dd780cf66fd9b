"""From the filter's belief to an answer: the match and the pose."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from xtree_ros.vision.places.camera import Camera
from xtree_ros.vision.places.changes.differences import Earlier
from xtree_ros.vision.places.keyframes import Keyframe
from xtree_ros.vision.places.locating import by_sight
from xtree_ros.vision.places.map import Map
from xtree_ros.vision.places.place import Place
from xtree_ros.vision.places.tracking import Sighting
from xtree_ros.vision.places.watch import NOVELTY


class Match(NamedTuple):
    """The likeliest place for a view.

    Attributes:
        keyframe: The place's view that fits best.
        probability: That the robot is at this place or one beside it.
        offset, likeness: How the view compares with the place's first.
        pictures: Those of the keyframe and then of its neighbours, to judge a change by.
    """

    keyframe: Keyframe
    probability: float
    offset: complex
    likeness: float
    pictures: list[Earlier]


def best_match(graph: Map, sighting: Sighting, by_looks: bool = False) -> Match | None:
    """Choose among the places near the likeliest the one that is seen from closest by.

    If none is much alike, it is the middle one, or with `by_looks` the one that fits best.
    """
    margins, matches = sighting.step.margins, sighting.compared.matches
    near, probability = sighting.near, sighting.probability
    if not near:
        return None
    views = [margins.views[index] for index in (sorted(near) if by_looks else near)]
    closest = matches.closest(views)
    best = views[0] if closest is None else closest
    keyframe = sighting.compared.keyframes[best]
    around = graph.around(keyframe.place)
    pairs = zip(margins.places, margins.views, strict=True)
    beside = [view for place, view in pairs if abs(around.get(place, 0)) == 1][:2]
    pictures = [
        Earlier(
            sighting.compared.keyframes[view], matches.alignment.shift(view), matches.likeness[view]
        )
        for view in (best, *beside)
    ]
    offset, likeness = complex(*pictures[0].shift), float(pictures[0].likeness)
    return Match(
        keyframe, probability, keyframe.offset + offset, min(keyframe.likeness, likeness), pictures
    )


class Answers:
    """Fills in a `Place` from a sighting.

    Attributes:
        camera: What is known of the camera.
    """

    def __init__(self, graph: Map, min_score: float) -> None:
        self.camera = Camera()
        self._map, self._min_score = graph, min_score

    def give(self, place: Place, sighting: Sighting, match: Match | None) -> Place:
        """Answer a view."""
        if not sighting.compared.keyframes:
            return place
        place = replace(place, novelty=float(sighting.step.where[-1]), change=0.0)
        return self._matched(place, match) if match else place

    def _matched(self, place: Place, match: Match) -> Place:
        keyframe, pose = match.keyframe, None
        revisit = match.probability >= self._min_score
        if revisit and keyframe.pose:
            turn = self.camera.turning.radians(match.offset)
            pose = by_sight(keyframe.pose, turn, match.likeness, self._map.spacing(keyframe.place))
        offset = (match.offset - keyframe.offset).real
        return replace(
            place,
            match=keyframe,
            score=match.probability,
            revisit=revisit,
            offset=offset,
            pose=pose,
        )


def as_familiar(place: Place, sighting: Sighting) -> Place:
    """Answer the view of a camera that has stood long enough to know it, but has never left it."""
    compared = sighting.compared
    if place.revisit or not compared.keyframes:
        return place
    own = compared.keyframes[int(compared.matches.likeness[:-1].argmax())]
    return replace(place, match=own, score=0.0, novelty=NOVELTY * place.change, offset=0.0)
