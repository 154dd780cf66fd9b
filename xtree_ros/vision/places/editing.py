"""What the owner of a map does to it: look at its stretches, name, forget and merge them."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import product

from xtree_ros.vision.places import alignment
from xtree_ros.vision.places.locating import SAME_METRES, beside, with_fix
from xtree_ros.vision.places.map import Map
from xtree_ros.vision.places.matcher import Matches
from xtree_ros.vision.places.mean_view import MeanView
from xtree_ros.vision.places.poses import Pose

ONE_VIEW = 0.35  # the likeness from which two places with one pose are one
Square = tuple[str, int, int]  # a TF frame, and a square of SAME_METRES in it


def stretches(graph: Map, place_ids: Iterable[int] | None = None) -> list[list[int]]:
    """Group places into runs that follow each other on the route and have one name."""
    runs: list[list[int]] = []
    for place_id in sorted(graph.places if place_ids is None else place_ids):
        last = runs[-1][-1] if runs else -1
        if (
            last in graph.around(place_id)
            and graph.places[last].name == graph.places[place_id].name
        ):
            runs[-1].append(place_id)
        else:
            runs.append([place_id])
    return runs


def named(graph: Map, name: str) -> list[int]:
    """Return the places that have a name, or raise ValueError."""
    if found := [number for number, place in graph.places.items() if place.name == name]:
        return found
    names = sorted({place.name for place in graph.places.values()} - {""})
    raise ValueError(f"no place is named {name!r}. The names are: {', '.join(names) or 'none'}")


def check_places(graph: Map, place_ids: Collection[int]) -> None:
    if unknown := sorted(set(place_ids).difference(graph.places)):
        raise ValueError(f"the map has no place with the id {unknown[0]}")


def merge(graph: Map, other: Map, first_frame: int) -> int:
    """Add another map's places, and return how many of them were common to both.

    A common place keeps its own views and name, and gains the other's pose as one more pass.
    The other's frame numbers go on from `first_frame`. If it raises, nothing has changed.
    """
    ours, theirs = _pose_frames(graph), _pose_frames(other)
    if graph.places and not ours & theirs:
        one, another = (", ".join(sorted(frames)) or "none" for frames in (ours, theirs))
        raise ValueError(f"the maps' poses share no frame: one has {one}, the other {another}")
    ids = dict(_common(graph, other))
    added = [keyframe for keyframe in other.keyframes if keyframe.place not in ids]
    if (needed := len(graph.keyframes) + len(added)) > graph.capacity:
        raise ValueError(f"the merged map has {needed} keyframes, so raise max_keyframes")
    common = len(ids)
    for their_id, our_id in ids.items():
        our_place, their_place = graph.places[our_id], other.places[their_id]
        graph.rename(our_id, our_place.name or their_place.name)
        if their_place.pose:
            graph.set_fixes(our_id, with_fix(our_place.fixes, their_place.pose))
    for keyframe in added:
        place_id = ids.setdefault(keyframe.place, graph.next_id)
        frame = first_frame + keyframe.frame
        graph.add(replace(keyframe, id=graph.next_id, place=place_id, frame=frame))
        graph.set_fixes(place_id, other.places[keyframe.place].fixes)
    for source, place in other.places.items():
        for target, steps in place.ahead.items():
            if ids[target] not in graph.around(ids[source]):
                graph.link(ids[source], ids[target], steps)
    graph.trim()
    return common


def _pose_frames(graph: Map) -> set[str]:
    return {p.pose.frame for p in graph.places.values() if p.pose and p.has_lasting_pose}


def _common(graph: Map, other: Map) -> Iterator[tuple[int, int]]:
    """Pair each of the other's places with the one here that has its pose and is most like it."""
    squares: dict[Square, list[int]] = defaultdict(list)
    for place_id, place in graph.places.items():
        if place.pose and place.has_lasting_pose:
            squares[_square(place.pose)].append(place_id)
    mean_view = MeanView.of(graph.keyframes)
    for their_id, place in other.places.items():
        if not (place.pose and place.has_lasting_pose):
            continue
        frame, x, y = _square(place.pose)
        around = product([frame], range(x - 1, x + 2), range(y - 1, y + 2))
        near = (graph.places[number] for square in around for number in squares.get(square, ()))
        same_pose = (ours for ours in near if beside(ours.pose, place.pose))
        views = [graph.keyframes.with_id(view) for ours in same_pose for view in ours.views]
        if views:
            cells = alignment.to_cells(other.keyframes.with_id(their_id).descriptor)
            descriptors = [view.descriptor for view in views]
            likeness = Matches(cells, mean_view.distinctive(cells), descriptors).likeness
            if likeness.max() >= ONE_VIEW:
                yield their_id, views[int(likeness.argmax())].place


def _square(pose: Pose) -> Square:
    return pose.frame, math.floor(pose.x / SAME_METRES), math.floor(pose.y / SAME_METRES)
