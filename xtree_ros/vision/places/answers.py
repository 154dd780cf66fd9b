"""From the filter's belief to an answer: the match and the pose."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from xtree_ros.vision.places.camera import Camera
from xtree_ros.vision.places.change_monitor import CHANGE_NOVELTY
from xtree_ros.vision.places.changes.differences import Reference
from xtree_ros.vision.places.keyframes import Keyframe
from xtree_ros.vision.places.locating import by_sight
from xtree_ros.vision.places.map import Map
from xtree_ros.vision.places.matcher import SAME_VIEW
from xtree_ros.vision.places.place import Place
from xtree_ros.vision.places.tracking import Recognition

TIE_BREAK = 0.05  # the weight of a place's probability, since several along a rack look as close
NEIGHBOURS = 2  # keyframes beside the match that a change is checked against too


class Match(NamedTuple):
    """The likeliest place for a view.

    Attributes:
        keyframe: The place's view that fits best.
        probability: That the robot is at this place or one beside it.
        shift, likeness: How the view compares with the place's first.
        references: The keyframe and then its neighbours, to judge a change by.
    """

    keyframe: Keyframe
    probability: float
    shift: complex
    likeness: float
    references: list[Reference]


def best_match(graph: Map, recognition: Recognition, by_looks: bool = False) -> Match | None:
    """Choose among the places near the likeliest the one that is seen from closest by.

    If none is much alike, it is the middle one, or with `by_looks` the one that fits best.
    """
    evidence, matches = recognition.step.evidence, recognition.compared.matches
    near, probability = recognition.near, recognition.probability
    if not near:
        return None
    where, views = recognition.step.where, evidence.views
    alike = [index for index in near if matches.likeness[views[index]] >= SAME_VIEW]
    if alike:
        best = views[max(alike, key=lambda i: matches.closeness(views[i]) + TIE_BREAK * where[i])]
    else:
        best = views[min(near) if by_looks else near[0]]
    keyframes, scenery = recognition.compared.keyframes, recognition.compared.scenery
    keyframe = keyframes[best]
    around = graph.around(keyframe.place)
    pairs = zip(evidence.places, evidence.views, strict=True)
    beside = [view for place, view in pairs if abs(around.get(place, 0)) == 1][:NEIGHBOURS]
    references = [
        Reference(keyframes[view], matches.alignment.shift(view), matches.likeness[view], scenery)
        for view in (best, *beside)
    ]
    return Match(
        keyframe=keyframe,
        probability=probability,
        shift=keyframe.shift + complex(*references[0].shift),
        likeness=min(keyframe.likeness, float(references[0].likeness)),
        references=references,
    )


class Answers:
    """Fills in a `Place` from a recognition.

    Attributes:
        camera: What is known of the camera.
    """

    def __init__(self, graph: Map, min_score: float) -> None:
        self.camera = Camera()
        self._map, self._min_score = graph, min_score

    def give(self, place: Place, recognition: Recognition, match: Match | None) -> Place:
        """Answer a view."""
        if not recognition.compared.keyframes:
            return place
        place = replace(place, novelty=float(recognition.step.where[-1]), change=0.0)
        return self._matched(place, match) if match else place

    def _matched(self, place: Place, match: Match) -> Place:
        keyframe, pose = match.keyframe, None
        revisit = match.probability >= self._min_score
        if revisit and keyframe.pose:
            turn = self.camera.turning.radians(match.shift)
            pose = by_sight(keyframe.pose, turn, match.likeness, self._map.spacing(keyframe.place))
        offset = (match.shift - keyframe.shift).real
        return replace(
            place,
            match=keyframe,
            score=match.probability,
            revisit=revisit,
            offset=offset,
            pose=pose,
        )


def as_familiar(place: Place, recognition: Recognition) -> Place:
    """Answer the view of a camera that has stood long enough to know it, but has never left it."""
    compared = recognition.compared
    if place.revisit or not compared.keyframes:
        return place
    own = compared.keyframes[int(compared.matches.likeness[:-1].argmax())]
    return replace(place, match=own, score=0.0, novelty=CHANGE_NOVELTY * place.change, offset=0.0)
